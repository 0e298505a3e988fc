"""Labelled GelSight clips: an ``index.csv`` of videos and frame folders."""

import hashlib
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath

import av
import numpy as np
from natsort import natsorted
from PIL import Image

from poseit_sim.corpus import Corpus, Episode, Stream, build_corpus
from poseit_sim.corpus.tables import read_table
from poseit_sim.errors import InputError, require_within, unknown_choice
from poseit_sim.image_limits import is_image_within_limit, require_pixels_within

_LABELS = {"stable": "pass", "slip": "slip"}
_FRAME_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
# A camera that has just started gives dark frames, which would pass for a change of contact.
_OPENING_FRAMES = 7
_DARK_BELOW = 0.9
# A clip is in memory whole once encoded. This is 18 minutes of 640x480 at 30 frames a second.
_MAX_CLIP_PIXELS = 10**10


@dataclass(frozen=True)
class _Clip:
    name: str
    object: str
    label: str
    path: Path


@dataclass(frozen=True)
class _Frames:
    """Decoded one at a time, so that a long clip is never in memory whole."""

    decode: Callable[[], Iterator[np.ndarray]]
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def __iter__(self) -> Iterator[np.ndarray]:
        return islice(self.decode(), self.start, self.stop)


def import_clips(
    source: str | Path,
    out: str | Path,
    *,
    fps: float = 30.0,
    lossless: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> Corpus:
    """Write one recorded episode for each row of an index with the columns ``path,object,label``.

    Args:
        source: The index, or a folder that holds it as ``index.csv``. Paths are relative to the index.
        out: The corpus's folder.
        fps: The rate of frame folders. Videos carry their own times.
        lossless: Store frames as PNG instead of JPEG.
        workers: How many cores to use; all by default.
        progress: Show a bar on standard error.
    """
    require_within("The frame rate", fps, 0.01, 100_000, "frames a second")
    source = Path(source).expanduser().absolute()
    clips = _read_index(source / "index.csv" if source.is_dir() else source)
    fingerprint = hashlib.sha256()
    for clip in clips:
        files = _frame_files(clip.path) if clip.path.is_dir() else [clip.path]
        sizes = [file.stat().st_size for file in files]
        fingerprint.update(repr((clip.name, clip.object, clip.label, sizes)).encode())
    return build_corpus(
        out,
        origin="recorded",
        settings={
            "importer": "clips",
            "fps": fps,
            "hash of the index and file sizes": fingerprint.hexdigest(),
        },
        seed=None,
        episodes=len(clips),
        make_episode=partial(_episode, clips, fps),
        workers=workers,
        lossless=lossless,
        progress=progress,
    )


def _read_index(index: Path) -> list[_Clip]:
    clips: dict[Path, _Clip] = {}
    spellings: dict[str, str] = {}
    for row in read_table(index, ("path", "object", "label")):
        name, label = PureWindowsPath(row.text("path")).as_posix(), row.text("label")
        path = (index.parent / name).resolve()
        if label.casefold() not in _LABELS:
            raise InputError(f"{row.where}: {unknown_choice('label', label, _LABELS)}")
        if not path.exists():
            raise InputError(f"{row.where}: there is no video or folder {path}.")
        if path in clips:
            raise InputError(f"{row.where}: {name} is listed twice. Keep one row for each clip.")
        # "Mug" and "mug" as two objects would put one mug on both sides of a split.
        object_name = unicodedata.normalize("NFC", row.text("object"))
        object_name = spellings.setdefault(object_name.casefold(), object_name)
        clips[path] = _Clip(name, object_name, _LABELS[label.casefold()], path)
    if not clips:
        raise InputError(f"{index} lists no clips.")
    return list(clips.values())


def _frame_files(folder: Path) -> list[Path]:
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in _FRAME_SUFFIXES and re.search(r"\d", file.stem) and file.name[0] != "."
    ]
    series = {re.sub(r"\d+", "#", file.name.casefold()): file.name for file in sorted(files)}
    if len(series) > 1:
        first, second = islice(series.values(), 2)
        raise InputError(
            f"{folder} holds more than one series of frames, such as {first} and {second}. "
            "Give each series its own folder."
        )
    return natsorted(files, key=lambda file: file.stem.casefold())


def _episode(clips: list[_Clip], fps: float, index: int) -> Episode:
    clip = clips[index]
    if clip.path.is_dir():
        files = _frame_files(clip.path)
        times, decode = np.arange(len(files)) / fps, partial(_read_frames, files)
    else:
        times, decode = _video_times(clip.path), partial(_decode_video, clip.path)
    if len(times) < 2:
        raise ValueError(
            f"{clip.path} has {len(times)} frames. A clip needs two or more, with numbered names."
        )
    brightness = np.array([frame.mean() for frame in islice(decode(), _OPENING_FRAMES)])
    dark = int(np.argmax(brightness >= _DARK_BELOW * np.median(brightness)))
    return Episode(
        name=clip.name,
        meta={"object": clip.object, "grasp": clip.name, "dark_frames_dropped": dark},
        labels={"clip": clip.label},
        phases={"clip": 0.0},
        streams={"tactile": Stream(times[dark:] - times[dark], _Frames(decode, dark, len(times)))},
    )


def _read_frames(files: list[Path]) -> Iterator[np.ndarray]:
    size = None
    for file in files:
        if not is_image_within_limit(file, data := file.read_bytes()):
            raise ValueError(f"{file} cannot be read: it is not an image.")
        try:
            with Image.open(io.BytesIO(data)) as image:
                _require_clip_within_limit(file.parent, len(files), image.size)
                frame = np.asarray(image.convert("RGB"))
        except OSError as error:
            raise ValueError(f"{file} cannot be read: {error}") from error
        if (size := size or frame.shape) != frame.shape:
            raise ValueError(f"{file} differs in size from the frames before it.")
        yield frame


def _require_clip_within_limit(path: Path, frames: int, size: tuple[int, int]) -> None:
    if frames * size[0] * size[1] > _MAX_CLIP_PIXELS:
        raise InputError(
            f"{path} has {frames} frames of {size[0]}x{size[1]}, and the limit is 10 billion pixels. "
            "Cut it or scale it down."
        )


def _video_times(path: Path) -> np.ndarray:
    with av.open(str(path)) as container:
        if not container.streams.video:
            raise ValueError(f"{path} holds no video.")
        video = container.streams.video[0]
        require_pixels_within(path, (video.width, video.height))
        _require_clip_within_limit(path, sum(1 for _ in container.demux(video)), (video.width, video.height))
    with av.open(str(path)) as container:
        times = [frame.time for frame in container.decode(video=0)]
    if None in times:
        raise ValueError(f"{path} has no time stamps. Save it as MP4, AVI or MKV.")
    # AVI stamps frames in the order of decoding, which differs from the order that they come out in.
    return np.sort(times)


def _decode_video(path: Path) -> Iterator[np.ndarray]:
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")
