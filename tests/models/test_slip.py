import cv2
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from poseit_sim.corpus import Stream
from poseit_sim.models import Readings
from poseit_sim.models.slip import SlipModel

FIRMNESS, SLIDING = 13, 19


def clip(imprint, markers, strength=30, frames=4):
    """The imprint and the markers move by these many pixels."""
    down, across = np.mgrid[:120, :160]
    images = []
    for share in np.linspace(0, 1, frames):
        x, y = across - 70 - share * imprint, down - 60
        ridges = strength * np.sin(x / 3) * np.exp(-(x**2 + y**2) / 900)
        image = (130 + ridges[..., None] * (1, 0, -1)).astype(np.uint8)
        for row, column in np.mgrid[8:120:16, 8:160:16].reshape(2, -1).T:
            cv2.circle(image, (round(16 * (column + share * markers)), 16 * row), 40, (0, 0, 0), -1, shift=4)
        images.append(image)
    return SlipModel().features(Readings({"tactile": Stream(np.arange(frames), images)}, {}, {}))


def test_an_imprint_that_rides_with_the_markers_is_told_from_one_that_slides():
    assert clip(imprint=5, markers=5)[SLIDING] < clip(imprint=5, markers=0)[SLIDING] - 1


def test_a_deeper_imprint_is_firmer():
    assert clip(0, 0, strength=30)[FIRMNESS] > clip(0, 0, strength=5)[FIRMNESS] + 1


def test_two_blank_frames_give_as_many_finite_features():
    blank = Readings({"tactile": Stream([0, 1], np.zeros((2, 30, 50, 3), np.uint8))}, {}, {})
    assert np.isfinite(SlipModel().features(blank)).sum() == len(clip(0, 0))


def sample(rng, count, rule):
    features = rng.uniform(-1, 1, (count, 10))
    return features, (features @ rule + rng.normal(0, 0.2, count) > 0.3) * 1.0


def test_from_scratch_it_is_balanced_logistic_regression():
    features, targets = sample(np.random.default_rng(0), 200, np.eye(10)[0])
    model, scores = SlipModel(), (features - features.mean(axis=0)) / features.std(axis=0)
    model.fit(features, targets, None)
    reference = LogisticRegression(C=0.5, class_weight="balanced", tol=1e-8).fit(scores, targets)
    assert model.predict(features) == pytest.approx(reference.predict_proba(scores)[:, 1], abs=0.001)


def test_fine_tuning_keeps_a_rule_until_enough_examples_overturn_it():
    rng, (old, new) = np.random.default_rng(0), np.eye(10)[:2]
    pretrained = SlipModel()
    pretrained.fit(*sample(rng, 500, old), None)
    for count, rule in ((3, old), (500, new)):
        model = SlipModel()
        model.load_state_dict(pretrained.state_dict())
        model.fit(*sample(rng, count, rule), None)
        features, targets = sample(rng, 500, rule)
        assert np.mean((model.predict(features) > 0.5) == targets) > 0.8
