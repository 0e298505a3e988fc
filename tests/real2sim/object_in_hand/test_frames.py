"""The authors' meshes are laid on ours, and the poses' frame is read from the pictures."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.errors import InputError
from poseit_sim.frames import transform, transform_points
from poseit_sim.objects.surface_points import spread_points
from poseit_sim.objects.ycb import load_scan
from real2sim.importers.object_in_hand import fitting
from real2sim.importers.object_in_hand.recording import Picture
from real2sim.importers.object_in_hand.registration import register_mesh, register_points
from real2sim.importers.object_in_hand.stand_in import write_folders, write_repository
from real2sim.importers.object_in_hand.stand_in.rig import MESH_T_SCAN, camera_T_mesh

HALF_TURN = transform(rotation=Rotation.from_euler("z", np.pi))


def moved(mesh, a_T_b):
    return replace(mesh, vertices=transform_points(a_T_b, mesh.vertices).astype(np.float32))


def rescanned(mesh):
    """Swollen and warped, so that it lies 1 to 3 mm from the original, as the authors' own scans do."""
    rng, centre = np.random.default_rng(0), mesh.vertices.mean(axis=0)
    warp = sum(np.sin(mesh.vertices @ rng.normal(0, 40, (3, 3)) + rng.uniform(0, 6, 3)) for _ in range(3))
    return replace(mesh, vertices=centre + 1.02 * (mesh.vertices - centre) + 0.002 * warp)


def apart(mesh, first, second):
    return np.linalg.norm(transform_points(first - second, mesh.vertices), axis=1).mean()


@pytest.mark.parametrize("name", PAPER_OBJECTS)
def test_the_same_scan_is_registered_exactly_in_spite_of_its_symmetry(release, name):
    ours = release.scan(name)
    found = register_mesh(moved(ours, MESH_T_SCAN[name]), ours)
    assert found.settled_by == "shape"
    assert apart(ours, found.theirs_T_ours, MESH_T_SCAN[name]) < 1e-4


@pytest.mark.parametrize(
    ("name", "settled_by"), [("mustard", "least turn"), ("cup", "least turn"), ("spatula", "shape")]
)
def test_another_scan_is_registered_the_right_way_round(release, name, settled_by):
    ours = release.scan(name)
    found = register_mesh(moved(rescanned(ours), MESH_T_SCAN[name]), ours)
    assert found.settled_by == settled_by
    assert 0.001 < found.residual < 0.003
    assert apart(ours, found.theirs_T_ours, MESH_T_SCAN[name]) < 0.01


def test_colour_tells_the_back_of_the_mustard_from_its_front(real_data):
    ours, truth = load_scan("006_mustard_bottle", real_data / "ycb").mesh, HALF_TURN @ MESH_T_SCAN["mustard"]
    found = register_mesh(moved(rescanned(ours), truth), ours)
    assert found.settled_by == "colour"
    assert apart(ours, found.theirs_T_ours, truth) < 0.004


def test_a_cloud_keeps_a_right_guess_and_overrules_a_wrong_one(release):
    ours, truth = release.scan("cleanser"), MESH_T_SCAN["cleanser"]
    cloud = spread_points(moved(rescanned(ours), truth)).points.T
    assert np.array_equal(register_points(cloud, ours, np.array([np.eye(4), truth])), truth)
    assert apart(ours, register_points(cloud, ours, (transform((0.01, 0, 0)) @ truth)[None]), truth) < 0.004


def test_a_noisy_box_is_not_turned_by_guesswork(release):
    ours, truth = release.scan("sugar"), MESH_T_SCAN["sugar"]
    cloud = spread_points(moved(ours, truth)).points.T
    cloud = cloud + np.random.default_rng(0).normal(0, 0.002, cloud.shape)
    wrong, near = (
        transform(rotation=Rotation.from_euler("z", 2.4)) @ truth,
        transform((0.004, 0.004, 0.003)) @ truth,
    )
    assert register_points(cloud, ours, wrong[None]) is None
    assert apart(ours, register_points(cloud, ours, np.array([wrong, near])), truth) < 0.004


