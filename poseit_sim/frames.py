"""Rigid transforms as 4x4 matrices. `a_T_b` maps points of frame b into frame a."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation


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
