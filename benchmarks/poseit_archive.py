"""Time and memory of `real2sim import poseit` on a generated archive of the release's size. Linux only.

    python benchmarks/poseit_archive.py [--episodes 1888] [-- OPTIONS OF THE IMPORT]

Each episode has the release's 3,200 or so members. They are tiny, and holes between the episodes stretch the
file to 906 GB, so it takes about 3 GB of a disk that has sparse files. It is deleted afterwards.
"""

import io
import json
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from functools import cache
from pathlib import Path

import click
from PIL import Image

from real2sim.importers.poseit.release import CAMERAS, RATES

BYTES_PER_EPISODE = 905_738_058_282 // 1888
ZERO = 1612558475
STAGES = {"grasping": 0, "pose": 4, "stability": 9, "retract": 18, "release": 29, "fin": 32}


@cache
def deflated(data):
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return packer.compress(data) + packer.flush(), zlib.crc32(data), len(data)


def episode_members():
    def stamps(entry):
        return [ZERO + index // RATES[entry] for index in range(STAGES["fin"] * RATES[entry])]

    tables = {
        "stages.csv": [f"{stage},{ZERO + second}" for stage, second in STAGES.items()],
        "label.csv": ["grasp,pass", "pose,pass", "stability,slip", "retract,slip"],
        "f_t.csv": ["time,Fx,Fy,Fz,Tx,Ty,Tz"]
        + [f"{stamp},-6.7,-12.64,261.43,0.141,-1.45,-0.186" for stamp in stamps("f_t.csv")],
        "gripper.csv": ["timestamp,left,right"]
        + [f"{stamp},-0.0545,-0.0545" for stamp in stamps("gripper.csv")],
    }
    for name, lines in tables.items():
        yield name, "\n".join(lines).encode()
    for entry in CAMERAS:
        suffix, mode, colour = ("tiff", "I;16", 1500) if entry == "depth" else ("jpeg", "RGB", "grey")
        Image.new(mode, (16, 12), colour).save(buffer := io.BytesIO(), suffix, optimize=True)
        for index, stamp in enumerate(stamps(entry)):
            yield f"{entry}/{entry}_{index}_{stamp}.{suffix}", buffer.getvalue()


def write_archive(path, episodes):
    """Written by hand, since zipfile would hold every member's record in memory."""
    members = [(name.encode(), *deflated(data)) for name, data in episode_members()]
    count, start = episodes * len(members), episodes * BYTES_PER_EPISODE
    with path.open("wb") as body, path.open("r+b") as directory:
        directory.seek(start)
        for episode in range(episodes):
            folder = f"Gelsight/object{episode % 26}_{ZERO + episode}_F80_pose{episode % 16 + 1}/".encode()
            offset = body.seek(episode * BYTES_PER_EPISODE)
            for file, packed, crc, size in members:
                name = folder + file
                common = struct.pack("<HHHIIIIH", 45, 0, 8, 33 << 16, crc, len(packed), size, len(name))
                rest = struct.pack("<HH8xI", 12, 0, 0xFFFFFFFF) + name + struct.pack("<HHQ", 1, 8, offset)
                directory.write(b"PK\1\2\x2d\3" + common + rest)
                offset += body.write(b"PK\3\4" + common + b"\0\0" + name + packed)
        end = directory.tell()
        directory.write(struct.pack("<4sQHH8xQQQQ", b"PK\6\6", 44, 45, 45, count, count, end - start, start))
        directory.write(struct.pack("<4s4xQI", b"PK\6\7", end, 1))
        directory.write(b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2))
    return count


def peaks_below(process):
    """Process id -> the most resident bytes that it has had, for a process and its children."""
    peaks = {}
    try:
        status = Path(f"/proc/{process}/status").read_text()
        peaks[process] = int(status.partition("VmHWM:")[2].split()[0]) * 1024
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= peaks_below(child)
    except (OSError, IndexError):
        pass  # It has just exited.
    return peaks


@click.command()
@click.option("--episodes", default=1888, show_default=True)
@click.argument("options", nargs=-1)
def main(episodes, options):
    with tempfile.TemporaryDirectory() as folder:
        archive, report = Path(folder, "gelsight.zip"), Path(folder, "report.json")
        members = write_archive(archive, episodes)
        click.echo(f"{members} members, {archive.stat().st_size / 1e9:.0f} GB")
        program = Path(sys.executable).with_name("real2sim")
        command = [program, "import", "poseit", archive, Path(folder, "corpus"), "--json", *options]
        peaks, started = {}, time.monotonic()
        with report.open("w") as output, subprocess.Popen(command, stdout=output) as process:
            while process.poll() is None:
                peaks |= peaks_below(process.pid)
                time.sleep(0.5)
        seconds, usage = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        if process.returncode:
            sys.exit(process.returncode)
        summary = json.loads(report.read_text())
    click.echo(f"{summary['episodes']} episodes, {len(summary['failures'])} failed")
    click.echo(f"{seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    each = ", ".join(f"{peak / 1e6:.0f}" for peak in peaks.values())
    click.echo(f"Peak memory, summed over the processes: {sum(peaks.values()) / 1e6:.0f} MB ({each})")


if __name__ == "__main__":
    main()
