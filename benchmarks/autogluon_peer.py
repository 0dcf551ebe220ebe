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
for number, test in enumerate(tests):
    predictor = TabularPredictor(
        "y",
        eval_metric="log_loss",
        path=folder / str(number),
        verbosity=0,
        learner_kwargs={"label_count_threshold": 1},
    )
    predictor.fit(table.drop(test), time_limit=seconds, num_cpus=1)
    answers.append(predictor.predict_proba(table.loc[test]).sort_index(axis=1).to_numpy().tolist())
(folder / "answer.json").write_text(json.dumps(answers))
