"""The raw download: one ROS 1 bag for each sequence.

Each colour image takes the latest message of every other topic at or before its time in the bag.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from poseit_sim.corpus.in_hand import JOINT_NAMES
from poseit_sim.errors import InputError
from poseit_sim.frames import to_xyz_xyzw
from real2sim.importers.object_in_hand.messages import Bag, open_bag
from real2sim.importers.object_in_hand.recording import (
    Picture,
    Recording,
    Unreadable,
    as_matrices,
    require_whole_frame,
)
from real2sim.importers.object_in_hand.release import Repository, is_pose, read_pose
from real2sim.importers.object_in_hand.sources import ObjectFolder
from real2sim.importers.object_in_hand.transforms import FIXED_TOPIC, FrameTree, read_fixed_frames, xyz_xyzw

_COLOUR, _DEPTH = "/camera/color/image_raw", "/camera/aligned_depth_to_color/image_raw"
_POSE, _TACTILE, _CONTACTS = "/pose_array", "/hand/rh/tactile_filtered", "/hand/rh/contacts"
_JOINTS, _TF = "/joint_states", "/tf"
_NEEDED = (_COLOUR, _DEPTH, _POSE, _TACTILE)
_TOPICS = (*_NEEDED, _CONTACTS, _JOINTS, _TF, FIXED_TOPIC)

_TIPS = ("rh_thdistal_J1_dummy", "rh_ff_J1_dummy", "rh_mf_J1_dummy", "rh_rf_J1_dummy", "rh_lf_J1_dummy")
_CHAINS = (("base_footprint", "rh_forearm"), *(("rh_forearm", tip) for tip in _TIPS))
_SKINS = [f"rh_{finger}_biotac_link" for finger in ("th", "ff", "mf", "rf", "lf")]
# The message lists the first, middle, ring and little fingers, and then the thumb.
_SENSOR_SLOTS = (4, 0, 1, 2, 3)
_OLDEST_READING_NS = 250_000_000
# A contact message follows each tactile one, every 10 ms, and nothing is sent while no finger touches.
_CONTACT_TIMEOUT_NS = 30_000_000

# Encoding -> the type of a channel, the channels, and the conversion to RGB.
_COLOUR_ENCODINGS = {
    "rgb8": ("u1", 3, None),
    "bgr8": ("u1", 3, cv2.COLOR_BGR2RGB),
    "rgba8": ("u1", 4, cv2.COLOR_RGBA2RGB),
    "bgra8": ("u1", 4, cv2.COLOR_BGRA2RGB),
}
_DEPTH_ENCODINGS = {"16UC1": ("u2", 1, None), "mono16": ("u2", 1, None), "32FC1": ("f4", 1, None)}
_FURTHEST_METRES = 100


class _Topic:
    def __init__(self) -> None:
        self.times: list[int] = []
        self.values: list[Any] = []

    def add(self, time: int, value: Any) -> None:
        self.times.append(time)
        self.values.append(value)

    def times_at(self, times: np.ndarray) -> np.ndarray:
        """The time of the latest message, and 0 before the first."""
        return np.array([0, *self.times])[np.searchsorted(self.times, times, side="right")]

    def at(self, times: np.ndarray) -> list[Any]:
        """The latest message, and the first one before that arrives."""
        return [self.values[max(count - 1, 0)] for count in np.searchsorted(self.times, times, side="right")]


def read_bag(folder: ObjectFolder, path: Path, repository: Repository) -> list[Recording | Unreadable]:
    """Reads everything but the images."""
    name = f"{folder.name}-{path.stem.removesuffix('-processed')}"
    tree = read_fixed_frames(repository.static_bag())
    camera_T_base = np.linalg.inv(repository.base_T_camera())
    camera_T_transmitter = read_pose(folder.config / "camera_transmitter.yaml")
    try:
        with open_bag(path, _TOPICS) as bag:
            topics = _gather(bag, tree)
            times, dropped = _frame_times(topics, tree)
            signals = _touch(bag, topics, times)
        base_T_hand, *tips = (tree.between(*chain, times) for chain in _CHAINS)
    except InputError:
        raise
    except ValueError as error:
        return [Unreadable(name, f"{error}".rstrip(".") + ".")]
    signals["fingertips"] = to_xyz_xyzw(np.stack(tips, axis=1))
    if topics[_JOINTS].times:
        signals["joints"] = np.array(topics[_JOINTS].at(times))
    recording = Recording(
        name=name,
        layout="bag",
        times=(times - times[0]) / 1e9,
        camera_T_hand=camera_T_base @ base_T_hand,
        camera_T_posed=camera_T_transmitter @ as_matrices(np.array(topics[_POSE].at(times))),
        signals=signals,
        pictures=partial(_pictures, path, times, topics[_DEPTH].times_at(times)),
        dropped=dropped,
    )
    return [recording]


def _gather(bag: Bag, tree: FrameTree) -> dict[str, _Topic]:
    topics = {topic: _Topic() for topic in _TOPICS}
    for topic, time, data in bag.messages(_TOPICS):
        if topic in (_TF, FIXED_TOPIC):
            tree.add(time if topic == _TF else 0, bag.decode(topic, data).transforms)
        elif topic == _POSE:
            for pose in bag.decode(topic, data).poses[:1]:
                if is_pose(values := np.array(xyz_xyzw(pose.position, pose.orientation))):
                    topics[topic].add(time, values)
        elif topic == _JOINTS:
            # The robot and the hand share this topic.
            message = bag.decode(topic, data)
            angles = dict(zip(message.name, message.position, strict=False))
            if angles.keys() >= set(JOINT_NAMES):
                topics[topic].add(time, [angles[joint] for joint in JOINT_NAMES])
        else:
            topics[topic].add(time, None if topic in (_COLOUR, _DEPTH) else data)
    if missing := [topic for topic in _NEEDED if not topics[topic].times]:
        raise ValueError(f"It has no usable message on {', '.join(missing)}")
    return topics


def _frame_times(topics: dict[str, _Topic], tree: FrameTree) -> tuple[np.ndarray, list[str]]:
    """The colour images for which every other reading is at hand, and why later ones are left out."""
    times = np.unique(topics[_COLOUR].times)
    start = max(*(tree.known_from(*chain) for chain in _CHAINS), *(topics[each].times[0] for each in _NEEDED))
    times = times[times >= start]
    late = np.array([times - topics[topic].times_at(times) > _OLDEST_READING_NS for topic in _NEEDED])
    if late.any(axis=0).all():
        raise ValueError("No colour image has a recent reading of every other topic")
    reasons = [f"{_NEEDED[each.argmax()]} had fallen silent" for each in late.T if each.any()]
    return times[~late.any(axis=0)], reasons


def _touch(bag: Bag, topics: dict[str, _Topic], times: np.ndarray) -> dict[str, np.ndarray]:
    electrodes, pressure = np.zeros((len(times), 5, 19), np.float32), np.zeros((len(times), 5), np.float32)
    for frame, data in enumerate(topics[_TACTILE].at(times)):
        sensors = bag.decode(_TACTILE, data).tactiles
        for finger, slot in enumerate(_SENSOR_SLOTS):
            # A sensor that reports no electrodes is as dead as one that reports zeros.
            if len(sensors[slot].electrodes) >= 19:
                electrodes[frame, finger] = sensors[slot].electrodes[:19]
                pressure[frame, finger] = sensors[slot].pdc
    signals = {"electrodes": electrodes, "pressure": pressure}
    if topics[_CONTACTS].times:
        touching = np.zeros((len(times), 5), bool)
        fresh = topics[_TACTILE].times_at(times) - topics[_CONTACTS].times_at(times) < _CONTACT_TIMEOUT_NS
        for frame, data in zip(
            np.flatnonzero(fresh).tolist(), topics[_CONTACTS].at(times[fresh]), strict=True
        ):
            skins = {each.header.frame_id.lstrip("/") for each in bag.decode(_CONTACTS, data).contacts}
            touching[frame] = [skin in skins for skin in _SKINS]
        return signals | {"touching": touching}
    return signals


def _pictures(
    path: Path, colour_times: np.ndarray, depth_times: np.ndarray, positions: Sequence[int]
) -> Iterator[Picture | str]:
    with open_bag(path, (_COLOUR, _DEPTH)) as bag:
        for position in positions:
            try:
                depth = _image(bag, _DEPTH, int(depth_times[position]), _DEPTH_ENCODINGS)
                rgb = _image(bag, _COLOUR, int(colour_times[position]), _COLOUR_ENCODINGS)
            except ValueError as error:
                yield str(error)
            else:
                yield Picture(rgb, _in_metres(depth[..., 0]), None)


def _image(bag: Bag, topic: str, time: int, encodings: dict[str, Any]) -> np.ndarray:
    message = bag.decode(topic, next(bag.messages([topic], time, time + 1))[2])
    if message.encoding not in encodings:
        raise ValueError(f"{topic} is {message.encoding!r}, and not one of {', '.join(encodings)}")
    kind, channels, conversion = encodings[message.encoding]
    rows = message.data.reshape(message.height, message.step).view(
        f"{'>' if message.is_bigendian else '<'}{kind}"
    )
    image = rows[:, : message.width * channels].reshape(message.height, message.width, channels)
    require_whole_frame(image, topic)
    return image if conversion is None else cv2.cvtColor(image, conversion)


def _in_metres(depth: np.ndarray) -> np.ndarray:
    if depth.dtype.kind == "u":
        return depth / np.float32(1000)
    # ROS gives floats in metres, but the authors' code would have needed millimetres.
    depth = np.nan_to_num(depth.astype(np.float32), posinf=0, neginf=0)
    return depth / np.float32(1000) if depth.max() > _FURTHEST_METRES else depth
