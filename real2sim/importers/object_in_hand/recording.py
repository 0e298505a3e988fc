"""One sequence as the release has it, whether it came from a folder or from a bag."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.sensors.realsense import SIZE


class Picture(NamedTuple):
    """A whole frame: RGB, float32 metres with 0 for a hole, and any mask, which is 0 off the object."""

    rgb: np.ndarray
    depth: np.ndarray
    mask: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Recording:
    """Arrays have one row for each frame, and fingers are in the corpus's order.

    Attributes:
        layout: ``finetune``, ``extracted``, ``extracted in 2022`` or ``bag``.
        times: Seconds from the first frame.
        camera_T_posed: The poses as recorded, (N, 4, 4). Which frame they place is settled later.
        signals: ``electrodes`` untared, ``fingertips``, and those of ``pressure``, ``touching``, ``joints``
            and ``occlusion`` that the source has.
        pictures: Reads the frames at some positions. One that cannot be read is given as its reason.
        numbers: The frames' numbers in their folder.
        dropped: Why each frame that was left out was.
        tare: Once the counts are tared, where each finger's resting level came from: ``idle`` (frames with
            no contact flag), ``borrowed`` (those of the nearest sequence), ``lightest`` or ``dead``.
    """

    name: str
    layout: str
    times: np.ndarray
    camera_T_hand: np.ndarray
    camera_T_posed: np.ndarray
    signals: dict[str, np.ndarray]
    pictures: Callable[[Sequence[int]], Iterator[Picture | str]]
    numbers: np.ndarray | None = None
    dropped: list[str] = field(default_factory=list)
    tare: list[str] = field(default_factory=list)


class Unreadable(NamedTuple):
    """A sequence that will be listed among the corpus's failures."""

    name: str
    reason: str


def require_whole_frame(image: np.ndarray, what: str) -> np.ndarray:
    if image.shape[:2] != SIZE:
        size = f"{image.shape[1]}x{image.shape[0]}"
        raise ValueError(f"{what} is {size}, and the release's intrinsics are those of 640x480")
    return image


def as_matrices(xyz_xyzw: np.ndarray) -> np.ndarray:
    """(N, 7) to (N, 4, 4)."""
    matrices = np.tile(np.eye(4), (len(xyz_xyzw), 1, 1))
    matrices[:, :3, 3], matrices[:, :3, :3] = xyz_xyzw[:, :3], Rotation.from_quat(xyz_xyzw[:, 3:]).as_matrix()
    return matrices
