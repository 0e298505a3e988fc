"""An episode's folders of frames. Only the frames that are kept are read."""

import io
import re
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from PIL import Image

from poseit_sim.corpus import Stream
from poseit_sim.image_limits import MAX_FRAME_PIXELS
from real2sim.importers.poseit.clock import LONGEST_SILENCE, Clock
from real2sim.importers.poseit.sources import EpisodeFiles

_FRAME_NAME = re.compile(r"(\d+)\D+(\d+)\.(?:jpe?g|png|tiff?)$")
_FORMATS = ("JPEG", "PNG", "TIFF")
# The simulator's default heights. Widths follow the recording, so pixels stay square.
_GEL_HEIGHT, _CAMERA_HEIGHT = 240, 224
_MAX_ASPECT = 4
# Pillow's mode -> metres, by ROS's convention for depth images (REP 118).
_DEPTH_UNITS = {"I;16": 0.001, "I;16B": 0.001, "I": 0.001, "F": 1.0}
_PLAUSIBLE_DEPTH = (0.1, 10.0)

_Convert = Callable[[Image.Image, tuple[int, int]], np.ndarray]


def read_gel(files: EpisodeFiles, clock: Clock, frames: int) -> dict[str, Stream]:
    names, indices, times = _listing(files, "gelsight", clock)
    if indices[0] > 0 and times[0] >= 1:
        raise ValueError("gelsight lacks its first frames, which show the gel before contact.")
    read = _reader(files, _GEL_HEIGHT, _colour)
    reference = Stream([0.0], [read(names[0])])
    tactile = _kept(files, "gelsight", times, _picks(times, clock, frames), lambda pick: read(names[pick]))
    return {"tactile": tactile, "tactile_reference": reference}


def read_camera(files: EpisodeFiles, clock: Clock, entry: str, frames: int) -> Stream:
    names, _, times = _listing(files, entry, clock)
    read = _reader(files, _CAMERA_HEIGHT, _depth if entry == "depth" else _colour)
    stream = _kept(files, entry, times, _picks(times, clock, frames), lambda pick: read(names[pick]))
    if entry == "depth":
        _require_metres(stream[0])
    return stream


def _kept(
    files: EpisodeFiles,
    entry: str,
    times: np.ndarray,
    picks: tuple[np.ndarray, np.ndarray],
    read: Callable[[int], np.ndarray],
) -> Stream:
    """A damaged frame in or after the shake only ends the stream."""
    before, after = picks
    samples = [read(pick) for pick in before]
    try:
        for pick in after:
            samples.append(read(pick))
    except ValueError as error:
        files.ended_early[entry] = str(error)
    return Stream(times[np.r_[before, after][: len(samples)]], samples)


def _listing(files: EpisodeFiles, entry: str, clock: Clock) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Names, indices and times, in the order of the indices."""
    matches = filter(None, map(_FRAME_NAME.search, files.entries[entry]))
    frames = sorted((int(match[1]), float(match[2]), match.string) for match in matches)
    if not frames:
        example = files.entries[entry][0]
        raise ValueError(f"{entry} has no image whose name ends in an index and a second. It has {example}.")
    indices, stamps, names = zip(*frames, strict=True)
    times = clock.times(entry, stamps)
    steps = np.diff(indices[: len(times)])
    for place in np.flatnonzero((steps != 1) & (times[1:] < clock.shake)):
        if steps[place] == 0:
            raise ValueError(f"{names[place]} and {names[place + 1]} have the same index.")
        if stamps[place + 1] - stamps[place] > LONGEST_SILENCE:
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
            if image.width * image.height > MAX_FRAME_PIXELS or image.width > _MAX_ASPECT * image.height:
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
