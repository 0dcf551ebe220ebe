"""The method "paths", as a result: the published ranking, with a threshold and no error rate."""

from dataclasses import replace

from pleached.dataset.dataset import Dataset
from pleached.interactions.confirm import fitted_search, why_not
from pleached.interactions.options import Options
from pleached.interactions.paths import Null, rank_by_paths
from pleached.interactions.regression.families import Family
from pleached.interactions.results import GroupResult, Interactions
from pleached.interactions.scales import family_for
from pleached.runtime.progress import Progress
from pleached.trees.trials import FEWEST_ROWS

_LISTED_PER_ORDER = 100
_CAUTION = (
    "This is a ranking with thresholds, and no q-values. The method 'confirm' tests each group."
)


def null_of(dataset: Dataset, family: Family, options: Options, n_jobs: int | None) -> Null:
    """Real groups lend their scores to false ones, so the null must hold the confirmed groups."""
    plain = Options(max_order=options.max_order, seed=options.seed)
    state = fitted_search(dataset, family, plain, n_jobs)
    fitted = state.model.predictor if family.is_categorical else state.model.state.mean
    return Null(fitted.T, list(state.accepted))


def rank(
    dataset: Dataset, options: Options, empty: Interactions, n_jobs: int | None, progress: Progress
) -> Interactions:
    if dataset.n_samples < FEWEST_ROWS:
        return replace(empty, not_tested="too few samples")
    family = family_for(dataset.outcome, empty.scale)
    if reason := why_not(dataset, family, options, None):
        return replace(empty, not_tested=reason)
    table = dataset.features.beside(dataset.covariates)
    ranking = rank_by_paths(
        table.values(),
        table.is_nominal,
        dataset.outcome.values if family.is_categorical else family.y[0],
        len(dataset.outcome.classes) if family.is_categorical else 0,
        null_of(dataset, family, options, n_jobs),
        max_order=options.max_order,
        seed=options.seed,
        n_jobs=n_jobs,
        progress=progress,
    )
    groups = []
    for order, threshold in ranking.thresholds.items():
        scored = [
            (score, tuple(table.names[member] for member in group))
            for group, score in ranking.scores.items()
            if len(group) == order and max(group) < dataset.features.n_columns
        ]
        scored.sort(key=lambda entry: -entry[0])
        groups += [
            GroupResult(names, order, score >= threshold, None, None, score, columns=names)
            for score, names in scored[:_LISTED_PER_ORDER]
        ]
    groups.sort(key=lambda group: (not group.confirmed, -(group.path_score or 0)))
    figures = {
        "rit_alpha": ranking.rit_alpha,
        "alpha_curve": ranking.alpha_curve,
        "thresholds": ranking.thresholds,
    }
    return replace(empty, groups=tuple(groups), notes=(*empty.notes, _CAUTION), figures=figures)
