"""Append episodes to a corpus's folder, so that a crash at any moment leaves it fit to resume."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from poseit_sim.corpus.encoding import EncodedEpisode
from poseit_sim.corpus.files import PARTIAL_SUFFIX
from poseit_sim.corpus.manifest import MANIFEST, Failure, Manifest, Shard, load_manifest
from poseit_sim.corpus.shards import read_summary, write_shard
from poseit_sim.errors import InputError

Outcome = EncodedEpisode | Failure

_SHARD_EPISODES = 64
_SHARD_BYTES = 64 * 2**20
# Saving the manifest after every shard would take time in the square of the corpus's size.
_MANIFEST_SECONDS = 10.0
_MANIFEST_SHARE_OF_TIME = 0.01
_LOCK = ".lock"


class CorpusWriter:
    """The sole writer of a folder, which is new, empty, or a corpus with the recipe of ``wanted``.

    Nothing is stored before the first good episode, so a failed start leaves the folder free.
    """

    def __init__(self, folder: str | Path, wanted: Manifest) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.pending: list[Outcome] = []
        self._pending_sizes: list[int] = []
        self._save_at = time.monotonic() + _MANIFEST_SECONDS
        self._lock = _locked(self.folder)
        try:
            self.manifest = _resume(self.folder, wanted) if (self.folder / MANIFEST).exists() else wanted
        except BaseException:
            self._lock.release()
            raise
        self._saved = list(self.manifest.shards)

    @property
    def next_index(self) -> int:
        return self.pending[-1].index + 1 if self.pending else self.manifest.next_index

    def add(self, outcome: Outcome) -> None:
        self.pending.append(outcome)
        if isinstance(outcome, EncodedEpisode):
            self._pending_sizes.append(outcome.size)
        if len(self._pending_sizes) >= _SHARD_EPISODES or sum(self._pending_sizes) >= _SHARD_BYTES:
            self.finish_shard()

    def finish_shard(self) -> None:
        # Ctrl-C may have come between listing the last shard and forgetting its episodes.
        if unwritten := [each for each in self.pending if each.index >= self.manifest.next_index]:
            self.claim()
            self.list_shard(write_shard(self.folder, unwritten))
        self.pending, self._pending_sizes = [], []

    def claim(self) -> None:
        """The manifest goes before the first shard, or a killed run would leave a folder that is refused."""
        if not self.manifest.shards:
            self.manifest.save(self.folder)

    def list_shard(self, shard: Shard) -> None:
        self.manifest.shards.append(shard)
        if time.monotonic() > self._save_at:
            self._save()

    def lost_shards(self) -> list[int]:
        """The positions in the manifest of the shards whose files are gone."""
        present = _shard_names(self.folder)
        return [number for number, shard in enumerate(self.manifest.shards) if shard.file not in present]

    def restore(self, number: int, outcomes: list[Outcome]) -> None:
        self.manifest.shards[number] = write_shard(self.folder, outcomes, self.manifest.shards[number])
        self._save()

    def close(self) -> None:
        try:
            if self._pending_sizes or self.manifest.shards:
                self.finish_shard()
        finally:
            try:
                if self.manifest.shards != self._saved:
                    self._save()
            finally:
                self._lock.release()

    def _save(self) -> None:
        started = time.monotonic()
        self.manifest.save(self.folder)
        self._saved = list(self.manifest.shards)
        took = time.monotonic() - started
        self._save_at = started + max(_MANIFEST_SECONDS, took / _MANIFEST_SHARE_OF_TIME)


def recipe_differences(stored: dict[str, Any], wanted: dict[str, Any]) -> str:
    """Each setting that differs, by name. Empty if none does."""
    return "; ".join(_differences(stored, wanted))


def _locked(folder: Path) -> FileLock:
    if (folder / MANIFEST).is_file():
        if not (folder / _LOCK).exists():
            load_manifest(folder)
    elif folder.exists():
        if not folder.is_dir():
            raise InputError(f"{folder} is a file. Choose a new or empty folder.")
        names = {entry.name for entry in folder.iterdir()} - {_LOCK, f".{MANIFEST}{PARTIAL_SUFFIX}"}
        if names and not (folder / MANIFEST).is_file():
            raise InputError(
                f"{folder} holds something other than a corpus, such as {min(names)!r}. "
                "Choose a new or empty folder."
            )
    lock = FileLock(folder / _LOCK, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is writing to {folder}. Wait, or choose another folder.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    return lock


def _resume(folder: Path, wanted: Manifest) -> Manifest:
    manifest = load_manifest(folder)
    if differences := recipe_differences(manifest.recipe, wanted.recipe):
        advice = " Each part needs a folder of its own." if wanted.part else ""
        raise InputError(
            f"{folder} was made with other settings: {differences}. "
            f"Use the same settings, or choose another folder.{advice}"
        )
    # Shards finished after the manifest was last saved, by a run that was then killed.
    if unlisted := sorted(_shard_names(folder) - {shard.file for shard in manifest.shards}):
        for name in unlisted:
            shard = read_summary(folder / name)
            if (shard.start, shard.file) != (manifest.next_index, name):
                raise InputError(f"{folder / name} does not belong to this corpus. Move it elsewhere.")
            manifest.shards.append(shard)
        manifest.save(folder)
    return manifest


def _shard_names(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("shard-*.h5")}


def _differences(stored: Any, wanted: Any, name: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in stored | wanted:
            yield from _differences(stored.get(key), wanted.get(key), f"{name}.{key}" if name else key)
    elif stored != wanted:
        yield f"{name.removeprefix('settings.')} was {_brief(stored)} and is now {_brief(wanted)}"


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}..."
