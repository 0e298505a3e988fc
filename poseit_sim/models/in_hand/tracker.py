"""The default model: a learned mask, and the object's shape fitted to depth and touch over time."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

from poseit_sim.models.in_hand.experience import Experience
from poseit_sim.models.in_hand.filtering import DETAIL, Filter
from poseit_sim.models.in_hand.poses import by_object, moved, rotations_of
from poseit_sim.models.in_hand.registration import Guesses
from poseit_sim.models.in_hand.segmenter import Segmenter, inputs_of
from poseit_sim.models.in_hand.senses import View, frames_of, shrunk, view_of
from poseit_sim.models.in_hand.shape import Shape, length
from poseit_sim.models.interface import Posed, Readings

_STEPS = 900
_STEPS_FOR_ANOTHER_OBJECT = 400
# Tuning for longer on a few sequences learns them by heart, and forgets what pretraining taught.
_TUNING_STEPS_A_SEQUENCE = 100
_FRAMES_AN_OBJECT = 400
# Metres from the true surface within which a pixel is the object's, with a mask and without one.
_ON_THE_SURFACE = 0.012
_UNMASKED = 0.007
# No pixel of a held object is further from the fingertips' middle than its own size and this.
_BEYOND_THE_GRASP = 0.04
# Tracking a frame takes about this share of a training step's time.
_STEPS_A_FRAME = 0.25
_SEGMENTER = "segmenter/"
_OBJECTS = "objects/"


class Track(NamedTuple):
    """``hand_T_object`` at each frame, and how far each sense bore it out, from 0 (failed) to 1."""

    poses: np.ndarray
    vision: np.ndarray
    touch: np.ndarray


class Tracker:
    """One mask network serves every object, so a trained tracker also runs on objects that it never saw.

    It uses one thread, which is as quick at these sizes and gives the same sums on any number of cores.
    """

    resume_key = "tracker"

    def __init__(self) -> None:
        self._segmenter, self._trained = Segmenter().eval(), False
        self._experience: dict[str, Experience] = {}

    def fit(self, sequences: Sequence[Posed], rng: np.random.Generator) -> None:
        inputs: list[torch.Tensor] = []
        masks: list[torch.Tensor] = []
        groups = by_object(sequences)
        with threadpool_limits(1):
            for name, group in groups.items():
                self._study(name, group, inputs, masks, rng)
            if not self._trained:
                with torch.random.fork_rng([]):
                    torch.default_generator.manual_seed(int(rng.integers(2**63)))
                    self._segmenter = Segmenter()
            steps = _STEPS + _STEPS_FOR_ANOTHER_OBJECT * (min(len(groups), 10) - 1)
            if self._trained:
                steps = min(steps, _TUNING_STEPS_A_SEQUENCE * len(sequences))
            self._segmenter.learn(inputs, masks, steps, self._trained, rng)
        self._trained = True

    def predict(self, readings: Readings) -> np.ndarray:
        return self.track(readings).poses

    def track(self, readings: Readings) -> Track:
        rng, beliefs = np.random.default_rng(0), []
        with threadpool_limits(1):
            shape = Shape(readings["object_points"][0])
            reach = 2 * length(shape.points).max() + _BEYOND_THE_GRASP
            follower = Filter(shape, self._experience_of(readings.meta["object"], shape), rng)
            for frame in frames_of(readings, np.arange(len(readings["fingertips"]))):
                mask = self._segmenter.mask(frame) & (length(frame.cloud - frame.grasp) < reach)
                beliefs.append(follower.update(frame, view_of(frame, mask, DETAIL, rng)))
        guesses, vision, touch = zip(*beliefs, strict=True)
        turns = Rotation.from_matrix(np.concatenate([each.rotations for each in guesses]))
        positions = np.concatenate([each.positions for each in guesses]) - turns.apply(shape.centre)
        return Track(np.c_[positions, turns.as_quat()], np.array(vision), np.array(touch))

    def seconds_to_run(self, sequence: Posed, trained: float, validated: float, predicted: float) -> float:
        """An estimate for those numbers of frames, from timing a few training steps."""
        inputs, times = inputs_of(next(frames_of(sequence.readings, sequence.frames))), []
        with threadpool_limits(1):
            for _ in range(3):
                start = time.perf_counter()
                Segmenter().learn([inputs], [inputs[-1]], 1, False, np.random.default_rng(0))
                times.append(time.perf_counter() - start)
        return min(times) * (_STEPS * bool(trained) + _STEPS_A_FRAME * predicted)

    def state_dict(self) -> dict[str, np.ndarray]:
        state = {_SEGMENTER + name: each.numpy() for name, each in self._segmenter.state_dict().items()}
        for name, experience in self._experience.items():
            state |= {f"{_OBJECTS}{name}/{part}": array for part, array in vars(experience).items()}
        return state

    def load_state_dict(self, state: dict[str, np.ndarray]) -> None:
        weights = self._segmenter.state_dict()
        self._segmenter.load_state_dict({name: torch.tensor(state[_SEGMENTER + name]) for name in weights})
        for folder in {key.rpartition("/")[0] for key in state if key.startswith(_OBJECTS)}:
            parts = (state[f"{folder}/{part}"] for part in ("rotations", "offsets", "hues"))
            self._experience[folder.removeprefix(_OBJECTS)] = Experience(*parts)
        self._trained = True

    def _experience_of(self, name: str, shape: Shape) -> Experience:
        return self._experience.get(name) or Experience.none(shape)

    def _study(
        self,
        name: str,
        group: Sequence[Posed],
        inputs: list[torch.Tensor],
        masks: list[torch.Tensor],
        rng: np.random.Generator,
    ) -> None:
        """Learns an object's holds and colours from some of its frames, and adds those to the lists."""
        shape = Shape(group[0].readings["object_points"][0])
        stride = max(sum(len(each.frames) for each in group) // _FRAMES_AN_OBJECT, 1)
        picks = [np.arange(0, len(each.frames), stride) for each in group]
        poses = np.concatenate([each.poses[own] for each, own in zip(group, picks, strict=True)])
        holds, grasps = Guesses(rotations_of(poses), moved(poses, shape.centre[None])[:, 0]), []
        views: list[View | None] = []
        for sequence, own in zip(group, picks, strict=True):
            for at, frame in zip(
                own.tolist(), frames_of(sequence.readings, sequence.frames[own]), strict=True
            ):
                mask = frame.depth > 0
                if sequence.mask:
                    mask &= shrunk(sequence.mask(at)[None])[0]
                places = holds[[len(views)]].inward(frame.cloud[mask])[0]
                mask[mask] = length(shape.offsets(places)) < (_ON_THE_SURFACE if sequence.mask else _UNMASKED)
                inputs.append(inputs_of(frame).half())
                masks.append(torch.from_numpy(mask))
                grasps.append(frame.grasp)
                views.append(view_of(frame, mask, mask.size, rng))
        self._experience[name] = self._experience_of(name, shape).extended(
            shape, holds, np.array(grasps), views
        )
