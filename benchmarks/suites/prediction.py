"""The selected model's log-loss on public tables, beside ridge, LightGBM and AutoGluon.

All are tested on the same five outer folds, and get one core.
"""

import json
import pickle
import subprocess
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Annotated

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from typer import Argument, Option

import pleached
from benchmarks.harness import print_table
from benchmarks.tables.public import TABLES, UNSEEN
from pleached.resampling.splits import cross_validation
from pleached.runtime.run import one_blas_thread

N_FOLDS = 5
# AutoGluon gets this many times our time, and in each fold at least so many seconds. It gets more
# where it could fit no model in those.
PATIENCE, MIN_SECONDS = 10, 10
FLOOR = 1e-15


def splits_of(dataset):
    """Those that the comparison draws first from its seed."""
    return cross_validation(dataset.outcome.values, N_FOLDS, units=dataset.units, seed=0)


def ridge():
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
        sparse_threshold=0,
    )
    Cs = np.geomspace(1e-4, 1e2, 13)
    return make_pipeline(columns, LogisticRegressionCV(Cs=Cs, scoring="neg_log_loss", max_iter=500))


def lightgbm():
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1, n_jobs=1)


def frame_of(dataset):
    X = dataset.X.reset_index(drop=True)
    return X.set_axis([f"x{place}" for place in range(X.shape[1])], axis=1)


def log_loss(probabilities, dataset):
    """From each split's probabilities."""
    truth = dataset.outcome.values[np.concatenate([test for _, test in splits_of(dataset)])]
    own = np.concatenate(probabilities)[np.arange(len(truth)), truth]
    return float(-np.log(np.maximum(own, FLOOR)).mean())


def peer(make, dataset):
    X, y = frame_of(dataset), dataset.outcome.values
    with warnings.catch_warnings(action="ignore"), one_blas_thread():
        folds = splits_of(dataset)
        return log_loss(
            [make().fit(X.iloc[a], y[a]).predict_proba(X.iloc[b]) for a, b in folds], dataset
        )


def ours(dataset):
    start = process_time()
    result = pleached.compare_models(dataset, folds=N_FOLDS, repeats=1, n_jobs=1)
    return result.selected.metrics["log_loss"].value, process_time() - start


def autogluon(python, dataset, seconds):
    """It needs other versions of the libraries, so it runs in an environment of its own."""
    script = Path(__file__).parent.parent / "autogluon_peer.py"
    with TemporaryDirectory() as folder:
        frame_of(dataset).assign(y=dataset.outcome.values).to_parquet(f"{folder}/table.parquet")
        tests = [test.tolist() for _, test in splits_of(dataset)]
        Path(folder, "job").write_bytes(
            pickle.dumps((tests, max(PATIENCE * seconds / N_FOLDS, MIN_SECONDS)))
        )
        subprocess.run([python, script, folder], check=True, capture_output=True, env={})
        return log_loss(json.loads(Path(folder, "answer.json").read_text()), dataset)


def main(
    tables: Annotated[list[str] | None, Argument(help="By default, all.")] = None,
    python: Annotated[Path | None, Option(help="An interpreter that has AutoGluon.")] = None,
    log: Annotated[Path | None, Option(help="Keep the peers' losses here, and reuse them.")] = None,
):
    kept = json.loads(log.read_text()) if log and log.exists() else {}
    ratios = {"all": [], "unseen": []}
    ours(TABLES["wine"]())  # loads the kernels

    def row(name):
        dataset, peers = TABLES[name](), kept.setdefault(name, {})
        loss, seconds = ours(dataset)
        for make in (ridge, lightgbm):
            peers[make.__name__] = peers.get(make.__name__) or peer(make, dataset)
        if python and "autogluon" not in peers:
            peers["autogluon"] = autogluon(python, dataset, seconds)
        if log:
            log.write_text(json.dumps(kept))
        losses = [peers["ridge"], peers["lightgbm"], peers.get("autogluon", np.nan)]
        own = loss / min(losses[:2]), loss / losses[2]
        for part in ("all", "unseen")[: 1 + (name in UNSEEN)]:
            ratios[part].append(own)
        shape = f"{dataset.n_samples:,} × {dataset.features.n_columns:,}"
        figures = (f"{each:.3g}" for each in (seconds, loss, *losses, *own))
        return name + " *" * (name in UNSEEN), shape, *figures

    peers = "Ridge", "LightGBM", "AutoGluon", "÷ the better of the two", "÷ AutoGluon"
    print_table(("Table", "Shape", "Seconds", "pleached", *peers), map(row, tables or TABLES))
    for part, own in ratios.items():
        if own:
            print(f"\n{part}: geometric means {np.exp(np.nanmean(np.log(own), axis=0)).round(3)}")
