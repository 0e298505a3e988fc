"""A corpus as a torch ``Dataset`` of clips."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from poseit_sim.corpus.batches import BatchedItem
from poseit_sim.corpus.episode import LABELS, Episode, Stream
from poseit_sim.corpus.reading import Corpus, leading_stream
from poseit_sim.corpus.shards import StoredImages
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

    def __getitems__(self, positions: Sequence[int]) -> Sequence[dict[str, Any]]:
        """What a ``DataLoader`` calls. torch's threads decode the clips straight into their batch."""
        if type(self).__getitem__ is not ClipDataset.__getitem__:
            return [self[position] for position in positions]
        items, picks = zip(*map(self._plan, positions), strict=True)
        stacks, reads = {}, []
        for name in self.streams:
            layouts = [_sample_layout(pick[name][0]) for pick in picks]
            if len(set(layouts)) == 1:
                shape, dtype = layouts[0]
                # Unlike torch, NumPy asks for huge pages.
                stacks[name] = torch.from_numpy(np.empty((len(items), self.frames, *shape), dtype))
                rows = tuple(stacks[name][at] for at in range(len(items)))
            else:
                rows = tuple(torch.from_numpy(np.empty((self.frames, *each), kind)) for each, kind in layouts)
            for item, pick, row in zip(items, picks, rows, strict=True):
                item[name] = row
                reads.append((row, *pick[name]))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(lambda read: _read_into(*read), reads))
        return [BatchedItem(item, stacks) for item in items]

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
            raise InputError(
                f"Episode {episode.name} has no {self.streams[0]} in the phases asked for. "
                "Generated images end with the phase that `until` names under [recording]."
            )
        if self.stride is None:
            return np.linspace(first, stop - 1, self.frames).round().astype(int)
        steps = np.arange(self.frames) * self.stride
        start = first + int(torch.randint(max(int(stop - first - steps[-1]), 1), ()))
        return np.minimum(start + steps, stop - 1)


def _sample_layout(stream: Stream) -> tuple[tuple[int, ...], str]:
    if isinstance(stream.samples, StoredImages):
        return tuple(stream.samples.layout["shape"]), stream.samples.layout["dtype"]
    return stream.samples.shape[1:], stream.samples.dtype.name


def _read_into(out: torch.Tensor, stream: Stream, positions: np.ndarray) -> None:
    if isinstance(stream.samples, StoredImages):
        stream.samples.decode_into(out.numpy(), positions)
    else:
        out.numpy()[...] = stream[positions]


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
