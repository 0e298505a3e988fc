"""Find the objects' folders in a download."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from natsort import natsorted

from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.errors import InputError

# The stand-in writers leave this file in an object's folder, so that its corpus never passes for real.
STAND_IN_MARK = "SIMULATED.txt"
_FRAME_FILE = re.compile(r"(color|depth|mask)_(\d{1,9})\.png|(meta)_(\d{1,9})\.npz", re.IGNORECASE)
_DEPTH = 4


@dataclass(frozen=True)
class ObjectFolder:
    """One object's recordings.

    Attributes:
        name: The release's name of the object.
        frames: Number -> ``color``, ``depth``, ``mask`` or ``meta`` -> file name, in the numbers' order.
        bags: Empty where there are frames, which were extracted from them.
    """

    name: str
    path: Path
    frames: dict[int, dict[str, str]]
    bags: list[Path]

    @property
    def config(self) -> Path:
        return self.path / "config"

    @property
    def record_file(self) -> Path:
        return self.path.parent / "record_files" / f"{self.name}.txt"

    def listing(self) -> list[tuple[str, int]]:
        """Names and sizes, which change when a partial copy grows."""
        frames = [self.path / file for files in self.frames.values() for file in files.values()]
        return [(path.name, path.stat().st_size) for path in frames + self.bags]


def find_objects(source: Path) -> dict[str, ObjectFolder]:
    """The release's name -> its folder, which is ``source`` or lies a few levels below it."""
    if not source.is_dir():
        cause = "is a file" if source.exists() else "does not exist"
        raise InputError(f"{source} {cause}. Give the unpacked folder that holds pear, sugar and the others.")
    found: dict[str, ObjectFolder] = {}
    for folder in _search(source, _DEPTH):
        if (other := found.setdefault(folder.name, folder)).path.resolve() != folder.path.resolve():
            raise InputError(
                f"{other.path} and {folder.path} both hold the {folder.name}. If they are parts of one "
                "download, merge them. Otherwise give the folder of only one download."
            )
    if not found:
        raise InputError(
            f"{source} holds no ObjectInHand recording. Files such as meta_0.npz, or bags, must be in "
            f"folders with the names {', '.join(PAPER_OBJECTS)}."
        )
    return dict(sorted(found.items()))


def _search(folder: Path, depth: int) -> Iterator[ObjectFolder]:
    with os.scandir(folder) as listed:
        entries = natsorted((entry for entry in listed if entry.name[0] != "."), key=lambda each: each.name)
    if (name := folder.name.lower()) in PAPER_OBJECTS:
        frames: dict[int, dict[str, str]] = {}
        for match in filter(None, (_FRAME_FILE.fullmatch(entry.name) for entry in entries)):
            kind, number = filter(None, match.groups())
            frames.setdefault(int(number), {})[kind.lower()] = match.string
        bags = [Path(entry.path) for entry in entries if entry.name.lower().endswith(".bag")]
        # A recording beside its processed copy would be the same sequence twice.
        bags = [bag for bag in bags if bag.with_stem(f"{bag.stem}-processed") not in bags]
        if frames or bags:
            yield ObjectFolder(name, folder, dict(sorted(frames.items())), [] if frames else bags)
            return
    for entry in entries if depth else ():
        if entry.is_dir() and os.access(entry.path, os.R_OK):
            yield from _search(Path(entry.path), depth - 1)
