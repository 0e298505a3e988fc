"""A stand-in for the person who teleoperated the hand: it sees the object, and sets joint targets."""

import cv2
import numpy as np

from poseit_sim.frames import inverse, limited, transform_points
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.feel import Feel, feel
from poseit_sim.rigs.hand.gait import AWAY, HOLDING, HOVER, LANDING, Gait
from poseit_sim.rigs.hand.reach import EASY_POSTURE
from poseit_sim.rigs.hand.rig import RATE, SKIN_STIFFNESS, HandState
from poseit_sim.rigs.hand.start import Start
from poseit_sim.rigs.hand.steering import Steering

# Radians and metres a step.
_TURN_SPEED, _JOINT_SPEED = np.radians(30) / RATE, 1.2 / RATE
_SHIFT_SPEED, _APPROACH_SPEED, _SEEKING_SPEED = 0.015 / RATE, 0.04 / RATE, 0.008 / RATE
# The share of an error that one step takes away.
_TURN_GAIN, _SHIFT_GAIN, _FORCE_GAIN, _REACH_GAIN, _EASING_GAIN, _SMOOTHING = 0.2, 0.05, 0.4, 0.5, 0.01, 0.3
# Against 1 for a finger that holds.
_LOOSE_WEIGHT, _CLEARING_WEIGHT, _RUBBING_WEIGHT = 0.15, 0.1, 0.5
_MOST_LAG = 0.08
_UNSAFE_STRAIN = 0.9


class Operator:
    """Rolls the object on the fingertips, while fingers that can be spared lift off and land afresh.

    Attributes:
        unsafe: Whether the grasp was near to failing at the last step.
    """

    def __init__(self, start: Start, rng: np.random.Generator) -> None:
        self._start = start
        self._gait = Gait(start, rng)
        self._motion = np.zeros((2, 3))
        self.unsafe = False

    def act(self, state: HandState, targets: np.ndarray, goal: np.ndarray | None = None) -> np.ndarray:
        """The (24,) joint targets that follow these. The wrist's stay as they are.

        Args:
            goal: The `palm_T_object` to work towards. Without it the object is only held.
        """
        now, gait = feel(self._start, state), self._gait
        gait.advance(now, self.unsafe)
        pivot = now.points[gait.modes == HOLDING].mean(axis=0)
        if goal is not None:
            gait.lift_now_and_then(now)
            self._motion += _SMOOTHING * (_towards(goal @ inverse(now.palm_T_object), pivot) - self._motion)
        holding, forces = gait.modes == HOLDING, np.zeros(len(gait.modes))
        forces[holding], strain = now.share(holding)
        self.unsafe = strain > _UNSAFE_STRAIN or now.comfort[shadow.THUMB] < 0

        steering = Steering(now.links, pivot)
        self._press(steering, now, forces)
        _relieve_rubbing(steering, now, state)
        away = shadow.MOVES[shadow.TIPS[gait.modes == AWAY]].any(axis=0)
        reaching = (_REACH_GAIN * (gait.hovering - state.joints)).clip(-_JOINT_SPEED, _JOINT_SPEED)
        easing = _EASING_GAIN * (EASY_POSTURE - state.joints) * (shadow.DIGIT_OF >= 0)
        steps = steering.solve(targets, np.where(away, reaching, easing), self._motion)
        return (targets + steps).clip(state.joints - _MOST_LAG, state.joints + _MOST_LAG)

    def _press(self, steering: Steering, now: Feel, forces: np.ndarray) -> None:
        """Sink each BioTac into the object until it presses with its force, or keep it clear."""
        modes = self._gait.modes
        inwards = _FORCE_GAIN * (forces - now.forces) / SKIN_STIFFNESS + _REACH_GAIN * now.gaps
        inwards += _SEEKING_SPEED * ((modes == HOLDING) | (modes == LANDING)) * (now.forces == 0)
        motions = -np.minimum(inwards, _APPROACH_SPEED)[:, None] * now.normals
        on, weights = modes != AWAY, np.where(modes == HOLDING, 1, _LOOSE_WEIGHT)
        steering.roll(shadow.TIPS[on], now.points[on], motions[on], weights[on])
        if (low := ~on & (now.gaps < HOVER / 2)).any():
            gains = np.full(low.sum(), _APPROACH_SPEED)
            steering.part(shadow.TIPS[low], now.points[low], now.normals[low], gains, _CLEARING_WEIGHT)


def _towards(change: np.ndarray, pivot: np.ndarray) -> np.ndarray:
    """(2, 3) the shift of `pivot` and the turn that make one step of a (4, 4) change of pose."""
    shift, turn = transform_points(change, pivot) - pivot, cv2.Rodrigues(change[:3, :3])[0].ravel()
    return np.array([limited(_SHIFT_GAIN * shift, _SHIFT_SPEED), limited(_TURN_GAIN * turn, _TURN_SPEED)])


def _relieve_rubbing(steering: Steering, now: Feel, state: HandState) -> None:
    """Part the object from the links that have no BioTac."""
    if (rubbing := (state.touched != shadow.TIPS[:, None]).all(axis=0)).any():
        points = transform_points(now.palm_T_hand, state.points[rubbing])
        normals = state.normals[rubbing] @ now.palm_T_hand[:3, :3].T
        relief = _FORCE_GAIN * np.linalg.norm(state.forces[rubbing], axis=1) / SKIN_STIFFNESS
        steering.part(state.touched[rubbing], points, normals, relief, _RUBBING_WEIGHT)
