"""Run a model over examples and folds."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from poseit_sim.corpus.cluster import current_cluster
from poseit_sim.corpus.workers import Result, worker_count
from poseit_sim.errors import InputError
from poseit_sim.harness.cache import content_key, remembered
from poseit_sim.harness.splits import Fold, Split
from poseit_sim.harness.tasks import Example, Task
from poseit_sim.models import Labelled


def targets_of(examples: Sequence[Example]) -> np.ndarray:
    return np.array([example.target for example in examples])


def limited_to(workers: int | None) -> AbstractContextManager[Any]:
    """Holds torch and NumPy to that many threads, if given."""
    return threadpool_limits(None if workers is None else worker_count(workers))


def extract_features(
    model: Any, task: Task, examples: Sequence[Example], workers: int | None = None, progress: bool = False
) -> np.ndarray:
    workers = worker_count(workers)
    with ThreadPoolExecutor(workers) as pool:
        apply = pool.map if workers > 1 and getattr(model, "thread_safe", False) else map
        rows = apply(lambda example: model.features(task.readings(example)), examples)
        features = list(tqdm(rows, "features", len(examples), unit="episode", disable=not progress))
    if len(shapes := {np.shape(row) for row in features}) > 1:
        raise InputError(f"A model's features must have one shape, and these have {sorted(shapes)[:2]}.")
    return np.array(features)


def predict_folds(
    make_model: Callable[[], Any],
    features: np.ndarray,
    examples: Sequence[Example],
    split: Split,
    seed: int,
    progress: bool = False,
    resume: bool = False,
) -> np.ndarray:
    """The split's rows, each from a new model that saw nothing of its fold's test side.

    With ``resume``, the folds of a model that has a ``resume_key`` are cached.
    """
    known = Labelled(features, targets_of(examples), np.array([each.pose_target for each in examples]))
    data = content_key(*vars(known).values()) if resume and hasattr(make_model(), "resume_key") else None

    def predict(number: int) -> np.ndarray:
        model, fold = make_model(), split.folds[number]
        run = partial(_predict_fold, model, known, fold, np.random.default_rng([seed, number]))
        if data is None:
            return run()
        key = content_key(f"{type(model)}{model.resume_key}", data, f"{seed}/{number}", *vars(fold).values())
        return remembered("folds", key, run)

    return np.concatenate(map_folds(predict, len(split.folds), "fold", progress))


def map_folds(run: Callable[[int], Result], count: int, unit: str, progress: bool) -> list[Result]:
    """``run(number)`` for each fold: in turn, or inside ``ray_cluster`` side by side, a core or GPU each."""
    results: Iterator[Result] = map(run, range(count))
    if cluster := current_cluster():
        on_gpu = "torch" in sys.modules and sys.modules["torch"].cuda.is_available()
        results = cluster.map_in_order(run, range(count), None, gpus=int(on_gpu))
    return list(tqdm(results, f"{unit}s", count, unit=unit, disable=not progress))


def require_sides_to_validate(folds: Sequence[Fold]) -> None:
    for fold in folds:
        train, validation = len(np.setdiff1d(fold.train, fold.validation)), len(fold.validation)
        if not train or not validation:
            raise InputError(
                f"The model needs examples to train and to validate, and a fold has {train} and "
                f"{validation}. That takes --train-episodes of two or more, and three or more objects under "
                "strict-objects, or three or more sequences of each under sequences."
            )


def _predict_fold(model: Any, known: Labelled, fold: Fold, rng: np.random.Generator) -> np.ndarray:
    if len(fold.train) and hasattr(model, "fit_and_select"):
        sides = np.setdiff1d(fold.train, fold.validation), fold.validation
        require_sides_to_validate([fold])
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
