"""Scores, with 95% intervals that treat the object, or for poses the sequence, as the unit of sampling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation
from scipy.special import ndtri, stdtrit

_QUANTILE = 0.975
_BINS = 10
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Terms:
    """A metric as the mean of the rates ``hits.sum(0) / counts.sum(0)``. Each example is a row."""

    hits: np.ndarray
    counts: np.ndarray

    @property
    def mean(self) -> float:
        return float(np.mean(self.hits.sum(axis=0) / self.counts.sum(axis=0)))

    def summed(self, groups: np.ndarray, weights: np.ndarray) -> "Terms":
        """One row for each group, numbered from 0."""
        hits, counts = (
            np.stack([np.bincount(groups, column * weights) for column in values.T], axis=1)
            for values in (self.hits, self.counts)
        )
        return Terms(hits, counts)


def classification(targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> dict[str, Terms]:
    """AUC is left out where every target is the same."""
    right = correct(targets, predictions)[:, None]
    classes = (targets[:, None] == np.unique(targets)) * 1.0
    return {
        "accuracy": Terms(right, np.ones_like(right)),
        "balanced_accuracy": Terms(right * classes, classes),
        **({"auc": _auc(classes, predictions, weights)} if classes.shape[1] == 2 else {}),
        "calibration_error": _calibration_error(targets, predictions, weights),
    }


def correct(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return ((predictions >= 0.5) == targets) * 1.0


def reliability(targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> list[dict[str, float]]:
    """For each tenth of the probability range that is used: the mean prediction, and how often it held."""
    bins = _bins(predictions)
    return [
        {
            "predicted": float(np.average(predictions[inside], weights=weights[inside])),
            "observed": float(np.average(targets[inside], weights=weights[inside])),
            "share": float(weights[inside].sum() / weights.sum()),
        }
        for inside in bins == np.unique(bins)[:, None]
    ]


def _bins(predictions: np.ndarray) -> np.ndarray:
    return np.minimum(predictions * _BINS, _BINS - 1).astype(int)


def _calibration_error(targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> Terms:
    """The expected calibration error. Signed by its bin's sum, each example's gap adds up to it."""
    bins, gaps = _bins(predictions), predictions - targets
    signed = gaps * np.sign(np.bincount(bins, gaps * weights))[bins]
    return Terms(signed[:, None], np.ones((len(signed), 1)))


def _auc(classes: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> Terms:
    """From DeLong's placements: the share of the other label that each example is ranked rightly against."""
    _, level = np.unique(predictions, return_inverse=True)
    shares = (np.bincount(level, column * weights) / (column @ weights) for column in classes.T)
    unstable_below, stable_below = ((share.cumsum() - share / 2)[level] for share in shares)
    placements = np.stack([1 - stable_below, unstable_below], axis=1)
    auc = np.average(unstable_below, weights=classes[:, 1] * weights)
    # Terms average the two labels' rates, whereas the errors of the two placements add.
    return Terms((2 * placements - auc) * classes, classes)


