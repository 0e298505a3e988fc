"""Generation through its commands, start-up included, and beside PyBullet with taxim on the same cores."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from poseit_sim.frames import transform_points
from poseit_sim.generation import PoseItEpisodes, PoseItSettings, poseit
from poseit_sim.rigs import arm, cameras, cycle

CASE = "generate poseit, an episode"
WORKERS = 2
PLAIN_EPISODES = 12


@pytest.mark.parametrize(("episodes", "workers"), [(32, WORKERS), (320, WORKERS), (320, 1)])
def test_default(time_command, tmp_path, episodes, workers):
    command = f"poseit-sim generate poseit {tmp_path} --episodes {episodes} --workers {workers}"
    time_command(command, CASE, f"of {episodes}, --workers {workers}", episodes)


@pytest.mark.parametrize("objects", ["ycb", "procedural"])
def test_other_objects(time_command, tmp_path, objects):
    command = f"poseit-sim generate poseit {tmp_path} --episodes 64 --objects {objects}"
    time_command(command, f"generate poseit --objects {objects}, an episode", "of 64", 64)


def test_in_hand(time_command, tmp_path):
    time_command(
        f"poseit-sim generate in-hand {tmp_path} --episodes 14", "generate in-hand, a frame", "", 4200
    )


def write_plan(source, index, folder):
    """The grasp, the arm's path and the filmed steps of one of our episodes. Returns the plan's file."""
    with patch.object(poseit, "image_streams", wraps=poseit.image_streams) as filming:
        episode = source(index)
    _, _, trial, trace, _, time_step, _ = filming.call_args.args
    mesh, files = trial.object.mesh, {name: folder / f"{index}-{name}.obj" for name in ("mesh", "parts")}
    body_vertices = transform_points(np.linalg.inv(trial.object_T_body), mesh.vertices)
    trimesh.Trimesh(body_vertices, mesh.faces, process=False).export(files["mesh"])
    trimesh.Scene(list(map(trimesh.convex.convex_hull, trial.object.principal_parts))).export(files["parts"])
    world_T_body = trial.world_T_object @ trial.object_T_body
    np.savez(
        plan := folder / f"{index}.npz",
        **{name: str(file) for name, file in files.items()},
        **{name: getattr(trial, name) for name in ("mass", "friction", "grip_force")},
        colour=[*mesh.colors.mean(axis=0) / 255, 1],
        pose=[*world_T_body[:3, 3], *Rotation.from_matrix(world_T_body[:3, :3]).as_quat()],
        opening=trial.grasp.opening,
        joints=trace.joints,
        filmed=np.round(episode["tactile"].times / time_step).astype(int),
        closing=round(cycle.IDLE_SECONDS / time_step),
        release=len(trace) - round(cycle._RELEASE_SECONDS / time_step),
    )
    return str(plan)


def write_scenes(folder):
    """For each worker of the peer, its share of the first episodes of `generate poseit`."""
    settings = PoseItSettings()
    source, (eye, target, field_of_view) = PoseItEpisodes(settings, 0), cameras._PLACES["front"]
    plans = [write_plan(source, index, folder) for index in range(PLAIN_EPISODES)]
    scene = {
        "urdf": str(arm.ROBOT.urdf),
        "time_step": 1 / settings.cycle.stepping.rate,
        "boxes": [(box.centre, box.size) for box in (arm.TABLE, arm.RACK)],
        "eye": eye,
        "target": target,
        "field_of_view": field_of_view,
        "camera_size": settings.recording.camera_size,
        "tactile_size": settings.recording.tactile_size,
        "pad_height": source._station.presets[0].layer.extent[0],
    }
    return [scene | {"plans": plans[at::WORKERS], "out": str(folder / str(at))} for at in range(WORKERS)]


def test_plain_pybullet_and_taxim(time_peer, start_peer, tmp_path):
    peers = [start_peer("cycle", **scene) for scene in write_scenes(tmp_path)]
    with ThreadPoolExecutor(WORKERS) as pool:
        time_peer(
            lambda: list(pool.map(lambda run: run(), peers)), "PyBullet, taxim", CASE, "", PLAIN_EPISODES, 1
        )
    assert len(list(tmp_path.glob("*/*/*.jpg"))) == PLAIN_EPISODES * (
        2 * PoseItSettings().recording.frames + 1
    )
