"""Pose arithmetic in batches, and the baseline that senses nothing."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.errors import InputError
from poseit_sim.models.interface import Posed, Readings


def rotations_of(poses: np.ndarray) -> np.ndarray:
    return Rotation.from_quat(poses[..., 3:].reshape(-1, 4)).as_matrix().reshape(*poses.shape[:-1], 3, 3)


def moved(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Poses (..., 7) applied to points (..., N, 3)."""
    return points @ rotations_of(poses).swapaxes(-1, -2) + poses[..., None, :3]


def moved_back(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (points - poses[..., None, :3]) @ rotations_of(poses)


def mean_pose(poses: np.ndarray) -> np.ndarray:
    return np.r_[poses[:, :3].mean(axis=0), Rotation.from_quat(poses[:, 3:]).mean().as_quat()]


def by_object(sequences: Sequence[Posed]) -> dict[str, list[Posed]]:
    groups = defaultdict(list)
    for sequence in sequences:
        groups[sequence.readings.meta["object"]].append(sequence)
    return groups


class MeanPose:
    """Always the object's mean pose in training."""

    def __init__(self) -> None:
        self._means: dict[str, np.ndarray] = {}

    def fit(self, sequences: Sequence[Posed], rng: np.random.Generator) -> None:
        for name, group in by_object(sequences).items():
            self._means[name] = mean_pose(np.concatenate([each.poses for each in group]))

    def predict(self, readings: Readings) -> np.ndarray:
        if (name := readings.meta["object"]) not in self._means:
            raise InputError(f"The checkpoint has no pose of {name}, only of {', '.join(self._means)}.")
        return np.tile(self._means[name], (len(readings["fingertips"]), 1))

    def state_dict(self) -> dict[str, np.ndarray]:
        return self._means

    def load_state_dict(self, state: dict[str, np.ndarray]) -> None:
        self._means = dict(state)
