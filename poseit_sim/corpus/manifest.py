"""The JSON file that says what made a corpus and which shards it has."""

import gc
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from poseit_sim.corpus.files import FORMAT_VERSION, require_known_format, write_atomically
from poseit_sim.errors import InputError

MANIFEST = "manifest.json"
Origin = Literal["simulated", "recorded"]


class Failure(BaseModel):
    """An episode that could not be made. Its random generator came from ``seed`` and ``index``."""

    index: int
    seed: int | None = None
    reason: str


class Part(BaseModel):
    """Part ``number`` of ``count``, counted from 0, of a corpus of ``episodes``."""

    number: int
    count: int
    episodes: int

    def __str__(self) -> str:
        return f"{self.number}/{self.count} of {self.episodes} episodes"

    @property
    def indices(self) -> range:
        return range(*(self.episodes * edge // self.count for edge in (self.number, self.number + 1)))


class Shard(BaseModel):
    """The episodes from index ``start`` up to ``stop``, less the failures.

    ``content`` is the sum of the episodes' hashes, so a corpus's digest does not depend on where its shards
    were cut. ``sha256`` is that of the file.
    """

    start: int
    stop: int
    labels: dict[str, dict[str, int]]
    failures: list[Failure]
    content: str
    sha256: str = ""

    @property
    def file(self) -> str:
        return f"shard-{self.start:09d}.h5"

    @property
    def indices(self) -> range:
        return range(self.start, self.stop)

    @property
    def episodes(self) -> int:
        return self.stop - self.start - len(self.failures)


class _Versioned(BaseModel):
    format_version: int


class Manifest(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    format_version: int = FORMAT_VERSION
    origin: Origin
    settings: dict[str, Any]
    seed: int | None
    lossless: bool
    joint_names: list[str]
    versions: dict[str, str]
    part: Part | None = None
    shards: list[Shard] = []

    @property
    def next_index(self) -> int:
        if self.shards:
            return self.shards[-1].stop
        return self.part.indices.start if self.part else 0

    @property
    def recipe(self) -> dict[str, Any]:
        """Everything that must stay the same for a corpus to be resumed."""
        fixed = self.model_dump(include={"origin", "seed", "lossless", "settings"})
        return fixed | {
            "poseit-sim version": self.versions["poseit-sim"],
            "shard": self.part and str(self.part),
        }

    def save(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, self.model_dump_json().encode())


def load_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(
            f"{folder} is not a corpus: {cause}. `poseit-sim generate` and `real2sim import` make corpora."
        )
    try:
        text = path.read_bytes()
        require_known_format(path, _Versioned.model_validate_json(text).format_version)
        with _without_collection():
            return Manifest.model_validate_json(text)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path} is damaged, or is not the manifest of a corpus.") from error


@contextmanager
def _without_collection() -> Iterator[None]:
    """Looking for cycles among a large manifest's new objects takes longer than making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def sum_hashes(hashes: Iterable[str]) -> str:
    return f"{sum(int(value, 16) for value in hashes) % 2**256:064x}"


def sum_labels(counts: Iterable[Mapping[str, Mapping[str, int]]]) -> dict[str, dict[str, int]]:
    total: dict[str, Counter[str]] = defaultdict(Counter)
    for count in counts:
        for phase, labels in count.items():
            total[phase].update(labels)
    return {phase: dict(sorted(labels.items())) for phase, labels in total.items()}
