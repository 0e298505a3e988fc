"""How well a fit renders presses that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from poseit_sim.sensors.gelsight import GelSight
from real2sim.calibration.gelsight.fit import LightFit
from real2sim.calibration.gelsight.presses import Ball, Press

FOLDS = 4
# Depth is not recorded, so each frame gets the best of these shares of the deepest press.
_DEPTHS = (0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_PANEL_WIDTH, _PRESSES_SHOWN, _ERROR_GAIN = 320, 4, 4


@dataclass(frozen=True, eq=False)
class Trial:
    """A real press, and its render by a fit that did not see it."""

    press: Press
    rendered: np.ndarray


def cross_validate(fit: LightFit, presses: Sequence[Press], ball: Ball) -> list[Trial]:
    size, indices = presses[0].usable.shape, range(len(presses))
    gels = [GelSight(fit.preset([k for k in indices if k % FOLDS != fold]), size) for fold in range(FOLDS)]
    return [Trial(press, _closest_render(gels[k % FOLDS], press, ball)) for k, press in enumerate(presses)]


def errors(press: Press, image: np.ndarray) -> dict[str, float]:
    """Mean errors in levels of 255, leaving out the markers. The ring runs from 1 to 2 contact radii."""
    radii = press.circle.distances(image.shape) / press.circle.radius
    contact, ring = (radii < 1) & press.usable, (radii >= 1) & (radii < 2) & press.usable
    difference = cv2.absdiff(image, press.image).astype(np.float32)
    return {
        "contact_l1": _mean(difference, contact),
        "contact_mse": _mean(difference**2, contact),
        "ring_l1": _mean(difference, ring),
        "frame_l1": _mean(difference, press.usable),
    }


def mean_errors(trials: Sequence[Trial]) -> dict[str, float]:
    each = [errors(trial.press, trial.rendered) for trial in trials]
    return {name: float(np.mean([scores[name] for scores in each])) for name in each[0]}


def picture(trials: Sequence[Trial]) -> np.ndarray:
    """Real beside rendered, for trials from the best to the worst."""
    ranked = sorted(trials, key=lambda trial: errors(trial.press, trial.rendered)["contact_l1"])
    rows = []
    for index in np.linspace(0, len(ranked) - 1, _PRESSES_SHOWN).round().astype(int):
        press, rendered = ranked[index].press, ranked[index].rendered
        marked = press.image.copy()
        cv2.circle(
            marked, (round(press.circle.x), round(press.circle.y)), round(press.circle.radius), (255,) * 3
        )
        scores = "contact {contact_l1:.2f}, ring {ring_l1:.2f}".format(**errors(press, rendered))
        rows.append(side_by_side(marked, rendered, press.image, (press.name, "rendered, held out", scores)))
    summary = "All held out, L1 of 255: contact {contact_l1:.2f}, ring {ring_l1:.2f}, frame {frame_l1:.2f}"
    return np.vstack([_caption(summary.format(**mean_errors(trials)), rows[0].shape[1]), *rows])


def side_by_side(
    left: np.ndarray, rendered: np.ndarray, real: np.ndarray, captions: Sequence[str]
) -> np.ndarray:
    """Two images and the rendered one's magnified error, with a caption for each."""
    difference = cv2.convertScaleAbs(cv2.absdiff(rendered, real), alpha=_ERROR_GAIN)
    texts = [*captions[:2], f"error x{_ERROR_GAIN}: {captions[2]}"]
    size = _PANEL_WIDTH, round(_PANEL_WIDTH * real.shape[0] / real.shape[1])
    panels = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (left, rendered, difference)]
    return np.vstack([np.hstack([_caption(text, _PANEL_WIDTH) for text in texts]), np.hstack(panels)])


def _closest_render(gel: GelSight, press: Press, ball: Ball) -> np.ndarray:
    near = (press.circle.distances(gel.size) < 2 * press.circle.radius) & press.usable
    deepest = ball.depth_map(press.circle, ball.deepest, gel.size)
    renders = (gel.render(deepest - (1 - share) * ball.deepest) for share in _DEPTHS)
    return min(renders, key=lambda image: _mean(cv2.absdiff(image, press.image), near))


def _mean(image: np.ndarray, where: np.ndarray) -> float:
    return float(np.mean(cv2.mean(image, where.view(np.uint8))[:3]))


def _caption(text: str, width: int) -> np.ndarray:
    strip = np.full((24, width, 3), 255, np.uint8)
    return cv2.putText(strip, text, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
