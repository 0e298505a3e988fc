"""Toy sequences: a wedge that sways between five fingertips, in front of a wall."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from poseit_sim.corpus import Episode, Stream, build_corpus
from poseit_sim.corpus.in_hand import OBJECT, object_points

SIZE = 96
INTRINSICS = np.array([[140, 0, 47.5], [0, 140, 47.5], [0, 0, 1]])
CAMERA_T_HAND = np.array([0, 0, 0.3, 0, 0, 0, 1.0])
RAYS = np.dstack([*np.mgrid[:SIZE, :SIZE][::-1], np.ones((SIZE, SIZE))]) @ np.linalg.inv(INTRINSICS).T
PAD = np.array([-0.0004, 0.004, 0.032])
CORNERS = [[0, 0, 0], [18, 0, 0], [0, 11, 0], [13, 8, 0], [0, 0, 8], [15, 0, 4], [2, 9, 6]]


def wedge(scale):
    mesh = trimesh.convex.convex_hull(np.array(CORNERS) * scale)
    surface, faces = trimesh.sample.sample_surface(mesh, 3000, seed=0)
    return surface - surface.mean(axis=0), mesh.face_normals[faces]


def sequence(index, frames, objects, seed):
    name = objects[index % len(objects)]
    surface, normals = wedge(0.01 - 0.001 * (index % len(objects)))
    rng, times = np.random.default_rng([seed, index]), np.arange(frames) / 30
    sway = np.linspace(0, 1, frames)[:, None]
    turns = Rotation.from_rotvec(rng.normal(0, 0.4, 3) + sway * rng.normal(0, 0.15, 3))
    places = np.array([0, 0, 0.4]) + rng.normal(0, 0.02, 3) + sway * rng.normal(0, 0.015, 3)
    held, sides = rng.choice(len(surface), 5), np.unique(normals, axis=0, return_index=True)[1]
    depth, mask = np.full((frames, SIZE, SIZE), 1.2, np.float32), np.zeros((frames, SIZE, SIZE), np.uint8)
    fingertips = np.zeros((frames, 5, 7))
    pointing = Rotation.concatenate([Rotation.align_vectors(-each, [0, 0, 1])[0] for each in normals[held]])
    joints = surface[held] + 0.007 * normals[held] - pointing.apply(PAD)
    for at in range(frames):
        fingertips[at] = np.c_[turns[at].apply(joints) + places[at], (turns[at] * pointing).as_quat()]
        facing = turns[at].apply(normals)
        reach = (surface * normals).sum(axis=1) + facing @ (places[at] + CAMERA_T_HAND[:3])
        slopes = RAYS @ facing[sides].T
        crossings = reach[sides] / slopes
        enters = np.where(slopes < 0, crossings, 0).max(axis=2)
        hit = enters < np.where(slopes > 0, crossings, np.inf).min(axis=2)
        depth[at, hit], mask[at, hit] = enters[hit], OBJECT
    samples = {
        "rgb": np.where(mask[..., None], [220, 170, 30], [20, 60, 130]).astype(np.uint8),
        "depth": depth,
        "mask": mask,
        "electrodes": rng.normal(0, 30, (frames, 5, 19)).astype(np.float32),
        "touching": np.arange(5) < np.full((frames, 1), 5 - index % 2),
        "fingertips": fingertips,
        "camera_T_hand": np.tile(CAMERA_T_HAND, (frames, 1)),
        "hand_T_object": np.c_[places, turns.as_quat()],
        "occlusion": sway[:, 0] * 0.4,
        "truth/force": np.ones(frames),
    }
    streams = {
        key: Stream(times, each, INTRINSICS if key in ("rgb", "depth") else None)
        for key, each in samples.items()
    }
    meta = {"object": name, "scenario": "front"}
    return Episode(f"{seed}-{index}", meta, {}, {}, streams | {"object_points": object_points(surface)})


@pytest.fixture(scope="session")
def build_in_hand(tmp_path_factory):
    def run(
        change=lambda episode: episode,
        episodes=16,
        frames=6,
        objects=("016_pear", "wedge"),
        seed=0,
        origin="simulated",
    ):
        return build_corpus(
            tmp_path_factory.mktemp("in_hand"),
            origin=origin,
            settings={},
            seed=seed,
            episodes=episodes,
            make_episode=lambda index: change(sequence(index, frames, objects, seed)),
            workers=1,
            progress=False,
        )

    return run


@pytest.fixture(scope="session")
def sequences(build_in_hand):
    return build_in_hand()


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *names, **options: tmp_path / "cache")
