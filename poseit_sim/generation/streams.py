"""The streams that the gripper rig's sensors make of a trace."""

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.corpus import Stream
from poseit_sim.generation.settings import Recording
from poseit_sim.rigs.cameras import RigCamera
from poseit_sim.rigs.cycle import IDLE_SECONDS
from poseit_sim.rigs.touch import gel_frames
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.gelsight import GelSight, Preset
from poseit_sim.sensors.wrench import WrenchSensor

_JOINT_RATE = 30
_WIDTH_RATE = 10
_CAMERA_STREAMS = {"front": "rgb", "side": "side_rgb", "top": "top_rgb"}


def numeric_streams(
    trace: Trace, time_step: float, sensor: WrenchSensor, rng: np.random.Generator
) -> dict[str, Stream]:
    times, wrench = sensor.read(np.arange(len(trace)) * time_step, trace.wrench(slice(None)), rng)
    wrench -= wrench[times < IDLE_SECONDS].mean(axis=0)
    often, seldom = (_steps_at(rate, len(trace), time_step) for rate in (_JOINT_RATE, _WIDTH_RATE))
    held = trace.tool_T_object[seldom]
    return {
        "wrench": Stream(times, wrench.astype(np.float32)),
        "joints": Stream(often * time_step, trace.joints[often].astype(np.float32)),
        "gripper_width": Stream(seldom * time_step, np.maximum(trace.width[seldom], 0).astype(np.float32)),
        "truth/gel_load": Stream(often * time_step, trace.gel_load[often].astype(np.float32)),
        "truth/tool_T_object": Stream(
            seldom * time_step,
            np.hstack([held[:, :3, 3], Rotation.from_matrix(held[:, :3, :3]).as_quat()]).astype(np.float32),
        ),
    }


def image_streams(
    recording: Recording,
    preset: Preset,
    trial: Trial,
    trace: Trace,
    filmed: int,
    time_step: float,
    rng: np.random.Generator,
) -> dict[str, Stream]:
    """Images of the first `filmed` steps of a trace."""
    if recording.rate is None:
        steps = np.linspace(0, filmed - 1, recording.frames).round().astype(int)
    else:
        steps = _steps_at(recording.rate, filmed, time_step)
    times = steps * time_step
    streams = {}
    if recording.tactile:
        reference, *frames = gel_frames(
            GelSight(preset, recording.tactile_size), trial, trace, np.r_[0, steps], rng
        )
        streams["tactile"], streams["tactile_reference"] = Stream(times, frames), Stream([0], [reference])
    for view in recording.cameras:
        camera = RigCamera(view, recording.camera_size)
        seen, intrinsics = camera.frames(trace, steps, trial.object.mesh), camera.camera.intrinsics
        streams[_CAMERA_STREAMS[view]] = Stream(times, [frame.rgb for frame in seen], intrinsics)
        if view == "front" and recording.depth:
            streams["depth"] = Stream(times, [frame.depth for frame in seen], intrinsics)
            streams["mask"] = Stream(times, [frame.mask.astype(np.uint8) for frame in seen], intrinsics)
    return streams


def _steps_at(rate: float, count: int, time_step: float) -> np.ndarray:
    return np.arange(0, count - 0.5, 1 / (rate * time_step)).round().astype(int)
