"""What training shows of one object: how it is usually held, and its colours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.models.in_hand.registration import Guesses
from poseit_sim.models.in_hand.senses import View
from poseit_sim.models.in_hand.shape import Shape

_MOST_HOLDS = 400
# How far a new hold may be from the nearest known one: radians, and metres.
_TURN = 0.5
_SHIFT = 0.04
_TAIL = 3
# Added to a random quaternion's real part, this gives turns of about half a radian.
_NEAR_A_HOLD = 6
_HUE_NOISE = 0.03


@dataclass(frozen=True)
class Experience:
    """Of a ``Shape``. With no holds, any pose is as likely as another.

    Attributes:
        rotations: (N, 3, 3), of holds in the hand's frame.
        offsets: (N, 3), from the middle of the fingertips to the shape's centre in those holds.
        hues: (points, 3), zero where a point was never seen.
    """

    rotations: np.ndarray
    offsets: np.ndarray
    hues: np.ndarray

    @classmethod
    def none(cls, shape: Shape) -> "Experience":
        return cls(np.zeros((0, 3, 3), np.float32), np.zeros((0, 3), np.float32), np.zeros_like(shape.points))

    def extended(
        self, shape: Shape, holds: Guesses, grasps: np.ndarray, views: Sequence[View | None]
    ) -> "Experience":
        """New holds outnumber earlier ones once there are enough. New colours replace earlier ones."""
        sums = np.zeros((len(shape.points), 4))
        for at, view in enumerate(views):
            if view is not None:
                nearest = shape.nearest(holds[[at]].inward(view.points))[0]
                np.add.at(sums, nearest, np.c_[view.hues, np.ones(len(nearest))])
        sums = sums[shape.neighbours].sum(axis=1)
        known = Guesses(self.rotations, self.offsets)[::4] + Guesses(
            holds.rotations, holds.positions - grasps
        )
        known = known[np.linspace(0, len(known) - 1, min(len(known), _MOST_HOLDS)).astype(int)]
        earlier = self.hues if len(self.hues) == len(sums) else 0
        hues = (sums[:, :3] + 3 * earlier) / (sums[:, 3:] + 3)
        return Experience(known.rotations, known.positions, hues.astype(np.float32))

    def draw(
        self, count: int, shape: Shape, grasp: np.ndarray, view: View, rng: np.random.Generator
    ) -> Guesses:
        """Half are turned like known holds, if there are any. Most are then put where the view is."""
        known = count // 2 if len(self.offsets) else 0
        picks = rng.choice(max(len(self.offsets), 1), known)
        quaternions = rng.normal(size=(count, 4))
        quaternions[:known, 3] += _NEAR_A_HOLD
        rotations = Rotation.from_quat(quaternions).as_matrix()
        rotations[:known] @= self.rotations[picks]
        inside = rng.choice(shape.points, count) * rng.random((count, 1))
        positions = view.points.mean(axis=0) - np.einsum("hij,hj->hi", rotations, inside)
        positions[: known // 2] = grasp + self.offsets[picks[: known // 2]]
        return Guesses(rotations.astype(np.float32), positions.astype(np.float32))

    def surprise(self, guesses: Guesses, grasp: np.ndarray) -> np.ndarray:
        """The negative log density of each guess among the holds, up to a constant."""
        if not len(self.offsets):
            return np.zeros(len(guesses))
        return -np.log(self._likeness(guesses, grasp).mean(axis=1))

    def usual(self, grasp: np.ndarray) -> Guesses:
        """The known hold that is most like the others."""
        if not len(self.offsets):
            return Guesses(np.eye(3, dtype=np.float32)[None], grasp[None])
        holds = Guesses(self.rotations, self.offsets + grasp)
        return holds[[self.surprise(holds, grasp).argmin()]]

    def miscolouring(self, shape: Shape, guesses: Guesses, view: View) -> np.ndarray:
        """Below zero where a guess explains the view's colours, and otherwise zero.

        The learned colours may fade, so that other light or another print never outweighs the shape.
        """
        expected = self.hues[shape.nearest(guesses.inward(view.points))]
        expected = expected - expected.mean(axis=1, keepdims=True)
        strength = (expected * view.hues).sum(axis=(1, 2)) / (np.square(expected).sum(axis=(1, 2)) + 1e-9)
        left = np.square(view.hues - strength.clip(0, 1)[:, None, None] * expected).sum(axis=2).mean(axis=1)
        return np.log((left + _HUE_NOISE**2) / (np.square(view.hues).sum(axis=1).mean() + _HUE_NOISE**2))

    def _likeness(self, guesses: Guesses, grasp: np.ndarray) -> np.ndarray:
        turns = squared_turns(guesses.rotations, self.rotations)
        shifts = np.square(guesses.positions[:, None] - grasp - self.offsets).sum(axis=2)
        return (1 + turns / _TURN**2 + shifts / _SHIFT**2) ** -_TAIL


def squared_turns(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The squared angle between each of (A, 3, 3) and each of (B, 3, 3)."""
    return np.arccos(((first.reshape(-1, 9) @ second.reshape(-1, 9).T - 1) / 2).clip(-1, 1)) ** 2
