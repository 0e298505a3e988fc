from dataclasses import replace

import numpy as np
import pytest

from poseit_sim.corpus import Stream
from poseit_sim.harness import bench, pretrain
from poseit_sim.harness.checkpoints import load_checkpoint
from poseit_sim.harness.in_hand.readings import no_contact, sensed
from poseit_sim.harness.metrics import pose_errors
from poseit_sim.models.in_hand import filtering, tracker

TASK = "in-hand-pose"


@pytest.fixture(scope="module", autouse=True)
def _short():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tracker, "_STEPS", 30)
        patch.setattr(filtering, "_FIRST_DRAWS", 128)
        yield


@pytest.fixture(scope="module")
def checkpoint(build_in_hand, tmp_path_factory):
    path = tmp_path_factory.mktemp("tracker") / "tracker.safetensors"
    pretrain(TASK, build_in_hand(episodes=8, objects=["wedge"], seed=1), out=path)
    return path


@pytest.fixture(scope="module")
def model(checkpoint):
    loaded = tracker.Tracker()
    loaded.load_state_dict(load_checkpoint(checkpoint, TASK).state)
    return loaded


@pytest.fixture(scope="module")
def episode(build_in_hand):
    return build_in_hand(episodes=1, frames=20, objects=["wedge"], seed=2)[0]


def errors(episode, poses):
    return [terms.hits[:, 0] for terms in pose_errors(episode["hand_T_object"][:], poses, None).values()]


def changed(readings, name, change):
    stream = Stream(readings[name].times, change(readings[name][:].copy()), readings[name].intrinsics)
    return replace(readings, streams={**readings.streams, name: stream})


def test_it_runs_on_an_object_that_it_never_saw(build_in_hand, checkpoint):
    other = build_in_hand(episodes=4, frames=3, objects=["wedge", "smaller"])
    result = bench(
        TASK, other, protocol="zero-shot", pretrained=checkpoint, objects="smaller", progress=False
    )
    assert result["pretrained"]["shared_objects"] == 0
    for name, score in result["metrics"].items():
        assert score["mean"] < result["baselines"]["mean-pose"]["metrics"][name]["mean"] / 2


@pytest.mark.parametrize("wrong_by", [-2, 0.1], ids=["no depth", "false depth"])
def test_touch_carries_the_pose_when_vision_fails(model, episode, wrong_by):
    def fail(depth):
        depth[5:] = np.maximum(depth[5:] + np.random.default_rng(0).normal(wrong_by, 0.1, depth[5:].shape), 0)
        return depth

    track = model.track(changed(sensed(episode), "depth", fail))
    _, frozen = errors(episode, episode["hand_T_object"][[4] * 20])
    position, angle = errors(episode, track.poses)
    assert track.vision[:5].min() > 0.9 > 0.1 > track.vision[5:].max()
    assert track.touch.min() > 0.5
    assert position.max() < 0.005
    assert angle[-1] < frozen[-1] / 2


def test_vision_carries_it_without_contact_and_no_pose_depends_on_later_frames(model, episode):
    readings = no_contact(sensed(episode))
    track = model.track(readings)
    assert track.touch.max() == 0
    assert errors(episode, track.poses)[0].max() < 0.005
    other = model.predict(changed(readings, "depth", lambda depth: np.r_[depth[:10], depth[:10]]))
    assert np.array_equal(other[:10], track.poses[:10])
    assert not np.allclose(other[10:], track.poses[10:], atol=0.005)


def test_it_answers_when_nothing_is_sensed(model, episode):
    track = model.track(no_contact(changed(sensed(episode), "depth", np.zeros_like)))
    assert (track.vision.max(), track.touch.max()) == (0, 0)
    assert np.ptp(track.poses, axis=0).max() < 1e-6


def test_scrambling_the_scored_truth_changes_no_prediction(build_in_hand, checkpoint, tmp_path, monkeypatch):
    """This corpus has no masks or contact flags, as some recorded ones have not."""
    monkeypatch.setattr(tracker, "_STEPS", 3)

    def run(name, scrambled):
        def change(each):
            streams = {key: each[key] for key in each.streams if key not in ("mask", "touching")}
            for key in ("hand_T_object", "occlusion", "truth/force") * (each.name in scrambled):
                streams[key] = Stream(each[key].times, np.random.default_rng(0).random(each[key][:].shape))
            return replace(each, streams=streams)

        corpus = build_in_hand(change, episodes=3, frames=3, objects=["wedge"])
        result = bench(TASK, corpus, pretrained=checkpoint, out=tmp_path / name, progress=False)
        return (tmp_path / name / "predictions.csv").read_text(), result["metrics"]["position_error"]["mean"]

    predictions, error = run("true", [])
    again, wrong = run("scrambled", [predictions.splitlines()[1].split("/")[0]])
    assert again == predictions
    assert error < 0.01 < wrong
