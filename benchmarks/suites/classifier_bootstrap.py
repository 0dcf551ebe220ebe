""".632+ errors on three microarray studies, with the genes selected inside each resample."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import print_table
from pleached import estimate_error
from pleached.learners.estimators import GaussianDiscriminant

MODELS = {
    "linear SVM": SVC(kernel="linear"),
    "3-NN": KNeighborsClassifier(3),
    "diagonal LDA": GaussianDiscriminant(0, diagonal=True),
}
# Díaz-Uriarte and Alvarez de Andrés (2006), in the order of MODELS.
PUBLISHED = {
    "golub_leukemia": (0.014, 0.029, 0.020),
    "alon_colon": (0.147, 0.152, 0.137),
    "khan_srbct": (0.017, 0.023, 0.011),
}


def log_intensities(X):
    """Unless they are logs already: logs of values floored at 20, standardised in each array."""
    if X.max() < 100:
        return X
    logs = np.log(np.maximum(X, 20))
    return (logs - logs.mean(axis=1, keepdims=True)) / logs.std(axis=1, keepdims=True)


def rows(folder, n_genes, n_resamples, log):
    for study, figures in PUBLISHED.items():
        frame = pd.read_csv(folder / f"{study}.csv.gz")
        frame = frame[frame["split"] == "train"] if "split" in frame else frame
        X = frame.drop(columns=["sample_id", "class", "split"], errors="ignore").to_numpy()
        X = log_intensities(X) if log else X
        for (name, model), published in zip(MODELS.items(), figures, strict=True):
            pipeline = make_pipeline(SelectKBest(k=n_genes), StandardScaler(), model)
            found = estimate_error(pipeline, X, frame["class"], ".632+", n_resamples=n_resamples)
            span = f"{found.low:.3f} to {found.high:.3f}"
            yield study, len(X), name, f"{found.error:.3f}", span, f"{published:.3f}"


def main(genes: int = 200, resamples: int = 200, log: bool = False):
    """The studies are read from the `expression` folder under PLEACHED_DATA."""
    print_table(
        ["study", "samples", "model", ".632+", "95% interval", "published"],
        rows(Path(os.environ["PLEACHED_DATA"]) / "expression", genes, resamples, log),
    )
