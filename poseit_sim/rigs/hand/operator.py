"""A stand-in for the person who teleoperated the hand: it sees the object, and sets joint targets."""

from enum import IntEnum

import numpy as np

from poseit_sim.frames import inverse, transform_points
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.balance import Load
from poseit_sim.rigs.hand.reach import PAD, TOUCH_DISTANCE, easy_posture, reach_of
from poseit_sim.rigs.hand.rig import RATE, SKIN_STIFFNESS, HandState
from poseit_sim.rigs.hand.settings import Posture
from poseit_sim.rigs.hand.start import Start, field_of
from poseit_sim.rigs.hand.steering import Steering
from poseit_sim.rigs.hand.wandering import Wandering

_DIGITS = np.arange(len(shadow.DIGITS))
_FORCE_GAIN = 0.4
_APPROACH = 0.04 / RATE
_HOVER = 0.007
_JOINT_STEP = 1.2 / RATE
_EASING = 0.01
_MOST_LAG = 0.04
_LET_GO_GAP = 0.004
_SPARE_STRAIN = 0.75
_UNSAFE_STRAIN = 0.9
_LIFTS_A_SECOND = 2.5
_LEAST_HOLDING = 3


class Mode(IntEnum):
    HOLD = 0
    UNLOAD = 1
    AWAY = 2
    CLOSE = 3


