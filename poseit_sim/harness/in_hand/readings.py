"""What a model is given of a sequence: for training, for scoring, and under the corruption tests."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from poseit_sim.corpus import Episode, Stream
from poseit_sim.corpus.in_hand import OBJECT, REGION_METRES
from poseit_sim.harness.splits import name_hash
from poseit_sim.harness.tasks import IN_HAND, TASKS, Example
from poseit_sim.models import Posed, Readings

_TOUCH = ("electrodes", "pressure", "touching")


def frames_by_episode(examples: Sequence[Example], positions: np.ndarray) -> dict[Episode, np.ndarray]:
    """In the order of ``positions``, which keep an episode's frames together."""
    frames: dict[Episode, list[int | None]] = {}
    for at in positions:
        frames.setdefault(examples[at].episode, []).append(examples[at].frame)
    return {episode: np.array(numbers) for episode, numbers in frames.items()}


def sensed(episode: Episode) -> Readings:
    return TASKS[IN_HAND].readings(Example(episode, [], 0.0, np.inf))


def with_crops(episode: Episode, jitter: float) -> Readings:
    """For the paper's models, which crop around the object. Only the jittered place reaches them."""
    from poseit_sim.models.in_hand.crops import CROP_CENTRE, object_centres

    readings, truth = sensed(episode), episode["hand_T_object"]
    centres = object_centres(readings, np.arange(len(truth)), truth[:])
    centres += np.random.default_rng(name_hash(episode.name)).uniform(-jitter, jitter, centres.shape)
    return _changed(readings, {CROP_CENTRE: Stream(truth.times, centres)})


def posed(episode: Episode, frames: np.ndarray, readings: Readings) -> Posed:
    mask = partial(_mask, episode["mask"], frames) if "mask" in episode else None
    return Posed(readings, frames, episode["hand_T_object"][frames], mask)


def _mask(masks: Stream, frames: np.ndarray, position: int) -> np.ndarray:
    return masks[frames[position]] == OBJECT


def block_sides(frames: int) -> np.ndarray:
    """The white block's side in each frame, in metres at the fingertips. At last it fills the region."""
    return np.linspace(0, REGION_METRES, frames)


def white_block(readings: Readings) -> Readings:
    """A white square with no depth grows from the region's centre, which tells nothing of the object."""
    blocked = {}
    for name, value in (("rgb", 255), ("depth", 0)):
        stream = readings[name]
        blocked[name] = Stream(stream.times, _Blocked(stream, value), stream.intrinsics)
    return _changed(readings, blocked)


def no_contact(readings: Readings) -> Readings:
    """The fingertips move as they did, and feel nothing."""
    felt = {name: readings[name] for name in _TOUCH if name in readings}
    return _changed(
        readings, {name: Stream(each.times, np.zeros_like(each[:])) for name, each in felt.items()}
    )


CORRUPTIONS = {"white_block": white_block, "no_contact": no_contact}


def _changed(readings: Readings, streams: dict[str, Stream]) -> Readings:
    return replace(readings, streams=ChainMap(streams, readings.streams))  # type: ignore[arg-type]


@dataclass(frozen=True)
class _Blocked:
    images: Stream
    value: int

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, which: Any) -> np.ndarray:
        positions = np.arange(len(self))[which]
        images = np.array(self.images[np.atleast_1d(positions)])
        shares = np.atleast_1d(block_sides(len(self))[positions]) / REGION_METRES
        for image, share in zip(images, shares, strict=True):
            margins = [(round(size * (1 - share) / 2), size) for size in image.shape[:2]]
            image[tuple(slice(margin, size - margin) for margin, size in margins)] = self.value
        return images if positions.ndim else images[0]
