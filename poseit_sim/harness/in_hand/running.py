"""Train a model on each object, and predict that object's scored frames, clean and corrupted."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from poseit_sim.corpus import Episode
from poseit_sim.errors import InputError
from poseit_sim.harness.cache import content_key, remembered
from poseit_sim.harness.in_hand.readings import CORRUPTIONS, frames_by_episode, posed, sensed, with_crops
from poseit_sim.harness.splits import LEAKING, Fold, Split, name_hash
from poseit_sim.harness.tasks import Example
from poseit_sim.harness.training import map_folds, require_sides_to_validate
from poseit_sim.models import Posed, Readings, in_hand

if TYPE_CHECKING:
    from poseit_sim.harness.paper import Estimate

# Steps, frames in a step, and validations.
_SCHEDULES = {"full": (2000, 128, 20), "medium": (1500, 32, 10), "quick": (100, 32, 2)}
_JITTER = 0.04
_TIMED_FRAMES = 2
_OWN = "model"


@dataclass(frozen=True)
class Estimates:
    """Poses for the rows of a split.

    Attributes:
        poses: (rows, 7).
        corrupted: The same under each of ``CORRUPTIONS``.
        candidates: For SelectLSTM, the (3, rows, 7) that it chose from.
        curves: Object -> network -> rows of a step, a training loss and a validation loss.
    """

    poses: np.ndarray
    corrupted: dict[str, np.ndarray] = field(default_factory=dict)
    candidates: np.ndarray | None = None
    curves: dict[str, dict[str, list[list[float]]]] = field(default_factory=dict)


class PoseRun:
    """A ``PoseModel`` on a split.

    Args:
        corpus_digest: If given, the objects of a model that has a ``resume_key`` are cached. An object's
            entry does not depend on which others are run with it.
    """

    def __init__(
        self,
        make_model: Callable[[], Any],
        examples: Sequence[Example],
        used: Split,
        seed: int,
        corpus_digest: str | None,
        corruptions: Mapping[str, Callable[[Readings], Readings]] = CORRUPTIONS,
    ) -> None:
        self._corruptions = corruptions
        self._make_model, self._examples, self._used = make_model, examples, used
        self._seed, self._corpus_digest = seed, corpus_digest
        self._names: tuple[str, ...] = (_OWN,)
        self._readings: Callable[[Episode], Readings] = cache(sensed)
        self.settings: dict[str, str] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A cache cannot be sent to a cluster."""
        return vars(self) | {"_readings": inspect.unwrap(self._readings)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _readings=cache(state["_readings"]))

    def predict(self, progress: bool) -> Estimates:
        folds = self._used.folds
        answers = map_folds(lambda number: self._resumed(folds[number]), len(folds), "object", progress)
        done = {self._examples[fold.test[0]].object: each for fold, each in zip(folds, answers, strict=True)}
        *others, poses = (np.concatenate([each[name] for each in done.values()], 1) for name in self._names)
        return Estimates(
            poses[0],
            dict(zip(self._corruptions, poses[1:], strict=True)),
            np.array(others)[:, 0] if others else None,
            {
                thing: {name: arrays[f"{name} curve"].tolist() for name in self._names}
                for thing, arrays in done.items()
                if _OWN not in arrays
            },
        )

    def estimate(self) -> "Estimate | None":
        """None for a model that cannot time itself."""
        from poseit_sim.harness.paper import Estimate

        if not hasattr(model := self._make_model(), "seconds_to_run"):
            return None
        folds, episode = self._used.folds, self._examples[0].episode
        frames = np.arange(len(episode["fingertips"]))[:_TIMED_FRAMES]
        predicted = sum(
            len(each["fingertips"]) for fold in folds for each in frames_by_episode(self._examples, fold.test)
        )
        seconds = model.seconds_to_run(
            posed(episode, frames, self._readings(episode)),
            trained=np.mean([len(fold.train) for fold in folds]),
            validated=np.mean([len(fold.validation) for fold in folds]),
            predicted=predicted * (1 + len(self._corruptions)) / len(folds),
        )
        return Estimate(0.0, 0.0, seconds * len(folds))

    def fit(self, model: Any, fold: Fold, rng: np.random.Generator) -> None:
        if len(fold.train) and hasattr(model, "fit_and_select"):
            require_sides_to_validate([fold])
            model.fit_and_select(
                *map(self._posed, (np.setdiff1d(fold.train, fold.validation), fold.validation)), rng
            )
        elif len(fold.train):
            model.fit(self._posed(fold.train), rng)

    def _posed(self, positions: np.ndarray) -> list[Posed]:
        labelled = frames_by_episode(self._examples, positions)
        return [posed(episode, frames, self._readings(episode)) for episode, frames in labelled.items()]

    def _resumed(self, fold: Fold) -> dict[str, np.ndarray]:
        model = self._make_model()
        run = cache(partial(self._run, model, fold))
        if self._corpus_digest is None or not hasattr(model, "resume_key"):
            return run()
        split_digest = replace(self._used, folds=[fold]).digest(self._examples)
        key = f"{type(model)}{model.resume_key}", _code(), self._corpus_digest, split_digest, str(self._seed)

        def entry(name: str) -> np.ndarray:
            return remembered("folds", content_key(*key, name), lambda: run()[name])

        curves = [f"{name} curve" for name in self._names if name != _OWN]
        return {name: entry(name) for name in (*self._names, *curves)}

    def _run(self, model: Any, fold: Fold) -> dict[str, np.ndarray]:
        """Each of the model's answers is (1 + corruptions, rows, 7)."""
        self.fit(
            model, fold, np.random.default_rng([self._seed, name_hash(self._examples[fold.test[0]].object)])
        )
        parts = []
        for episode, frames in frames_by_episode(self._examples, fold.test).items():
            clean = self._readings(episode)
            conditions = (clean, *(corrupt(clean) for corrupt in self._corruptions.values()))
            parts.append(np.stack([self._answers(model, each)[:, frames] for each in conditions], axis=1))
        return dict(zip(self._names, np.concatenate(parts, axis=2), strict=True))

    def _answers(self, model: Any, readings: Readings) -> np.ndarray:
        poses = np.asarray(model.predict(readings), float)
        if poses.shape != (shape := (len(readings["fingertips"]), 7)):
            raise InputError(f"The model's predictions have shape {poses.shape}, and should have {shape}.")
        if not (np.isfinite(poses).all() and poses[:, 3:].any(axis=1).all()):
            raise InputError("The model's poses must be finite, with quaternions that are not zero.")
        return np.c_[poses[:, :3], poses[:, 3:] / np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)][None]


