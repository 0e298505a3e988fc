"""Rigid transforms as 4x4 matrices. `a_T_b` maps points of frame b into frame a."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def transform(position: ArrayLike = (0, 0, 0), rotation: Rotation | np.ndarray | None = None) -> np.ndarray:
    a_T_b = np.eye(4)
    a_T_b[:3, 3] = position
    if rotation is not None:
        a_T_b[:3, :3] = rotation.as_matrix() if isinstance(rotation, Rotation) else rotation
    return a_T_b


def from_xyz_xyzw(position: ArrayLike, quaternion: ArrayLike) -> np.ndarray:
    return transform(position, Rotation.from_quat(quaternion))


def transform_points(a_T_b: np.ndarray, points_in_b: np.ndarray) -> np.ndarray:
    return points_in_b @ a_T_b[:3, :3].T + a_T_b[:3, 3]


def inverse(a_T_b: np.ndarray) -> np.ndarray:
    """`b_T_a`, for one transform or a stack."""
    b_T_a = a_T_b.copy()
    b_T_a[..., :3, :3] = a_T_b[..., :3, :3].swapaxes(-1, -2)
    b_T_a[..., :3, 3:] = -b_T_a[..., :3, :3] @ a_T_b[..., :3, 3:]
    return b_T_a


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`np.cross`, several times faster on the few vectors of one control step."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def to_xyz_xyzw(a_T_b: np.ndarray) -> np.ndarray:
    """(..., 7) for (..., 4, 4)."""
    quaternions = Rotation.from_matrix(a_T_b[..., :3, :3].reshape(-1, 3, 3)).as_quat()
    return np.concatenate([a_T_b[..., :3, 3], quaternions.reshape(*a_T_b.shape[:-2], 4)], axis=-1)


def limited(vector: np.ndarray, longest: float) -> np.ndarray:
    """The vector, shortened if it is longer than `longest`."""
    return vector * (longest / max(math.hypot(*vector.tolist()), longest))


def angle_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Radians between the orientations of (..., 4, 4) poses in one frame."""
    cosine = ((first[..., :3, :3] * second[..., :3, :3]).sum(axis=(-1, -2)) - 1) / 2
    return np.arccos(np.clip(cosine, -1, 1))
