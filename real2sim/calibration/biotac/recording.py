"""The two kinds of recording: a tracked plate with no force, and the probe of Ruppel et al. (2018)."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from scipy import ndimage

from poseit_sim.corpus.tables import MAX_BYTES, parse_table
from poseit_sim.errors import InputError
from poseit_sim.sensors.biotac.geometry import ELECTRODE_COUNT, SKIN_RADIUS, onto_skin
from poseit_sim.sensors.biotac.skin import FULL_SCALE, split_forces

PLATE, PROBE = "plate", "probe"
_PLATE_COLUMNS = ["pdc", *(f"e{n + 1}" for n in range(ELECTRODE_COUNT)), "dir_x", "dir_y", "dir_z"]
_PROBE_COLUMNS = [
    "field.tactiles0.pdc",
    *(f"field.tactiles0.electrodes{n}" for n in range(ELECTRODE_COUNT)),
    *(f"field.{vector}.{axis}" for vector in ("position", "wrench.force") for axis in "xyz"),
]
_CHANNELS = 1 + ELECTRODE_COUNT
_REST_ROWS = 200
_LOWEST_REST = 500
_CONTACT_COUNTS, _PRESSED_REST_COUNTS = 30, 50
_CONTACT_NEWTONS, _IDLE_NEWTONS = 0.3, 0.1
_PROBE_RADIUS = 0.002
_FURTHEST_FROM_SKIN = 0.01
# A press that flickers about the threshold must not fall on both sides of a split.
_ROWS_BETWEEN_PRESSES = 20


@dataclass(frozen=True, eq=False)
class Touches:
    """The N rows of a recording that have a contact, in the BioTac's frame.

    Attributes:
        press: (N,) which press each belongs to, counted from 0.
        pressure: (N,) tared counts.
        electrodes: (N, 19) tared counts.
        inputs: (N, any) what a predictor is given: direction and pressure, or position and force.
        places: (N, 3) on the skin.
        normals: (N, 3) out of the skin.
        curvature: (N,) of the plate or the probe.
        forces: (N, 3) newtons on the skin. Zero for a plate, whose force is unknown.
    """

    press: np.ndarray
    pressure: np.ndarray
    electrodes: np.ndarray
    inputs: np.ndarray
    places: np.ndarray
    normals: np.ndarray
    curvature: np.ndarray
    forces: np.ndarray

    def __len__(self) -> int:
        return len(self.press)

    def __getitem__(self, rows: np.ndarray | slice) -> "Touches":
        return Touches(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def presses(self) -> int:
        return len(np.unique(self.press))


@dataclass(frozen=True, eq=False)
class Recording:
    """`idle` is (rows, 20) raw counts with nothing touching: the pressure, then the electrodes."""

    kind: str
    touches: Touches
    idle: np.ndarray

    @property
    def rest(self) -> np.ndarray:
        return self.idle[:_REST_ROWS].mean(axis=0)

    @property
    def noise(self) -> float:
        return float(np.median(self.idle[:_REST_ROWS].std(axis=0)))


def read_recording(path: Path) -> Recording:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    data = path.read_bytes()
    if b"field." in data[:8192].replace(b"\0", b"").lower():
        return _probe(path, _values(data, path, _PROBE_COLUMNS))
    return _plate(path, _values(data, path, _PLATE_COLUMNS))


def _values(data: bytes, path: Path, columns: list[str]) -> np.ndarray:
    rows, lines = [], []
    for row in parse_table(data, str(path), columns):
        rows.append(np.array([row.number(column) for column in columns]))
        lines.append(row.where)
    if len(rows) <= _REST_ROWS:
        raise InputError(f"{path} has {len(rows)} rows. It needs {_REST_ROWS} untouched ones, and presses.")
    values = np.array(rows)
    wrong = ~np.isfinite(values)
    wrong[:, :_CHANNELS] |= (values[:, :_CHANNELS] < 0) | (values[:, :_CHANNELS] > FULL_SCALE)
    if wrong.any():
        line, column = np.argwhere(wrong)[0]
        expected = f"raw counts from 0 to {FULL_SCALE}" if column < _CHANNELS else "a finite number"
        raise InputError(f"{lines[line]}: {columns[column]} is {values[line, column]:g}, not {expected}.")
    return values


def _plate(path: Path, values: np.ndarray) -> Recording:
    idle = values[:_REST_ROWS, :_CHANNELS]
    _require_raw(path, idle)
    tared = values[:, :_CHANNELS] - idle.mean(axis=0)
    if np.percentile(tared[:, 0], 1) < -_PRESSED_REST_COUNTS:
        raise InputError(f"The first {_REST_ROWS} rows of {path} must be untouched, but their pdc is raised.")
    touched = tared[:, 0] > _CONTACT_COUNTS
    press = _presses(touched, f"{path} has no contact: pdc never rises by {_CONTACT_COUNTS}.")
    tared, directions = tared[touched], values[touched, _CHANNELS:]
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    if not lengths.all():
        raise InputError(f"{path} has a contact whose dir_x, dir_y and dir_z are all 0.")
    normals = directions / lengths * (-1, 1, -1)
    touches = Touches(
        press=press,
        pressure=tared[:, 0],
        electrodes=tared[:, 1:],
        inputs=np.c_[normals, tared[:, 0]],
        places=SKIN_RADIUS * normals,
        normals=normals,
        curvature=np.zeros(len(press)),
        forces=np.zeros_like(normals),
    )
    return Recording(PLATE, touches, idle)


def _probe(path: Path, values: np.ndarray) -> Recording:
    raw, positions, forces = np.split(values, [_CHANNELS, _CHANNELS + 3], axis=1)
    newtons = np.linalg.norm(forces, axis=1)
    touched, idle = newtons > _CONTACT_NEWTONS, newtons < _IDLE_NEWTONS
    press = _presses(touched, f"{path} has no contact: the force never reaches {_CONTACT_NEWTONS} N.")
    if idle.sum() < _REST_ROWS:
        raise InputError(f"{path} needs {_REST_ROWS} untouched rows, with a force under {_IDLE_NEWTONS} N.")
    _require_raw(path, raw[idle])
    tared = raw[touched] - _baseline(raw, idle, np.flatnonzero(touched))
    positions, forces = positions[touched], forces[touched]
    places, normals = onto_skin(positions)
    if np.median(np.linalg.norm(positions - places, axis=1)) > _FURTHEST_FROM_SKIN:
        raise InputError(f"The probe is far from the skin in {path}. Give metres, in the BioTac's frame.")
    # The file may hold the force on the probe or on the skin, and a probe can only push.
    if split_forces(forces, normals)[0].sum() < split_forces(-forces, normals)[0].sum():
        forces = -forces
    touches = Touches(
        press=press,
        pressure=tared[:, 0],
        electrodes=tared[:, 1:],
        inputs=np.c_[positions, forces],
        places=places,
        normals=normals,
        curvature=np.full(len(press), 1 / _PROBE_RADIUS),
        forces=forces,
    )
    return Recording(PROBE, touches, raw[idle])


def _require_raw(path: Path, idle: np.ndarray) -> None:
    rest = idle[:_REST_ROWS].mean(axis=0)
    if (wrong := np.flatnonzero((rest < _LOWEST_REST) | (rest >= FULL_SCALE))).size:
        channel = f"Electrode {wrong[0]}" if wrong[0] else "The pressure"
        raise InputError(
            f"{channel} rests at {rest[wrong[0]]:.4g} in {path}. Give the raw counts of a working sensor, "
            "not tared, and with no separator of thousands."
        )


def _baseline(raw: np.ndarray, idle: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The resting counts at `rows`. They drift in a long recording, so they follow its pauses."""
    count = idle.sum() // _REST_ROWS
    middles = [np.median(block) for block in np.array_split(np.flatnonzero(idle), count)]
    levels = np.array([np.median(block, axis=0) for block in np.array_split(raw[idle], count)])
    return np.column_stack([np.interp(rows, middles, channel) for channel in levels.T])


def _presses(touched: np.ndarray, otherwise: str) -> np.ndarray:
    if not touched.any():
        raise InputError(otherwise)
    return ndimage.label(ndimage.maximum_filter1d(touched, _ROWS_BETWEEN_PRESSES))[0][touched] - 1
