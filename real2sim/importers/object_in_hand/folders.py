"""The folders of color_N.png, depth_N.png, mask_N.png and meta_N.npz that the authors' extractor writes."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from poseit_sim.image_limits import is_image_within_limit
from real2sim.importers.object_in_hand.boundaries import sequence_starts
from real2sim.importers.object_in_hand.recording import (
    Picture,
    Recording,
    Unreadable,
    as_matrices,
    require_whole_frame,
)
from real2sim.importers.object_in_hand.release import Repository, is_pose, is_rigid
from real2sim.importers.object_in_hand.sources import ObjectFolder
from real2sim.importers.object_in_hand.transforms import read_fixed_frames

Meta = dict[str, np.ndarray]

_NEEDED = {"tip_data_array": (5, 19), "tip_pose_array": (6, 7)}
# Layout -> the keys of the object's pose and of the hand's. The first whose keys are there applies.
_POSE_KEYS = {
    "finetune": ("ft_pose_array", "ft_camera_T_shadowhand"),
    "extracted": ("pose_array", "camera_T_shadowhand"),
    "extracted in 2022": ("pose_array",),
}
_OPTIONAL = {
    "touching": ("tip_contact_array", (5,)),
    "joints": ("joints_state", (24,)),
    "occlusion": ("occlusion_rate", ()),
}
_MOST_FRAMES_HELD = 5
_MAX_FILE_BYTES = 16 * 2**20


def read_folder(folder: ObjectFolder, repository: Repository, fps: float) -> list[Recording | Unreadable]:
    """Reads every meta file, and no image."""
    metas: dict[int, Meta] = {}
    dropped: dict[int, str] = {}
    for number, files in folder.frames.items():
        try:
            if missing := [kind for kind in ("color", "depth", "meta") if kind not in files]:
                raise ValueError(f"frame {number} has no {missing[0]} file")
            metas[number] = _read_meta(folder.path / files["meta"])
        except ValueError as error:
            dropped[number] = str(error)
    if not metas:
        return [Unreadable(folder.name, f"No frame can be read: {next(iter(dropped.values()))}.")]
    # Mixed poses could be in different frames, and one frame is settled for the whole folder.
    layouts = {str(meta["layout"]) for meta in metas.values()}
    if "finetune" in layouts and len(layouts) > 1:
        for number in [number for number, meta in metas.items() if meta["layout"] != "finetune"]:
            dropped[number] = f"frame {number} lacks the ft_ poses that others have"
            del metas[number]

    numbers, rows = np.array(list(metas)), list(metas.values())
    tip_poses = np.array([row["tip_pose_array"] for row in rows], float)
    camera_T_posed = np.array([row["camera_T_posed"] for row in rows], float)
    starts = sequence_starts(
        numbers, tip_poses[:, 5], camera_T_posed, tip_poses[:, :5, :3], folder.record_file
    )
    firsts = [0, *numbers[starts[1:]], np.inf]
    recordings: list[Recording | Unreadable] = []
    for (start, stop), (low, high) in zip(pairwise([*starts, len(rows)]), pairwise(firsts), strict=True):
        own, part = numbers[start:stop], rows[start:stop]
        signals = _optional_signals(part) | {
            "electrodes": np.array([row["tip_data_array"] for row in part], np.float32),
            "fingertips": tip_poses[start:stop, :5],
        }
        recordings.append(
            Recording(
                name=f"{folder.name}-{own[0]:05d}",
                layout=str(part[0]["layout"]),
                times=(own - own[0]) / fps,
                camera_T_hand=_hand_poses(part, repository),
                camera_T_posed=camera_T_posed[start:stop],
                signals=signals,
                pictures=partial(_pictures, folder.path, [folder.frames[number] for number in own]),
                numbers=own,
                dropped=[reason for number, reason in sorted(dropped.items()) if low <= number < high],
            )
        )
    return recordings


def _read_meta(path: Path) -> Meta:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            if sum(member.file_size for member in stored.zip.infolist()) > _MAX_FILE_BYTES:  # type: ignore
                raise ValueError(f"it holds more than {_MAX_FILE_BYTES // 2**20} MB")
            return _checked(stored)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path.name} cannot be used: {error}") from error


def _checked(stored: np.lib.npyio.NpzFile) -> Meta:
    layout = next((name for name, keys in _POSE_KEYS.items() if set(keys) <= set(stored.files)), None)
    if layout is None:
        raise ValueError(f"it has no pair of ft_ poses and no pose_array, only {', '.join(stored.files)}")
    meta = {key: _numbers(stored, key, shape) for key, shape in _NEEDED.items()}
    if not is_pose(meta["tip_pose_array"]).all():
        raise ValueError("a quaternion of tip_pose_array is not of length 1")
    for name, key in zip(("camera_T_posed", "camera_T_hand"), _POSE_KEYS[layout], strict=False):
        meta[name] = _numbers(stored, key, (4, 4))
        if not is_rigid(meta[name]):
            raise ValueError(f"{key} is not a rigid transform")
    for name, (key, shape) in _OPTIONAL.items():
        # The extractor saves a reading that has not arrived yet as a pickled None, which NumPy refuses.
        with suppress(ValueError):
            meta[name] = _numbers(stored, key, shape)
    return meta | {"layout": np.array(layout)}


def _numbers(stored: np.lib.npyio.NpzFile, key: str, shape: tuple[int, ...]) -> np.ndarray:
    if key not in stored.files:
        raise ValueError(f"it has no {key}")
    array = np.squeeze(stored[key])
    if array.shape != shape or array.dtype.kind not in "fiub" or not np.isfinite(array).all():
        raise ValueError(f"{key} is not an array of finite numbers of shape {shape}")
    return array


def _optional_signals(rows: list[Meta]) -> dict[str, np.ndarray]:
    """A few frames without a reading take the nearest one. Otherwise the signal is left out."""
    signals = {}
    for name in _OPTIONAL:
        known = np.flatnonzero([name in row for row in rows])
        if not len(known):
            continue
        nearest = known[np.searchsorted((known[:-1] + known[1:]) / 2, np.arange(len(rows)))]
        if abs(nearest - np.arange(len(rows))).max() <= _MOST_FRAMES_HELD:
            signals[name] = np.array([rows[position][name] for position in nearest], float)
    if "touching" in signals:
        signals["touching"] = signals["touching"] > 0
    return signals


def _hand_poses(rows: list[Meta], repository: Repository) -> np.ndarray:
    if all("camera_T_hand" in row for row in rows):
        return np.array([row["camera_T_hand"] for row in rows], float)
    # The extractor of 2022 saved base_link_T_r_forearm_roll_link, short of both ends of the chain.
    fixed = read_fixed_frames(repository.static_bag())
    camera_T_base_link = np.linalg.inv(repository.base_T_camera()) @ fixed.between(
        "base_footprint", "base_link"
    )
    arm = as_matrices(np.array([row["tip_pose_array"][5] for row in rows], float))
    return camera_T_base_link @ arm @ fixed.between("r_forearm_roll_link", "rh_forearm")


def _pictures(
    folder: Path, frames: list[dict[str, str]], positions: Sequence[int]
) -> Iterator[Picture | str]:
    for files in (frames[position] for position in positions):
        try:
            bgr = _decode(folder / files["color"], cv2.IMREAD_COLOR)
            millimetres = _decode(folder / files["depth"], cv2.IMREAD_UNCHANGED)
            if (millimetres.dtype, millimetres.ndim) != (np.uint16, 2):
                raise ValueError(f"{files['depth']} is not a 16-bit grey image")
        except ValueError as error:
            yield str(error)
            continue
        mask = None
        # No published code reads the masks, so an odd one costs its sequence only that stream.
        with suppress(KeyError, ValueError):
            mask = _decode(folder / files["mask"], cv2.IMREAD_ANYDEPTH)
        yield Picture(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), millimetres / np.float32(1000), mask)


def _decode(path: Path, flags: int) -> np.ndarray:
    data = np.fromfile(path, np.uint8, min(path.stat().st_size, _MAX_FILE_BYTES))
    image = cv2.imdecode(data, flags) if is_image_within_limit(path.name, data.tobytes()) else None
    if image is None:
        raise ValueError(f"{path.name} is damaged")
    return require_whole_frame(image, path.name)
