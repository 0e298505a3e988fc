import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from poseit_sim.harness.metrics import classification, first_choice, with_interval


def accuracy(correct, objects):
    return with_interval(classification(np.ones(len(correct)), correct * 1.0)["accuracy"], objects)


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    targets, predictions, objects = rng.random(200) < 0.8, rng.random(200), rng.integers(0, 9, 200)
    terms = classification(targets * 1.0, predictions)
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


def test_tied_poses_share_the_choice():
    targets, scores = np.array([[1, 0, 0, 1], [0, 1, 0, 0]]), np.array([[0.9, 0.9, 0, 0], [0, 0.3, 0.2, 0]])
    assert with_interval(first_choice(targets, scores)["first_choice_holds"], ["a", "b"])["mean"] == 0.75
