"""What the GelSight finger sees of a trace."""

import numpy as np

from poseit_sim.rigs.pinch import NEAR, pad_T_tool
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.gelsight import GelLoad, GelSight


def gel_depth(gel: GelSight, trial: Trial, trace: Trace, step: int) -> np.ndarray:
    """Metres that the object reaches into the gel at one step."""
    if not trace.in_jaws[step]:
        return np.zeros(gel.size, np.float32)
    mesh, force = trial.object.mesh, trace.grip_force[step] / 2
    pad_T_object = pad_T_tool(trace.width[step]) @ trace.tool_T_object[step]
    # The jaws' width is renewed only now and then while the object slides, but the imprint is always the force's.
    if force and (patch := trial.layer.press(mesh, pad_T_object, force, NEAR)):
        pad_T_object[2, 3] -= patch.advance
    return gel.depth(mesh, pad_T_object, NEAR)


def gel_frames(
    gel: GelSight, trial: Trial, trace: Trace, steps: np.ndarray, rng: np.random.Generator | None
) -> list[np.ndarray]:
    """One image a step. While the object rests in the grip, its depth map is found once."""
    states = np.column_stack(
        [trace.width[steps], trace.grip_force[steps], trace.tool_T_object[steps].reshape(len(steps), -1)]
    )
    frames = []
    for row, step in enumerate(steps):
        if not row or not np.array_equal(states[row], states[row - 1]):
            depth = gel_depth(gel, trial, trace, step)
        frames.append(gel.render(depth, _load(trial, trace, step), rng))
    return frames


def _load(trial: Trial, trace: Trace, step: int) -> GelLoad | None:
    along_x, along_y, twist = trace.gel_load[step].tolist()
    force = float(trace.grip_force[step]) / 2
    return GelLoad((along_x, along_y), twist, trial.friction, force) if force else None
