import csv
import json
import sys
from dataclasses import replace

import pytest
import safetensors.numpy
from click.testing import CliRunner

from poseit_sim.cli.main import main
from poseit_sim.errors import InputError
from poseit_sim.harness import bench, describe, pretrain, score

USER_MODEL = """
import numpy as np

class Weigh:
    def __init__(self, task):
        pass

    def features(self, readings):
        return readings["wrench"][:].mean(axis=0)

    def fit(self, features, targets, rng):
        self.state = {"limit": features[:, 2].mean()}

    def predict(self, features):
        return features[:, 2] < self.state["limit"]

    def state_dict(self):
        return self.state

    def load_state_dict(self, state):
        self.state = state
"""


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def mean(entry, metric="balanced_accuracy"):
    return entry["metrics"][metric]["mean"]


@pytest.fixture(scope="module")
def checkpoint(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoint") / "slip.safetensors"
    pretrain("slip", corpus, out=path)
    return path


@pytest.mark.parametrize(
    ("task", "metric"), [("stability", "accuracy"), ("pose-selection", "first_choice_holds")]
)
def test_bench_learns_and_its_predictions_score_the_same(corpus, tmp_path, task, metric):
    result = json.loads(command("bench", task, corpus.path, "--out", tmp_path, "--json").stdout)
    assert result == json.loads((tmp_path / "result.json").read_text())
    assert (result["origin"], result["corpus"]["digest"]) == ("simulated", corpus.digest)
    assert mean(result, metric) > 0.9 > 0.7 > mean(next(iter(result["baselines"].values())), metric)
    scored = json.loads(command("score", task, corpus.path, tmp_path / "predictions.csv", "--json").stdout)
    assert [scored[key] == result[key] for key in ("metrics", "baselines", "split")] == [True] * 3
    assert describe(scored).startswith("SIMULATED")
    assert "already exists" in command("bench", task, corpus.path, "--out", tmp_path).stderr


def test_the_grip_force_baseline_exposes_labels_that_follow_the_force(corpus, build):
    firm = build(
        lambda each: replace(each, meta=each.meta | {"grip_force": 5 if each.truth["heavy"] else 80})
    )
    telling, constant = (bench("stability", each, model="majority")["baselines"] for each in (firm, corpus))
    assert mean(telling["grip-force"]) == 1
    assert mean(constant["grip-force"]) <= 0.5


def test_pose_selection_stands_between_chance_and_an_oracle(corpus):
    result = bench("pose-selection", corpus, model="majority")
    heavy = sum(episode.truth["heavy"] for episode in corpus) / len(corpus)
    assert {
        name: mean(row, "first_choice_holds") for name, row in result["baselines"].items()
    } == pytest.approx({"best-fixed-pose": max(heavy, 1 - heavy), "random": 1 / 16, "oracle": 1})


def test_a_checkpoint_runs_on_another_sensor(clips, checkpoint):
    result = bench("slip", clips, protocol="zero-shot", pretrained=checkpoint)
    assert (result["origin"], result["pretrained"]["origin"]) == ("recorded", "simulated")
    assert result["split"]["folds"] == [{"train": 0, "test": 16}]
    assert mean(result) > 0.9
    assert mean(result["baselines"]["majority"]) == 0.5
    first_frame = result["baselines"]["first-frame"]
    assert mean(first_frame) < 0.75
    assert first_frame["gain"]["mean"] == pytest.approx(mean(result) - mean(first_frame))
    assert mean(result["baselines"]["flow-and-shading"]) > 0.9
    assert mean(result["baselines"]["clip-length"]) == 1


def test_fine_tuning_starts_from_the_checkpoint(build, checkpoint):
    other = build(episodes=24, seed=1)
    tuned, scratch = (
        bench("slip", other, pretrained=start, train_episodes=1) for start in (checkpoint, None)
    )
    assert {fold["train"] for fold in tuned["split"]["folds"]} == {1}
    assert tuned["pretrained"]["shared_objects"] == 6
    assert mean(tuned) > mean(scratch) + 0.2


def test_a_checkpoint_is_never_scored_on_its_own_episodes(build, checkpoint):
    with pytest.raises(InputError, match="trained on 48 of the episodes"):
        bench("slip", build(episodes=50), pretrained=checkpoint)


def test_a_users_model_plugs_in_and_is_imported_only_when_named(corpus, build, tmp_path, monkeypatch):
    (tmp_path / "my_model.py").write_text(USER_MODEL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    assert (
        command("pretrain", "stability", corpus.path, "--model", "my_model:Weigh", "--out", "mine").exit_code
        == 0
    )
    other = build(episodes=12, seed=1)
    assert (
        mean(bench("stability", other, model="my_model:Weigh", protocol="zero-shot", pretrained="mine")) == 1
    )
    with pytest.raises(InputError, match="Give that as --model"):
        bench("stability", other, pretrained="mine")


def test_score_names_missing_repeated_and_unknown_ids(corpus, tmp_path):
    command("splits", "stability", corpus.path, "--out", tmp_path / "splits.csv")
    ids = [row["id"] for row in csv.DictReader((tmp_path / "splits.csv").read_text().splitlines())]

    def scored(names, value=1):
        (tmp_path / "mine.csv").write_text("id,p_stable\n" + "".join(f"{name},{value}\n" for name in names))
        return score("stability", corpus, tmp_path / "mine.csv")

    assert mean(scored(ids[::-1]), "accuracy") == sum(not each.truth["heavy"] for each in corpus) / len(
        corpus
    )
    with pytest.raises(InputError, match=r"1 unknown \('x'\); 1 repeated \('0-1'\); 1 missing \('0-0'\)"):
        scored([*ids[1:], ids[1], "x"])
    for value in ("nan", 1.5):
        with pytest.raises(InputError, match=r"line 2: p_stable .* not a probability"):
            scored(ids, value)


def test_changed_labels_and_breakdowns_locate_the_errors(corpus, tmp_path):
    """Every toy grasp holds in the pose, so "always stable" fails wherever the label changes."""
    (tmp_path / "mine.csv").write_text("id,p_stable\n" + "".join(f"{each.name},0.9\n" for each in corpus))
    result = score("stability", corpus, tmp_path / "mine.csv", name="optimist")
    assert (result["model"], mean(result, "changed_label_accuracy"), mean(result, "auc")) == (
        "optimist",
        0,
        0.5,
    )
    assert mean(result, "calibration_error") == pytest.approx(0.9 - result["stable_share"])
    held = [not each.truth["heavy"] for each in corpus if each.meta["object"] == "object 3"]
    assert result["breakdowns"]["object"]["object 3"] == {"mean": sum(held) / 8, "examples": 8}
    whole = {"mean": result["stable_share"], "examples": 48}
    assert (result["breakdowns"]["pose"], result["breakdowns"]["force"]) == ({"2": whole}, {"10 N": whole})


def test_bad_arguments_get_one_message(clips, corpus, checkpoint, tmp_path):
    (tmp_path / "text").write_text("text")
    safetensors.numpy.save_file({}, tmp_path / "newer", {"poseit-sim": '{"format_version": 2}'})
    for arguments, message in [
        (["bench", "grip", clips.path], "Choose from: stability, slip, pose-selection"),
        (["bench", "slip", tmp_path], "is not a corpus"),
        (["bench", "slip", clips.path, "--model", "big"], "Choose from: features"),
        (["bench", "slip", clips.path, "--model", "no_such_module:make"], "Cannot load"),
        (["bench", "slip", clips.path, "--protocol", "any"], "Choose from: unseen-objects"),
        (["bench", "slip", clips.path, "--protocol", "zero-shot"], "needs --pretrained"),
        (["bench", "slip", clips.path, "--budget", "fast"], "Choose from: full, quick"),
        (["bench", "stability", corpus.path, "--protocol", "pose-group"], "too few or too alike"),
        (["bench", "slip", clips.path, "--train-episodes", 13], "from 1 to 12"),
        (["bench", "slip", clips.path, "--pretrained", tmp_path / "text"], "not a checkpoint"),
        (["bench", "slip", clips.path, "--pretrained", tmp_path / "newer"], "Upgrade"),
        (["bench", "stability", corpus.path, "--pretrained", checkpoint], "trained for the slip task"),
        (["pretrain", "slip", clips.path, "--out", tmp_path / "text"], "already exists"),
    ]:
        result = command(*arguments)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert message in result.stderr
