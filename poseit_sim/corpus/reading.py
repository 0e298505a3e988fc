"""Open a corpus and read its episodes."""

import hashlib
import operator
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from poseit_sim.corpus.encoding import COLOUR_ENCODINGS
from poseit_sim.corpus.episode import Episode
from poseit_sim.corpus.manifest import Failure, Origin, load_manifest, sum_hashes, sum_labels
from poseit_sim.corpus.shards import file_hash, read_record, read_records, stored_episode


class Corpus:
    """A folder of episodes, used like a list.

    Opening reads only the manifest. Indexing or iterating reads names, labels and meta; streams are read
    when they are used.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        self.manifest = load_manifest(self.path)
        self._firsts = [0, *accumulate(shard.episodes for shard in self.manifest.shards)]

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, position: int) -> Episode:
        return stored_episode(*self._record(position))

    def layouts(self, position: int) -> dict[str, dict[str, Any]]:
        """An episode's stream -> its ``encoding``, ``length``, ``shape``, ``dtype`` and ``intrinsics``."""
        return self._record(position)[1]["streams"]

    def _record(self, position: int) -> tuple[Path, dict[str, Any]]:
        if not -len(self) <= operator.index(position) < len(self):
            raise IndexError(f"No episode {position}: the corpus has episodes 0 to {len(self) - 1}.")
        position %= len(self)
        number = bisect_right(self._firsts, position) - 1
        shard = self.manifest.shards[number]
        path = self.path / shard.file
        return path, read_record(path, shard.sha256, position - self._firsts[number])

    def __iter__(self) -> Iterator[Episode]:
        for shard in self.manifest.shards:
            path = self.path / shard.file
            yield from (stored_episode(path, record) for record in read_records(path, shard.sha256))

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r}: {len(self)} {self.origin} episodes)"

    @property
    def origin(self) -> Origin:
        return self.manifest.origin

    @property
    def digest(self) -> str:
        """A hash of the episodes' content, the same however the work was shared out or interrupted."""
        content = sum_hashes(shard.content for shard in self.manifest.shards)
        return hashlib.sha256(content.encode()).hexdigest()

    @property
    def labels(self) -> dict[str, dict[str, int]]:
        """Phase -> label -> number of episodes."""
        return sum_labels(shard.labels for shard in self.manifest.shards)

    @property
    def failures(self) -> list[Failure]:
        """The episodes that could not be made, each with its index and reason."""
        return [failure for shard in self.manifest.shards for failure in shard.failures]

    def summary(self) -> dict[str, Any]:
        """What ``poseit-sim info --json`` prints."""
        return {
            "path": str(self.path),
            "origin": self.origin,
            "episodes": len(self),
            "labels": self.labels,
            "digest": self.digest,
            "failures": [failure.model_dump() for failure in self.failures],
            "streams": self.layouts(0) if len(self) else {},
        } | self.manifest.model_dump(exclude={"origin", "shards"})

    def damaged_shards(self) -> dict[str, str]:
        """Reads every shard, and gives file name -> ``missing`` or ``truncated or altered``."""
        damaged = {}
        for shard in self.manifest.shards:
            if not (self.path / shard.file).is_file():
                damaged[shard.file] = "missing"
            elif file_hash(self.path / shard.file) != shard.sha256:
                damaged[shard.file] = "truncated or altered"
        return damaged


def leading_stream(layouts: dict[str, dict[str, Any]]) -> str:
    """The stream that sets a clip's times: ``tactile``, or else a series of images, or else any series."""

    def rank(name: str) -> tuple[bool, ...]:
        layout = layouts[name]
        return layout["length"] > 1, name == "tactile", layout["encoding"] in COLOUR_ENCODINGS

    return max(layouts, key=rank)
