"""A corpus as a torch ``Dataset`` of clips."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import BatchSampler, DataLoader, Dataset, RandomSampler, default_collate

from poseit_sim.corpus.episode import LABELS, Episode, Stream
from poseit_sim.corpus.reading import Corpus, leading_stream
from poseit_sim.corpus.shards import StoredImages
from poseit_sim.corpus.workers import worker_count
from poseit_sim.errors import InputError, require_within, unknown_choice

_MAX_FRAMES = 10_000
_UNLABELLED = -1


class ClipDataset(Dataset[dict[str, Any]]):
    """One clip of each episode: ``frames`` samples of each stream, taken at the same times.

    An item has each stream as a tensor of (frames, ...) in its stored type, ``times`` (frames,) in seconds,
    ``labels`` (phase -> position in ``LABELS``, or -1), ``name``, ``object`` and ``position``.

    Args:
        corpus: A corpus or its folder.
        streams: The first sets the clip's times, and the others give their latest sample at each. By
            default the first episode's ``tactile``, or else its first colour stream or its first stream.
        frames: The length of a clip.
        stride: Without it, frames are spread evenly. With it, a clip takes every ``stride``-th sample from
            a start drawn with torch's generator, and a short episode repeats its last.
        phases: Read only from the start of the earliest of these phases to the end of the latest.
    """

    def __init__(
        self,
        corpus: Corpus | str | Path,
        streams: str | Sequence[str] = (),
        frames: int = 20,
        stride: int | None = None,
        phases: str | Sequence[str] = (),
    ) -> None:
        require_within("The number of frames", frames, 1, _MAX_FRAMES)
        if stride is not None:
            require_within("The stride", stride, 1, _MAX_FRAMES)
        self.corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
        layouts = self.corpus.layouts(0) if len(self.corpus) else {}
        if not layouts:
            raise InputError(f"{self.corpus.path} has no streams to read.")
        self.streams = _names(streams) or [leading_stream(layouts)]
        for name in self.streams:
            if name not in layouts:
                raise unknown_choice("stream", name, layouts)
        self.frames, self.stride, self.phases = frames, stride, _names(phases)
        self._labelled = list(self.corpus.labels)

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, position: int) -> dict[str, Any]:
        item, picks = self._plan(position)
        return item | {name: torch.from_numpy(stream[at]) for name, (stream, at) in picks.items()}

    def loader(
        self, batch_size: int, shuffle: bool = True, drop_last: bool = False, workers: int | None = None
    ) -> DataLoader[dict[str, Any]]:
        """The batches of a plain ``DataLoader``, but faster: ``workers`` threads, one for each core by
        default, decode straight into the batch, which no process has to copy. It bypasses ``__getitem__``.
        """
        order = RandomSampler(self) if shuffle else range(len(self))
        batches = _Batches(self, worker_count(workers))
        return DataLoader(batches, batch_size=None, sampler=BatchSampler(order, batch_size, drop_last))

    def _plan(self, position: int) -> tuple[dict[str, Any], dict[str, tuple[Stream, np.ndarray]]]:
        """An item without its streams, and each stream with the positions to read."""
        episode = self.corpus[position]
        streams = {name: episode[name] for name in self.streams}
        leader = streams[self.streams[0]]
        led = self._clip(episode, leader)
        times = leader.times[led]
        labels = {phase: LABELS.index(label) for phase, label in episode.labels.items()}
        item = {
            "times": torch.from_numpy(times),
            "labels": {phase: labels.get(phase, _UNLABELLED) for phase in self._labelled},
            "name": episode.name,
            "object": str(episode.meta.get("object", "")),
            "position": position,
        }
        picks = {name: (stream, stream.position_at(times)) for name, stream in streams.items()}
        return item, picks | {self.streams[0]: (leader, led)}

    def _clip(self, episode: Episode, stream: Stream) -> np.ndarray:
        bounds = np.array([episode.span(phase) for phase in self.phases] or [(-np.inf, np.inf)])
        first, stop = np.searchsorted(stream.times, [bounds.min(), bounds.max()])
        if first == stop:
            raise InputError(f"Episode {episode.name} has no {self.streams[0]} in the phases asked for.")
        if self.stride is None:
            return np.linspace(first, stop - 1, self.frames).round().astype(int)
        steps = np.arange(self.frames) * self.stride
        start = first + int(torch.randint(max(int(stop - first - steps[-1]), 1), ()))
        return np.minimum(start + steps, stop - 1)


class _Batches(Dataset[dict[str, Any]]):
    def __init__(self, clips: ClipDataset, workers: int) -> None:
        self._clips, self._workers = clips, workers

    def __getitem__(self, positions: list[int]) -> dict[str, Any]:
        items, stacks, decoding = [], {}, []
        with ThreadPoolExecutor(self._workers) as pool:
            for row, position in enumerate(positions):
                item, picks = self._clips._plan(position)
                items.append(item)
                for name, (stream, at) in picks.items():
                    layout = self._clips.corpus.layouts(position)[name]
                    shape = (len(positions), len(at), *layout["shape"])
                    if name not in stacks:
                        stacks[name] = np.empty(shape, layout["dtype"])
                    if (stacks[name].shape, stacks[name].dtype.name) != (shape, layout["dtype"]):
                        raise InputError(
                            f"{name} has another size or type in {item['name']} than in {items[0]['name']}, "
                            "so they cannot share a batch."
                        )
                    decoding.append(pool.submit(_read_into, stacks[name][row], stream, at))
            for future in decoding:
                future.result()
        return default_collate(items) | {name: torch.from_numpy(stack) for name, stack in stacks.items()}


def _read_into(out: np.ndarray, stream: Stream, positions: np.ndarray) -> None:
    if isinstance(stream.samples, StoredImages):
        stream.samples.decode_into(out, positions)
    else:
        out[...] = stream[positions]


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
