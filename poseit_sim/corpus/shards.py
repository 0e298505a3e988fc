"""One HDF5 file of consecutive episodes.

No file stays open between reads, so episodes can be pickled and can cross a fork.
"""

import hashlib
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from poseit_sim.corpus.encoding import EncodedEpisode, decode_sample
from poseit_sim.corpus.episode import Episode, Stream
from poseit_sim.corpus.files import write_atomically
from poseit_sim.corpus.manifest import Failure, Shard, sum_hashes, sum_labels
from poseit_sim.errors import InputError


def write_shard(folder: Path, start: int, outcomes: Sequence[EncodedEpisode | Failure]) -> Shard:
    episodes = [outcome for outcome in outcomes if isinstance(outcome, EncodedEpisode)]
    records = [episode.record for episode in episodes]
    shard = Shard(
        start=start,
        stop=start + len(outcomes),
        labels=sum_labels({phase: {label: 1}} for each in records for phase, label in each["labels"].items()),
        failures=[outcome for outcome in outcomes if isinstance(outcome, Failure)],
        content=sum_hashes(record["digest"] for record in records),
    )
    # Built in memory, because HDF5 does not recover from a write that fails on a full disk.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file["summary"] = shard.model_dump_json()
        file["records"] = json.dumps(records)
        for episode in episodes:
            for key, array in episode.arrays.items():
                file[f"episodes/{episode.record['index']}/{key}"] = array
    data = buffer.getvalue()
    write_atomically(folder / shard.file, data)
    return shard.model_copy(update={"sha256": hashlib.sha256(data).hexdigest()})


def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_summary(path: Path) -> Shard:
    with _opened(path) as file:
        return Shard.model_validate_json(file["summary"][()]).model_copy(update={"sha256": file_hash(path)})


def read_records(path: Path) -> list[dict[str, Any]]:
    with _opened(path) as file:
        return json.loads(file["records"][()])


def stored_episode(path: Path, record: dict[str, Any]) -> Episode:
    return Episode(
        name=record["name"],
        meta=dict(record["meta"]),
        labels=dict(record["labels"]),
        phases=dict(record["phases"]),
        streams=_StoredStreams(path, f"episodes/{record['index']}", record["streams"]),
        truth=dict(record["truth"]),
        branches={int(pose): dict(labels) for pose, labels in record["branches"].items()},
    )


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. `poseit-sim info --verify` checks every shard.")


@dataclass(frozen=True, eq=False)
class _StoredImages:
    path: Path
    dataset: str
    spans: np.ndarray
    layout: dict[str, Any]

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, which: Any) -> np.ndarray:
        spans = self.spans[which]
        distinct, order = np.unique(spans.reshape(-1, 2), axis=0, return_inverse=True)
        with _opened(self.path) as file:
            dataset = file[self.dataset]
            encoded = [dataset[start:stop] for start, stop in distinct]
        images = np.empty((order.size, *self.layout["shape"]), self.layout["dtype"])
        for position, data in enumerate(encoded):
            try:
                images[order.ravel() == position] = decode_sample(data, self.layout)
            except Exception as error:
                raise _damaged(self.path) from error
        return images[0] if spans.ndim == 1 else images


@dataclass(frozen=True, eq=False)
class _Location:
    path: Path
    group: str
    layout: dict[str, Any]


# Bounded here rather than kept by each episode, so that a long list of episodes stays small.
@lru_cache(maxsize=64)
def _load(location: _Location) -> Stream:
    path, group, layout = location.path, location.group, location.layout
    with _opened(path) as file:
        times = file[f"{group}/times"][()]
        if layout["encoding"] == "raw":
            samples = file[f"{group}/samples"][()]
        else:
            samples = _StoredImages(path, f"{group}/bytes", file[f"{group}/spans"][()], layout)
    return Stream(times, samples, layout["intrinsics"])


class _StoredStreams(Mapping[str, Stream]):
    def __init__(self, path: Path, group: str, layouts: dict[str, dict[str, Any]]) -> None:
        self._locations = {name: _Location(path, f"{group}/{name}", each) for name, each in layouts.items()}

    def __getitem__(self, name: str) -> Stream:
        return _load(self._locations[name])

    def __contains__(self, name: object) -> bool:
        return name in self._locations

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __len__(self) -> int:
        return len(self._locations)
