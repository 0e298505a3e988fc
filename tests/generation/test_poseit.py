import json
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

from poseit_sim import Corpus, InputError
from poseit_sim.cli.main import main
from poseit_sim.generation import PoseItEpisodes, PoseItSettings, Recording, read_settings
from poseit_sim.physics.soft_contact import LimitSurface
from poseit_sim.validation import settings_from

BLIND = PoseItSettings(recording=Recording(tactile=False, cameras=()))


def generate(*arguments):
    return CliRunner().invoke(main, ["generate", "poseit", *map(str, arguments)])


def test_a_default_episode_holds_what_the_papers_task_reads():
    episode = PoseItEpisodes(PoseItSettings("006_mustard_bottle", grip_forces=(80,)), 0)(0)
    assert episode["tactile"][:].shape == (20, 240, 320, 3)
    assert episode["rgb"][:].shape == (20, 224, 224, 3)
    assert episode["tactile"].times[0] == 0
    assert 0 < episode.phases["shake"] - episode["tactile"].times[-1] < 0.02
    assert list(episode.labels) == list(episode.phases) == ["grasp", "pose", "shake", "retract"]
    assert episode.phases["retract"] - episode.phases["shake"] == pytest.approx(9)

    change = abs(episode["tactile"][:].astype(int) - episode["tactile_reference"][0]).mean(axis=(1, 2, 3))
    assert change[-1] > 2 * change[1]
    wrench = episode["wrench"]
    assert wrench[wrench.times < 1].mean(axis=0) == pytest.approx(0, abs=1e-5)
    assert wrench[wrench.times < 1].std(axis=0)[2] == pytest.approx(0.15, rel=0.3)
    lifted = wrench[(wrench.times > episode.phases["pose"] - 0.3) & (wrench.times < episode.phases["pose"])]
    assert lifted[:, 2].mean() == pytest.approx(9.81 * episode.truth["mass"], abs=0.15)
    assert episode["gripper_width"][0] > episode["gripper_width"][25] > 0


def test_a_whole_cycle_can_be_filmed_by_every_camera():
    recording = Recording(
        rate=2,
        until="retract",
        tactile_size=(48, 64),
        cameras=("front", "side", "top"),
        camera_size=(90, 120),
        depth=True,
    )
    episode = PoseItEpisodes(PoseItSettings("003_cracker_box", recording=recording), 0)(0)
    for name in ("rgb", "side_rgb", "top_rgb", "depth", "mask"):
        assert episode[name][0].shape[:2] == (90, 120)
        assert np.diff(episode[name].times) == pytest.approx(0.5)
        assert episode[name].times[-1] > episode["wrench"].times[-1] - 0.5
    assert 1.1 < episode["depth"][0][episode["mask"][0] == 3].mean() < 1.7


def test_the_digest_depends_on_neither_workers_nor_interruptions(tmp_path):
    def digest(folder, episodes, workers):
        result = generate(tmp_path / folder, "--episodes", episodes, "--workers", workers, "--json")
        return json.loads(result.stdout)["digest"]

    assert digest("extended", 3, 1) != digest("extended", 8, 1) == digest("shared", 8, 2)


def test_forces_follow_the_papers_rule_and_labels_stay_consistent():
    episodes = list(map(PoseItEpisodes(BLIND, 3), range(40)))
    forces = [episode.meta["grip_force"] for episode in episodes]
    assert set(forces) <= {5, 15, 40, 80}
    assert 12 <= forces.count(80) <= 28
    seen = set()
    for episode in episodes:
        labels = list(episode.labels.values())
        seen.update(labels)
        gone = labels.index("drop") + 1 if "drop" in labels else 4
        assert "not_present" not in labels[:gone]
        assert set(labels[gone:]) <= {"not_present"}
    assert seen == {"pass", "slip", "drop", "not_present"}


def test_a_branch_ends_as_an_episode_in_that_pose_does():
    light = replace(BLIND, objects="cookingSpoon", grip_forces=(15,), poses=(1,))
    branches = PoseItEpisodes(replace(light, branch=True), 0)(1).branches
    assert list(branches) == list(range(1, 17))
    assert len({tuple(labels.values()) for labels in branches.values()}) > 1
    for pose in (1, 6, 11, 13, 16):
        labels = PoseItEpisodes(replace(light, poses=(pose,)), 0)(1).labels
        assert branches[pose] == {"pose": labels["pose"], "shake": labels["shake"]}


def test_a_users_mesh_and_configuration_reach_the_corpus(tmp_path):
    mesh, config = tmp_path / "my parts" / "peg.stl", tmp_path / "settings.toml"
    mesh.parent.mkdir()
    trimesh.creation.cylinder(15, 90).export(mesh)
    config.write_text("grip_forces = [33]\nposes = [4]\n[recording]\nframes = 3\ncameras = []\n")
    options = [tmp_path / "out", "--episodes", 1, "--objects", mesh, "--config", config]
    assert "millimetres" in generate(*options).stderr
    assert generate(*options, "--mesh-unit", "mm").exit_code == 0
    (episode,) = Corpus(tmp_path / "out")
    assert (episode.meta["grip_force"], episode.meta["pose"], len(episode["tactile"])) == (33, 4, 3)
    assert "rgb" not in episode


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grip_forces = [100]", "grip_force must be from 5 to 80 N, not 100"),
        ("poses = [0]", "from 1 to 16"),
        ("forces = [5]", "Unknown setting 'forces'.*grip_forces"),
        ("[cycle.shake]\nstrength = 2", "Unknown setting 'cycle.shake.strength'.*cycle.shake.acceleration"),
        ("[recording]\ncameras = ['back']", "Unknown camera 'back'.*front, side, top"),
        ("[recording]\nframes = 'many'", "recording.frames"),
        ("[recording]\nrate = 60\ncamera_size = [4000, 4000]", "limit is 1 billion"),
        ("poses = [1", "is not TOML"),
    ],
)
def test_a_bad_configuration_names_the_cause(tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "settings.toml")


@pytest.mark.parametrize(
    ("objects", "message"),
    [("teapot", "flashlight"), ("absent.obj", "absent.obj"), ("empty.obj", "empty.obj")],
)
def test_bad_objects_get_one_message_and_leave_no_folder(tmp_path, monkeypatch, objects, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.obj").touch()
    result = generate("out", "--episodes", 2, "--objects", objects)
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_skipping_rigid_stretches_keeps_99_percent_of_the_labels():
    """Brisk cycles, since plain stepping is slow. benchmarks/labels.py compares more, at the usual pace."""

    def labels(skip_rigid):
        values = {
            "cycle": {"stepping": {"skip_rigid": skip_rigid}},
            "pacing": {"pace": 0.7, "pace_scatter": 0, "pause": 0.05},
            "recording": {"tactile": False, "cameras": []},
        }
        episodes = map(PoseItEpisodes(settings_from(PoseItSettings, values), 0), range(25))
        return np.array([list(episode.labels.values()) for episode in episodes])

    with patch.object(LimitSurface, "propping", autospec=True, side_effect=LimitSurface.propping) as leaning:
        skipped = labels(skip_rigid=True)
    assert leaning.called
    plain = labels(skip_rigid=False)
    assert set(plain.ravel()) == {"pass", "slip", "drop", "not_present"}
    assert np.mean(skipped == plain) >= 0.99
