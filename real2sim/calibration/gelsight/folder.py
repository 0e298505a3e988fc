"""Reading a folder of ball presses."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np
from natsort import natsorted

from poseit_sim.corpus.tables import read_table
from poseit_sim.errors import InputError, require_within
from poseit_sim.image_limits import is_image_within_limit
from poseit_sim.sensors.image_size import checked_size

PICTURE_ENDING = "-check.png"
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
_COLUMNS = ("file", "center_x_px", "center_y_px", "contact_radius_px")
_LONGEST_SIDE = 640


@dataclass(frozen=True)
class Circle:
    """A contact, in pixels."""

    x: float
    y: float
    radius: float

    def scaled(self, factor: float) -> "Circle":
        return Circle((self.x + 0.5) * factor - 0.5, (self.y + 0.5) * factor - 0.5, self.radius * factor)

    def distances(self, size: tuple[int, ...]) -> np.ndarray:
        """Of every pixel from the centre."""
        y, x = (np.arange(side, dtype=np.float32) for side in size[:2])
        return np.sqrt((x - np.float32(self.x)) ** 2 + (y[:, None] - np.float32(self.y)) ** 2)


class Folder:
    """A sensor's frames. Large ones are read reduced, which the fit's smooth functions do not notice.

    Attributes:
        size: (height, width) of the files.
        reduction: Pixels as read, per pixel of the files.
        presses: The other images, each with its annotated contact, as read, or None.
    """

    def __init__(self, source: Path, background: Path | None) -> None:
        if not source.exists():
            raise InputError(
                f"{source} does not exist. Give a folder of ball presses, or a no-contact frame."
            )
        files = natsorted(source.iterdir()) if source.is_dir() else []
        images = [file for file in files if _is_frame(file)]
        self.background_file = background or (
            _background_among(images, source) if source.is_dir() else source
        )
        first = _decode(self.background_file)
        self.size = checked_size(first.shape[:2])
        self.reduction = min(1.0, _LONGEST_SIDE / max(self.size))
        self.background = self._reduced(first)
        others = [file for file in images if not file.samefile(self.background_file)]
        self.presses: dict[Path, Circle | None] = dict.fromkeys(others)
        for table in (file for file in files if file.name.lower() == "annotations.csv"):
            self.presses |= self._annotations(table, others)

    def read(self, file: Path) -> np.ndarray:
        image = _decode(file)
        if image.shape[:2] != self.size:
            raise InputError(
                f"{file} is {image.shape[1]}x{image.shape[0]} pixels, but {self.background_file.name} is "
                f"{self.size[1]}x{self.size[0]}. All frames must have the same size."
            )
        return self._reduced(image)

    def _reduced(self, image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, None, fx=self.reduction, fy=self.reduction, interpolation=cv2.INTER_AREA)

    def _annotations(self, table: Path, images: list[Path]) -> dict[Path, Circle]:
        by_name = {image.name.casefold(): image for image in images} | {image.name: image for image in images}
        circles: dict[Path, Circle] = {}
        for row in read_table(table, _COLUMNS):
            name = PureWindowsPath(row.text("file")).name
            image = by_name.get(name) or by_name.get(name.casefold())
            if image is None:
                raise InputError(f"{row.where} names {name!r}, which is not a press in {table.parent}.")
            x, y, radius = (row.number(column) for column in _COLUMNS[1:])
            require_within(f"{row.where}: center_x_px", x, 0, self.size[1])
            require_within(f"{row.where}: center_y_px", y, 0, self.size[0])
            require_within(f"{row.where}: contact_radius_px", radius, 2, min(self.size) / 2)
            circle = Circle(x, y, radius).scaled(self.reduction)
            if circles.setdefault(image, circle) != circle:
                raise InputError(f"{row.where} gives {name} a second, different contact. Keep one.")
        return circles


def _is_frame(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES and file.name[0] != "." and not file.name.endswith(PICTURE_ENDING)


def _background_among(images: list[Path], folder: Path) -> Path:
    found = [file for file in images if file.stem.lower() == "background"] or images[: len(images) == 1]
    if len(found) != 1:
        raise InputError(
            f"{folder} needs one no-contact frame named background.png (or .jpg), and has {len(found)}. "
            "Rename it, or name it with --background."
        )
    return found[0]


def _decode(file: Path) -> np.ndarray:
    data = file.read_bytes()
    readable = is_image_within_limit(file, data)
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if readable else None
    if image is None:
        raise InputError(f"{file} cannot be read as an image. Use one of: {', '.join(_SUFFIXES)}.")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
