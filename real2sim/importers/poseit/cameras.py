"""An episode's folders of frames. Only the frames that are kept are read."""

import io
import re
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from PIL import Image

from poseit_sim.corpus import Stream
from real2sim.importers.poseit.clock import Clock, require_start_before_contact
from real2sim.importers.poseit.sources import EpisodeFiles

_FRAME_NAME = re.compile(r"(\d+)\D+(\d+)\.(?:jpe?g|png|tiff?)$")
_FORMATS = ("JPEG", "PNG", "TIFF")
# The simulator's default heights. Widths follow the recording, so pixels stay square.
_GEL_HEIGHT, _CAMERA_HEIGHT = 240, 224
_MAX_PIXELS = 25_000_000
_MAX_ASPECT = 4
# Pillow's mode -> metres, by ROS's convention for depth images (REP 118).
_DEPTH_UNITS = {"I;16": 0.001, "I;16B": 0.001, "I": 0.001, "F": 1.0}
_PLAUSIBLE_DEPTH = (0.1, 10.0)

_Convert = Callable[[Image.Image, tuple[int, int]], np.ndarray]


def read_gel(files: EpisodeFiles, clock: Clock, frames: int) -> dict[str, Stream]:
    names, indices, times = _listing(files, "gelsight", clock)
    require_start_before_contact("gelsight", times)
    if indices[0] > 0 and times[0] >= 1:
        raise ValueError("gelsight lacks its first frames, which show the gel before contact.")
    read = _reader(files, _GEL_HEIGHT, _colour)
    reference = Stream([0.0], [read(names[0])])
    picks = np.concatenate(_picks(times, clock, frames))
    tactile = Stream(times[picks], [read(names[pick]) for pick in picks])
    return {"tactile": tactile, "tactile_reference": reference}


def read_camera(files: EpisodeFiles, clock: Clock, entry: str, frames: int) -> tuple[Stream, str | None]:
    """The stream, and the fault, if any, that ends it early.

    A damaged frame of the shake must not take the stream from a task that sees only what came before.
    """
    names, _, times = _listing(files, entry, clock)
    read = _reader(files, _CAMERA_HEIGHT, _depth if entry == "depth" else _colour)
    before, after = _picks(times, clock, frames)
    samples, fault = [read(names[pick]) for pick in before], None
    if entry == "depth":
        _require_metres(samples[0])
    try:
        for pick in after:
            samples.append(read(names[pick]))
    except ValueError as error:
        fault = f"{error} The frames before it are kept."
    return Stream(times[np.r_[before, after][: len(samples)]], samples), fault


def _listing(files: EpisodeFiles, entry: str, clock: Clock) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Names, indices and times, in the order of the indices."""
    matches = filter(None, map(_FRAME_NAME.search, files.entries[entry]))
    frames = sorted((int(match[1]), float(match[2]), match.string) for match in matches)
    if not frames:
        example = files.entries[entry][0]
        raise ValueError(f"{entry} has no image whose name ends in an index and a second. It has {example}.")
    indices, stamps, names = zip(*frames, strict=True)
    times, steps = clock.times(entry, stamps), np.diff(indices)
    for place in np.flatnonzero((steps != 1) & (times[1:] < clock.shake)):
        if steps[place] == 0:
            raise ValueError(f"{names[place]} and {names[place + 1]} have the same index.")
        # A stalled recorder leaves empty seconds too, but its index runs on without a gap.
        if stamps[place + 1] - stamps[place] > 1:
            raise ValueError(f"The frames between {names[place]} and {names[place + 1]} are missing.")
    return list(names), np.array(indices), times


def _picks(times: np.ndarray, clock: Clock, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """Exactly ``frames`` positions before the shake, chosen from those alone, and up to as many after."""
    first, shake = np.searchsorted(times, [0, clock.shake])
    before = first + _evenly(times[first:shake], frames)
    after = shake + np.unique(_evenly(times[shake:], frames)) if shake < len(times) else before[:0]
    return before, after


def _evenly(times: np.ndarray, count: int) -> np.ndarray:
    wanted = np.linspace(times[0], times[-1], count)
    return np.interp(wanted, times, np.arange(len(times))).round().astype(int)


def _reader(files: EpisodeFiles, height: int, convert: _Convert) -> Callable[[str], np.ndarray]:
    return cache(partial(_read, files, height, convert, set()))


def _read(
    files: EpisodeFiles, height: int, convert: _Convert, sizes: set[tuple[int, int]], name: str
) -> np.ndarray:
    data = files.read(name)
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            sizes.add(image.size)
            if len(sizes) > 1:
                raise ValueError("it differs in size from the frames before it")
            if image.width * image.height > _MAX_PIXELS or image.width > _MAX_ASPECT * image.height:
                raise ValueError(f"at {image.width}x{image.height} it is no camera's frame")
            return convert(image, (round(image.width * height / image.height), height))
    except Image.UnidentifiedImageError as error:
        raise ValueError(f"{name} is not an image.") from error
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise ValueError(f"{name} cannot be read: {error}.") from error


def _colour(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    # A JPEG decodes several times faster at a half or a quarter of its size.
    image.draft("RGB", size)
    return np.asarray(image.convert("RGB").resize(size, Image.Resampling.BILINEAR))


def _depth(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    if image.mode not in _DEPTH_UNITS:
        raise ValueError("it holds neither 16-bit millimetres nor floating-point metres")
    depth = np.asarray(image.resize(size, Image.Resampling.NEAREST), np.float32) * _DEPTH_UNITS[image.mode]
    return np.nan_to_num(depth, nan=0, posinf=0, neginf=0)


def _require_metres(depth: np.ndarray) -> None:
    median = np.median(depth[depth > 0]) if (depth > 0).any() else 0
    if not _PLAUSIBLE_DEPTH[0] < median < _PLAUSIBLE_DEPTH[1]:
        raise ValueError(f"depth would put the bench {median:g} m away, so its unit is unknown.")