def first_choice(targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> dict[str, Terms]:
    """How often the pose with the highest score holds. Poses that tie share the choice equally."""
    chosen = predictions == predictions.max(axis=1, keepdims=True)
    held = (targets * chosen).sum(axis=1, keepdims=True) / chosen.sum(axis=1, keepdims=True)
    return {"first_choice_holds": Terms(held, np.ones_like(held))}


def pose_errors(targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> dict[str, Terms]:
    """Metres and radians between rows of xyz + xyzw, with no allowance for symmetry."""
    turns = Rotation.from_quat(predictions[:, 3:]) * Rotation.from_quat(targets[:, 3:]).inv()
    errors = {
        "position_error": np.linalg.norm(predictions[:, :3] - targets[:, :3], axis=1),
        "angular_error": turns.magnitude(),
    }
    return {name: Terms(each[:, None], np.ones((len(each), 1))) for name, each in errors.items()}


def error_with_interval(terms: Terms, sequences: np.ndarray, most: float) -> dict[str, Any]:
    """Student's interval on the logarithm of an error, from leaving out each sequence in turn.

    Where an object has one sequence there is no variance, and the interval is from 0 to ``most``.
    """
    mean = terms.mean
    names, groups = np.unique(sequences, return_inverse=True)
    variance, most = _jackknife_variance(terms, groups), max(most, mean)
    if np.isnan(variance):
        return {"mean": mean, "ci95": [0.0, most]}
    t = stdtrit(len(names) - terms.hits.shape[1], _QUANTILE)
    factor = float(np.exp(t * np.sqrt(variance) / max(mean, _ROUNDING)))
    return {"mean": mean, "ci95": [mean / factor, min(mean * factor, most)]}


def with_interval(terms: Terms, objects: Sequence[str]) -> dict[str, Any]:
    """The metric and its interval.

    The variance comes from leaving out each object in turn. Percentiles of a bootstrap are far too narrow
    for a handful of objects, so the variance is widened by Student's t, is never less than that of
    independent episodes, and sets the effective sample size of a Wilson interval (after Korn and Graubard).
    """
    mean = float(np.clip(terms.mean, 0, 1))
    names, groups = np.unique(objects, return_inverse=True)
    by_object = _jackknife_variance(terms, groups)
    if np.isnan(by_object):
        return {"mean": mean, "ci95": [0.0, 1.0]}
    z, t = ndtri(_QUANTILE), stdtrit(len(names) - 1, _QUANTILE)
    variance = max(t**2 * by_object, z**2 * _jackknife_variance(terms, np.arange(len(groups))))
    # This is z^2 / n in Wilson's formula. A perfect score has no variance to estimate n from.
    spread = mean * (1 - mean)
    ratio = variance / spread if spread > _ROUNDING else t**2 / terms.counts.any(axis=1).sum()
    centre = (mean + ratio / 2) / (1 + ratio)
    half = np.sqrt(ratio * mean * (1 - mean) + ratio**2 / 4) / (1 + ratio)
    return {
        "mean": mean,
        "ci95": [float(np.clip(centre - half, 0, mean)), float(np.clip(centre + half, mean, 1))],
    }


def paired_gain(first: Terms, second: Terms, units: ArrayLike, also_within: float = 0.0) -> dict[str, Any]:
    """How far the first score lies above the second, which is on the same examples.

    The interval is Student's, from leaving out each unit of sampling in turn, and is never narrower than for
    independent examples. It is None where some rate rests on one unit alone, or nothing varies.

    Args:
        also_within: The half-width of an independent error, which widens the interval.
    """
    gaps = Terms(first.hits - second.hits, first.counts)
    names, groups = np.unique(units, return_inverse=True)
    if np.isnan(by_unit := _jackknife_variance(gaps, groups)):
        return {"mean": gaps.mean, "ci95": None}
    by_example = _jackknife_variance(gaps, np.arange(len(groups)))
    variance = max(stdtrit(len(names) - 1, _QUANTILE) ** 2 * by_unit, ndtri(_QUANTILE) ** 2 * by_example)
    half = float(np.sqrt(variance + also_within**2))
    return {"mean": gaps.mean, "ci95": around(gaps.mean, half)}


def around(mean: float, half_width: float) -> list[float] | None:
    return [mean - half_width, mean + half_width] if half_width > _ROUNDING else None


def _jackknife_variance(terms: Terms, groups: np.ndarray) -> float:
    """NaN where some rate rests on one group alone."""
    hits, counts = (
        np.stack([column.sum() - np.bincount(groups, column) for column in values.T])
        for values in (terms.hits, terms.counts)
    )
    if not counts.all():
        return np.nan
    left_out = (hits / counts).mean(axis=0)
    return (len(left_out) - 1) * left_out.var()
