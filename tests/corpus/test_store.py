import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import h5py
import numpy as np
import pytest
from click.testing import CliRunner

from poseit_sim.cli.main import main
from poseit_sim.corpus import Corpus, Stream
from poseit_sim.errors import InputError, PoseItError


def test_numbers_come_back_exactly_and_images_closely(build, make_episode):
    made, stored = make_episode(4), pickle.loads(pickle.dumps(build()[-1]))
    for field in ("name", "meta", "labels", "phases", "truth", "branches"):
        assert getattr(stored, field) == getattr(made, field)
    for name in ("depth", "mask", "wrench", "truth/slip"):
        np.testing.assert_array_equal(stored[name][:], made[name][:], strict=True)
        np.testing.assert_array_equal(stored[name].times, made[name].times)
    np.testing.assert_array_equal(stored["depth"].intrinsics, np.eye(3))
    for which in (2, -1, [3, 2, 0], slice(1, 3)):
        assert np.abs(stored["tactile"][which].astype(int) - made["tactile"][which]).mean() < 1


def test_lossless_images_are_exact(build, make_episode):
    np.testing.assert_array_equal(list(build(lossless=True)[1]["tactile"]), make_episode(1)["tactile"][:])


def test_a_repeated_frame_is_stored_once(build):
    with h5py.File(next(build().path.glob("*.h5"))) as shard:
        assert len(np.unique(shard["episodes/0/tactile/spans"], axis=0)) == 2


def test_the_digest_depends_on_content_alone(build, make_episode):
    def one_value_changed(index):
        episode = make_episode(index)
        episode["wrench"].samples[7, 0] += 1e-9 * (index == 66)
        return episode

    whole = build("whole", episodes=70)
    build("parts", episodes=3)
    parts = build("parts", episodes=70, workers=2)
    assert parts.digest == whole.digest
    assert [episode.name for episode in parts] == [f"episode-{index}" for index in range(70)]
    assert build("changed", episodes=70, make_episode=one_value_changed).digest != whole.digest


def test_an_interrupted_run_keeps_its_episodes_and_resumes(build, make_episode, tmp_path):
    def interrupted(index):
        if index == 3:
            raise KeyboardInterrupt
        return make_episode(index)

    with pytest.raises(KeyboardInterrupt):
        build(make_episode=interrupted)
    assert len(Corpus(tmp_path / "corpus")) == 3
    assert build().digest == build("whole").digest


def test_shards_that_a_killed_run_left_unlisted_are_kept(build):
    manifest = build(episodes=2).path / "manifest.json"
    stale, whole = manifest.read_bytes(), build()
    manifest.write_bytes(stale)
    resumed = build(make_episode=lambda index: 1 / 0)
    assert (resumed.digest, resumed.damaged_shards()) == (whole.digest, {})


def test_a_dead_worker_gets_a_message(build):
    with pytest.raises(PoseItError, match="worker process died"):
        build(make_episode=lambda index: os._exit(1), workers=2)


def test_a_plain_script_gets_initialised_workers(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os\n"
        "from poseit_sim.corpus import Episode, build_corpus\n"
        "corpus = build_corpus(\n"
        "    'out', origin='simulated', settings={}, seed=0, episodes=4, workers=2,\n"
        "    make_episode=lambda index: Episode(os.environ['READY'] + str(index), {}, {}, {}, {}),\n"
        "    initializer=lambda: os.environ.update(READY='ready'),\n"
        ")\n"
        "print(corpus[3].name)\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True) == "ready3\n"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"settings": {"gel": {"size": (24, 32)}}}, r"gel.size was \[48, 64\] and is now \[24, 32\]"),
        ({"lossless": True}, "lossless was false"),
        ({"episodes": 2}, "already has 5"),
        ({"episodes": 0}, "episodes must be from 1"),
    ],
)
def test_other_settings_are_refused_by_name(build, changes, message):
    corpus = build()
    with pytest.raises(InputError, match=message):
        build(**changes)
    assert Corpus(corpus.path).digest == corpus.digest


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_a_folder_that_holds_something_else_is_left_alone(build, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        build(".")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_a_second_writer_is_refused(build):
    with pytest.raises(InputError, match="Another process is writing"):
        build(make_episode=lambda index: build())


def test_bad_input_in_a_worker_stops_the_run_and_frees_the_folder(build):
    def refuse(index):
        raise InputError("Unknown object 'cup'.")

    with pytest.raises(InputError, match=r"^Unknown object 'cup'\.$"):
        build(make_episode=refuse, workers=2)
    assert len(build(seed=9)) == 5


def test_a_failed_episode_is_recorded_and_the_run_goes_on(build, make_episode):
    corpus = build(make_episode=lambda index: replace(make_episode(index), truth={"mass": 1 / (index - 2)}))
    assert [episode.name[-1] for episode in corpus] == list("0134")
    assert "index 2: ZeroDivisionError" in CliRunner().invoke(main, ["info", str(corpus.path)]).stdout
    with pytest.raises(PoseItError, match=r"All 5 episodes failed\. The first: ZeroDivisionError"):
        build("other", make_episode=lambda index: 1 / 0)


def test_info_prints_one_json_object(build):
    corpus = build()
    info = json.loads(CliRunner().invoke(main, ["info", str(corpus.path), "--verify", "--json"]).stdout)
    assert (info["origin"], info["episodes"], info["digest"]) == ("simulated", 5, corpus.digest)
    assert info["labels"] == {"grasp": {"pass": 5}, "shake": {"drop": 3, "slip": 2}}


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1])])
def test_verify_names_a_damaged_shard(build, damage):
    build(episodes=2)
    shard = build().path / "shard-000000002.h5"
    shard.write_bytes(damage(shard.read_bytes()))
    assert CliRunner().invoke(main, ["info", str(shard.parent)]).exit_code == 0
    result = CliRunner().invoke(main, ["info", str(shard.parent), "--verify"])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "shard-000000002.h5 is truncated or altered" in result.stderr


def test_a_newer_format_is_refused(build):
    manifest = build().path / "manifest.json"
    manifest.write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="Upgrade"):
        Corpus(manifest.parent)


@pytest.mark.parametrize("times", [[0, 1], [0, 2, 1], [0, 1, np.nan]])
def test_a_stream_needs_ordered_times_for_its_samples(times):
    with pytest.raises(InputError, match="times"):
        Stream(times, np.zeros(3))


def test_help_loads_no_heavy_library():
    heavy = "{'torch', 'taichi', 'pybullet', 'h5py', 'cv2', 'scipy', 'matplotlib'}"
    code = f"import sys, poseit_sim.cli.main, real2sim.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
