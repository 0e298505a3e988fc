"""Episodes in the release's layout, as a mapping from a file's name to its content."""

import io
import zipfile
from functools import cache

import numpy as np
import pytest
from PIL import Image

from real2sim.importers.poseit import import_poseit

ZERO = 1612558475
STAGES = {"grasping": 0, "pose": 4, "stability": 7, "retract": 9, "release": 10, "fin": 11}
# Samples in each second: a partial first and last one, an empty one, and a burst.
COUNTS = {
    "gelsight": [6, 31, 30, 30, 0, 42, 30, 30, 30, 30, 30, 9],
    "rgb": [1, 5, 5, 5, 5, 0, 5, 5, 5, 5, 5, 2],
    "f_t": [20, 100, 100, 100, 0, 289, 100, 100, 100, 100, 100, 30],
    "gripper": [2, 9, 1, 9, 10, 0, 10, 10, 10, 10, 10, 3],
}
OFFSET = np.array([-6.7, -12.64, 261.43, 0.141, -1.45, -0.186])


@cache
def picture(level, size=(32, 24), form="JPEG"):
    buffer = io.BytesIO()
    image = Image.new("I;16", size, level) if form == "TIFF" else Image.new("RGB", size, (level, 90, 20))
    image.save(buffer, form)
    return buffer.getvalue()


def csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def episode_files(counts=COUNTS, shake_level=250, shake="slip"):
    """A gel frame's red is its index, and a wrench row's Tz counts the rows, until the shake sets both."""
    seconds = {entry: np.repeat(np.arange(len(each)), each).tolist() for entry, each in counts.items()}
    calm = STAGES["stability"]
    files = {
        "stages.csv": csv((name, ZERO + second) for name, second in STAGES.items()),
        "label.csv": csv(
            [("grasp", "slip"), ("pose", "pass"), ("stability", shake), ("retract", "notpresent")]
        ),
        "label_old.csv": b"grasp,drop\n",
        "visualization.mp4": b"",
    }
    for entry, size in (("gelsight", (32, 24)), ("rgb", (32, 18))):
        for index, second in enumerate(seconds[entry]):
            level = index if second < calm else shake_level
            files[f"{entry}/{entry}_{index}_{ZERO + second}.jpg"] = picture(level, size)
    rows = [("time", "Fx", "Fy", "Fz", "Tx", "Ty", "Tz")]
    for index, second in enumerate(seconds["f_t"]):
        load = [0, 0, 0.8 * (second >= 3), 0, 0, index * (second >= 3)] if second < calm else shake_level
        rows.append((ZERO + second, *(OFFSET + load).round(3)))
    files["f_t.csv"] = csv(rows)
    jaws = [-0.0545, -0.0545, -0.0475, *[-0.028] * 4, *[-shake_level / 1e4] * 20]
    files["gripper.csv"] = csv(
        [
            ("timestamp", "left", "right"),
            *((ZERO + each, jaws[each], jaws[each]) for each in seconds["gripper"]),
        ]
    )
    return files


class Release:
    name = f"woodHouse1_{ZERO}_F80_pose8"
    zero, counts = ZERO, COUNTS
    files, picture, csv = map(staticmethod, (episode_files, picture, csv))

    def __init__(self, folder):
        self.folder, self.tree, self._imports = folder, folder / "my download", 0

    def write(self, files, name=name, under="Gelsight"):
        for file, data in files.items():
            path = self.tree / under / name / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        return self.tree

    def pack(self, members, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(self.folder / "gelsight.zip", "w", method) as archive:
            for member, data in members:
                archive.writestr(member, data)
        return self.folder / "gelsight.zip"

    def run(self, source, **options):
        self._imports += 1
        out = options.pop("out", self.folder / f"corpus-{self._imports}")
        return import_poseit(source, out, **({"workers": 1, "progress": False} | options))

    def episode(self, files, **options):
        members = ((f"Gelsight/{self.name}/{file}", data) for file, data in files.items())
        return self.run(self.pack(members), **options)[0]


@pytest.fixture
def release(tmp_path):
    return Release(tmp_path)
