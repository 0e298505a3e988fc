import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from poseit_sim.cli.main import main
from poseit_sim.errors import InputError
from poseit_sim.harness import bench, curve, pretrain
from poseit_sim.harness.metrics import Terms, paired_gain

MODEL = f"{__name__}:NearestMean"


class NearestMean:
    """Learns each label's mean load. Fine-tuning adds to what it has seen."""

    def __init__(self, task):
        self.state = {"sums": np.zeros(2), "counts": np.full(2, 1e-9)}

    def features(self, readings):
        return readings["wrench"][:][:, 2].mean(keepdims=True)

    def fit(self, features, targets, rng):
        labels = np.eye(2)[targets.astype(int)]
        self.state["sums"] += features[:, 0] @ labels
        self.state["counts"] += labels.sum(axis=0)

    def predict(self, features):
        return abs(features - self.state["sums"] / self.state["counts"]).argmin(axis=1)

    def state_dict(self):
        return self.state

    def load_state_dict(self, state):
        self.state = state


@pytest.fixture(scope="module")
def setting(corpus, build, tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoint") / "stability.safetensors"
    pretrain("stability", corpus, model=MODEL, out=path)
    return {"task": "stability", "corpus": build(episodes=24, seed=1), "model": MODEL, "pretrained": path}


def test_a_curve_repeats_bench_on_paired_draws(setting):
    few, everything = curve(**setting, sizes="All, 1", draws=3, seed=4)["points"]
    scores = few["metrics"]["balanced_accuracy"]
    for arm, start in (("pretrained", setting["pretrained"]), ("scratch", None)):
        runs = (bench(**setting | {"pretrained": start}, train_episodes=1, seed=seed) for seed in (4, 5, 6))
        expected = [run["metrics"]["balanced_accuracy"]["mean"] for run in runs]
        assert scores[arm]["draws"] == pytest.approx(expected)
        assert scores[arm]["mean"] == pytest.approx(np.mean(expected))
    gain = scores["gain"]
    assert gain["mean"] == pytest.approx(scores["pretrained"]["mean"] - scores["scratch"]["mean"])
    assert gain["mean"] > 0.2
    assert gain["ci95"][0] < gain["ci95_draws"][0] < gain["ci95_draws"][1] < gain["ci95"][1]
    assert everything["metrics"]["balanced_accuracy"]["gain"]["mean"] == 0


def test_the_gain_with_half_sets_fewer_episodes_against_more_from_scratch(setting):
    points = curve(**setting, sizes=[1, 2, 3, 6, 8], draws=3)["points"]
    one, two, three, six, eight = (point["metrics"]["balanced_accuracy"] for point in points)
    assert two["gain_with_half"]["mean"] == pytest.approx(one["pretrained"]["mean"] - two["scratch"]["mean"])
    assert six["gain_with_half"]["mean"] == pytest.approx(
        three["pretrained"]["mean"] - six["scratch"]["mean"]
    )
    assert [each["gain_with_half"] for each in (one, three, eight)] == [None] * 3


def test_the_command_ends_in_a_plot_and_replaces_nothing(setting, tmp_path):
    arguments = ["curve", "stability", setting["corpus"].path, "--model", MODEL, "--out", tmp_path]
    arguments = [*map(str, arguments), "--pretrained", str(setting["pretrained"]), "--draws", "2"]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).stdout.startswith("SIMULATED")
    record = json.loads((tmp_path / "curve.json").read_text())
    assert [point["size"] for point in record["points"]] == [10, "all"]
    assert record["zero_shot"]["balanced_accuracy"]["mean"] == 1
    with Image.open(tmp_path / "curve.png") as plot:
        assert np.ptp(plot) > 0
    assert "already exists" in CliRunner().invoke(main, arguments).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": "10,1000"}, "every fold must fill"),
        ({"sizes": [0]}, "must be from 1"),
        ({"sizes": "ten"}, "whole numbers or all"),
        ({"draws": 1}, "number of draws"),
        ({"protocol": "zero-shot"}, "protocol that trains"),
    ],
)
def test_bad_options_are_refused(setting, options, message):
    with pytest.raises(InputError, match=message):
        curve(**setting, **options)


def test_a_checkpoint_is_refused_on_its_own_episodes(setting, corpus):
    with pytest.raises(InputError, match="trained on 48 of the episodes"):
        curve(**setting | {"corpus": corpus})


def test_a_paired_interval_covers_the_true_gain_when_objects_differ():
    rng, objects, covered = np.random.default_rng(0), np.repeat(np.arange(12), 8), []
    counts = np.ones((len(objects), 1))
    for _ in range(400):
        luck = rng.random(counts.shape)
        better = luck < rng.uniform(0.5, 1, (12, 1))[objects]
        low, high = paired_gain(Terms(better * 1.0, counts), Terms((luck < 0.6) * 1.0, counts), objects)[
            "ci95"
        ]
        covered.append(low <= 0.15 <= high)
    assert 0.92 < np.mean(covered) < 0.99
    assert paired_gain(Terms(counts, counts), Terms(0 * counts, counts), 0 * objects)["ci95"] is None
