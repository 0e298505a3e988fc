"""How well the measures tell two corpora apart, on objects that the classifier has not seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from poseit_sim.harness.metrics import classification, with_interval
from poseit_sim.harness.splits import FOLDS, name_hash

_TREES = 40
_SMALLEST_LEAF = 3
_METRICS = ("balanced_accuracy", "auc")


def object_folds(objects: Sequence[str], corpora: np.ndarray) -> np.ndarray | None:
    """Each episode's fold. An object of both corpora is held out of both. None if either has only one."""
    first, second = ({objects[at] for at in np.flatnonzero(corpora == side).tolist()} for side in (0, 1))
    if min(len(first), len(second)) < 2:
        return None
    # Each corpus's objects are dealt in one run, so that every fold trains on both corpora.
    ordered = sorted(first | second, key=lambda name: ((name in second) - (name in first), name_hash(name)))
    folds = {name: place % FOLDS for place, name in enumerate(ordered)}
    return np.array([folds[name] for name in objects])


def tell_apart(
    features: np.ndarray, corpora: np.ndarray, objects: Sequence[str], folds: np.ndarray
) -> dict[str, Any]:
    """Scores with 95% intervals over objects, for (N, F) features and (N,) corpora, 0 or 1."""
    predictions = np.empty(len(corpora))
    for tested in folds == np.unique(folds)[:, None]:
        forest = RandomForestClassifier(
            _TREES, min_samples_leaf=_SMALLEST_LEAF, class_weight="balanced", random_state=0
        )
        model = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), forest)
        predictions[tested] = model.fit(features[~tested], corpora[~tested]).predict_proba(features[tested])[
            :, 1
        ]
    terms = classification(corpora, predictions, np.ones(len(corpora)))
    return {name: with_interval(terms[name], objects) for name in _METRICS}
