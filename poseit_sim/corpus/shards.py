"""One HDF5 file of consecutive episodes.

No file stays open between reads, so episodes can be pickled and can cross a fork.
"""

import hashlib
import io
import json
from array import array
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

_JSON = json.JSONDecoder()


def write_shard(
    folder: Path, outcomes: Sequence[EncodedEpisode | Failure], lost: Shard | None = None
) -> Shard:
    """``outcomes`` have consecutive indices. If they are to replace a ``lost`` shard, they must equal it."""
    episodes = [outcome for outcome in outcomes if isinstance(outcome, EncodedEpisode)]
    records = [episode.record for episode in episodes]
    shard = Shard(
        start=outcomes[0].index,
        stop=outcomes[-1].index + 1,
        labels=sum_labels({phase: {label: 1}} for each in records for phase, label in each["labels"].items()),
        failures=[outcome for outcome in outcomes if isinstance(outcome, Failure)],
        content=sum_hashes(record["digest"] for record in records),
    )
    if lost and lost.content != shard.content:
        raise InputError(
            f"{folder} has lost {lost.file}, and its episodes come out differently here. "
            "Restore the file, or use the platform and versions that made it."
        )
    # Built in memory, because HDF5 does not recover from a write that fails on a full disk.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file["summary"] = shard.model_dump_json()
        file["records"] = json.dumps(records)
        for episode in episodes:
            for key, values in episode.arrays.items():
                file[f"episodes/{episode.index}/{key}"] = values
    data = buffer.getvalue()
    write_atomically(folder / shard.file, data)
    return shard.model_copy(update={"sha256": hashlib.sha256(data).hexdigest()})


def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_summary(path: Path) -> Shard:
    with _opened(path) as file:
        return Shard.model_validate_json(file["summary"][()]).model_copy(update={"sha256": file_hash(path)})


def require_whole_length(path: Path) -> None:
    """Opening finds a copy that was cut short, without reading it all."""
    with _opened(path):
        return


def read_records(path: Path, sha256: str) -> list[dict[str, Any]]:
    """The hash tells a shard from another that was at the same path before."""
    with _reading(path):
        return json.loads(_records_text(path, sha256))


def read_record(path: Path, sha256: str, number: int) -> dict[str, Any]:
    """Parses one record alone, so that random reading is no slower in a corpus of many shards."""
    with _reading(path):
        return _JSON.raw_decode(_records_text(path, sha256), _record_starts(path, sha256)[number])[0]


@lru_cache(maxsize=64)
def _records_text(path: Path, sha256: str) -> str:
    with _opened(path) as file:
        return file["records"][()].decode()


@lru_cache(maxsize=2**15)
def _record_starts(path: Path, sha256: str) -> array:
    text, starts, end = _records_text(path, sha256), array("Q"), 0
    while (start := text.find("{", end)) >= 0:
        starts.append(start)
        end = _JSON.raw_decode(text, start)[1]
    return starts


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
    with _reading(path), h5py.File(path, "r", locking=False) as file:
        yield file


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise _damaged(path) from error


def _array(file: h5py.File, name: str) -> np.ndarray:
    """``file[name][()]``, without the cost of h5py's high-level objects."""
    dataset = h5py.h5d.open(file.id, name.encode())
    values = np.empty(dataset.shape, dataset.dtype)
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return values


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. `poseit-sim info --verify` checks every shard.")


@dataclass(frozen=True, eq=False)
class StoredImages:
    """The samples of a stream that is not ``raw``. ``spans`` are positions in the file."""

    path: Path
    spans: np.ndarray
    layout: dict[str, Any]

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, which: Any) -> np.ndarray:
        positions = np.asarray(np.arange(len(self))[which])
        images = np.empty((positions.size, *self.layout["shape"]), self.layout["dtype"])
        self.decode_into(images, positions.ravel())
        return images[0] if positions.ndim == 0 else images

    def encoded(self, positions: np.ndarray) -> list[bytes]:
        """As they are stored: for colour images, JPEG or PNG files."""
        spans, read = self.spans[positions].tolist(), {}
        try:
            with self.path.open("rb", buffering=0) as file:
                for start, stop in dict(spans).items():
                    file.seek(start)
                    read[start] = file.read(stop - start)
        except OSError as error:
            raise _damaged(self.path) from error
        if any(len(read[start]) != stop - start for start, stop in spans):
            raise _damaged(self.path)
        return [read[start] for start, _ in spans]

    def decode_into(self, images: np.ndarray, positions: np.ndarray) -> None:
        decoded: dict[int, np.ndarray] = {}
        for image, data in zip(images, self.encoded(positions), strict=True):
            if id(data) in decoded:
                image[...] = decoded[id(data)]
                continue
            try:
                decode_sample(data, self.layout["encoding"], image)
            except Exception as error:
                raise _damaged(self.path) from error
            decoded[id(data)] = image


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
        times = _array(file, f"{group}/times")
        samples: np.ndarray | StoredImages
        if layout["encoding"] == "raw":
            samples = _array(file, f"{group}/samples")
        else:
            start = h5py.h5d.open(file.id, f"{group}/bytes".encode()).get_offset()
            samples = StoredImages(path, start + _array(file, f"{group}/spans"), layout)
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
