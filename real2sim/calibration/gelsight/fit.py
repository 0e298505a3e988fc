"""Fitting the lights. Given the gel's shape, the image is linear in a preset's shading and shadows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import scipy.linalg

from poseit_sim.render.devices import HOST
from poseit_sim.render.gel_shading import DEPTH_TERM, TERMS
from poseit_sim.sensors.gelsight import Preset
from poseit_sim.sensors.gelsight.grids import centres, cosines, evaluate
from poseit_sim.sensors.gelsight.optics import MM_PER_METRE, Optics
from real2sim.calibration.gelsight.presses import Ball, Press

_ORDERS = (4, 5)
# Inner and outer distance in contact radii, and how many pixels of each press are drawn from there.
_ZONES = ((0, 1, 600), (1, 2, 500), (2, 4, 200), (4, np.inf, 100))
_DRAPE_WIDTHS = (0.00035, 0.0002, 0.0006)
_SHADOW_LENGTHS = (0.002, 0.0013, 0.0028)
# The gel leaves a ball before the resting surface would, so a press is deeper than its circle implies.
_DEEPENINGS = (1.25, 1.0, 1.55, 2.5)
_DEPTH_STEPS = (1.0, 0.8, 1.25)
_PRIOR = 0.5
# A contact of a smaller radius, in metres, has no level middle from which to tell the colour of depth alone.
_NARROW_CONTACT, _RULED_OUT = 0.0008, 1e7


@dataclass(frozen=True)
class _Shape:
    drape_width: float
    shadow_length: float
    depths: tuple[float, ...]


class LightFit:
    """Fits any subset of some presses, sharing the work that they have in common."""

    def __init__(self, untouched: Preset, presses: Sequence[Press], ball: Ball) -> None:
        self._untouched, self._presses, self._ball = untouched, presses, ball
        self._size = height, width = presses[0].usable.shape
        gel = evaluate(untouched.background, centres(height), centres(width)).transpose(1, 2, 0)
        rng = np.random.default_rng(0)
        self._pixels = [_draw_pixels(press, rng) for press in presses]
        self._changes, self._places = [], []
        for press, (rows, columns) in zip(presses, (pixels.T for pixels in self._pixels), strict=True):
            self._changes.append(press.image[rows, columns] - gel[rows, columns])
            down, across = (
                cosines((rows + 0.5) / height, _ORDERS[0]),
                cosines((columns + 0.5) / width, _ORDERS[1]),
            )
            self._places.append(_products(down, across))
        self._optics, self._features = cache(self._make_optics), cache(self._make_features)

    def preset(self, chosen: Sequence[int]) -> Preset:
        """Search the gel's shape one setting at a time, solving for the lights at each."""
        solve = cache(lambda shape: self._solve(chosen, shape))

        def best(*shapes: _Shape) -> _Shape:
            return min(shapes, key=lambda shape: solve(shape)[0])

        least = [self._ball.depth_of(press.circle) for press in self._presses]
        depths = [tuple(min(depth * factor, self._ball.deepest) for depth in least) for factor in _DEEPENINGS]
        shape = best(*(_Shape(_DRAPE_WIDTHS[0], _SHADOW_LENGTHS[0], each) for each in depths))
        shape = best(*(replace(shape, drape_width=width) for width in _DRAPE_WIDTHS))
        shape = best(*(replace(shape, shadow_length=length) for length in _SHADOW_LENGTHS))
        shape = best(shape, self._with_better_depths(chosen, shape, solve(shape)[1]))
        series = solve(shape)[1].T.reshape(3, -1, *_ORDERS)
        lengths = shape.drape_width, shape.shadow_length
        overhang = max(self._features(k, *lengths, shape.depths[k])[:, TERMS:].max() for k in chosen)
        return replace(
            self._untouched,
            shading=series[:, :TERMS],
            shadows=series[:, TERMS:],
            drape_width=shape.drape_width,
            shadow_length=shape.shadow_length,
            tallest_shadow=float(overhang) / MM_PER_METRE,
        )

    def _with_better_depths(self, chosen: Sequence[int], shape: _Shape, weights: np.ndarray) -> _Shape:
        depths = list(shape.depths)
        for k in chosen:
            tried = [min(depths[k] * step, self._ball.deepest) for step in _DEPTH_STEPS]
            errors = [abs(self._design(k, shape, each) @ weights - self._changes[k]).sum() for each in tried]
            depths[k] = tried[int(np.argmin(errors))]
        return replace(shape, depths=tuple(depths))

    def _solve(self, chosen: Sequence[int], shape: _Shape) -> tuple[float, np.ndarray]:
        """The penalised squared error, and the weights.

        The penalty favours lights that vary slowly across the pad, so that where no ball was pressed
        they fall back on their mean.
        """
        roughness = (1 + np.add.outer(np.arange(_ORDERS[0]) ** 2, np.arange(_ORDERS[1]) ** 2)) ** 2
        normal, moment, total = 0.0, 0.0, 0.0
        for k in chosen:
            design, change = self._design(k, shape, shape.depths[k]), self._changes[k]
            normal += (design.T @ design).astype(np.float64)
            moment += (design.T @ change).astype(np.float64)
            total += float((change**2).sum())
        penalty = np.resize(_PRIOR * roughness, (design.shape[1] // roughness.size, roughness.size))
        if np.median([self._presses[k].circle.radius for k in chosen]) * self._ball.pixel < _NARROW_CONTACT:
            penalty[DEPTH_TERM] = _RULED_OUT
        weights = scipy.linalg.solve(normal + np.diag(penalty.ravel()), moment, assume_a="pos")
        return total - (weights * moment).sum(), weights.astype(np.float32)

    def _design(self, k: int, shape: _Shape, depth: float) -> np.ndarray:
        return _products(self._features(k, shape.drape_width, shape.shadow_length, depth), self._places[k])

    def _make_features(self, k: int, drape_width: float, shadow_length: float, depth: float) -> np.ndarray:
        depth_map = self._ball.depth_map(self._presses[k].circle, depth, self._size)
        return self._optics(drape_width, shadow_length).features(depth_map, self._pixels[k])

    def _make_optics(self, drape_width: float, shadow_length: float) -> Optics:
        preset = replace(self._untouched, drape_width=drape_width, shadow_length=shadow_length)
        return Optics(preset, self._size, HOST)


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ni,nj->nij", first, second).reshape(len(first), -1)


def _draw_pixels(press: Press, rng: np.random.Generator) -> np.ndarray:
    radii = press.circle.distances(press.usable.shape) / press.circle.radius
    drawn = []
    for inner, outer, count in _ZONES:
        zone = np.flatnonzero(press.usable & (radii >= inner) & (radii < outer))
        drawn.append(rng.choice(zone, count if len(zone) else 0))
    return np.column_stack(np.unravel_index(np.concatenate(drawn), radii.shape)).astype(np.int32)
