"""The BioTacs of one hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from poseit_sim.errors import InputError, require_within, unknown_choice
from poseit_sim.sensors.biotac.geometry import ELECTRODE_COUNT, onto_skin
from poseit_sim.sensors.biotac.preset import SHIPPED, Preset, load_preset
from poseit_sim.sensors.biotac.skin import FULL_SCALE, counts, patches, split_forces

# The threshold of the lab that recorded ObjectInHand.
TOUCH_COUNTS = 10
# The ranges of real sensors, in counts: the electrodes' mean level, the pressure, and ten minutes' drift.
_LEVELS, _PRESSURES, _DRIFTS = (3000, 3270), (1900, 2450), (32, 52)
_WARMING_SECONDS = 600.0
# Assumed deviations between sensors: of a level in counts, and of the logarithms of the two gains.
_LEVEL_SPREAD, _GAIN_SPREAD, _FORCE_SPREAD = 30, 0.1, 0.15
_ROUNDING_VARIANCE = 1 / 12
_FURTHEST_METRES = 0.2
_CONTACTS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class SkinContacts:
    """Any number C of contacts, each in the `*_biotac_link` frame of its finger. One value may stand for all.

    Attributes:
        finger: (C,) which sensor each touches.
        position: (C, 3) metres. The nearest place on the skin is used.
        force: (C, 3) newtons on the skin, friction included.
        curvature: (C,) of the object there, per metre: 0 for a face, 1 / radius for a ball or a corner.
        frame: (C,) the index of each one's time.
        normal: (C, 3) from the skin into the object. By default it is the skin's own.
    """

    finger: ArrayLike
    position: ArrayLike
    force: ArrayLike
    curvature: ArrayLike = 0.0
    frame: ArrayLike = 0
    normal: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class BioTacReading:
    """Each array starts with the axes of the times that were read. A dead finger gives zeros.

    Attributes:
        electrodes: (..., fingers, 19) float32 counts, less those at time 0.
        pressure: (..., fingers) likewise.
        touching: (..., fingers) whether that pressure is over `TOUCH_COUNTS`.
        raw_electrodes: (..., fingers, 19) int16 counts from 0 to 4095.
        raw_pressure: (..., fingers) likewise.
    """

    electrodes: np.ndarray
    pressure: np.ndarray
    touching: np.ndarray
    raw_electrodes: np.ndarray
    raw_pressure: np.ndarray


class BioTacs:
    """One sensor for each finger.

    Args:
        rng: Draws the sensors, and later their noise.
        dead: The indices of fingers that give zeros.
        preset: A preset, the name of the shipped one, or a file from `real2sim calibrate biotac`.
        variation: From 0, where every sensor is the preset's, to 1, where they differ as real ones do.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        fingers: int = 5,
        dead: Sequence[int] = (),
        preset: Preset | str | Path = SHIPPED,
        variation: float = 1.0,
    ) -> None:
        require_within("fingers", fingers, 1, 100)
        require_within("variation", variation, 0, 1)
        if unknown := [finger for finger in dead if finger not in range(fingers)]:
            raise unknown_choice("dead finger", unknown[0], range(fingers))
        self.preset = preset if isinstance(preset, Preset) else load_preset(preset)
        self._rng = rng
        self._alive = np.array([[finger not in dead] for finger in range(fingers)])
        each = (fingers, ELECTRODE_COUNT)
        rest = np.array([*self.preset.rest, self.preset.rest_pressure])
        levels = rng.normal(rest[:-1] - rest[:-1].mean(), _LEVEL_SPREAD, each)
        drawn = np.c_[levels + rng.uniform(*_LEVELS, (fingers, 1)), rng.uniform(*_PRESSURES, fingers)]
        self._rest = np.clip(rest + variation * (drawn - rest), 1, FULL_SCALE - 1)
        self._gains = rng.lognormal(0, variation * _GAIN_SPREAD, each)
        self._force_gains = rng.lognormal(0, variation * _FORCE_SPREAD, fingers)
        drifts = np.mean(_DRIFTS) + variation * (rng.uniform(*_DRIFTS, each) - np.mean(_DRIFTS))
        self._final_drifts = drifts / -np.expm1(-1)
        self._noise = np.sqrt(max(self.preset.noise**2 - _ROUNDING_VARIANCE, 0))

    def read(self, contacts: SkinContacts, times: ArrayLike = 0.0) -> BioTacReading:
        """Read at one time or at (T,) times, in seconds since the tare."""
        seconds = _numbers("times", times)
        if seconds.ndim > 1 or (seconds < 0).any():
            raise InputError("times must be one number of seconds or a list of them, from 0 up.")
        thinning, pressure = self._press(contacts, seconds.size)
        warmth = -np.expm1(-seconds.reshape(-1, 1, 1) / _WARMING_SECONDS)
        levels = self._rng.normal(0, self._noise, (seconds.size, *self._rest.shape))
        levels[..., :-1] += counts(self._rest[:, :-1], thinning * self._gains) + warmth * self._final_drifts
        levels[..., -1] += self._rest[:, -1] + pressure
        levels = levels.reshape(*seconds.shape, *self._rest.shape)
        raw = (np.rint(levels).clip(0, FULL_SCALE) * self._alive).astype(np.int16)
        tared = (raw - self._rest * self._alive).astype(np.float32)
        touching = tared[..., -1] > TOUCH_COUNTS
        return BioTacReading(tared[..., :-1], tared[..., -1], touching, raw[..., :-1], raw[..., -1])

    def _press(self, contacts: SkinContacts, frames: int) -> tuple[np.ndarray, np.ndarray]:
        """The (frames, fingers, 19) thinning of the fluid and its (frames, fingers) pressure."""
        skin, fingers = self.preset.skin, len(self._rest)
        places, normals = _places(contacts)
        count = len(places)
        finger = _indices("finger", contacts.finger, count, fingers)
        frame = _indices("frame", contacts.frame, count, frames)
        # A hollow touches a rigid fingertip at several points, each of which is a contact of its own.
        curvature = np.maximum(_numbers("curvature", contacts.curvature, (count,)), 0)
        presses, drags = split_forces(_numbers("force", contacts.force, (count, 3)), normals)
        felt = np.empty((count, 2 * ELECTRODE_COUNT))
        for start in range(0, count, _CONTACTS_AT_ONCE):
            part = slice(start, start + _CONTACTS_AT_ONCE)
            felt[part] = skin.weigh(patches(places[part], normals[part], curvature[part], skin.softness))
        sums = np.zeros((frames, fingers, 4 + felt.shape[1]))
        np.add.at(sums, (frame, finger), np.column_stack([presses, drags, felt * presses[:, None]]))
        sums *= self._force_gains[:, None]
        sums *= self.preset.fluid.slope(sums[..., :1])
        return skin.thinning(sums[..., 4:], sums[..., 0], sums[..., 1:4]), sums[..., 0]