class Operator:
    """Rolls the object towards wandering goals, while fingers that can be spared lift off and land afresh."""

    def __init__(self, start: Start, posture: Posture, rng: np.random.Generator) -> None:
        self._start, self._posture, self._rng = start, posture, rng
        self._modes = np.where(start.touching, Mode.HOLD, Mode.AWAY)
        self._steps_left = np.zeros(len(_DIGITS), int)
        self._hovering = start.joints.copy()
        self._can_land = np.zeros(len(_DIGITS), bool)
        self._easy = start.joints.copy()
        for digit, moved in enumerate(shadow.DIGITS):
            self._easy[moved] = easy_posture(digit)
        self._wandering: Wandering | None = None
        self.strain = 0.0

    def set_off(self, state: HandState) -> None:
        """Start turning and regrasping. Until then the object is only held."""
        self._wandering = Wandering(state.palm_T_object, self._middle, state.joints, self._posture, self._rng)

    def act(self, state: HandState, targets: np.ndarray) -> np.ndarray:
        """The (24,) joint targets that follow these."""
        self._sense(state)
        self._steps_left -= 1
        self._change_modes()
        holding = self._modes == Mode.HOLD
        wanted = np.zeros(len(_DIGITS))
        wanted[holding], self.strain = self._share(holding)
        steps = _EASING * (self._easy - state.joints)
        away = np.isin(shadow.DIGIT_OF, np.flatnonzero(self._modes == Mode.AWAY))
        steps[away] = (0.5 * (self._hovering - state.joints)[away]).clip(-_JOINT_STEP, _JOINT_STEP)
        shift = turn = np.zeros(3)
        if self._wandering:
            unsafe = self.strain > _UNSAFE_STRAIN or self._comfort[shadow.THUMB] < 0
            shift, turn = self._wandering.step(self._palm_T_object, self._middle, unsafe)
        motion = self._steering(state, wanted).solve(targets, steps, shift, turn)
        motion[shadow.WRIST] = self._wandering.wrist_step(targets) if self._wandering else 0
        return (targets + motion).clip(
            state.joints - _MOST_LAG - _JOINT_STEP, state.joints + _MOST_LAG + _JOINT_STEP
        )

    def _sense(self, state: HandState) -> None:
        """Find each BioTac's contact, or else the point of the object that is nearest to it."""
        start = self._start
        self._palm_T_hand = palm_T_hand = inverse(state.links[shadow.PALM])
        self._links, self._palm_T_object = palm_T_hand @ state.links, palm_T_hand @ state.hand_T_object
        biotacs = self._links[shadow.TIPS] @ shadow.TIP_T_BIOTAC
        self._tips = biotacs[:, :3, 3]
        distances, normals, flatness = field_of(start.object).probe(
            transform_points(inverse(self._palm_T_object), self._tips)
        )
        self._normals = normals @ self._palm_T_object[:3, :3].T
        self._points = self._tips - shadow.SKIN_RADIUS * self._normals
        pressing = state.pressing
        self._forces = pressing.sum(axis=1)
        touching = self._forces > 0
        shares = pressing[touching] / self._forces[touching, None]
        self._points[touching] = transform_points(palm_T_hand, shares @ state.points)
        self._normals[touching] = shares @ state.normals @ palm_T_hand[:3, :3].T
        self._gaps = (distances - TOUCH_DISTANCE).clip(0) * ~touching
        on_pad = -(self._normals * (biotacs[:, :3, :3] @ PAD)).sum(axis=1)
        self._comfort = np.minimum(on_pad - 0.1, flatness - 0.3)
        fingers = (self._modes == Mode.HOLD) & (_DIGITS != shadow.THUMB)
        self._middle = (self._points[shadow.THUMB] + self._points[fingers].mean(axis=0)) / 2
        centre = transform_points(self._palm_T_object, start.object.centre_of_mass)
        self._load = Load(start.mass * palm_T_hand[:3, :3] @ start.gravity, centre, start.friction)
        room = np.minimum(state.joints - shadow.LOW, shadow.HIGH - state.joints)
        self._room = np.array([room[moved].min() for moved in shadow.DIGITS])

    def _share(self, holding: np.ndarray) -> tuple[np.ndarray, float]:
        return self._load.share(_DIGITS[holding], self._points[holding], self._normals[holding])

    def _change_modes(self) -> None:
        modes = self._modes
        for digit in _DIGITS[1:]:
            mode, due = modes[digit], self._steps_left[digit] <= 0
            if mode == Mode.HOLD and self._gaps[digit] > _LET_GO_GAP and (modes == Mode.HOLD).sum() > 2:
                self._enter(digit, Mode.AWAY, 0.2)
            elif mode == Mode.UNLOAD and (due or self._forces[digit] < 1):
                self._enter(digit, Mode.AWAY, 0.25 + self._rng.exponential(0.4))
            elif mode == Mode.AWAY and self._can_land[digit] and (due or self.strain > _UNSAFE_STRAIN):
                self._enter(digit, Mode.CLOSE, 0.5)
            elif mode == Mode.AWAY and self._steps_left[digit] % 5 == 0:
                self._aim(digit)
            elif mode == Mode.CLOSE and self._forces[digit] > 0:
                self._enter(digit, Mode.HOLD, 0.4)
            elif mode == Mode.CLOSE and due:
                self._enter(digit, Mode.AWAY, 0.2)
        if self._wandering and self._rng.random() < _LIFTS_A_SECOND / RATE * (1 + 3 * self._cramped().any()):
            self._lift_one()

    def _cramped(self) -> np.ndarray:
        return (self._modes == Mode.HOLD) & ((self._room < 0.08) | (self._comfort < 0.15)) & (_DIGITS > 0)

    def _lift_one(self) -> None:
        """Release a finger, a cramped one if there is any, provided that the others can carry the object."""
        holding = self._modes == Mode.HOLD
        ready = np.flatnonzero(holding & (self._steps_left <= 0) & (_DIGITS != shadow.THUMB))
        if holding.sum() > _LEAST_HOLDING and len(ready):
            digit = ready[(self._cramped()[ready] + 1.3 * self._rng.random(len(ready))).argmax()]
            holding[digit] = False
            if self._share(holding)[1] < _SPARE_STRAIN:
                self._enter(digit, Mode.UNLOAD, 0.2)

    def _enter(self, digit: int, mode: Mode, seconds: float) -> None:
        self._modes[digit], self._steps_left[digit] = mode, round(seconds * RATE)
        if mode == Mode.AWAY:
            self._aim(digit)

    def _aim(self, digit: int) -> None:
        """Choose where a lifted finger hovers: over the place where it would land best."""
        reach, field = reach_of(digit), field_of(self._start.object)
        others = self._tips[digit != _DIGITS]
        place = reach.place(field, self._palm_T_object, -self._normals[shadow.THUMB], others, _HOVER)
        self._can_land[digit] = place is not None
        joints = place.joints if place else reach.out_of_the_way(field, self._palm_T_object)
        if joints is not None:
            self._hovering[shadow.DIGITS[digit]] = joints

    def _steering(self, state: HandState, wanted: np.ndarray) -> Steering:
        steering, modes = Steering(self._links, self._middle), self._modes
        inwards = np.minimum(
            _FORCE_GAIN * (wanted - self._forces) / SKIN_STIFFNESS + self._gaps / 2, _APPROACH
        )
        inwards[(modes == Mode.HOLD) & (self._forces == 0)] += 0.0002
        inwards[modes == Mode.CLOSE] = (self._gaps[modes == Mode.CLOSE] / 2).clip(0.0004, _APPROACH)
        rolling = modes != Mode.AWAY
        weights = np.where(modes == Mode.HOLD, 1, 0.15)
        steering.roll(
            shadow.TIPS[rolling],
            self._points[rolling],
            -(inwards[:, None] * self._normals)[rolling],
            weights[rolling],
        )
        if (low := ~rolling & (self._gaps < _HOVER / 2)).any():
            steering.part(
                shadow.TIPS[low], self._points[low], self._normals[low], np.full(low.sum(), _APPROACH), 0.1
            )
        if (rubbing := ~np.isin(state.touched, shadow.TIPS)).any():
            points = transform_points(self._palm_T_hand, state.points[rubbing])
            normals = state.normals[rubbing] @ self._palm_T_hand[:3, :3].T
            relief = _FORCE_GAIN * np.linalg.norm(state.forces[rubbing], axis=1) / SKIN_STIFFNESS
            steering.part(state.touched[rubbing], points, normals, relief, 0.5)
        return steering
