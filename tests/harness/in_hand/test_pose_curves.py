import numpy as np
import pytest

from poseit_sim.harness import bench, curve, describe_curve, pretrain

MODEL = f"{__name__}:MeanPlace"


class MeanPlace:
    """The mean of every position that it has been shown."""

    def __init__(self, task):
        self.places = np.empty((0, 3))

    def fit(self, sequences, rng):
        self.places = np.vstack([self.places, *(each.poses[:, :3] for each in sequences)])

    def predict(self, readings):
        return np.tile([*self.places.mean(axis=0), 0, 0, 0, 1], (len(readings["fingertips"]), 1))

    def state_dict(self):
        return {"places": self.places}

    def load_state_dict(self, state):
        self.places = state["places"]


def test_a_smaller_error_is_a_gain(sequences, build_in_hand, tmp_path):
    pretrain("in-hand-pose", build_in_hand(seed=1), model=MODEL, out=tmp_path / "start")
    options = {"model": MODEL, "pretrained": tmp_path / "start"}
    record = curve("in-hand-pose", sequences, **options, sizes=[1, 2], draws=4, out=tmp_path)
    scores, doubled = (point["metrics"]["position_error"] for point in record["points"])
    alone = bench("in-hand-pose", sequences, **options, train_episodes=1, seed=2)
    assert scores["pretrained"]["draws"][2] == pytest.approx(alone["metrics"]["position_error"]["mean"])
    assert scores["gain"]["mean"] == pytest.approx(scores["scratch"]["mean"] - scores["pretrained"]["mean"])
    assert scores["gain"]["mean"] > 0
    with_half = doubled["scratch"]["mean"] - scores["pretrained"]["mean"]
    assert doubled["gain_with_half"]["mean"] == pytest.approx(with_half)
    assert "position error (cm)" in describe_curve(record)
    assert (tmp_path / "curve.png").exists()
