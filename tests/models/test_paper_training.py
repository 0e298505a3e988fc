import numpy as np
import pytest
import torch

from poseit_sim.corpus import Stream
from poseit_sim.models import Labelled, Readings, paper
from poseit_sim.models.hardware import Hardware
from poseit_sim.models.lstm import Lstm
from poseit_sim.models.paper import PaperModel, Recipe
from poseit_sim.models.sequences import Sequences

FLOAT32 = Hardware("cpu", torch.float32)


def labelled(count, seed):
    """Feature 0 shows the shake's label and feature 1 the pose's, which differs for a fifth."""
    rng = np.random.default_rng(seed)
    targets = rng.integers(0, 2, count) * 1.0
    pose_targets = np.where(np.arange(count) % 5, targets, 1 - targets)
    features = rng.normal(0, 0.1, (count, 20, 4))
    features[..., :2] += np.stack([targets, pose_targets], axis=1)[:, None]
    features[..., 3] = 0.1
    return Labelled(np.float32(1000 * features + 5000), targets, pose_targets)


def trained(recipe, hardware=FLOAT32, validation=None):
    model = PaperModel(None, recipe, hardware)
    model.fit_and_select(labelled(250, 0), validation or labelled(50, 1), np.random.default_rng(0))
    return model


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
def test_the_lstm_has_torchs_outputs_and_gradients(dtype, tolerance):
    torch.manual_seed(0)
    network, steps = Lstm(30, 16).eval(), torch.randn(20, 9, 30)

    def with_gradients(logits):
        gradients = torch.autograd.grad(
            logits.square().sum(), [*network.parameters()], materialize_grads=True
        )
        return logits, *gradients

    plain = with_gradients(network.head(network.lstm(steps)[0][-1]).squeeze(1))
    for ours, theirs in zip(with_gradients(network(steps.to(dtype))), plain, strict=True):
        assert (ours - theirs).norm() <= tolerance * theirs.norm()


@pytest.mark.parametrize("pose_label", [False, True])
def test_a_model_learns_its_own_label_from_unscaled_features(pose_label):
    test = labelled(50, 2)
    predicted = trained(Recipe(60, 50, pose_label=pose_label, hidden=None)).predict(test.features)
    np.testing.assert_array_equal(predicted >= 0.5, test.pose_targets if pose_label else test.targets)


def test_the_lstm_learns_and_bfloat16_gives_the_same_predictions():
    test, recipe = labelled(50, 2), Recipe(60, 50, hidden=16)
    plain, fast = (
        trained(recipe, each).predict(test.features) for each in (FLOAT32, Hardware("cpu", torch.bfloat16))
    )
    assert fast == pytest.approx(plain, abs=0.005)
    assert np.mean((fast >= 0.5) == test.targets) > 0.9


def test_a_prediction_does_not_depend_on_the_other_test_examples():
    model, features = trained(Recipe(2, 1, hidden=8)), labelled(50, 2).features
    assert model.predict(features[:1]) == pytest.approx(model.predict(features)[:1], abs=1e-6)


def test_the_weights_with_the_best_validation_are_kept(monkeypatch):
    def worse_after_ten(network, optimiser, steps, wanted):
        calls.append(None)
        descend(network, optimiser, steps, wanted if len(calls) <= 10 else 1 - wanted)

    calls, descend, test = [], paper.descend, labelled(50, 2)
    monkeypatch.setattr(paper, "descend", worse_after_ten)
    assert (
        np.mean((trained(Recipe(60, 60, hidden=None)).predict(test.features) >= 0.5) == test.targets) > 0.75
    )


@pytest.mark.parametrize("sigma", [0.5, 1.0])
def test_resampling_starts_at_the_annealing_and_reaches_sigma(monkeypatch, sigma):
    def record(network, optimiser, steps, wanted):
        changed = int(((steps[0, :, 0] > 0) != (steps[0, :, 1] > 0)).sum())
        seen.append([optimiser.param_groups[0]["lr"], changed, len(wanted) - changed])

    seen = []
    monkeypatch.setattr(paper, "descend", record)
    trained(Recipe(100, 50, sigma, hidden=None))
    (rate, changed, same), (late_rate, late_changed, late_same) = np.reshape(seen, (2, 50, 3)).mean(axis=1)
    assert (rate, late_rate, changed + same) == pytest.approx((0.01, 0.001, 200))
    assert (changed / same, late_changed / late_same) == pytest.approx((0.25, sigma), rel=0.06)


def test_steps_hold_the_gel_less_its_reference_the_wrench_and_the_force():
    def flat(levels):
        return [np.full((6, 8, 3), level, np.uint8) for level in levels]

    streams = {
        "tactile": Stream(np.arange(39) / 2, flat(range(39))),
        "tactile_reference": Stream([0], flat([200])),
        "wrench": Stream(np.arange(191) / 10, np.arange(191)[:, None] * np.ones(6)),
    }
    sequences = Sequences(("tactile", "rgb"), lambda frames: frames[:, 0, 0, :1], size=4, width=1)
    expected = [[2 * step - 200 + 128, np.nan, *[10 * step] * 6, 40] for step in range(20)]
    np.testing.assert_array_equal(sequences(Readings(streams, {"grip_force": 40}, {})), expected)
