"""Everything that tells one GelSight from another, and the file that stores it."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from poseit_sim.errors import InputError, require_within
from poseit_sim.paths import ASSETS
from poseit_sim.render.gel_shading import TERMS
from poseit_sim.sensors.elastic_layer import ElasticLayer
from poseit_sim.sensors.image_size import checked_size

FORMAT_VERSION = 1
SHADOW_SIDES = 3
_FOLDER = ASSETS / "presets"
_LARGEST_BYTES = 256_000_000
_SHAPES = {
    "background": (3, None, None),
    "shading": (3, TERMS, None, None),
    "shadows": (3, SHADOW_SIDES**2, None, None),
    "markers": (None, 4),
}


@dataclass(frozen=True)
class Flow:
    """How the gel's surface moves sideways. Each pair is a near and a far part, spread as Gaussians.

    The defaults are fitted to one press and one shear of a ball, published with FOTS (arXiv 2404.19217). No
    force was recorded, so of `compliance` only the ratio is fitted.

    Attributes:
        widths: Deviations of the Gaussians in metres.
        squeeze: Metres of motion, away from a contact, per unit slope of the spread depth.
        compliance: Metres of motion per pascal of the spread traction.
        pile_up: How strongly the gel that a shear heaps up flows aside, and flows in behind.
        magnification: Growth of the whole image per metre of mean depth, as the gel nears the camera.
    """

    widths: tuple[float, float] = (0.00059, 0.0054)
    squeeze: tuple[float, float] = (0.00033, 0.00066)
    compliance: tuple[float, float] = (2.5e-9, 29.5e-9)
    pile_up: tuple[float, float] = (1.23, 0.3)
    magnification: float = 200.0


@dataclass(frozen=True, eq=False)
class Preset:
    """One sensor. What varies across the pad is a cosine series in the last two axes, so any size renders.

    Attributes:
        credit: Whose recordings it was fitted to.
        size: (height, width) of the real sensor's images.
        background: (3, rows, columns) RGB levels of the untouched gel without its markers.
        shading: (3, TERMS, rows, columns) levels that each term of the surface's tilt and depth adds.
        shadows: (3, 9, rows, columns) levels added per millimetre by which the gel stands deeper in each of
            a 3x3 block of places around a point.
        markers: (M, 4) x and y as fractions of the pad, radius in metres, and opacity.
        drape_width: Deviation in metres of the Gaussian by which the gel sinks around a contact.
        shadow_length: Metres between the places of that block.
        tallest_shadow: Metres beyond which a deeper gel darkens no further: the most that the fit saw.
        marker_blur: Width of a marker's edge in metres.
        noise: Deviation of the camera's noise in levels.
        zoom: The camera sees the middle 1 / zoom of the pad.
    """

    credit: str
    size: tuple[int, int]
    layer: ElasticLayer
    background: np.ndarray
    shading: np.ndarray
    shadows: np.ndarray
    markers: np.ndarray
    drape_width: float
    shadow_length: float
    tallest_shadow: float
    marker_blur: float
    noise: float
    flow: Flow = Flow()
    zoom: float = 1.0

    @property
    def view(self) -> tuple[float, float]:
        """(height, width) in metres of what the camera sees."""
        return self.layer.extent[0] / self.zoom, self.layer.extent[1] / self.zoom

    def to_bytes(self) -> bytes:
        """The content of a preset file: a NumPy .npz archive, with the settings as JSON text."""
        settings = {name: value for name, value in asdict(self).items() if name not in _SHAPES}
        arrays = {name: getattr(self, name).astype(np.float32) for name in _SHAPES}
        file = io.BytesIO()
        np.savez_compressed(
            file, settings=json.dumps({"format_version": FORMAT_VERSION, **settings}), **arrays
        )
        return file.getvalue()


def shipped_presets() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.npz"))


def load_preset(name: str | Path) -> Preset:
    """A shipped preset by its name, or a preset file."""
    if isinstance(name, str) and name in shipped_presets():
        return _shipped(name)
    if not isinstance(name, str | Path) or not Path(name).expanduser().is_file():
        raise InputError(
            f"Unknown GelSight preset {str(name)!r}. Choose from: {', '.join(shipped_presets())}, "
            "or give the path of a file from `real2sim calibrate gelsight`."
        )
    return _read(Path(name).expanduser())


@cache
def _shipped(name: str) -> Preset:
    return _read(_FOLDER / f"{name}.npz")


def _read(path: Path) -> Preset:
    try:
        with zipfile.ZipFile(path) as archive:
            require_within(
                "Its size", sum(each.file_size for each in archive.filelist), 0, _LARGEST_BYTES, "B"
            )
        with np.load(path, allow_pickle=False) as stored:
            settings = json.loads(str(stored["settings"]), object_hook=_with_tuples)
            if (version := settings.pop("format_version")) > FORMAT_VERSION:
                raise InputError(
                    f"it has format {version}. Upgrade poseit-sim, which reads {FORMAT_VERSION}."
                )
            arrays = {name: stored[name].astype(np.float32) for name in _SHAPES}
        parts = {"layer": ElasticLayer(**settings["layer"]), "flow": Flow(**settings["flow"])}
        return _checked(Preset(**(settings | parts | arrays)))
    except Exception as error:  # A damaged archive can fail in zipfile, zlib, NumPy or json.
        raise InputError(f"{path} cannot be read as a GelSight preset: {error}") from error


def _with_tuples(entries: dict) -> dict:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in entries.items()}


def _checked(preset: Preset) -> Preset:
    checked_size(preset.size)
    for name, shape in _SHAPES.items():
        values = getattr(preset, name)
        if values.ndim != len(shape) or any(
            n not in (None, m) for n, m in zip(shape, values.shape, strict=True)
        ):
            raise InputError(f"{name} has the shape {values.shape}.")
        if not np.isfinite(values).all():
            raise InputError(f"{name} is not finite.")
    layer = [getattr(preset.layer, field.name) for field in fields(preset.layer)]
    lengths = [
        preset.drape_width,
        preset.shadow_length,
        preset.zoom,
        preset.flow.widths,
        preset.markers[:, 2],
    ]
    if not all(np.all(np.greater(values, 0)) for values in map(np.asarray, [*layer, *lengths])):
        raise InputError("its lengths and its stiffness must be positive.")
    return preset
