"""Fit many guesses of the pose at once to depth, the outline and the touching fingers, and judge them.

Every measurement becomes a pull: a place in the object's frame, which should lie ``offset`` further back.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.models.in_hand.senses import SIZE, SKIN_RADIUS, Frame, View
from poseit_sim.models.in_hand.shape import Shape, dot, length

# Standard deviations in metres. A pull that is several times longer than its own counts for little.
_DEPTH_ERROR = 0.003
_OUTLINE_ERROR = 0.004
_CONTACT_ERROR = 0.002
_SLIDING = 0.0005
# How far the object moves between frames if nothing says that it has: radians, then metres.
_DRIFT = np.array([0.05] * 3 + [0.004] * 3, np.float32)
# Neighbouring pixels err together, so a whole view is worth at most this many measurements.
_INDEPENDENT_PIXELS = 40
_PIXELS_A_MEASUREMENT = 4
_OUTLINE_WORTH = 1.0
_FITS_WITHIN = 0.008
_SEEN_THROUGH = 0.012
# A pixel further off than this is of something else, however far it is.
_STRAY = 0.03


@dataclass(frozen=True)
class Guesses:
    """Poses of a ``Shape`` in the hand: (H, 3, 3) and (H, 3), in float32."""

    rotations: np.ndarray
    positions: np.ndarray

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: Any) -> "Guesses":
        return Guesses(self.rotations[which], self.positions[which])

    def __add__(self, others: "Guesses") -> "Guesses":
        return Guesses(
            np.concatenate([self.rotations, others.rotations], dtype=np.float32),
            np.concatenate([self.positions, others.positions], dtype=np.float32),
        )

    def inward(self, places: np.ndarray) -> np.ndarray:
        return (places - self.positions[:, None]) @ self.rotations

    def outward(self, places: np.ndarray) -> np.ndarray:
        return places @ self.rotations.swapaxes(1, 2) + self.positions[:, None]

    def stepped(self, steps: np.ndarray) -> "Guesses":
        """Turned and moved by (H, 6), in their own frames."""
        turns = Rotation.from_rotvec(steps[:, :3]).as_matrix().astype(np.float32)
        return Guesses(self.rotations @ turns, self.outward(steps[:, None, 3:])[:, 0])


class Misfit(NamedTuple):
    """How badly each guess explains a frame. ``agreement`` is the share of the view that lies on it."""

    vision: np.ndarray
    touch: np.ndarray
    agreement: np.ndarray


class _Pulls(NamedTuple):
    places: np.ndarray
    directions: np.ndarray
    distances: np.ndarray
    weights: np.ndarray


class Evidence:
    """One frame, of which at most ``detail`` pixels and as many of the shape's points are used."""

    def __init__(self, shape: Shape, frame: Frame, view: View | None, detail: int) -> None:
        self._shape, self._frame, self._view, self._detail = shape, frame, view, detail
        self._worth = min(view.pixels / _PIXELS_A_MEASUREMENT, _INDEPENDENT_PIXELS) if view else 0.0

    def settle(self, guesses: Guesses, slackness: tuple[float, ...]) -> Guesses:
        """One step for each factor, by which every error is widened, for guesses that start far off."""
        for slack in slackness:
            guesses = guesses.stepped(_solve(self._pulls(guesses, slack, 1.0), 0.0, _DRIFT * 4 * slack))
        return guesses

    def follow(self, guesses: Guesses, earlier: Frame, trust: float) -> Guesses:
        """From the frame before. Fingers that touch in both roll on the object, and carry it along."""
        held = self._frame.touching & earlier.touching
        axes, offsets = self._contacts(guesses, earlier.skins[held])
        gripped = axes - SKIN_RADIUS * offsets / length(offsets)[..., None]
        before, now = earlier.fingertips[held], self._frame.fingertips[held]
        on_skin = np.einsum("hfi,fij->hfj", guesses.outward(gripped) - before[..., 3], before[..., :3])
        carried = np.einsum("fij,hfj->hfi", now[..., :3], on_skin) + now[..., 3]
        near = _robust(length(offsets) - SKIN_RADIUS, 3 * _CONTACT_ERROR) * (3 * _CONTACT_ERROR) ** 2
        moved = np.zeros((len(guesses), 6), np.float32)
        for slack in (3.0, 1.0):
            places = guesses.inward(carried)
            weights = near * _robust(length(places - gripped), _SLIDING * slack) * slack**2
            rolling = [
                _Pulls(places, np.broadcast_to(axis, places.shape), (places - gripped) @ axis, weights)
                for axis in np.eye(3, dtype=np.float32)
            ]
            steps = _solve(self._pulls(guesses, 1.0, trust) + rolling, moved, _DRIFT)
            guesses, moved = guesses.stepped(steps), moved + steps
        return guesses

    def misfit(self, guesses: Guesses) -> Misfit:
        gaps = length(self._contacts(guesses, self._frame.skins[self._frame.touching])[1]) - SKIN_RADIUS
        touch = np.log1p(np.square(gaps / (2 * _CONTACT_ERROR))).sum(axis=1)
        if self._view is None:
            return Misfit(np.zeros(len(guesses)), touch, np.zeros(len(guesses)))
        gaps = length(self._shape.offsets(guesses.inward(self._view.points[: self._detail])))
        depths, rows, columns = self._projected(guesses)
        seen_through = (self._view.clear_to[rows, columns] > depths + _SEEN_THROUGH).mean(axis=1)
        vision = self._worth * np.log1p(np.square(gaps.clip(0, _STRAY) / (2 * _DEPTH_ERROR))).mean(axis=1)
        return Misfit(vision + _INDEPENDENT_PIXELS * seen_through, touch, (gaps < _FITS_WITHIN).mean(axis=1))

    def _pulls(self, guesses: Guesses, slack: float, trust: float) -> list[_Pulls]:
        axes, offsets = self._contacts(guesses, self._frame.skins[self._frame.touching])
        pulls = [_pull(axes, offsets, _CONTACT_ERROR * slack, 1.0, SKIN_RADIUS)]
        if self._view is not None and trust:
            places = guesses.inward(self._view.points[: self._detail])
            worth = trust * self._worth / places.shape[1]
            pulls.append(_pull(places, self._shape.offsets(places), _DEPTH_ERROR * slack, worth))
            depths, rows, columns = self._projected(guesses)
            astray = self._frame.depth[rows, columns] > depths + _SEEN_THROUGH
            sideways = (
                self._view.inward[rows, columns] * (astray * depths)[..., None] / self._frame.intrinsics[0, 0]
            )
            offsets = sideways @ (self._frame.rotation[:2] @ guesses.rotations)
            places = np.broadcast_to(self._shape.points[: self._detail], offsets.shape)
            pulls.append(_pull(places, offsets, _OUTLINE_ERROR * slack, trust * _OUTLINE_WORTH))
        return pulls

    def _contacts(self, guesses: Guesses, skins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each finger, the place on its axis that is nearest to the surface, and its offset from it."""
        places = guesses.inward(skins.reshape(-1, 3)).reshape(len(guesses), *skins.shape)
        offsets = self._shape.offsets(places)
        nearest = np.arange(len(guesses))[:, None], np.arange(len(skins)), length(offsets).argmin(axis=2)
        return places[nearest], offsets[nearest]

    def _projected(self, guesses: Guesses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        frame = self._frame
        seen = guesses.outward(self._shape.points[: self._detail]) @ (frame.intrinsics @ frame.rotation).T
        seen += frame.intrinsics @ frame.shift
        depths = np.maximum(seen[..., 2], 1e-3)
        pixels = (seen[..., :2] / depths[..., None] + 0.5).clip(0, SIZE - 1).astype(np.int32)
        return depths, pixels[..., 1], pixels[..., 0]


def _robust(distances: np.ndarray, error: float) -> np.ndarray:
    return 1 / (error**2 + distances**2 / 4)


def _pull(places: np.ndarray, offsets: np.ndarray, error: float, worth: float, wanted: float = 0.0) -> _Pulls:
    distances = length(offsets)
    directions = offsets / distances[..., None]
    return _Pulls(places, directions, distances - wanted, worth * _robust(distances - wanted, error))


def _solve(pulls: list[_Pulls], moved: np.ndarray | float, drift: np.ndarray) -> np.ndarray:
    """A Gauss-Newton step, which also counts what has been ``moved`` already against the drift."""
    places, directions, distances, weights = (np.concatenate(part, 1) for part in zip(*pulls, strict=True))
    slopes = np.concatenate([np.cross(places, directions), directions], axis=2)
    weighted = slopes.swapaxes(1, 2) * weights[:, None]
    gradient = dot(weighted, distances[:, None]) - moved / drift**2
    return np.linalg.solve(weighted @ slopes + np.diag(drift**-2), gradient[..., None])[..., 0]
