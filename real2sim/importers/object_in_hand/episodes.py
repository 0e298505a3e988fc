"""A recording as an episode with the simulator's streams, units and frames."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from poseit_sim.corpus import Episode, Stream
from poseit_sim.corpus.in_hand import OBJECT, REGION_SIZE, region_intrinsics
from poseit_sim.frames import to_xyz_xyzw
from poseit_sim.sensors.realsense import INTRINSICS
from real2sim.importers.object_in_hand.recording import Recording

_FURTHEST_FROM_FINGERS = 0.25


@dataclass(frozen=True, eq=False)
class Settled:
    """A tared recording, and what was found out from all of its object's recordings.

    Attributes:
        points: The ``object_points`` stream.
        authors_train: By frame number, where the authors' split applies.
    """

    recording: Recording
    posed_T_object: np.ndarray
    points: Stream
    authors_train: np.ndarray | None
    meta: dict[str, Any]


def make_episode(settled: Settled) -> Episode:
    """Raises ``ValueError`` for a sequence that cannot be used."""
    recording = settled.recording
    hand_T_object = np.linalg.inv(recording.camera_T_hand) @ recording.camera_T_posed @ settled.posed_T_object
    tips = recording.signals["fingertips"][..., :3]
    centres = hand_T_object[:, :3] @ np.append(settled.points[0].mean(axis=0), 1)
    if (apart := np.median(np.linalg.norm(centres - tips.mean(axis=1), axis=1))) > _FURTHEST_FROM_FINGERS:
        raise ValueError(f"The object is {apart:.2f} m from the fingertips, so the hand's pose is wrong.")

    region = region_intrinsics(INTRINSICS, recording.camera_T_hand[len(tips) // 2], tips)
    kept, images, faults = _regions(recording, region)
    times = recording.times[kept] - recording.times[kept[0]]
    signals = recording.signals | {
        "camera_T_hand": to_xyz_xyzw(recording.camera_T_hand),
        "hand_T_object": to_xyz_xyzw(hand_T_object),
    }
    dropped = recording.dropped + faults
    meta = settled.meta | {"layout": recording.layout, "tare": recording.tare, "frames_dropped": len(dropped)}
    if dropped:
        meta["first_dropped"] = dropped[0]
    if recording.numbers is not None:
        meta["first_frame"] = int(recording.numbers[kept[0]])
        if settled.authors_train is not None:
            signals["authors_train"] = settled.authors_train[recording.numbers]
    streams = {name: Stream(times, samples, region) for name, samples in images.items()}
    for name, values in signals.items():
        streams[name] = Stream(times, values[kept].astype(bool if values.dtype == bool else np.float32))
    return Episode(recording.name, meta, {}, {}, streams | {"object_points": settled.points})


def _regions(recording: Recording, region: np.ndarray) -> tuple[list[int], dict[str, list], list[str]]:
    """The positions of the frames that can be read, their stored regions, and why the others cannot."""
    whole_from_region = (INTRINSICS @ np.linalg.inv(region))[:2]

    def cut(image: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, whole_from_region, REGION_SIZE[::-1], flags=flags)

    kept, faults = [], []
    images: dict[str, list] = {"rgb": [], "depth": [], "mask": []}
    for position, picture in enumerate(recording.pictures(range(len(recording.times)))):
        if isinstance(picture, str):
            faults.append(picture)
            continue
        kept.append(position)
        images["rgb"].append(cut(picture.rgb, cv2.INTER_LINEAR))
        images["depth"].append(cut(picture.depth))
        # The extractor's own masks ignore the hand, so they do not say where the object shows.
        if picture.mask is not None and recording.layout == "finetune":
            images["mask"].append((cut(picture.mask) > 0) * np.uint8(OBJECT))
    if not kept:
        raise ValueError(f"No frame can be read: {faults[0]}.")
    return kept, {name: samples for name, samples in images.items() if len(samples) == len(kept)}, faults
