"""Find the episodes in a folder or an archive, and read their files in place."""

import hashlib
import os
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from tqdm import tqdm

from poseit_sim.errors import InputError
from real2sim.importers import archive
from real2sim.importers.poseit.release import CAMERAS, EPISODE_NAME

MAX_FILE_BYTES = 64 * 2**20
MAX_ARCHIVED_EPISODES = 100_000
# A folder with this file is an episode whatever its name, so a renamed one is listed and not overlooked.
_MARK_OF_AN_EPISODE = "stages.csv"
_RECORDS_PER_UPDATE = 2**12

_Reader = Callable[[int], bytes]


@dataclass(frozen=True)
class _Unpacked:
    folder: Path

    def readers(self) -> Iterator[tuple[str, _Reader]]:
        for entry in _visible_entries(self.folder):
            if entry.name.lower() in CAMERAS and entry.is_dir():
                for frame in _visible_entries(entry.path):
                    yield f"{entry.name}/{frame.name}", partial(self._read, frame.path)
            elif entry.is_file():
                yield entry.name, partial(self._read, entry.path)

    @property
    def state(self) -> object:
        """A folder's time changes when it gains or loses a frame."""
        stats = ((entry.name, entry.stat(follow_symlinks=False)) for entry in _visible_entries(self.folder))
        return sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)

    def _read(self, path: str, limit: int) -> bytes:
        try:
            with Path(path).open("rb") as file:
                return file.read(limit)
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            if not self.folder.is_dir():
                raise
            raise ValueError(error.strerror) from error


@dataclass
class _Packed:
    """``bounds`` holds the start and stop of each run of this episode's records. ``state`` sums its CRCs."""

    path: Path
    bounds: array = field(default_factory=lambda: array("Q"))
    state: int = 0
    cut_short: bool = False

    def add(self, member: archive.Member) -> None:
        if self.bounds and self.bounds[-1] == member.start:
            self.bounds[-1] = member.stop
        else:
            self.bounds.extend((member.start, member.stop))
        self.state += member.crc

    def readers(self) -> Iterator[tuple[str, _Reader]]:
        if self.cut_short:
            raise ValueError("The archive is cut short inside this episode.")
        with self.path.open("rb") as file:
            for start, stop in zip(self.bounds[::2], self.bounds[1::2], strict=True):
                for member in archive.records(file, start, stop):
                    yield _locate(self.path.stem, member.name)[1], partial(self._read, member)

    def _read(self, member: archive.Member, limit: int) -> bytes:
        with self.path.open("rb") as file:
            return archive.read_member(file, member, limit)


Copy = _Unpacked | _Packed


