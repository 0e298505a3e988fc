"""The default model of the slip task."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from poseit_sim.models.interface import Readings
from poseit_sim.models.window import window_features

# Weights of the priors, counted in examples, so that they fade as the corpus grows.
_PRIOR_PER_FEATURE = 0.1
_BIAS_PRIOR, _TUNED_BIAS_PRIOR, _TRUST_PRIOR = 0.001, 0.5, 10.0
# A model is surer on its own domain than it has reason to be on another.
_TRUST = 0.5
# In standard deviations. Another sensor can put one feature far outside the training range.
_CLIP = 3.0
_ROWS = ("mean", "inverse_deviation", "weights")


class SlipModel:
    """Logistic regression that weighs both labels equally, since their shares differ between datasets.

    Fine-tuning learns how far to trust the loaded model, and adds a correction in the new data's own scale.
    The state therefore has a row for each time that the model was fitted.
    """

    thread_safe = True

    def __init__(self) -> None:
        self._state: dict[str, np.ndarray] = {}

    def features(self, readings: Readings) -> np.ndarray:
        return window_features(readings)

    def fit(self, features: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        count, old = features.shape[1], self._state
        mean, deviation = features.mean(axis=0), features.std(axis=0)
        inverse = np.divide(1, deviation, out=np.zeros(count), where=deviation > 1e-9)
        known = self._logits(features) if old else np.zeros(len(features))
        inputs = np.c_[_standardised(features, mean, inverse), np.ones(len(features)), known]
        bias_prior = _TUNED_BIAS_PRIOR if old else _BIAS_PRIOR
        priors = np.r_[np.full(count, _PRIOR_PER_FEATURE * count), bias_prior, _TRUST_PRIOR]
        *weights, bias, trust = _regression(inputs, targets, np.r_[np.zeros(count + 1), _TRUST], priors)
        new = {name: np.array([row]) for name, row in zip(_ROWS, (mean, inverse, weights), strict=True)}
        if old:
            old = old | {"weights": trust * old["weights"]}
            new, bias = {name: np.r_[old[name], new[name]] for name in _ROWS}, bias + trust * old["bias"]
        self._state = new | {"bias": np.atleast_1d(bias)}

    def predict(self, features: np.ndarray) -> np.ndarray:
        return expit(self._logits(features))

    def state_dict(self) -> dict[str, np.ndarray]:
        return self._state

    def load_state_dict(self, state: dict[str, np.ndarray]) -> None:
        self._state = dict(state)

    def _logits(self, features: np.ndarray) -> np.ndarray:
        mean, inverse, weights = (self._state[name] for name in _ROWS)
        scores = _standardised(features[:, None], mean, inverse)
        return (scores * weights).sum(axis=(1, 2)) + self._state["bias"]


def _standardised(features: np.ndarray, mean: np.ndarray, inverse_deviation: np.ndarray) -> np.ndarray:
    return ((features - mean) * inverse_deviation).clip(-_CLIP, _CLIP)


def _regression(
    inputs: np.ndarray, targets: np.ndarray, anchors: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Balanced logistic regression in which each weight is pulled towards its own anchor."""
    signed = inputs * (2 * targets - 1)[:, None]
    importance = 0.5 / np.where(targets > 0, targets.mean(), 1 - targets.mean())

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins, pull = signed @ weights, priors * (weights - anchors)
        value = pull @ (weights - anchors) - importance @ log_expit(margins)
        return value, 2 * pull - (importance * expit(-margins)) @ signed

    return minimize(loss, anchors, jac=True, method="L-BFGS-B", tol=1e-10).x