def _places(contacts: SkinContacts) -> tuple[np.ndarray, np.ndarray]:
    position = _numbers("position", contacts.position)
    if position.size and (position.ndim > 2 or position.shape[-1:] != (3,)):
        raise InputError(f"position must have the shape (contacts, 3), not {position.shape}.")
    if (np.abs(position) > _FURTHEST_METRES).any():
        raise InputError("position is far from the skin. Give it in metres, in the BioTac's own frame.")
    places, normals = onto_skin(position.reshape(-1, 3))
    if contacts.normal is None:
        return places, normals
    given = _numbers("normal", contacts.normal, places.shape)
    lengths = np.linalg.norm(given, axis=1, keepdims=True)
    if not lengths.all():
        raise InputError("normal must not be zero.")
    return places, given / lengths


def _numbers(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> np.ndarray:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers.") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must be finite.")
    if shape is None or numbers.shape == shape:
        return numbers
    if numbers.shape != shape[1:] and (numbers.size or shape[0]):
        raise InputError(f"{name} must have the shape {shape}, to match position, not {numbers.shape}.")
    return np.resize(numbers, shape)


def _indices(name: str, values: ArrayLike, count: int, choices: int) -> np.ndarray:
    numbers = _numbers(name, values, (count,))
    indices = numbers.astype(int)
    if (wrong := (indices != numbers) | (indices < 0) | (indices >= choices)).any():
        raise InputError(f"{name} must be a whole number from 0 to {choices - 1}, not {numbers[wrong][0]:g}.")
    return indices
