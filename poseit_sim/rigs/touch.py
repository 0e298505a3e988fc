"""What the GelSight finger sees of a trace."""

import numpy as np

from poseit_sim.rigs.pinch import NEAR, pad_T_tool
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.gelsight import GelLoad, GelSight

# A change of shear (N) or twist (N m) below these moves the imprint by less than a pixel.
_LOAD_RESOLUTION = (0.05, 0.05, 0.0002)


def gel_depth(gel: GelSight, trial: Trial, trace: Trace, step: int) -> np.ndarray:
    """Metres that the object reaches into the gel at one step."""
    if not trace.in_jaws[step]:
        return np.zeros(gel.size, np.float32)
    mesh, pad_T_object = trial.object.mesh, pad_T_tool(trace.width[step]) @ trace.tool_T_object[step]
    if load := gel_load(trial, trace, step):
        pad_T_object = gel.dragged(mesh, pad_T_object, load, NEAR)
        # The jaws' width is renewed only now and then, but the imprint is always that of their force.
        if patch := trial.layer.press(mesh, pad_T_object, trace.grip_force[step] / 2, NEAR):
            pad_T_object[2, 3] -= patch.advance
    return gel.depth(mesh, pad_T_object, NEAR)


def gel_frames(
    gel: GelSight, trial: Trial, trace: Trace, steps: np.ndarray, rng: np.random.Generator | None
) -> list[np.ndarray]:
    """One image a step. While the object rests in the grip, its depth map is found once."""
    poses, loads = (
        trace.tool_T_object[steps].reshape(len(steps), -1),
        trace.gel_load[steps] / _LOAD_RESOLUTION,
    )
    states = np.column_stack([trace.width[steps], trace.grip_force[steps], poses, loads.round()])
    frames = []
    for row, step in enumerate(steps):
        if not row or not np.array_equal(states[row], states[row - 1]):
            depth = gel_depth(gel, trial, trace, step)
        frames.append(gel.render(depth, gel_load(trial, trace, step), rng))
    return frames


def gel_load(trial: Trial, trace: Trace, step: int) -> GelLoad | None:
    along_x, along_y, twist = trace.gel_load[step].tolist()
    force = float(trace.grip_force[step]) / 2
    return GelLoad((along_x, along_y), twist, trial.friction, force) if force else None
