"""Scores, with 95% intervals that treat the object as the unit of sampling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

_QUANTILE = 0.975


@dataclass(frozen=True)
class Terms:
    """A metric as the mean of the rates ``hits.sum(0) / counts.sum(0)``. Each example is a row."""

    hits: np.ndarray
    counts: np.ndarray

    def summed(self, groups: np.ndarray, weights: np.ndarray) -> "Terms":
        """One row for each group, numbered from 0."""
        hits, counts = (
            np.stack([np.bincount(groups, column * weights) for column in values.T], axis=1)
            for values in (self.hits, self.counts)
        )
        return Terms(hits, counts)


def classification(targets: np.ndarray, predictions: np.ndarray) -> dict[str, Terms]:
    correct = ((predictions >= 0.5) == targets)[:, None] * 1.0
    classes = (targets[:, None] == np.unique(targets)) * 1.0
    return {
        "accuracy": Terms(correct, np.ones_like(correct)),
        "balanced_accuracy": Terms(correct * classes, classes),
    }


def first_choice(targets: np.ndarray, predictions: np.ndarray) -> dict[str, Terms]:
    """How often the pose with the highest score holds. Poses that tie share the choice equally."""
    chosen = predictions == predictions.max(axis=1, keepdims=True)
    held = (targets * chosen).sum(axis=1, keepdims=True) / chosen.sum(axis=1, keepdims=True)
    return {"first_choice_holds": Terms(held, np.ones_like(held))}


def with_interval(terms: Terms, objects: Sequence[str]) -> dict[str, Any]:
    """The metric and its interval.

    The variance comes from leaving out each object in turn. Percentiles of a bootstrap are far too narrow
    for a handful of objects, so the variance is widened by Student's t, is never less than that of
    independent episodes, and sets the effective sample size of a Wilson interval (after Korn and Graubard).
    """
    mean = float(np.mean(terms.hits.sum(axis=0) / terms.counts.sum(axis=0)))
    names, groups = np.unique(objects, return_inverse=True)
    by_object = _jackknife_variance(terms, groups)
    if np.isnan(by_object):
        return {"mean": mean, "ci95": [0.0, 1.0]}
    z, t = ndtri(_QUANTILE), stdtrit(len(names) - 1, _QUANTILE)
    variance = max(t**2 * by_object, z**2 * _jackknife_variance(terms, np.arange(len(groups))))
    # This is z^2 / n in Wilson's formula. A perfect score has no variance to estimate n from.
    ratio = variance / (mean * (1 - mean)) if 0 < mean < 1 else t**2 / len(groups)
    centre = (mean + ratio / 2) / (1 + ratio)
    half = np.sqrt(ratio * mean * (1 - mean) + ratio**2 / 4) / (1 + ratio)
    return {
        "mean": mean,
        "ci95": [float(np.clip(centre - half, 0, mean)), float(np.clip(centre + half, mean, 1))],
    }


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
