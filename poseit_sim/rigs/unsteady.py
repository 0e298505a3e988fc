"""What a real grasp does to the gel without slipping, and a rigid object on a perfect arm does not."""

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.frames import transform
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.gelsight.makes import log_uniform

# Metres along the tool's axes, of which x is the closing one, and radians about them.
_ROCKING = np.array([0, 4e-4, 4e-4, 0.03, 0.03, 0.03])
_LEAST_ROCKING = 0.05


def rock(trial: Trial, trace: Trace, steps: np.ndarray, rng: np.random.Generator) -> None:
    """Small tilts and shifts about the contact, as when the fingers or the object give.

    It changes the trace in place, at the filmed steps alone and after the physics, so no label depends on it.
    """
    assert trial.pinch is not None
    moves = log_uniform(rng, _LEAST_ROCKING, 1) * _ROCKING * _wander(len(steps), 6, rng)
    for step, move in zip(steps, moves, strict=True):
        if trace.grip_force[step]:
            contact = np.array([-trace.width[step] / 2, *trial.pinch.surface.centre[1:]])
            rocked = transform(contact + move[:3], Rotation.from_rotvec(move[3:])) @ transform(-contact)
            trace.tool_T_object[step] = rocked @ trace.tool_T_object[step]


def _wander(steps: int, axes: int, rng: np.random.Generator) -> np.ndarray:
    """A drift with jolts, which ends about 1 from its start however many steps it takes."""
    jolts = rng.standard_normal((steps, axes)) * rng.exponential(size=(steps, 1))
    return 0.8 * np.cumsum(jolts / np.sqrt(steps) + rng.standard_normal(axes) / steps, axis=0)
