"""An object is handed over, and the operator then turns it for as long as the grasp lasts."""

import numpy as np

from poseit_sim.frames import angle_between
from poseit_sim.rigs.hand.operator import Operator
from poseit_sim.rigs.hand.rig import HandRig, HandState
from poseit_sim.rigs.hand.wandering import Wandering

_STEADIED_STEPS = 10
_SETTLING_STEPS = 15
_LOOSE_STEPS = 6


def is_gripped(state: HandState) -> bool:
    """Whether at least two BioTacs press on the object. One that lies on the palm is not gripped."""
    return bool(state.pressing.any(axis=1).sum() >= 2)


def hand_over(rig: HandRig, operator: Operator) -> bool:
    """Close the fingers on the steadied object, let go of it, and wait half a second. True if it is kept."""
    for step in range(_STEADIED_STEPS + _SETTLING_STEPS):
        rig.step(operator.act(rig.state, rig.targets), steadied=step < _STEADIED_STEPS)
    return is_gripped(rig.state)


def handle(rig: HandRig, operator: Operator, wandering: Wandering, frames: int) -> list[HandState]:
    """States at `RATE`. There are fewer than `frames` if the grip is lost, and they end before it loosens."""
    states, loose = [rig.state], 0
    while len(states) < frames or loose:
        wandering.advance(rig.state.palm_T_object, operator.unsafe)
        targets = operator.act(rig.state, rig.targets, wandering.goal)
        states.append(rig.step(wandering.with_wrist_moved(targets)))
        loose = 0 if is_gripped(rig.state) else loose + 1
        if loose == _LOOSE_STEPS:
            return states[: -2 * _LOOSE_STEPS]
    return states[:frames]


def turns(states: list[HandState]) -> np.ndarray:
    """(N,) radians between the object's orientation in the palm's frame and the first one."""
    poses = np.array([state.palm_T_object for state in states])
    return angle_between(poses, poses[0])