class PoseFusionRun(PoseRun):
    """The paper's models. Each network is cached alone, so SelectLSTM's three serve their own runs too."""

    def __init__(
        self, model: str, examples: Sequence[Example], used: Split, seed: int, corpus_digest: str
    ) -> None:
        from poseit_sim.models.hardware import best_hardware
        from poseit_sim.models.in_hand.posefusion import PoseFusion, Schedule

        require_sides_to_validate(used.folds)
        hardware = best_hardware()
        schedule = Schedule(*_SCHEDULES[used.budget], jitter=0.0 if used.protocol == LEAKING else _JITTER)
        super().__init__(partial(PoseFusion, model, schedule, hardware), examples, used, seed, corpus_digest)
        self._names = self._make_model().names
        self._readings = cache(partial(with_crops, jitter=schedule.jitter))
        self.settings = {
            "recipe": repr(schedule),
            "device": hardware.device,
            "precision": str(hardware.dtype).removeprefix("torch."),
        }

    def _run(self, model: Any, fold: Fold) -> dict[str, np.ndarray]:
        answers = super()._run(model, fold)
        return answers | {f"{name} curve": curve for name, curve in model.curves.items()}

    def _answers(self, model: Any, readings: Readings) -> np.ndarray:
        return np.array(list(model.predict(readings).values()))


def _code() -> str:
    """Objects that other code trained are not resumed."""
    folders = Path(__file__).parent, Path(in_hand.__file__).parent
    sources = (path.read_text("utf-8") for folder in folders for path in sorted(folder.glob("*.py")))
    return content_key(version("torch"), *sources)
