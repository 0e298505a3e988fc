"""Matrices that act along one axis of the pad. `rows @ field @ columns.T` applies one to each axis."""

import numpy as np

from poseit_sim.render.gel_shading import GRID

# The drape is worked out on the fine grid. Shadows and marker motion, which are smoother, on the coarse one.
FINE = GRID
COARSE = (GRID[0] // 2, GRID[1] // 2)
_CUT_OFF = np.exp(-(3.5**2) / 2)


def centres(count: int) -> np.ndarray:
    """Of `count` cells that tile an axis, as fractions of it."""
    return (np.arange(count) + 0.5) / count


def cosines(fractions: np.ndarray, orders: int, zoom: float = 1.0) -> np.ndarray:
    """From a cosine series over the pad to its values at some fractions of a zoomed view."""
    on_pad = 0.5 + (fractions - 0.5) / zoom
    return np.cos(np.outer(np.pi * on_pad, np.arange(orders)).astype(np.float32))


def evaluate(series: np.ndarray, down: np.ndarray, across: np.ndarray, zoom: float = 1.0) -> np.ndarray:
    """Cosine series, over their last two axes, at the given fractions of the view's height and width."""
    series = series[..., : len(down), : len(across)]
    return cosines(down, series.shape[-2], zoom) @ series @ cosines(across, series.shape[-1], zoom).T


def series_of(values: np.ndarray, orders: tuple[int, int]) -> np.ndarray:
    """The cosine series, cut at `orders`, that best fits values in cells that tile the pad."""
    rows, columns = (cosines(centres(n), min(k, n)) for n, k in zip(values.shape[-2:], orders, strict=True))
    return (rows / (rows**2).sum(0)).T @ values.astype(np.float32) @ (columns / (columns**2).sum(0))


def bell(fractions: np.ndarray, cells: int, width: float) -> np.ndarray:
    """From cells to Gaussian-weighted sums around some fractions. Far cells count exactly 0."""
    width = max(width, 0.4 / cells)
    return np.maximum(np.exp(-(((fractions[:, None] - centres(cells)) / width) ** 2) / 2) - _CUT_OFF, 0)


def blur(fractions: np.ndarray, cells: int, width: float) -> np.ndarray:
    """Like `bell`, for means: a field is taken to go on unchanged beyond the view."""
    weights = bell(fractions.clip(0, 1), cells, width)
    return weights / weights.sum(axis=1, keepdims=True)


def resample(fractions: np.ndarray, cells: int) -> np.ndarray:
    """From cells to linear interpolation at some fractions."""
    places = (fractions * cells - 0.5).clip(0, cells - 1)
    return np.maximum(1 - abs(places[:, None] - np.arange(cells)), 0)
