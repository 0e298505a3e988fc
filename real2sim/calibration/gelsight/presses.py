"""Ball presses, checked and ready to fit."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from poseit_sim.errors import InputError
from real2sim.calibration.gelsight.background import Dots, filled
from real2sim.calibration.gelsight.circles import find_circle
from real2sim.calibration.gelsight.folder import Circle, Folder

FEWEST_PRESSES = 5
MOST_PRESSES = 64

# Contrasts of a colour wheel: in levels, or as shares of the typical press's.
_FAINTEST_PRESS, _FAINTEST_SHARE = 3.0, 0.25
_CLEAR_PRESS, _PRESSED_BACKGROUND_SHARE = 18.0, 0.4
_WIDEST_CONTACT = 1.25
_SMALLEST_BALL = 4
_LONGEST_SHADOW = 0.004
_MARK_SHARE = 0.6
_COMPARED_SIZE, _DRIFT_CELLS = (80, 60), 6
_ROD_DEPTH = 0.0015


@dataclass(frozen=True)
class Ball:
    """Both in metres: the ball's radius, and the side of a pixel on the gel."""

    radius: float
    pixel: float

    def depth_map(self, circle: Circle, depth: float, size: tuple[int, ...]) -> np.ndarray:
        squared = self.radius**2 - (circle.distances(size) * self.pixel) ** 2
        return np.maximum(np.sqrt(np.maximum(squared, 0)) + float(depth - self.radius), 0) * (squared > 0)

    @property
    def deepest(self) -> float:
        """A small ball on a rod can go in further than its radius."""
        return max(self.radius, _ROD_DEPTH)

    def depth_of(self, circle: Circle) -> float:
        """At which the resting gel would cut the ball in that circle."""
        return self.radius - max(self.radius**2 - (circle.radius * self.pixel) ** 2, 0) ** 0.5


@dataclass(frozen=True, eq=False)
class Press:
    """One frame. `usable` is false wherever a marker is, or was in the background."""

    name: str
    image: np.ndarray
    usable: np.ndarray
    circle: Circle


def read_presses(folder: Folder, dots: Dots, ball: Ball) -> tuple[list[Press], list[str]]:
    """The presses, of which at most MOST_PRESSES are read, and the names of frames that show no contact."""
    ball_pixels = ball.radius / ball.pixel
    if not _SMALLEST_BALL <= ball_pixels <= max(folder.background.shape):
        raise InputError(
            f"The ball's radius comes to {ball_pixels / folder.reduction:.3g} pixels, in frames that are "
            f"{folder.size[1]} wide. Check --ball-radius-mm and --mm-per-pixel."
        )
    files = list(folder.presses)
    _require_enough(len(files), folder.background_file.parent, [])
    at_rest = dots.covered(folder.background)
    gel = filled(folder.background, at_rest)
    presses, contrasts, changes = [], [], []
    for index in np.linspace(0, len(files) - 1, min(len(files), MOST_PRESSES)).round().astype(int):
        image = folder.read(files[index])
        covered = at_rest | dots.covered(image)
        change = filled(image - gel, covered)
        circle, contrast = find_circle(change, ball_pixels)
        presses.append(Press(files[index].name, image, ~covered, folder.presses[files[index]] or circle))
        contrasts.append(contrast)
        change[circle.distances(change.shape) < circle.radius + _LONGEST_SHADOW / ball.pixel] = np.nan
        changes.append(cv2.resize(change, _COMPARED_SIZE, interpolation=cv2.INTER_AREA))

    typical = float(np.median(contrasts))
    require_untouched(folder, gel, ball_pixels, max(_PRESSED_BACKGROUND_SHARE * typical, _FAINTEST_PRESS))
    faintest = max(_FAINTEST_PRESS, _FAINTEST_SHARE * typical)
    skipped = [press.name for press, contrast in zip(presses, contrasts, strict=True) if contrast < faintest]
    presses = [press for press in presses if press.name not in skipped]
    _require_enough(len(presses), folder.background_file.parent, skipped)
    _require_same_gel(folder, np.array(changes), _MARK_SHARE * typical)
    if (radius := np.median([press.circle.radius for press in presses])) > _WIDEST_CONTACT * ball_pixels:
        raise InputError(
            f"The contacts' radius is about {radius * ball.pixel * 1000:.2f} mm, more than the ball's "
            f"{ball.radius * 1000:g} mm. Check --ball-radius-mm and --mm-per-pixel."
        )
    return presses, skipped


def require_untouched(folder: Folder, gel: np.ndarray, radius: float, contrast: float = _CLEAR_PRESS) -> None:
    """Refuse a background, given without its markers, that shows a round contact of up to `radius` pixels."""
    circle, found = find_circle(gel, radius)
    if found > contrast:
        raise _touched(folder, circle.scaled(1 / folder.reduction))


def _require_same_gel(folder: Folder, changes: np.ndarray, contrast: float) -> None:
    """Refuse a background with any mark that most presses lack. `changes` is NaN near their contacts."""
    usual = np.ma.median(np.ma.masked_invalid(changes), axis=0).filled(0).astype(np.float32)
    usual[np.isfinite(changes).sum(axis=0) < len(changes) / 2] = 0
    # Lights drift smoothly, and most of all at the borders.
    marks = np.linalg.norm(usual - cv2.GaussianBlur(usual, (0, 0), _DRIFT_CELLS), axis=2)
    inner = np.pad(np.ones(np.subtract(marks.shape, 2 * _DRIFT_CELLS), np.uint8), _DRIFT_CELLS)
    _, strongest, _, place = cv2.minMaxLoc(marks, inner)
    if strongest > contrast:
        x, y = np.add(place, 0.5) / _COMPARED_SIZE * folder.size[::-1]
        raise _touched(folder, Circle(x, y, 0))


def _touched(folder: Folder, place: Circle) -> InputError:
    return InputError(
        f"The background {folder.background_file} shows a contact near x={place.x:.0f}, y={place.y:.0f}. "
        "Use a frame in which nothing touches the gel."
    )


def _require_enough(count: int, folder: Path, skipped: list[str]) -> None:
    if count < FEWEST_PRESSES:
        untouched = f" ({len(skipped)} more frames show no contact)" if skipped else ""
        raise InputError(
            f"Too few presses: {folder} has {count}{untouched}, and a fit needs at least {FEWEST_PRESSES}. "
            "Add presses across the pad, or leave out --ball-radius-mm and give the background alone."
        )
