"""The tree of frames that ROS's tf messages describe."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.errors import InputError
from real2sim.importers.object_in_hand.messages import open_bag
from real2sim.importers.object_in_hand.recording import as_matrices

FIXED_TOPIC = "/tf_static"


class FrameTree:
    """Each frame's parent, and its pose in that parent over time. Times are in nanoseconds."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._histories: dict[str, list[tuple[int, tuple[float, ...]]]] = {}

    def add(self, time: int, transforms: Iterable[Any]) -> None:
        """The transforms of one message. Messages come in time order, and fixed ones have time 0."""
        for each in transforms:
            child = each.child_frame_id.lstrip("/")
            self._parents[child] = each.header.frame_id.lstrip("/")
            pose = xyz_xyzw(each.transform.translation, each.transform.rotation)
            self._histories.setdefault(child, []).append((time, pose))

    def known_from(self, ancestor: str, frame: str) -> int:
        """When every link between the two had first been reported."""
        return max(self._histories[link][0][0] for link in self._chain(ancestor, frame))

    def between(self, ancestor: str, frame: str, times: Iterable[int] = (0,)) -> np.ndarray:
        """``ancestor_T_frame`` from the latest messages at or before each time, as (N, 4, 4)."""
        ancestor_T_frame = np.eye(4)
        for link in self._chain(ancestor, frame):
            stamps, poses = zip(*self._histories[link], strict=True)
            latest = np.searchsorted(stamps, list(times), side="right") - 1
            ancestor_T_frame = as_matrices(np.array(poses)[latest]) @ ancestor_T_frame
        return ancestor_T_frame

    def _chain(self, ancestor: str, frame: str) -> list[str]:
        chain = [frame]
        while (parent := self._parents.get(chain[-1])) != ancestor:
            if parent is None or parent in chain:
                raise ValueError(f"no tf message joins {chain[-1]} to {ancestor}")
            chain.append(parent)
        return chain


def read_fixed_frames(path: Path) -> FrameTree:
    tree = FrameTree()
    try:
        with open_bag(path, [FIXED_TOPIC]) as bag:
            for topic, _, data in bag.messages([FIXED_TOPIC]):
                tree.add(0, bag.decode(topic, data).transforms)
        tree.between("base_footprint", "base_link")
        tree.between("r_forearm_roll_link", "rh_forearm")
    except ValueError as error:
        raise InputError(f"{path} is not the authors' tf_static.bag: {error}.") from error
    return tree


def xyz_xyzw(position: Any, rotation: Any) -> tuple[float, ...]:
    return position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w
