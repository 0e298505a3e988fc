"""Finding where a ball touches the gel.

A ball's slope rises from its centre to the rim of the contact and then falls away, so its imprint is a
colour wheel with a sharp edge. The filter below matches that for any lights, and ignores even gradients.
"""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from real2sim.calibration.gelsight.folder import Circle

_SURROUND = 1.35
_RINGS = 64
_RADIUS_WHEN_SEARCHING = 14
_SHARES_OF_BALL = np.geomspace(0.25, 1.25, 14)


def find_circle(image: np.ndarray, ball_radius: float) -> tuple[Circle, float]:
    """The likeliest contact in a float32 image or difference of images, and its contrast in levels."""
    factor = min(1.0, _RADIUS_WHEN_SEARCHING / ball_radius)
    small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    rough = _best(small, np.maximum(_SHARES_OF_BALL * ball_radius * factor, 2))[0].scaled(1 / factor)

    factor = 2 * _RADIUS_WHEN_SEARCHING / rough.radius
    reach = round(rough.radius * _SURROUND * 1.4)
    patch = cv2.getRectSubPix(image, (2 * reach + 1,) * 2, (rough.x, rough.y))
    interpolation = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    patch = cv2.resize(patch, None, fx=factor, fy=factor, interpolation=interpolation)
    circle, contrast = _best(patch, 2 * _RADIUS_WHEN_SEARCHING * np.linspace(0.85, 1.15, 9))
    circle = Circle(circle.x, circle.y, _rim(patch, circle)).scaled(1 / factor)
    return Circle(circle.x + rough.x - reach, circle.y + rough.y - reach, circle.radius), contrast


def _rim(image: np.ndarray, circle: Circle) -> float:
    """The radius at which the wheel is strongest. The filter's edge lies further out, where it fades."""
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    rings = cv2.warpPolar(image, (_RINGS, _RINGS), (circle.x, circle.y), circle.radius, flags)
    strength = (abs(np.fft.rfft(rings, axis=0)[1]) ** 2).sum(axis=1)
    return circle.radius * (_RINGS // 2 + int(strength[_RINGS // 2 :].argmax())) / _RINGS


def _best(image: np.ndarray, radii: Iterable[float]) -> tuple[Circle, float]:
    found = []
    for radius in radii:
        kernel = _wheel(round(radius, 2))
        along_x, along_y = (
            cv2.filter2D(image, -1, k, borderType=cv2.BORDER_REPLICATE) for k in (kernel, kernel.T)
        )
        xx, xy, yy = (
            np.einsum("ijc,ijc->ij", a, b)
            for a, b in [(along_x, along_x), (along_x, along_y), (along_y, along_y)]
        )
        # An edge or a shadow changes colour along one direction only, and gives no determinant.
        _, peak, _, (x, y) = cv2.minMaxLoc(xx * yy - xy * xy)
        found.append((Circle(x, y, float(radius)), max(peak, 0) ** 0.25))
    return max(found, key=lambda each: each[1])


@lru_cache(64)
def _wheel(radius: float) -> np.ndarray:
    """Gives the rim's value for a ramp along x that ends at `radius`, and 0 for one that goes on."""
    reach = int(radius * _SURROUND) + 1
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] / radius
    inside, within = (((edge - np.hypot(x, y)) * radius + 0.5).clip(0, 1) for edge in (1, _SURROUND))
    wheel, ramp = x * (x**2 + y**2) * inside, x * (within - inside)
    kernel = wheel - ramp * (wheel * x).sum() / (ramp * x).sum()
    return (kernel / (kernel * x * inside).sum()).astype(np.float32)