@pytest.mark.parametrize("name", ["cleanser", "cracker", "pear", "sugar"])
def test_the_real_matrices_stand_our_scans_upright_and_are_told_from_the_mesh_frame(release, real_data, name):
    ours, episode = release.scan(name), release.drawn(name, 0, frames=1)
    real = np.load(real_data / "object_in_hand" / "transform_pose" / f"{name}.npy")
    frames = {"mesh": MESH_T_SCAN[name], "transform_pose": real @ MESH_T_SCAN[name]}
    upright = transform_points(frames["transform_pose"], ours.vertices)
    assert (abs(upright[:, 2].min()) < 0.02, np.ptp(upright, axis=0).argmax()) == (True, 2)

    noise = np.random.default_rng(0).normal(0, 0.004, (480, 640)) * (episode["depth"][0] > 0)
    picture = Picture(episode["rgb"][0], episode["depth"][0] + noise, None)
    miscalibrated = transform((0.003, -0.003, 0.003)) @ camera_T_mesh(episode, 0, name)
    for truth, mesh_T_posed in ("mesh", np.eye(4)), ("transform_pose", np.linalg.inv(real)):
        views = [fitting.View(picture, miscalibrated @ mesh_T_posed)]
        fits = {candidate: fitting.fit_candidate(views, ours, frame) for candidate, frame in frames.items()}
        assert fitting.best_candidates(fits) == [truth]


def test_a_mask_that_the_mesh_misses_counts_against_it(release):
    episode, ours = release.episodes[0], release.scan("sugar")
    pose, mask = camera_T_mesh(episode, 0, "sugar"), episode["mask"][0] == 3
    fits = [
        fitting.fit_candidate(
            [fitting.View(Picture(episode["rgb"][0], episode["depth"][0], each), pose)],
            ours,
            MESH_T_SCAN["sugar"],
        ).fits
        for each in (mask, np.roll(mask, 200, axis=1))
    ]
    assert fits == [True, False]


def with_matrix(release, tmp_path, matrix):
    repository = shutil.copytree(release.repository, tmp_path / "repository")
    np.save(repository / "SelectLSTM/ycb_models/sugar/transform_pose.npy", matrix)
    return repository


def test_it_stops_if_no_candidate_fits_until_the_user_names_one(release, tmp_path):
    repository = with_matrix(release, tmp_path, transform((0.2, 0, 0)))
    with pytest.raises(InputError, match=r"no candidate has .* --frame sugar=CANDIDATE.* config folder"):
        release.run(release.source("extracted"), tmp_path / "out", repository=repository)
    assert not (tmp_path / "out").exists()
    assert cv2.imread(str(tmp_path / "out-overlays" / "sugar.png")).shape == (2 * 284, 6 * 256, 3)
    options = {"repository": repository, "frames": {"sugar": "mesh"}}
    found = release.run(release.source("extracted"), tmp_path / "out", **options)[1]["sugar"]
    assert (found["chosen_by"], found["residual"] > 0.02) == ("user", True)


def test_it_stops_if_two_candidates_fit_alike(release, tmp_path):
    """Half a turn about the cup's own axis changes every pose, and nothing that the camera sees."""
    repository = write_repository(tmp_path / "repository", {"cup": 1})
    write_folders(tmp_path / "source", [release.drawn("cup", 0, frames=1)], repository)
    assert release.run(tmp_path / "source", tmp_path / "same", repository=repository)[0][0].meta[
        "pose_frame"
    ] == ("mesh = transform_pose")

    vertices = release.scan("cup").vertices
    mesh_T_axis = MESH_T_SCAN["cup"] @ transform((vertices.min(axis=0) + vertices.max(axis=0)) / 2)
    spin = mesh_T_axis @ HALF_TURN @ np.linalg.inv(mesh_T_axis)
    np.save(repository / "SelectLSTM/ycb_models/cup/transform_pose.npy", spin)
    depth = tmp_path / "source" / "cup" / "depth_0.png"
    clean = cv2.imread(str(depth), cv2.IMREAD_UNCHANGED)
    cv2.imwrite(
        str(depth), (clean + np.random.default_rng(0).normal(0, 4, clean.shape) * (clean > 0)).astype("u2")
    )
    with pytest.raises(InputError, match="mesh and transform_pose fit the depth and masks alike"):
        release.run(tmp_path / "source", tmp_path / "out", repository=repository)


def test_another_objects_mesh_is_refused(release, tmp_path):
    repository = write_repository(tmp_path / "repository", {"pear": 14})
    (repository / "SelectLSTM/ycb_models/pear").rename(repository / "SelectLSTM/ycb_models/sugar")
    with pytest.raises(InputError, match="is not a scan of that YCB object"):
        release.run(release.source("finetune"), tmp_path / "out", repository=repository)
