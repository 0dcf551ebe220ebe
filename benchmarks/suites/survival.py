"""Times to event beside scikit-survival and XGBoost: concordance on public tables, and speed."""

import json
import warnings
from pathlib import Path
from time import process_time
from typing import Annotated

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from typer import Option

import pleached
from benchmarks.harness import print_table, race
from benchmarks.tables.cohorts import additive, censored, mixed, weibull
from pleached.hazards.concordance import concordance
from pleached.resampling.survival_metrics import judged_times
from pleached.runtime.run import one_blas_thread

TABLES = [
    "e1684",
    "prostate",
    "cancer",
    "Melanoma",
    "pharmacoSmoking",
    "burn",
    "whas500",
    "veteran",
    "wpbc",
    "cost",
    "pbc",
    "GBSG2",
    "nki70",
    "NSBCD",
    "MCLcleaned",
    "vdv",
]
N_FOLDS, WIDE = 5, 100


def load(name):
    from SurvSet.data import SurvLoader

    frame = SurvLoader().load_dataset(name)["df"].reset_index(drop=True)
    y = np.rec.fromarrays([frame["event"] == 1, frame["time"].astype(float)], names="event,time")
    return frame.filter(regex="^(num|fac)_"), y


def coxnet(X, y, inner):
    """One path on each inner fold serves all the penalties."""
    settings = {
        "l1_ratio": 0.5,
        "n_alphas": 20,
        "alpha_min_ratio": 0.05 if X.shape[1] > WIDE else 0.01,
    }
    whole = CoxnetSurvivalAnalysis(**settings).fit(X, y)
    scores = np.zeros(len(whole.alphas_))
    for train, test in inner.split(X):
        path = CoxnetSurvivalAnalysis(l1_ratio=0.5, alphas=whole.alphas_).fit(X[train], y[train])
        risks = (path.predict(X[test], alpha) for alpha in whole.alphas_)
        scores += np.nan_to_num([score(y[test], each) for each in risks])
    return lambda new: whole.predict(new, whole.alphas_[scores.argmax()])


def forest(X, y, inner, grid=None):
    model = RandomSurvivalForest(random_state=0, low_memory=True)
    return GridSearchCV(model, grid or {"min_samples_leaf": [3, 15]}, cv=inner).fit(X, y).predict


def boosting(X, y, inner, grid=None):
    model = GradientBoostingSurvivalAnalysis(
        random_state=0, max_features="sqrt" if X.shape[1] > WIDE else None
    )
    return GridSearchCV(model, grid or {"max_depth": [1, 3]}, cv=inner).fit(X, y).predict


def score(y, risks):
    return concordance(y["time"], y["event"], risks)


def peer(fit, X, y, folds, n_inner=3, **settings):
    values, scores = pd.get_dummies(X, drop_first=True).to_numpy(float), []
    inner = KFold(n_inner, shuffle=True, random_state=0)
    for test in folds:
        encode = make_pipeline(SimpleImputer(), StandardScaler()).fit(values[~test]).transform
        predict = fit(encode(values[~test]), y[~test], inner, **settings)
        scores.append(score(y[test], predict(encode(values[test]))))
    return float(np.nanmean(scores))


def ours(X, y):
    """The mean concordance of the folds, and which rows each tested."""
    held_out = pleached.compare_models(X, y, folds=N_FOLDS, repeats=1, n_jobs=1).held_out
    folds = [(held_out["fold"] == fold + 1).to_numpy() for fold in range(N_FOLDS)]
    return np.nanmean([score(y[test], held_out["risk"].to_numpy()[test]) for test in folds]), folds


def accuracy(log):
    kept, rows = json.loads(log.read_text()) if log and log.exists() else {}, []
    for name in TABLES:
        X, y = load(name)
        own, folds = ours(X, y)
        if name not in kept:
            kept[name] = [peer(fit, X, y, folds) for fit in (coxnet, forest, boosting)]
            log and log.write_text(json.dumps(kept))
        rows.append([own, *kept[name], max(kept[name])])
        yield name, "{:,} × {:,}".format(*X.shape), *(f"{each:.3f}" for each in rows[-1])
    yield "mean", "", *(f"{each:.3f}" for each in np.mean(rows, axis=0))


