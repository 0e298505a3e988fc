"""Run a model over examples and folds."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from loky import cpu_count
from tqdm import tqdm

from poseit_sim.corpus.building import MAX_WORKERS
from poseit_sim.errors import InputError, require_within
from poseit_sim.harness.splits import Fold
from poseit_sim.harness.tasks import Example, Task
from poseit_sim.models import Model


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
    targets: np.ndarray,
    folds: Sequence[Fold],
    seed: int,
) -> np.ndarray:
    """Each example's prediction, from a new model that trained only on its fold's training side."""
    predictions = np.empty_like(targets)
    for number, fold in enumerate(folds):
        model = make_model()
        if len(fold.train):
            model.fit(features[fold.train], targets[fold.train], np.random.default_rng([seed, number]))
        predicted, shape = np.asarray(model.predict(features[fold.test]), float), targets[fold.test].shape
        if predicted.shape != shape:
            raise InputError(
                f"The model's predictions have shape {predicted.shape}, and should have {shape}."
            )
        if not ((predicted >= 0) & (predicted <= 1)).all():
            raise InputError("The model's predictions must be probabilities from 0 to 1, and some are not.")
        predictions[fold.test] = predicted
    return predictions
