"""AutoGluon's held-out probabilities for the table and the folds in a folder."""

import json
import pickle
import sys
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

folder = Path(sys.argv[1])
table, (tests, seconds) = (
    pd.read_parquet(folder / "table.parquet"),
    pickle.loads((folder / "job").read_bytes()),
)
answers = []
while len(answers) < len(tests):
    test, path = tests[len(answers)], folder / f"{len(answers)}-{seconds}"
    predictor = TabularPredictor(
        "y",
        eval_metric="log_loss",
        path=path,
        verbosity=0,
        learner_kwargs={"label_count_threshold": 1},
    )
    try:
        predictor.fit(
            table.drop(test), time_limit=seconds, num_cpus=1, raise_on_no_models_fitted=False
        )
        is_fitted = bool(predictor.model_names())
    except AssertionError:  # how it says that no time is left
        is_fitted = False
    if is_fitted:
        chances = predictor.predict_proba(table.loc[test]).sort_index(axis=1)
        answers.append(chances.to_numpy().tolist())
    else:
        seconds *= 2  # a wide table took all its time to be read
(folder / "answer.json").write_text(json.dumps(answers))
