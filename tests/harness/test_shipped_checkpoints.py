"""Each checkpoint behind `--pretrained sim`, on new episodes."""

import pytest

from poseit_sim.generation import (
    InHandSettings,
    LiftSettings,
    PoseItSettings,
    Recording,
    generate_in_hand,
    generate_lifts,
    generate_poseit,
)
from poseit_sim.harness import bench
from poseit_sim.paths import ASSETS

QUIETLY = {"workers": 1, "progress": False}


def zero_shot(task, corpus):
    return bench(task, corpus, protocol="zero-shot", pretrained="sim", **QUIETLY)


@pytest.mark.parametrize("task", ["slip", "stability", "in-hand-pose"])
def test_it_is_under_5_mb(task):
    assert (ASSETS / "checkpoints" / f"{task}.safetensors").stat().st_size < 5e6


def test_slip_reads_new_lifts(tmp_path):
    settings = LiftSettings(objects="rubikCube,mustardBottle")
    result = zero_shot("slip", generate_lifts(tmp_path, 30, settings, **QUIETLY))
    assert result["window"] == 1
    assert result["metrics"]["auc"]["mean"] > 0.8


def test_stability_beats_the_grip_force(tmp_path):
    settings = PoseItSettings(objects="rubikCube,flashlight,tongs", recording=Recording(cameras=()))
    result = zero_shot("stability", generate_poseit(tmp_path, 24, settings, **QUIETLY))
    for baseline in result["baselines"].values():
        assert (
            result["metrics"]["balanced_accuracy"]["mean"] > baseline["metrics"]["balanced_accuracy"]["mean"]
        )
    assert result["metrics"]["auc"]["mean"] > 0.8


def test_in_hand_pose_halves_the_errors_of_the_mean_pose(tmp_path):
    settings = InHandSettings(objects="006_mustard_bottle", seconds=1)
    result = zero_shot("in-hand-pose", generate_in_hand(tmp_path, 2, settings, **QUIETLY))
    for name in ("position_error", "angular_error"):
        assert result["metrics"][name]["mean"] < result["baselines"]["mean-pose"]["metrics"][name]["mean"] / 2
