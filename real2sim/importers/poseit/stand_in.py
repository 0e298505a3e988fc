"""Write simulated cycles in the release's layout, to try the importer and the steps after it on.

The writer states the format's names and orders for itself and takes none from the importer, so that a slip
in either shows.
"""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from poseit_sim.corpus import Episode
from poseit_sim.errors import InputError
from real2sim.importers.poseit.release import STAND_IN_PREFIX

_FIRST_SECOND = 1612558475
_SECONDS_APART = 100
_LOOSE_SECONDS = 2
_AT_REST = np.array([-6.7, -12.64, 261.43, 0.141, -1.45, -0.186])
_FOLDERS = {"tactile": "gelsight", "rgb": "rgb", "side_rgb": "side_cam", "top_rgb": "top_cam"}


def write_release(root: Path, episodes: Iterable[Episode], rng: np.random.Generator) -> Path:
    """Write the episodes of `generate poseit` into the new folder ``root``, named as simulated.

    They get whole-second stamps from a random start, a loose pose stamp, and an untared wrench with an empty
    second.
    """
    if root.exists():
        raise InputError(f"{root} already exists. Remove it or choose another folder.")
    for number, episode in enumerate(episodes):
        zero = _FIRST_SECOND + _SECONDS_APART * number + rng.random()
        name = "{object}_{}_F{grip_force:.0f}_pose{pose}".format(int(zero), **episode.meta)
        home = root / "Gelsight" / (STAND_IN_PREFIX + name)
        home.mkdir(parents=True)
        for file, rows in _tables(episode, zero, rng).items():
            with (home / file).open("w", newline="") as table:
                csv.writer(table).writerows(rows)
        for stream in filter(episode.__contains__, _FOLDERS):
            (folder := home / _FOLDERS[stream]).mkdir()
            for index, time in enumerate(episode[stream].times):
                path = folder / f"{folder.name}_{index}_{int(zero + time)}.jpg"
                Image.fromarray(episode[stream][index]).save(path, quality=95)
    return root


def _tables(episode: Episode, zero: float, rng: np.random.Generator) -> dict[str, Iterable[Iterable[Any]]]:
    grasp, pose, shake, retract = (zero + start for start in episode.phases.values())
    pose = min(pose + rng.uniform(-_LOOSE_SECONDS, _LOOSE_SECONDS), shake)
    stamps = map(int, (grasp, pose, shake, retract))
    labels = (label.replace("_", "") for label in episode.labels.values())
    wrench, width = episode["wrench"], episode["gripper_width"]
    forces = _stamped(zero + wrench.times, wrench[:] + _AT_REST)
    jaws = _stamped(zero + width.times, np.outer(width[:], (-0.5, -0.5)))
    return {
        "stages.csv": zip(("grasping", "pose", "stability", "retract"), stamps, strict=True),
        "label.csv": zip(("grasp", "pose", "stability", "retract"), labels, strict=True),
        "f_t.csv": [
            ("time", "Fx", "Fy", "Fz", "Tx", "Ty", "Tz"),
            *(row for row in forces if row[0] != int(pose - 1)),
        ],
        "gripper.csv": [("timestamp", "left", "right"), *jaws],
    }


def _stamped(times: np.ndarray, values: np.ndarray) -> Iterator[tuple[float, ...]]:
    return ((int(time), *row) for time, row in zip(times, values.round(5).tolist(), strict=True))
