"""When each finger lets go, where it waits, and when it lands again. The thumb never lets go."""

import numpy as np

from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.feel import Feel
from poseit_sim.rigs.hand.reach import reach_of
from poseit_sim.rigs.hand.rig import RATE
from poseit_sim.rigs.hand.start import Start, field_of

HOLDING, UNLOADING, AWAY, LANDING = range(4)
HOVER = 0.007

_DIGITS = np.arange(len(shadow.DIGITS))
_LIFTS_A_SECOND, _LIFTS_A_SECOND_IF_CRAMPED = 3, 10
# The most strain that a lift may leave, by the number of digits that still hold.
_SPARE_STRAINS = (0, 0, 0.35, 0.8, 0.8)
_CRAMPED_ROOM, _CRAMPED_COMFORT = 0.08, 0.15
_LOST_GAP = 0.004
_UNLOADED_FORCE = 1.0
# Seconds: the least for holding and for being away, and the most for unloading and for landing.
_SECONDS = {HOLDING: 0.4, UNLOADING: 0.2, AWAY: 0.2, LANDING: 0.5}
_MEAN_PAUSE = 0.4
_AIM_EVERY = 5


class Gait:
    """Attributes:
    modes: (5,) what each digit is doing.
    hovering: (24,) the joint angles at which fingers wait while they are away.
    """

    def __init__(self, start: Start, rng: np.random.Generator) -> None:
        self.modes = np.where(start.touching, HOLDING, AWAY)
        self.hovering = start.joints.copy()
        self._object, self._rng = start.object, rng
        self._steps_left = np.zeros(len(_DIGITS), int)
        self._can_land = np.zeros(len(_DIGITS), bool)

    def advance(self, now: Feel, urgent: bool) -> None:
        """Take each finger one step on. If it is `urgent`, those that are away land at once."""
        self._steps_left -= 1
        for digit in _DIGITS[1:].tolist():
            mode, due = self.modes[digit], self._steps_left[digit] <= 0
            if mode == HOLDING:
                if now.gaps[digit] > _LOST_GAP and (self.modes == HOLDING).sum() > 2:
                    self._enter(digit, AWAY, now)
            elif mode == UNLOADING:
                if due or now.forces[digit] < _UNLOADED_FORCE:
                    self._enter(digit, AWAY, now, self._rng.exponential(_MEAN_PAUSE))
            elif mode == AWAY:
                if self._can_land[digit] and (due or urgent):
                    self._enter(digit, LANDING, now)
                elif self._steps_left[digit] % _AIM_EVERY == 0:
                    self._aim(digit, now)
            elif now.forces[digit] > 0 or due:
                self._enter(digit, HOLDING if now.forces[digit] > 0 else AWAY, now)

    def lift_now_and_then(self, now: Feel) -> None:
        """Release a finger, a cramped one by preference, provided that the others can carry the object."""
        holding = self.modes == HOLDING
        ready = np.flatnonzero(holding & (self._steps_left <= 0) & (_DIGITS != shadow.THUMB))
        cramped = ((now.room < _CRAMPED_ROOM) | (now.comfort < _CRAMPED_COMFORT))[ready]
        rate = _LIFTS_A_SECOND_IF_CRAMPED if cramped.any() else _LIFTS_A_SECOND
        if len(ready) and self._rng.random() < rate / RATE:
            digit = ready[(0.75 * cramped + self._rng.random(len(ready))).argmax()]
            holding[digit] = False
            if now.share(holding)[1] < _SPARE_STRAINS[holding.sum()]:
                self._enter(digit, UNLOADING, now)

    def _enter(self, digit: int, mode: int, now: Feel, pause: float = 0.0) -> None:
        self.modes[digit], self._steps_left[digit] = mode, round((_SECONDS[mode] + pause) * RATE)
        if mode == AWAY:
            self._aim(digit, now)

    def _aim(self, digit: int, now: Feel) -> None:
        """Have a finger wait over the place where it would land best."""
        reach, field = reach_of(digit), field_of(self._object)
        others = now.tips[digit != _DIGITS]
        place = reach.place(field, now.palm_T_object, -now.normals[shadow.THUMB], others, HOVER)
        self._can_land[digit] = place is not None
        joints = place.joints if place else reach.out_of_the_way(field, now.palm_T_object)
        if joints is not None:
            self.hovering[shadow.DIGITS[digit]] = joints
