"""Every layout gives back the episodes that were written into it."""

import json
import shutil
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from rosbags.rosbag1 import Reader

from poseit_sim import Corpus
from poseit_sim.corpus.in_hand import JOINT_NAMES, OBJECT, REGION_METRES, REGION_SIZE
from poseit_sim.frames import from_xyz_xyzw, transform_points
from poseit_sim.sensors.camera import Camera
from real2sim.cli import main
from real2sim.importers.object_in_hand import importing
from real2sim.importers.object_in_hand.release import FRAME_COUNTS, Repository
from real2sim.importers.object_in_hand.stand_in.rig import MESH_T_SCAN
from real2sim.importers.object_in_hand.transforms import read_fixed_frames

ALWAYS = {"rgb", "depth", "electrodes", "fingertips", "camera_T_hand", "hand_T_object", "object_points"}
# Layout -> the frame that its poses were written in, and its further streams.
LAYOUTS = {
    "finetune": ("mesh", {"touching", "joints", "mask", "occlusion", "authors_train"}),
    "extracted": ("transform_pose", {"touching", "joints", "authors_train"}),
    "extracted in 2022": ("transform_pose", {"authors_train"}),
    "bag": ("sensor", {"touching", "joints", "pressure"}),
}
LIVE = [0, 1, 2, 4]
FILES = "DataExtraction/src/data_extraction/scripts/files"


def matrix(pose):
    return from_xyz_xyzw(pose[:3], pose[3:])


def assert_same_poses(episode, truth):
    for stream in ("camera_T_hand", "hand_T_object"):
        assert episode[stream][:] == pytest.approx(truth[stream][:], abs=5e-4)
    assert episode["fingertips"][:] == pytest.approx(truth["fingertips"][:], abs=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_poses_come_back_in_our_frames(release, layout):
    corpus, found = release.imported(layout)
    frame, streams = LAYOUTS[layout]
    assert (found["sugar"]["pose_frame"], found["sugar"]["frames"]) == (frame, 14)
    assert found["sugar"]["residual"] < 0.001
    assert (corpus.origin, corpus.manifest.joint_names) == ("simulated", list(JOINT_NAMES))
    for episode, truth in zip(corpus, release.episodes, strict=True):
        assert set(episode.streams) == ALWAYS | streams
        assert episode.meta["object"] == "004_sugar_box"
        assert episode["rgb"].times == pytest.approx(truth["rgb"].times, abs=1e-6)
        assert np.array_equal(episode["object_points"][0], truth["object_points"][0])
        assert_same_poses(episode, truth)


def test_the_origin_of_the_authors_poses_is_kept(release):
    episode = release.imported("finetune")[0][0]
    origin = transform_points(MESH_T_SCAN["sugar"], np.array(episode.meta["pose_origin"]))
    assert origin == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("layout", ["finetune", "bag"])
def test_our_mesh_drawn_at_the_stored_pose_lies_on_the_stored_images(release, layout):
    episode = release.imported(layout)[0][1]
    camera_T_hand, intrinsics = matrix(episode["camera_T_hand"][3]), episode["depth"].intrinsics
    camera_T_object = camera_T_hand @ matrix(episode["hand_T_object"][3])
    drawn = Camera(REGION_SIZE, intrinsics, np.eye(4)).render([(release.scan("sugar"), camera_T_object, 1)])
    depth, rgb = episode["depth"][3], episode["rgb"][3]
    shows = (drawn.depth > 0) & (abs(depth - drawn.depth) < 0.003)
    assert shows.sum() > 0.5 * (drawn.depth > 0).sum()
    assert np.mean(depth[drawn.depth > 0] > 1) < 0.02
    assert (depth.dtype, np.median(depth)) == (np.float32, pytest.approx(1.295))
    red, _, blue = np.median(rgb[depth > 1], axis=0)
    assert blue > red + 50
    if layout == "finetune":
        assert np.mean(episode["mask"][3][shows] == OBJECT) > 0.99
        assert np.mean(shows[episode["mask"][3] == OBJECT]) > 0.9
    centre = intrinsics @ transform_points(camera_T_hand, episode["fingertips"][:][..., :3].mean(axis=(0, 1)))
    assert centre[:2] / centre[2] == pytest.approx(111.5, abs=0.01)
    assert REGION_SIZE[1] * centre[2] / intrinsics[0, 0] == pytest.approx(REGION_METRES)


@pytest.mark.parametrize("layout", ["finetune", "extracted", "bag"])
def test_touch_is_tared_in_finger_order_and_stale_flags_are_cleared(release, layout):
    corpus, found = release.imported(layout)
    assert found["sugar"]["dead_fingers"] == ["ring"]
    for episode, truth in zip(corpus, release.episodes, strict=True):
        for stream in {"electrodes", "pressure", "touching"} & set(episode.streams):
            assert np.array_equal(episode[stream][:][:, LIVE], truth[stream][:][:, LIVE])
            assert not episode[stream][:][:, 3].any()
        assert episode["joints"][1:] == pytest.approx(truth["joints"][1:])


def test_the_written_folders_have_the_quirks(release):
    with np.load(release.source("extracted") / "sugar" / "meta_3.npz") as meta:
        assert meta["tip_contact_array"].tolist() == [0, 0, 1, 0, 0]
        assert meta["tip_data_array"][LIVE].min() >= 2600
        assert not meta["tip_data_array"][3].any()
    first = release.source("extracted") / "sugar" / "meta_0.npz"
    with np.load(first) as meta, pytest.raises(ValueError, match="pickle"):
        meta["joints_state"]


def test_the_written_bags_have_the_real_message_types(release):
    with Reader(next(release.source("bag").glob("sugar/*.bag"))) as bag:
        digests = {connection.topic: connection.digest for connection in bag.connections}
    assert digests["/hand/rh/tactile_filtered"] == "0022d8afb0897596a0c41f523836ee37"
    assert digests["/hand/rh/contacts"] == "d00c57651eff9df2c8b925880234e719"


def test_the_split_and_the_occlusion_follow_the_frames_numbers(release):
    corpus, _ = release.imported("finetune")
    order = (release.repository / "SelectLSTM/shuffile_files/sugar.txt").read_text().split()
    trained = np.concatenate([episode["authors_train"][:] for episode in corpus])
    assert set(np.flatnonzero(trained)) == set(map(int, order[:8]))
    assert [episode.meta["first_frame"] for episode in corpus] == [0, 7]
    assert corpus[1]["occlusion"][:] == pytest.approx(release.episodes[1]["occlusion"][:])


def test_an_interrupted_import_keeps_its_shard_and_resumes_to_the_same_digest(release, tmp_path, monkeypatch):
    whole, _ = release.imported("finetune")
    with monkeypatch.context() as patch:
        patch.setattr("poseit_sim.corpus.writing._SHARD_EPISODES", 1)
        attempt = importing._attempt
        patch.setattr(
            importing, "_attempt", lambda each, index: sys.exit() if index else attempt(each, index)
        )
        with pytest.raises(SystemExit):
            release.run(release.source("finetune"), tmp_path / "out")
    assert len(Corpus(tmp_path / "out")) == 1
    assert release.run(release.source("finetune"), tmp_path / "out")[0].digest == whole.digest


def test_the_command_resumes_and_reports(release):
    corpus, _ = release.imported("finetune")
    arguments = ["import", "object-in-hand", str(release.source("finetune") / "sugar"), str(corpus.path)]
    arguments += ["--repository", str(release.repository), "--workers", "1"]
    result = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)
    assert (result["digest"], result["objects"]["sugar"]["pose_frame"]) == (corpus.digest, "mesh")
    assert "Pose frame: mesh, chosen by the fit, residual 0." in CliRunner().invoke(main, arguments).stdout


