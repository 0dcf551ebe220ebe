"""`pleached demo`."""

from pleached.cli.commands.analyze import SECTIONS
from pleached.cli.options import RunOptions


def command(run: RunOptions) -> None:
    """Analyse a simulated cohort, and show what was found beside what was planted."""
    from pleached.api.analysis import analyze
    from pleached.cli.run import analyse
    from pleached.dataset.cohort import PLANTED, simulate_cohort
    from pleached.report.planted import beside_planted
    from pleached.report.sections import summarise

    analyse(
        "demo",
        run,
        lambda progress: analyze(
            simulate_cohort(run.seed), random_state=run.seed, n_jobs=run.jobs, progress=progress
        ),
        SECTIONS,
        lambda document: [*summarise(document), beside_planted(document, PLANTED)],
    )