def simulated(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    X = mixed(rng, n_rows, n_columns)
    return X, censored(rng, weibull(rng, additive(X) + 0.4 * X[:, 4] * X[:, 5]))


def side_by_side(what, shape, own, other, repeats):
    """Each fit is timed; its concordance is on fresh rows."""
    (X, y), (fresh, truth) = simulated(*shape), simulated(2000, shape[1], 1)
    own(X[:200], y[:200])
    fits = race({"own": lambda: own(X, y), "peer": lambda: other(X, y)}, repeats, warm_up=False)
    times = [each.seconds for each in fits.values()]
    scores = (f"{score(truth, each.answer.predict(fresh)):.3f}" for each in fits.values())
    figures = *(f"{each:.3g}" for each in times), f"{times[1] / times[0]:.1f}", ", ".join(scores)
    return what, "{:,} × {:,}".format(*shape), *figures


def speed():
    from xgboost import XGBRegressor

    def xgboost(X, y):
        model = XGBRegressor(objective="survival:cox", max_depth=3, learning_rate=0.05, n_jobs=1)
        return model.fit(X, np.where(y["event"], y["time"], -y["time"]))

    own = pleached.ConservativeBoostingSurvival(n_jobs=1).fit
    for shape in (2_000, 20), (100_000, 50):
        yield side_by_side("boosting; XGBoost", shape, own, xgboost, 3)
    own = pleached.ConservativeForestSurvival(n_jobs=1).fit
    other = RandomSurvivalForest(min_samples_leaf=10, random_state=0, low_memory=True).fit
    yield side_by_side("forest; scikit-survival", (2_000, 20), own, other, 1)

    X, y = load("GBSG2")
    ours(X[:100], y[:100])
    start, (_, folds), middle = process_time(), ours(X, y), process_time()
    peer(coxnet, X, y, folds[:1], 5)
    peer(forest, X, y, folds[:1], 5, grid={"max_depth": [4, 8, 32]})
    peer(boosting, X, y, folds[:1], 5, grid={"max_depth": [1, 3], "n_estimators": [10, 30, 100]})
    times = middle - start, N_FOLDS * (process_time() - middle)
    figures = *(f"{each:.3g}" for each in times), f"{times[1] / times[0]:.1f}"
    yield "nested comparison; scikit-survival", "686 × 8", *figures, ""


def search():
    for n_rows in (1_000, 6_250, 25_000, 100_000):
        X, y = simulated(n_rows, 50)
        outcomes = {"times": y, "classes": y["time"] < np.median(y["time"])}
        searches = {
            name: lambda X=X, own=own: pleached.find_interactions(X, own, n_jobs=1)
            for name, own in outcomes.items()
        }
        times = [each.seconds for each in race(searches, 1, warm_up=n_rows <= 1_000).values()]
        yield f"{n_rows:,}", *(f"{each:.3g}" for each in times), f"{times[0] / times[1]:.2f}"


def agreement():
    """The largest differences, on a table with many tied times."""
    from lifelines import CoxPHFitter
    from sksurv.metrics import concordance_index_censored, integrated_brier_score

    X, y = load("GBSG2")
    X, y["time"] = X.filter(like="num_").astype(float), np.ceil(y["time"] / 30)
    effects = pleached.find_interactions(X, y).document["interactions"]["main_effects"]
    own = pd.Series({each["feature"]: np.log(each["estimate"]["value"]) for each in effects})
    fit = CoxPHFitter().fit(
        X[own.index].assign(t=y["time"], e=y["event"]),
        "t",
        "e",
        fit_options={"precision": 1e-12, "r_precision": 1e-15},
    )
    yield "log hazard ratios; lifelines", f"{(own - fit.params_).abs().max():.1g}"
    model = pleached.compare_models(X[::2], y[::2], folds=2, horizon=50).model
    X, y = X[1::2], y[1::2]
    metrics, risks = model.validate(X, y).metrics, model.predict(X)
    other = concordance_index_censored(y["event"], y["time"], risks)[0]
    yield "concordance; scikit-survival", f"{abs(metrics['concordance'].value - other):.1g}"
    times = judged_times(50)
    other = integrated_brier_score(y, y, model.predict_survival(X, times).to_numpy(), times)
    yield (
        "integrated Brier score; scikit-survival",
        f"{abs(metrics['integrated_brier'].value - other):.1g}",
    )


def main(
    part: Annotated[str, Option(help="accuracy, agreement, speed or search.")] = "accuracy",
    log: Annotated[Path | None, Option(help="Keep the peers' scores here, and reuse them.")] = None,
):
    peers = "Coxnet", "Forest", "Boosting", "The best of the three"
    header, rows = {
        "accuracy": (("Table", "Shape", "pleached", *peers), accuracy(log)),
        "speed": (
            ("What", "Shape", "pleached (s)", "Peer (s)", "Speed-up", "Concordances"),
            speed(),
        ),
        "agreement": (("What", "Largest difference"), agreement()),
        "search": (("Rows", "Times (s)", "Two classes (s)", "Ratio"), search()),
    }[part]
    with warnings.catch_warnings(action="ignore"), one_blas_thread():
        print_table(header, rows)
