"""The one episode type that the simulator, the importers and the harness share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseit_sim.errors import InputError, unknown_choice

LABELS = ("pass", "slip", "drop", "not_present")
TRUTH_PREFIX = "truth/"


class Stream:
    """One sensor's samples in time order.

    ``stream[3]`` is one sample. A slice, a list of positions or a mask gives samples stacked on a first
    axis. A stored stream reads and decodes only the images that are asked for.

    Args:
        times: Seconds from the start of the episode, one for each sample.
        samples: An array with time on its first axis, or a list of arrays of one shape and type. To be
            stored, images need only be iterable and have a length.
        intrinsics: For a camera, the 3x3 matrix of the stored image, in pixels.
    """

    def __init__(self, times: ArrayLike, samples: Any, intrinsics: ArrayLike | None = None) -> None:
        self.times = np.asarray(times, np.float64)
        self.samples = samples
        self.intrinsics = None if intrinsics is None else np.asarray(intrinsics, np.float64)
        if self.times.shape != (len(samples),):
            raise InputError(f"A stream of {len(samples)} samples has times of shape {self.times.shape}.")
        if not np.isfinite(self.times).all() or (np.diff(self.times) < 0).any():
            raise InputError("A stream's times must be finite and must not decrease.")

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, which: Any) -> np.ndarray:
        if not isinstance(self.samples, list | tuple):
            return self.samples[which]
        positions = np.arange(len(self))[which]
        if positions.ndim == 0:
            return self.samples[positions]
        return np.array([self.samples[position] for position in positions])

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(self.samples)

    def __repr__(self) -> str:
        return f"Stream({len(self)} samples)"

    def between(self, start: float, stop: float) -> "Stream":
        """The samples from ``start`` to just before ``stop``, with ``start`` as time zero. Still lazy."""
        kept = np.flatnonzero((self.times >= start) & (self.times < stop))
        samples = self.samples[kept] if isinstance(self.samples, np.ndarray) else _Selection(self, kept)
        return Stream(self.times[kept] - start, samples, self.intrinsics)

    def position_at(self, times: ArrayLike) -> Any:
        """The position of the latest sample at or before each time; the first sample for earlier times."""
        return np.maximum(np.searchsorted(self.times, np.asarray(times) + 1e-9, side="right") - 1, 0)


class _Selection:
    def __init__(self, stream: Stream, positions: np.ndarray) -> None:
        self._stream, self._positions = stream, positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, which: Any) -> np.ndarray:
        return self._stream[self._positions[which]]


@dataclass(frozen=True, eq=False)
class Episode:
    """One grasp cycle or one clip. ``episode["tactile"]`` is a stream.

    Attributes:
        name: Unique in its corpus. Splits and prediction files refer to it.
        meta: What an experimenter would note, as JSON values: ``object``, ``grip_force``, ``pose``,
            ``grip_time`` (when the jaws have closed), and ``grasp``, an id that one grasp's branches share.
        labels: Phase -> one of ``LABELS``.
        phases: Phase -> its start, in seconds from the start of the episode.
        streams: Name -> stream. Names that start with ``truth/`` are known only to the simulator.
        truth: JSON values known only to the simulator, such as mass and friction.
        branches: Pose number -> labels (``pose`` and ``shake``) of this grasp when taken to that pose.
    """

    name: str
    meta: dict[str, Any]
    labels: dict[str, str]
    phases: dict[str, float]
    streams: Mapping[str, Stream] = field(repr=False)
    truth: dict[str, Any] = field(default_factory=dict, repr=False)
    branches: dict[int, dict[str, str]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for labels in (self.labels, *self.branches.values()):
            for label in labels.values():
                if label not in LABELS:
                    raise unknown_choice("label", label, LABELS)

    def __getitem__(self, stream: str) -> Stream:
        if stream not in self.streams:
            raise unknown_choice("stream", stream, self.streams)
        return self.streams[stream]

    def __contains__(self, stream: object) -> bool:
        return stream in self.streams

    def span(self, phase: str) -> tuple[float, float]:
        """A phase's start and the next phase's start, which is infinite after the last phase."""
        if phase not in self.phases:
            raise unknown_choice("phase", phase, self.phases)
        start = self.phases[phase]
        return start, min((other for other in self.phases.values() if other > start), default=np.inf)
