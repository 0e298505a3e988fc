"""Episodes drawn by our camera at the release's size, with a dark block for a hand."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from poseit_sim.corpus import Episode, Stream
from poseit_sim.corpus.in_hand import OBJECT, PAPER_OBJECTS, object_points
from poseit_sim.frames import transform
from poseit_sim.mesh import Mesh
from poseit_sim.objects.surface_points import spread_points
from poseit_sim.objects.ycb import load_scan
from poseit_sim.sensors.camera import Camera
from real2sim.importers.object_in_hand import import_object_in_hand
from real2sim.importers.object_in_hand.stand_in import write_bags, write_folders, write_repository

CAMERA = Camera((480, 640), [[611.666, 0, 325.213], [0, 610.092, 253.658], [0, 0, 1]], np.eye(4))
GRIP = np.array([0.0, -0.06, 0.36])
# Thumb, first, middle, ring, little. No finger touches in frames 3 and 4.
TOUCHING = np.array(
    [[1, 1, 0, 0, 0], [1, 0, 0, 1, 0], [0, 0, 1, 0, 0], [0] * 5, [0] * 5, [0, 1, 0, 0, 1], [0, 0, 0, 0, 1]],
    bool,
)


def block(extents, colour):
    box = trimesh.creation.box(extents)
    return Mesh(
        box.vertices.astype(np.float32), box.faces.astype(np.int32), np.tile(np.uint8(colour), (8, 1))
    )


HAND, CLOTH = block((0.2, 0.03, 0.02), (20, 20, 20)), block((3, 3, 0.01), (10, 50, 200))


@cache
def scan(name):
    return load_scan(PAPER_OBJECTS[name]).mesh


def seven(matrix):
    return np.r_[matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3]).as_quat()]


@cache
def drawn(name, seed, frames=7):
    rng, mesh = np.random.default_rng(seed), scan(name)
    arm_turn, start = Rotation.from_quat(rng.normal(size=(2, 4)))
    place = rng.uniform((-0.05, -0.05, 0.6), (0.05, 0.05, 0.8))
    camera_T_hand = transform(place - arm_turn.apply(GRIP), arm_turn)
    tips = np.hstack(
        [GRIP + rng.normal(0, 0.03, (5, 3)), Rotation.from_quat(rng.normal(size=(5, 4))).as_quat()]
    )
    tips = np.array([seven(transform(tip[:3], Rotation.from_quat(tip[3:]))) for tip in tips])
    cloth = CAMERA.render([(CLOTH, transform((0, 0, 1.3)), 1)])
    rows = []
    for frame in range(frames):
        turn = Rotation.from_rotvec([0.03 * frame, 0, 0]) * start
        hand_T_object = transform(GRIP + 0.002 * np.sin(frame) - turn.apply(mesh.vertices.mean(axis=0)), turn)
        items = [(mesh, camera_T_hand @ hand_T_object, OBJECT), (HAND, transform(place - (0, 0, 0.12)), 2)]
        rgb, depth, mask = CAMERA.render(items, cloth)
        depth[frame::40] = 0
        touching = TOUCHING[frame % len(TOUCHING)]
        rows.append(
            {
                "rgb": rgb,
                "depth": depth,
                "mask": mask.astype(np.uint8),
                "electrodes": rng.integers(-400, 200, (5, 19)) * touching[:, None],
                "pressure": rng.integers(100, 500, 5) * touching,
                "touching": touching,
                "joints": rng.uniform(0, 1, 24),
                "fingertips": tips + np.r_[0.001 * np.sin(frame), np.zeros(6)],
                "camera_T_hand": seven(camera_T_hand),
                "hand_T_object": seven(hand_T_object),
                "occlusion": rng.uniform(0.1, 0.6),
            }
        )
    times = np.arange(frames) / 30
    streams = {key: Stream(times, np.array([row[key] for row in rows]), CAMERA.intrinsics) for key in rows[0]}
    streams["object_points"] = object_points(spread_points(mesh).points.T)
    return Episode(f"{name}-{seed}", {"object": PAPER_OBJECTS[name]}, {}, {}, streams)


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """Two sequences of the sugar box, whose frame is 9 cm and 87 degrees from ours, in every layout."""
    root = tmp_path_factory.mktemp("release")
    episodes = [drawn("sugar", 1), drawn("sugar", 2)]
    repository = write_repository(root / "repository", {"sugar": 14})

    @cache
    def source(layout):
        if layout == "bag":
            write_bags(root / layout, episodes, repository)
        else:
            write_folders(root / layout, episodes, repository, layout)
        return root / layout

    def run(folder, out, **options):
        options = {"repository": repository, "workers": 1, "progress": False} | options
        return import_object_in_hand(folder, out, **options)

    @cache
    def imported(layout):
        return run(source(layout), root / f"{layout} corpus")

    return SimpleNamespace(
        episodes=episodes,
        repository=repository,
        source=source,
        run=run,
        imported=imported,
        drawn=drawn,
        scan=scan,
    )
