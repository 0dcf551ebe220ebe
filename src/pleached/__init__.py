"""Which features act together, how well an outcome can be predicted, and by how few features.

Public names load on first use, so importing the package imports no numerical library.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "api.analysis": ["analyze"],
    "api.comparison": ["compare_classifiers", "compare_models"],
    "api.model": ["Model", "load_model"],
    "api.interactions": ["find_interactions"],
    "api.interaction_features": ["InteractionFeatures"],
    "api.reading": ["read"],
    "api.signature": ["find_signature"],
    "api.synergy": ["find_synergy"],
    "learners.estimators": [
        "BayesRule",
        "DiscreteNB",
        "EntropyTree",
        "GaussianDiscriminant",
        "ParzenClassifier",
        "SigmoidPerceptron",
    ],
    "sparse_svm.estimators": ["SparseSVC", "SparseSVCCV"],
    "sparse_svm.path": ["sparse_svc_path"],
    "dataset.dataset": ["Dataset"],
    "runtime.errors": ["InputError", "ResourceError"],
    "trees.alpha": ["select_rit_alpha"],
    "trees.boosting": [
        "ConservativeBoostingClassifier",
        "ConservativeBoostingRegressor",
        "ConservativeBoostingSurvival",
    ],
    "trees.forest": [
        "ConservativeForestClassifier",
        "ConservativeForestRegressor",
        "ConservativeForestSurvival",
        "ConservativeTreeClassifier",
        "ConservativeTreeRegressor",
    ],
    "trees.paths": ["path_statistic"],
    "resampling.curves": ["bias_variance_curve", "learning_curve"],
    "resampling.estimates": ["estimate_error"],
    "resampling.complexity": ["vc_bound"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