class EpisodeFiles:
    """One episode's files by lower-case name, such as ``gelsight/gelsight_0_1612558475.jpg``.

    Partial downloads may hold an episode more than once. Its copies are joined, and must agree.
    Readers note in ``ended_early`` the fault at which they stopped reading an entry.
    """

    def __init__(self, copies: list[Copy]) -> None:
        self._readers: dict[str, list[_Reader]] = {}
        self.ended_early: dict[str, str] = {}
        for copy in [copy for copy in copies if not getattr(copy, "cut_short", False)] or copies:
            for name, reader in copy.readers():
                self._readers.setdefault(name.lower(), []).append(reader)
        self.entries: dict[str, list[str]] = {}
        for name in sorted(self._readers):
            self.entries.setdefault(name.partition("/")[0], []).append(name)

    def head(self, name: str, limit: int) -> bytes:
        try:
            versions = {reader(limit) for reader in self._readers[name]}
        except ValueError as error:
            raise ValueError(f"{name} cannot be read: {error}.") from error
        if len(versions) > 1:
            raise ValueError(f"{name} differs between two copies of this episode. Remove one.")
        return versions.pop()

    def read(self, name: str) -> bytes:
        if len(data := self.head(name, MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise ValueError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB.")
        return data


def find_episodes(source: Path, progress: bool) -> dict[str, list[Copy]]:
    """Episode name -> its copies, in the order of the names."""
    if not source.exists():
        raise InputError(f"There is no archive or folder {source}.")
    found: list[tuple[str, Copy]] = list(_in_folder(source, set())) if source.is_dir() else []
    for path in sorted(source.glob("[Gg]el[Ss]ight*.zip")) if source.is_dir() else [source]:
        try:
            found += _in_archive(path, progress).items()
        except archive.ArchiveError as error:
            raise InputError(f"Cannot read {path}: {error}.") from error
    if not found:
        raise InputError(
            f"{source} holds no PoseIt episode. Give gelsight.zip, or a folder with episodes "
            "such as flashlight_1612558475_F80_pose8 at any depth."
        )
    episodes: dict[str, list[Copy]] = {}
    for name, copy in sorted(found, key=lambda pair: pair[0]):
        episodes.setdefault(name, []).append(copy)
    return episodes


def fingerprint(episodes: dict[str, list[Copy]]) -> str:
    """Changes when a partial copy grows or a file is edited, so that a resumed import mixes nothing."""
    states = [(name, [copy.state for copy in copies]) for name, copies in episodes.items()]
    return hashlib.sha256(ascii(states).encode()).hexdigest()


def _hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def _visible_entries(folder: str | Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not _hidden(entry.name)]


def _in_folder(folder: Path, seen: set[Path]) -> Iterator[tuple[str, Copy]]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    entries, named = _visible_entries(folder), EPISODE_NAME.fullmatch(folder.name)
    if named or any(entry.name.lower() == _MARK_OF_AN_EPISODE for entry in entries):
        yield folder.name, _Unpacked(folder)
    for entry in sorted(entries, key=lambda entry: entry.name):
        # A disk's root has folders, such as lost+found, that a user cannot list.
        if (
            entry.is_dir()
            and os.access(entry.path, os.R_OK)
            and not (named and entry.name.lower() in CAMERAS)
        ):
            yield from _in_folder(Path(entry.path), seen)


def _in_archive(path: Path, progress: bool) -> dict[str, _Packed]:
    episodes: dict[str, _Packed] = defaultdict(lambda: _Packed(path))
    with path.open("rb") as file:
        directory = archive.directory_span(file)
        start, stop = directory or (0, path.stat().st_size)
        members, top = archive.records(file, start, stop), path.stem
        episode, reached = "", start
        with tqdm(desc="Listing", total=stop - start, unit="B", unit_scale=True, disable=not progress) as bar:
            for count, member in enumerate(members):
                episode, reached = _locate(top, member.name)[0], member.stop
                if episode:
                    episodes[episode].add(member)
                if count % _RECORDS_PER_UPDATE == 0:
                    if count > archive.MAX_MEMBERS or len(episodes) > MAX_ARCHIVED_EPISODES:
                        raise archive.ArchiveError(
                            f"it is past the limit of {archive.MAX_MEMBERS:,} members or "
                            f"{MAX_ARCHIVED_EPISODES:,} episodes"
                        )
                    bar.update(reached - start - bar.n)
            bar.update(bar.total - bar.n)
        if episode and not directory and not archive.body_ends_at(file, reached):
            episodes[episode].cut_short = True
    return dict(episodes)


def _locate(top: str, member: str) -> tuple[str, str]:
    """A member's episode, empty if it has none, and its name inside it. ``top`` names the root."""
    folder, _, file = member.replace("\\", "/").rpartition("/")
    if not file or _hidden(file):
        return "", ""
    episode, inside = _locate_folder(top, folder, file.lower() == _MARK_OF_AN_EPISODE)
    return episode, inside + file


@lru_cache(maxsize=2**14)
def _locate_folder(top: str, folder: str, marked: bool) -> tuple[str, str]:
    parts = [part for part in folder.split("/") if part not in ("", ".")]
    parent, name = ["", top, *parts][-2:]
    if not any(map(_hidden, parts)):
        if marked or EPISODE_NAME.fullmatch(name):
            return name, ""
        if name.lower() in CAMERAS and EPISODE_NAME.fullmatch(parent):
            return parent, f"{name}/"
    return "", ""
