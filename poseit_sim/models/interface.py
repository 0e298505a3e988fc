"""What a model is given, and what it must do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


@dataclass(frozen=True)
class Readings:
    """All that a model may know of one example: no name, label or simulator's truth.

    Attributes:
        streams: The episode's streams, cut to what the task allows. ``readings["tactile"]`` is one of them.
        meta: What the robot was told to do: ``grip_force``, ``grip_time`` and ``pose``, as the task allows.
            For ``in-hand-pose``, the ``object``.
        phases: The start of each phase that the streams cover, in seconds.
    """

    streams: Mapping[str, Any]
    meta: Mapping[str, Any]
    phases: Mapping[str, float]

    def __getitem__(self, stream: str) -> Any:
        return self.streams[stream]

    def __contains__(self, stream: str) -> bool:
        return stream in self.streams and len(self.streams[stream]) > 0


@dataclass(frozen=True)
class Labelled:
    """Examples to learn from. ``pose_targets`` is 1 where the grasp held on its way into the pose."""

    features: np.ndarray
    targets: np.ndarray
    pose_targets: np.ndarray


class Model(Protocol):
    """A factory takes the task's name and returns one of these. Each fold gets a new one.

    For checkpoints, add ``state_dict()``, which returns NumPy arrays by name, and ``load_state_dict(state)``;
    ``fit`` then continues from that state. Set ``thread_safe = True`` if ``features`` may run on several
    threads at once.

    A model that stops early has ``fit_and_select(train, validation, rng)`` in place of ``fit``, and is given
    two ``Labelled``. A slow model may set ``resume_key``, a string that changes when its training does;
    each fold's predictions are then cached, so that an interrupted run resumes.
    """

    def features(self, readings: Readings) -> np.ndarray:
        """An array of the same shape for every example. It is computed once and serves every fold."""

    def fit(self, features: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        """Targets are 1 where the grasp holds and 0 where not: shape (N,), or (N, 16) for the poses."""

    def predict(self, features: np.ndarray) -> np.ndarray:
        """The probability that each target is 1."""


@dataclass(frozen=True)
class Posed:
    """A sequence to learn from. Only some of its frames may be labelled.

    Attributes:
        readings: The whole sequence.
        frames: The positions of the labelled frames.
        poses: ``hand_T_object`` at each of those frames, as xyz + xyzw.
        mask: For a position in ``frames``, an image that is True where the object shows. None if the
            corpus has no masks.
    """

    readings: Readings
    frames: np.ndarray
    poses: np.ndarray
    mask: Callable[[int], np.ndarray] | None


class PoseModel(Protocol):
    """A model for ``in-hand-pose``. ``bench`` makes one for each object, and ``pretrain`` one for them all.

    ``state_dict``, ``load_state_dict``, ``fit_and_select`` and ``resume_key`` are as for ``Model``.
    """

    def fit(self, sequences: Sequence[Posed], rng: np.random.Generator) -> None: ...

    def predict(self, readings: Readings) -> np.ndarray:
        """``hand_T_object`` at every frame, (N, 7). A row must not depend on later frames."""
