"""Run a model over examples and folds."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from loky import cpu_count
from tqdm import tqdm

from poseit_sim.corpus.building import MAX_WORKERS
from poseit_sim.errors import InputError, require_within
from poseit_sim.harness.splits import Fold, Split
from poseit_sim.harness.tasks import Example, Task
from poseit_sim.models import Labelled, Model


def targets_of(examples: Sequence[Example]) -> np.ndarray:
    return np.array([example.target for example in examples])


def extract_features(
    model: Model, task: Task, examples: Sequence[Example], workers: int | None = None, progress: bool = False
) -> np.ndarray:
    workers = cpu_count() if workers is None else workers
    require_within("The number of workers", workers, 1, MAX_WORKERS)
    with ThreadPoolExecutor(workers) as pool:
        apply = pool.map if workers > 1 and getattr(model, "thread_safe", False) else map
        rows = apply(lambda example: model.features(task.readings(example)), examples)
        features = list(tqdm(rows, "features", len(examples), unit="episode", disable=not progress))
    if len(shapes := {np.shape(row) for row in features}) > 1:
        raise InputError(f"A model's features must have one shape, and these have {sorted(shapes)[:2]}.")
    return np.array(features)


def predict_folds(
    make_model: Callable[[], Model],
    features: np.ndarray,
    examples: Sequence[Example],
    split: Split,
    seed: int,
    progress: bool = False,
) -> np.ndarray:
    """The split's rows, each from a new model that saw nothing of its fold's test side."""
    known = Labelled(features, targets_of(examples), np.array([each.pose_target for each in examples]))
    return np.concatenate(
        [
            _predict_fold(make_model(), known, fold, np.random.default_rng([seed, number]))
            for number, fold in enumerate(tqdm(split.folds, "folds", unit="fold", disable=not progress))
        ]
    )


def _predict_fold(model: Any, known: Labelled, fold: Fold, rng: np.random.Generator) -> np.ndarray:
    if len(fold.train) and hasattr(model, "fit_and_select"):
        sides = np.setdiff1d(fold.train, fold.validation), fold.validation
        if not all(map(len, sides)):
            raise InputError(
                f"The model needs examples to train and to validate, and a fold has {len(sides[0])} and "
                f"{len(sides[1])}. Use strict-objects, with three or more objects."
            )
        model.fit_and_select(
            *(Labelled(known.features[at], known.targets[at], known.pose_targets[at]) for at in sides), rng
        )
    elif len(fold.train):
        model.fit(known.features[fold.train], known.targets[fold.train], rng)
    predicted = np.asarray(model.predict(known.features[fold.test]), float)
    if predicted.shape != (shape := known.targets[fold.test].shape):
        raise InputError(f"The model's predictions have shape {predicted.shape}, and should have {shape}.")
    if not ((predicted >= 0) & (predicted <= 1)).all():
        raise InputError("The model's predictions must be probabilities from 0 to 1, and some are not.")
    return predicted
