"""Follow a few rival poses through a sequence, and answer with the one that has explained it best."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.models.in_hand.experience import Experience, squared_turns
from poseit_sim.models.in_hand.registration import Evidence, Guesses
from poseit_sim.models.in_hand.senses import Frame, View
from poseit_sim.models.in_hand.shape import Shape, length

DETAIL = 256
_ROUGH_DETAIL = 48
_RIVALS = 5
_FIRST_DRAWS = 512
_DRAWS = 64
_SEARCH_EVERY = 15
_SEARCH_WHEN_LOST = 5
# The share of its record that a rival keeps from one frame to the next.
_MEMORY = 0.97
# A newcomer starts this far behind the leader, so that one lucky frame does not decide.
_HANDICAP = 15.0
_COLOUR_WORTH = 10.0
_HABIT_WORTH = 0.5
_SAME_TURN = 0.25
_SAME_SHIFT = 0.012
_AGREEMENT = (0.3, 0.6)


class Belief(NamedTuple):
    """A pose of the shape, and how far each sense bears it out, from 0 to 1."""

    pose: Guesses
    vision: float
    touch: float


class Filter:
    """Give it the frames of one sequence in order."""

    def __init__(self, shape: Shape, experience: Experience, rng: np.random.Generator) -> None:
        self._shape, self._experience, self._rng = shape, experience, rng
        self._earlier: Frame | None = None
        self._since_search, self._trust, self._has_seen = 0, 0.0, False

    def update(self, frame: Frame, view: View | None) -> Belief:
        evidence = Evidence(self._shape, frame, view, DETAIL)
        if self._earlier is None:
            usual = evidence.settle(self._experience.usual(frame.grasp), (4, 2, 1))
            self._rivals, self._records = usual, np.zeros(1)
        else:
            self._trust = _trust(evidence.misfit(self._rivals[:1]).agreement[0])
            self._rivals = evidence.follow(self._rivals, self._earlier, self._trust)
        costs = self._costs(self._rivals, evidence, frame, view)
        if self._trust or not self._has_seen:
            self._records = _MEMORY * self._records + costs
        self._earlier, self._since_search = frame, self._since_search + 1
        if view and (
            not self._has_seen
            or self._since_search >= (_SEARCH_EVERY if self._trust == 1 else _SEARCH_WHEN_LOST)
        ):
            self._search(evidence, frame, view, costs)
        kept = _distinct(self._rivals, self._records, _RIVALS)
        self._rivals, self._records = self._rivals[kept], self._records[kept] - self._records[kept[0]]
        misfit = evidence.misfit(self._rivals[:1])
        touch = np.exp(-misfit.touch[0] / frame.touching.sum()) if frame.touching.any() else 0.0
        return Belief(self._rivals[:1], _trust(misfit.agreement[0]), float(touch))

    def _search(self, evidence: Evidence, frame: Frame, view: View, costs: np.ndarray) -> None:
        """New rivals from fresh draws, and from half turns of the leader, which may look just like it."""
        drawn = self._experience.draw(_DRAWS if self._has_seen else _FIRST_DRAWS, frame.grasp, self._rng)
        rough = Evidence(self._shape, frame, view, _ROUGH_DETAIL)
        drawn = rough.settle(drawn, (10, 8, 6, 4, 3, 2, 2))
        drawn = drawn[_distinct(drawn, self._costs(drawn, rough, frame, None), len(drawn) // 10)]
        leader = self._rivals[[self._records.argmin()] * 3] if self._has_seen else drawn[[0] * 3]
        halves = Rotation.from_rotvec(np.pi * self._shape.axes).as_matrix()
        found = evidence.settle(
            drawn + Guesses(leader.rotations @ halves, leader.positions), (4, 3, 2, 1, 1, 1)
        )
        found = found[evidence.misfit(found).agreement >= _AGREEMENT[1]]
        best = self._records.argmin()
        gains = self._costs(found, evidence, frame, view) - costs[best]
        self._rivals += found
        self._records = np.r_[self._records, self._records[best] + _HANDICAP * self._has_seen + 2 * gains]
        self._since_search, self._has_seen = 0, True

    def _costs(self, guesses: Guesses, evidence: Evidence, frame: Frame, view: View | None) -> np.ndarray:
        misfit = evidence.misfit(guesses)
        costs = misfit.vision + misfit.touch + _HABIT_WORTH * self._experience.surprise(guesses, frame.grasp)
        return costs + (
            _COLOUR_WORTH * self._experience.miscolouring(self._shape, guesses, view) if view else 0
        )


def _trust(agreement: float) -> float:
    return float(np.interp(agreement, _AGREEMENT, (0, 1)))


def _distinct(guesses: Guesses, costs: np.ndarray, most: int) -> np.ndarray:
    """The cheapest guesses in order, less those that repeat a cheaper one."""
    order = np.argsort(costs, kind="stable")[: 4 * most]
    ranked = guesses[order]
    alike = squared_turns(ranked.rotations, ranked.rotations) < _SAME_TURN**2
    alike &= length(ranked.positions[:, None] - ranked.positions) < _SAME_SHIFT
    return order[~np.tril(alike, -1).any(axis=1)][:most]
