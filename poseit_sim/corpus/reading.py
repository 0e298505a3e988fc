"""Open a corpus and read its episodes."""

import hashlib
import operator
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from poseit_sim.corpus.episode import Episode
from poseit_sim.corpus.manifest import Failure, Origin, load_manifest, sum_hashes, sum_labels
from poseit_sim.corpus.shards import file_hash, read_records, stored_episode


class Corpus:
    """A folder of episodes, used like a list.

    Opening reads only the manifest. Indexing or iterating reads names, labels and meta; streams are read
    when they are used.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        self.manifest = load_manifest(self.path)
        self._firsts = [0, *accumulate(shard.episodes for shard in self.manifest.shards)]
        self._latest: tuple[int, list[dict[str, Any]]] = (-1, [])

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, position: int) -> Episode:
        if not -len(self) <= operator.index(position) < len(self):
            raise IndexError(f"No episode {position}: the corpus has episodes 0 to {len(self) - 1}.")
        position %= len(self)
        number = bisect_right(self._firsts, position) - 1
        path = self.path / self.manifest.shards[number].file
        latest, records = self._latest
        if latest != number:
            records = read_records(path)
            self._latest = (number, records)
        return stored_episode(path, records[position - self._firsts[number]])

    def __iter__(self) -> Iterator[Episode]:
        return (self[position] for position in range(len(self)))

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
        layouts = {}
        if first := next((shard for shard in self.manifest.shards if shard.episodes), None):
            layouts = read_records(self.path / first.file)[0]["streams"]
        return {
            "path": str(self.path),
            "origin": self.origin,
            "episodes": len(self),
            "labels": self.labels,
            "digest": self.digest,
            "failures": [failure.model_dump() for failure in self.failures],
            "streams": layouts,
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