@pytest.mark.parametrize("layout", ["bag", "extracted in 2022"])
def test_the_real_fixed_frames_and_calibration_close_the_chain(release, real_data, tmp_path, layout):
    repository = shutil.copytree(release.repository, tmp_path / "repository")
    for file in ("tf_static.bag", "basefootprint_camera.yaml"):
        shutil.copyfile(real_data / "object_in_hand" / file, repository / FILES / file)
    corpus, found = release.run(release.source(layout), tmp_path / "corpus", repository=repository)
    assert found["sugar"]["sequences"] == 2
    assert_same_poses(corpus[0], release.episodes[0])


def test_the_real_static_bag_is_read(real_data):
    tree = read_fixed_frames(real_data / "object_in_hand" / "tf_static.bag")
    (tip_T_skin,) = tree.between("rh_thdistal_J1_dummy", "rh_th_biotac_link")
    assert tip_T_skin[:3, 3] == pytest.approx([-0.0004, 0.0047, 0.034])
    assert tip_T_skin[:3, :3] == pytest.approx(np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]))


def test_the_real_splits_have_the_published_sizes(real_data, tmp_path):
    shutil.copytree(real_data / "object_in_hand" / "splits", tmp_path / "SelectLSTM" / "shuffile_files")
    splits = {name: Repository(tmp_path).training_frames(name) for name in FRAME_COUNTS}
    assert {name: len(split) for name, split in splits.items()} == FRAME_COUNTS
    assert [split.sum() for split in splits.values()] == [3570, 3804, 4208, 3401, 2842, 1790, 4221]
