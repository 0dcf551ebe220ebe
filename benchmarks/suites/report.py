"""What the report adds to a command: the time to draw it, and its size."""

import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

import pleached
from benchmarks.harness import print_table
from pleached.dataset.demo import simulate_cohort
from pleached.report.document import build_document

# In a new process, so that importing the templates' library and the page's modules is counted.
_SAVE = """
import json, sys, time
from pathlib import Path
import numpy
document = json.loads(Path(sys.argv[1]).read_bytes())
start = time.perf_counter()
from pleached.report.folder import write_folder
from pleached.report.sections import files
write_folder(Path(sys.argv[2]), files(document), force=False)
print(time.perf_counter() - start)
"""


def _simulated(n_rows, n_features, **options):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_features), np.float32)
    log_odds = 3 * X[:, 0] * X[:, 1] + 2 * X[:, 2] + 2 * X[:, 3]
    return pleached.analyze(X, rng.logistic(size=n_rows) < log_odds, **options)


_STUDIES = {
    "demo": lambda: pleached.analyze(simulate_cohort()),
    "wide": lambda: _simulated(200, 50_000, models=["diagonal_lda", "knn"], max_order=2),
    "tall": lambda: _simulated(1_000_000, 6, models=["lda"], max_order=2),
}


def _measure(name, repeats):
    result = _STUDIES[name]()
    start = perf_counter()
    build_document(result.dataset, result.options, result.sections)
    gathering = perf_counter() - start
    with TemporaryDirectory() as scratch:
        folder = result.save(Path(scratch, "saved"))
        command = [sys.executable, "-c", _SAVE, folder / "results.json"]
        drawing = [
            float(subprocess.check_output([*command, Path(scratch, str(turn))]))
            for turn in range(repeats)
        ]
        data = result.document["data"]
        return (
            f"{data['n_samples']:,} × {data['n_features']:,}",
            len(list(folder.glob("figures/*.svg"))),
            f"{gathering + median(drawing):.2f} s",
            f"{(folder / 'report.html').stat().st_size / 1e3:.0f} kB",
        )


def main(study: list[str] = list(_STUDIES), repeats: int = 5):  # noqa: B006 (it is only read)
    """Analyse simulated studies, then time everything that comes after the analysis."""
    print_table(("Data", "Figures", "Time added", "Page"), (_measure(s, repeats) for s in study))
