"""The authors' frames and sensors, and an episode as they would have recorded it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.corpus import Episode
from poseit_sim.corpus.in_hand import OBJECT, PAPER_OBJECTS
from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.frames import from_xyz_xyzw, transform
from real2sim.importers.object_in_hand.sources import STAND_IN_MARK

CAMERA = np.array([[611.666, 0.0, 325.213], [0.0, 610.092, 253.658], [0.0, 0.0, 1.0]])
BASE_T_CAMERA = from_xyz_xyzw((0.966366, -0.815909, 0.843421), (-0.504241, -0.607596, 0.441721, 0.425970))
# The fixed links between the robot's base and the hand, as (parent, child) -> parent_T_child.
FIXED_LINKS = {
    ("base_footprint", "base_link"): transform((0, 0, 0.051)),
    ("r_upper_arm_roll_link", "r_upper_arm_link"): transform(),
    ("r_forearm_roll_link", "rh_adapter_link"): transform((0.118, 0, 0)),
    ("rh_adapter_link", "rh_forearm"): from_xyz_xyzw((0, 0, 0), (1, 0, 1, 0)),
}
_RING = 3


def placed(millimetres: tuple[float, ...], degrees: tuple[float, ...]) -> np.ndarray:
    return transform(np.divide(millimetres, 1000), Rotation.from_euler("xyz", degrees, degrees=True))


# Measured between the meshes in the authors' repository and YCB's google_16k scans.
MESH_T_SCAN = {
    "cleanser": placed((11.709, 21.663, -124.838), (0, 0, 90)),
    "cracker": placed((103.476, 14.142, 12.885), (0, -90, 0)),
    "cup": placed((38.1, -32.6, 4.4), (1, 0, 0.4)),
    "mustard": placed((28.5, 5.3, 7.0), (0.4, 0.1, -28.4)),
    "pear": transform(),
    "spatula": placed((79.0, -25.4, 40.1), (178.7, -1.8, 49.5)),
    "sugar": placed((87.929, 18.539, 3.254), (-42.6972, -86.8323, 43.7546)),
}


def transform_pose(repository: Path, name: str) -> np.ndarray:
    return np.load(repository / "SelectLSTM" / "ycb_models" / name / "transform_pose.npy")


def object_folders(root: Path, episodes: Iterable[Episode]) -> Iterator[tuple[Path, list[Episode]]]:
    """Makes a new folder for each object, marked as simulated, and gives it with the object's episodes."""
    names = {scan: name for name, scan in PAPER_OBJECTS.items()}
    groups: dict[Path, list[Episode]] = {}
    for episode in episodes:
        if episode.meta["object"] not in names:
            raise unknown_choice("ObjectInHand object", episode.meta["object"], names)
        groups.setdefault(root / names[episode.meta["object"]], []).append(episode)
    if taken := [folder for folder in groups if folder.exists()]:
        raise InputError(f"{taken[0]} already exists. Remove it or choose another folder.")
    for folder, group in groups.items():
        folder.mkdir(parents=True)
        (folder / STAND_IN_MARK).write_text("Simulated by poseit-sim. This is not ObjectInHand's data.\n")
        yield folder, group


def matrix(pose: np.ndarray) -> np.ndarray:
    return from_xyz_xyzw(pose[:3], pose[3:])


def seven(a_T_b: np.ndarray) -> list[float]:
    """xyz + xyzw."""
    return [*a_T_b[:3, 3].tolist(), *Rotation.from_matrix(a_T_b[:3, :3]).as_quat().tolist()]


def camera_T_mesh(episode: Episode, frame: int, name: str) -> np.ndarray:
    camera_T_scan = matrix(episode["camera_T_hand"][frame]) @ matrix(episode["hand_T_object"][frame])
    return camera_T_scan @ np.linalg.inv(MESH_T_SCAN[name])


def short_arm(base_T_hand: np.ndarray) -> np.ndarray:
    """``base_link_T_r_forearm_roll_link``."""
    base_T_base_link, _, roll_T_adapter, adapter_T_hand = FIXED_LINKS.values()
    return np.linalg.inv(base_T_base_link) @ base_T_hand @ np.linalg.inv(roll_T_adapter @ adapter_T_hand)


def whole_frame(episode: Episode, stream: str, frame: int) -> np.ndarray:
    """The 640x480 image, black beyond the stored region. Depth is in millimetres, and a mask 0 or 255."""
    image = episode[stream][frame]
    if stream == "depth":
        image = np.round(image * 1000).astype(np.uint16)
    elif stream == "mask":
        image = (image == OBJECT) * np.uint8(255)
    whole_from_region = CAMERA @ np.linalg.inv(np.asarray(episode[stream].intrinsics))
    interpolation = cv2.INTER_LINEAR if stream == "rgb" else cv2.INTER_NEAREST
    return cv2.warpAffine(image, whole_from_region[:2], (640, 480), flags=interpolation)


def raw_touch(episode: Episode) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Untared electrodes and pressure, and the contact flags, with a dead ring finger. The thumb is first."""
    rests = np.random.default_rng(0)
    electrodes = np.round(episode["electrodes"][:] + rests.integers(2600, 3500, (5, 19))).clip(0, 4095)
    pressure = np.round(episode["pressure"][:] + rests.integers(1900, 2450, 5)).clip(0, 4095)
    touching = episode["touching"][:].astype(bool)
    electrodes[:, _RING] = pressure[:, _RING] = touching[:, _RING] = 0
    return electrodes.astype(np.int64), pressure.astype(np.int64), touching
