"""Input past a limit is refused by name, in a process that has too little memory to take it in."""

import json
import struct
import subprocess
import sys
import zipfile
import zlib
from dataclasses import fields, is_dataclass

import pytest

from poseit_sim.errors import InputError
from poseit_sim.generation import InHandSettings, PoseItSettings
from poseit_sim.validation import settings_from

CAPPED = """
import json, resource, sys
from pathlib import Path
from poseit_sim.generation import PoseItSettings
from poseit_sim.objects.mesh_files import read_mesh
from poseit_sim.validation import settings_from_file
from real2sim.calibration.gelsight import folder as presses
from real2sim.importers.clips import import_clips
from real2sim.importers.object_in_hand import folders
from real2sim.importers.poseit import import_poseit, sources

sources.MAX_ARCHIVED_EPISODES = 1000
quiet = {"workers": 1, "progress": False}
cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 250 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for call in json.loads(sys.argv[1]):
    try:
        print(repr(eval(call)))
    except Exception as error:
        print(type(error).__name__, repr(str(error)))
"""
TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nvt 0 0\n" + "".join(
    f"f {a}/1 {b}/1 {c}/1\n" for a, b, c in ("132", "124", "143", "234")
)
REFUSALS = {
    "read_mesh(Path('faces.obj'), None)": "limit is 300,000",
    "read_mesh(Path('faces.ply'), None)": "limit is 300,000",
    "read_mesh(Path('large.stl'), None)": "limit of 100 MB",
    "read_mesh(Path('textured.obj'), None)": "limit is 67 million",
    "import_clips('wide.csv', 'a', **quiet)": "limit is 25 million",
    "import_clips('long.csv', 'b', **quiet)": "10 billion pixels",
    "presses._decode(Path('vast.png'))": "25 million pixels",
    "folders._decode(Path('vast.png'), 1)": "25 million pixels",
    "import_poseit('swollen.zip', 'c', **quiet)": "limit of 64 MB",
    "import_poseit('crowded.zip', 'd', **quiet)": "1,000 episodes",
    "import_poseit('endless.zip', 'e', **quiet)": "limit is 100,000,000",
    "settings_from_file(PoseItSettings, Path('large.stl'))": "over 1 MB",
    "settings_from_file(PoseItSettings, Path('deep.toml'))": "deep.toml",
    "settings_from_file(PoseItSettings, Path('film.toml'))": "limit is 1 billion",
}


def black_png(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    rows = zlib.compress(bytes((side // 8 + 1) * side), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    texts = {
        "faces.obj": TETRAHEDRON + "f 1 2 3\n" * 3_000_000,
        "faces.ply": "ply\nformat ascii 1.0\nelement vertex 3\nelement face 900000000\nend_header\n",
        "textured.obj": "mtllib looks.mtl\nusemtl skin\n" + TETRAHEDRON,
        "looks.mtl": "newmtl skin\nmap_Kd wide/0.png\n",
        "deep.toml": "poses = " + "[" * 100_000,
        "film.toml": "[recording]\nframes = 3000\ntactile_size = [4096, 4096]",
    }
    for name, count, side in (("wide", 2, 9000), ("long", 500, 4800)):
        (tmp_path / name).mkdir()
        texts[f"{name}.csv"], image = f"path,object,label\n{name},mug,slip\n", black_png(side)
        for number in range(count):
            (tmp_path / name / f"{number}.png").write_bytes(image)
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "vast.png").write_bytes(black_png(16_000))
    with (tmp_path / "large.stl").open("wb") as file:
        file.truncate(2**32)
    with zipfile.ZipFile(tmp_path / "swollen.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("mug_1_F5_pose1/stages.csv", "w") as member:
            member.writelines([bytes(2**20)] * 300)
        for name in ("label.csv", "f_t.csv", "gelsight/gelsight_0_1.jpg"):
            archive.writestr(f"mug_1_F5_pose1/{name}", "")
    with zipfile.ZipFile(tmp_path / "crowded.zip", "w") as archive:
        for number in range(5000):
            archive.writestr(f"mug_{number}_F5_pose1/stages.csv", "")
    zip64_end = struct.pack("<4s28xQ16x4s16x4s18x", b"PK\6\6", 10**9, b"PK\6\7", b"PK\5\6")
    (tmp_path / "endless.zip").write_bytes(zip64_end)

    command = [sys.executable, "-c", CAPPED, json.dumps(list(REFUSALS))]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=600).splitlines()
    for expected, line in zip(REFUSALS.values(), printed, strict=True):
        assert line.startswith(("InputError", "PoseItError")), printed
        assert expected in line


def with_one_number(settings, value):
    """Each way to put the value in place of a number among the nested settings."""
    for name, default in ((each.name, getattr(settings, each.name)) for each in fields(settings)):
        if is_dataclass(default):
            yield from ({name: inner} for inner in with_one_number(default, value))
        elif type(default) in (int, float):
            yield {name: value}
        elif isinstance(default, tuple) and default and type(default[-1]) in (int, float):
            yield {name: [*default[:-1], value]}


@pytest.mark.parametrize("kind", [PoseItSettings, InHandSettings])
def test_every_number_in_a_configuration_has_limits(kind):
    accepted = []
    for value in (10**12, -(10**12), float("nan"), float("inf")):
        for values in with_one_number(kind(), value):
            try:
                settings_from(kind, values)
                accepted.append(values)
            except InputError:
                pass
    assert len(list(with_one_number(kind(), 0))) > 10
    assert not accepted
