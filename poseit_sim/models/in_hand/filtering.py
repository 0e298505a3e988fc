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
# The share of its record that a rival loses from one frame to the next.
_FORGETTING = 0.03
# A view is clear from this share of the surface. A convex object shows a quarter, on average.
_CLEAR_VIEW = 0.12
_WORTH_A_SEARCH = 0.1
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
        self._since_search, self._best_view = 0, 0.0

    def update(self, frame: Frame, view: View | None) -> Belief:
        evidence, trust = Evidence(self._shape, frame, view, DETAIL), 0.0
        if self._earlier is None:
            self._rivals = evidence.settle(self._experience.usual(frame.grasp), (4, 2, 1))
            self._records = np.zeros(1)
        else:
            trust = _trust(evidence.misfit(self._rivals[:1]).agreement[0])
            self._rivals = evidence.follow(self._rivals, self._earlier, trust)
        self._earlier, self._since_search, clarity = frame, self._since_search + 1, 0.0
        if view:
            clarity = min(view.area / self._shape.area / _CLEAR_VIEW, 1)
            self._judge(evidence, frame, view, clarity, _SEARCH_EVERY if trust == 1 else _SEARCH_WHEN_LOST)
        misfit = evidence.misfit(self._rivals[:1])
        touch = np.exp(-misfit.touch[0] / frame.touching.sum()) if frame.touching.any() else 0.0
        return Belief(self._rivals[:1], clarity * _trust(misfit.agreement[0]), float(touch))

    def _judge(self, evidence: Evidence, frame: Frame, view: View, clarity: float, interval: int) -> None:
        """A glimpse counts for little against an earlier clear view, since almost any pose can explain it."""
        afresh = clarity > 2 * self._best_view
        self._best_view = clarity if afresh else max(self._best_view, clarity)
        weight = (clarity / self._best_view) ** 2
        costs = self._costs(self._rivals, evidence, frame, view)
        self._records = (0 if afresh else 1 - _FORGETTING * weight) * self._records + weight * costs
        if afresh or (self._since_search >= interval and weight > _WORTH_A_SEARCH):
            found = self._search(evidence, frame, view, _FIRST_DRAWS if afresh else _DRAWS)
            best, self._since_search = self._records.argmin(), 0
            gains = weight * (self._costs(found, evidence, frame, view) - costs[best])
            self._rivals += found
            self._records = np.r_[self._records, self._records[best] + gains + _HANDICAP * (not afresh)]
        kept = _distinct(self._rivals, self._records, _RIVALS)
        self._rivals, self._records = self._rivals[kept], self._records[kept] - self._records[kept[0]]

    def _search(self, evidence: Evidence, frame: Frame, view: View, draws: int) -> Guesses:
        """The best of fresh draws, and half turns of the best so far, which may look just like it."""
        rough = Evidence(self._shape, frame, view, _ROUGH_DETAIL)
        drawn = self._experience.draw(draws, self._shape, frame.grasp, view, self._rng)
        drawn = rough.settle(drawn, (10, 8, 6, 4, 3, 2, 2)) + self._rivals[:1]
        drawn = drawn[_distinct(drawn, self._costs(drawn, rough, frame, view), draws // 10)]
        halves = drawn.rotations[0] @ Rotation.from_rotvec(np.pi * self._shape.axes).as_matrix()
        found = evidence.settle(drawn + Guesses(halves, drawn.positions[[0] * 3]), (4, 3, 2, 1, 1, 1))
        return found[evidence.misfit(found).agreement >= _AGREEMENT[1]]

    def _costs(self, guesses: Guesses, evidence: Evidence, frame: Frame, view: View) -> np.ndarray:
        misfit = evidence.misfit(guesses)
        habit = _HABIT_WORTH * self._experience.surprise(guesses, frame.grasp)
        colour = _COLOUR_WORTH * self._experience.miscolouring(self._shape, guesses, view)
        return misfit.vision + misfit.touch + habit + colour


def _trust(agreement: float) -> float:
    return float(np.interp(agreement, _AGREEMENT, (0, 1)))


def _distinct(guesses: Guesses, costs: np.ndarray, most: int) -> np.ndarray:
    """The cheapest guesses in order, less those that repeat a cheaper one."""
    order = np.argsort(costs, kind="stable")[: 4 * most]
    ranked = guesses[order]
    alike = squared_turns(ranked.rotations, ranked.rotations) < _SAME_TURN**2
    alike &= length(ranked.positions[:, None] - ranked.positions) < _SAME_SHIFT
    return order[~np.tril(alike, -1).any(axis=1)][:most]
