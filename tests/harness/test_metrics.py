import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn.calibration import calibration_curve
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from poseit_sim.harness.metrics import Terms, classification, first_choice, reliability, with_interval


def accuracy(correct, objects):
    return with_interval(
        classification(np.ones(len(correct)), correct * 1.0, np.ones(len(correct)))["accuracy"], objects
    )


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    targets, predictions, objects = rng.random(200) < 0.8, rng.random(200), rng.integers(0, 9, 200)
    terms = classification(targets * 1.0, predictions, np.ones(200))
    for name, reference in (("accuracy", accuracy_score), ("balanced_accuracy", balanced_accuracy_score)):
        assert with_interval(terms[name], objects)["mean"] == pytest.approx(
            reference(targets, predictions >= 0.5)
        )


@pytest.mark.parametrize("objects", [4, 26])
@pytest.mark.parametrize("skill", [(2, 2), (4, 1), (80, 20)])
def test_intervals_cover_the_true_accuracy(objects, skill):
    rng, names = np.random.default_rng(0), np.repeat(np.arange(objects), 9)
    draws = (rng.random(len(names)) < rng.beta(*skill, objects)[names] for _ in range(400))
    low, high = np.transpose([accuracy(correct, names)["ci95"] for correct in draws])
    truth = skill[0] / sum(skill)
    assert np.mean((low <= truth) & (truth <= high)) > 0.92


def test_with_an_object_for_each_episode_the_interval_is_wilsons():
    interval = accuracy(np.arange(500) < 400, np.arange(500))["ci95"]
    assert interval == pytest.approx(binomtest(400, 500).proportion_ci(method="wilson"), abs=1e-3)


def test_a_perfect_score_or_one_object_is_not_certain():
    assert accuracy(np.ones(36), np.arange(36) % 4)["ci95"][0] < 0.9
    assert accuracy(np.arange(36) < 30, np.zeros(36))["ci95"] == [0, 1]


def test_a_rate_is_only_as_certain_as_the_examples_that_it_counts():
    counted = (np.arange(100) < 10)[:, None] * 1.0
    low, _ = with_interval(Terms(counted, counted), np.arange(100))["ci95"]
    assert low == pytest.approx(binomtest(10, 10).proportion_ci(method="wilson").low, abs=0.01)


def test_weighted_auc_with_ties_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    targets, weights = rng.integers(0, 2, 200) * 1.0, rng.random(200)
    predictions = (0.3 * targets + 0.7 * rng.random(200)).round(1)
    terms = classification(targets, predictions, weights)["auc"].summed(np.arange(200), weights)
    assert with_interval(terms, np.arange(200) % 9)["mean"] == pytest.approx(
        roc_auc_score(targets, predictions, sample_weight=weights)
    )
    assert "auc" not in classification(np.ones(200), predictions, weights)


def test_auc_intervals_cover_the_true_auc():
    rng, objects, targets = np.random.default_rng(0), np.repeat(np.arange(26), 8), np.arange(208) % 2 * 1.0

    def interval():
        scores = targets + rng.normal(0, 0.5, (26, 2))[objects, targets.astype(int)] + rng.normal(0, 0.5, 208)
        return with_interval(classification(targets, norm.cdf(scores), np.ones(208))["auc"], objects)["ci95"]

    low, high = np.transpose([interval() for _ in range(300)])
    assert 0.92 < np.mean((low <= norm.cdf(1)) & (norm.cdf(1) <= high)) < 0.995


def test_calibration_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    predictions, weights = rng.random(2000), np.ones(2000)
    targets = (rng.random(2000) < 0.3 + 0.4 * predictions) * 1.0
    observed, predicted = calibration_curve(targets, predictions, n_bins=10)
    curve = reliability(targets, predictions, weights)
    assert [each["observed"] for each in curve] == pytest.approx(observed)
    error = with_interval(classification(targets, predictions, weights)["calibration_error"], np.arange(2000))
    assert error["mean"] == pytest.approx(np.abs(observed - predicted) @ [each["share"] for each in curve])


def test_tied_poses_share_the_choice():
    targets, scores = np.array([[1, 0, 0, 1], [0, 1, 0, 0]]), np.array([[0.9, 0.9, 0, 0], [0, 0.3, 0.2, 0]])
    assert (
        with_interval(first_choice(targets, scores, np.ones(2))["first_choice_holds"], ["a", "b"])["mean"]
        == 0.75
    )
