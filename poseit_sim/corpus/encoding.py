"""Episodes as bytes and plain arrays. Workers do this, so that the writer only copies."""

import hashlib
import json
import zlib
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from poseit_sim.corpus.episode import Episode, Stream
from poseit_sim.errors import InputError

_IMAGE_OPTIONS = {
    "jpeg": [
        cv2.IMWRITE_JPEG_QUALITY,
        95,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    ],
    "png": [],
}
_PNG_SIGNATURE = b"\x89PNG"
_COMPRESS_FROM_VALUES = 1024


@dataclass(frozen=True)
class EncodedEpisode:
    """An episode's JSON record, and its arrays by ``stream/part``."""

    record: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


def as_json(value: Any) -> Any:
    """The value as it will be read back from a file: NumPy values and tuples become plain ones."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def encode_episode(episode: Episode, index: int, lossless: bool) -> EncodedEpisode:
    layouts = {}
    arrays: dict[str, np.ndarray] = {}
    for name, stream in episode.streams.items():
        layouts[name], parts = _encode_stream(name, stream, lossless)
        arrays |= {f"{name}/{part}": array for part, array in parts.items()}
    fields = ("name", "meta", "labels", "phases", "truth", "branches")
    record = as_json({"index": index, "streams": layouts} | {key: getattr(episode, key) for key in fields})
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode())
    for key in sorted(arrays):
        digest.update(arrays[key].tobytes())
    return EncodedEpisode(record | {"digest": digest.hexdigest()}, arrays)


def decode_sample(data: np.ndarray, layout: dict[str, Any]) -> np.ndarray:
    if layout["encoding"] == "depth" and data[: len(_PNG_SIGNATURE)].tobytes() == _PNG_SIGNATURE:
        return cv2.imdecode(data, cv2.IMREAD_UNCHANGED) / np.float32(1000)  # type: ignore[operator]
    if layout["encoding"] in ("zlib", "depth"):
        return np.frombuffer(zlib.decompress(data.data), layout["dtype"]).reshape(layout["shape"])
    return cv2.cvtColor(cv2.imdecode(data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)  # type: ignore[arg-type]


def _encode_stream(name: str, stream: Stream, lossless: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    first = np.asarray(next(iter(stream), 0.0))
    if first.dtype == np.uint8 and first.ndim == 3 and first.shape[2] == 3:
        encoding = "png" if lossless else "jpeg"
    elif name == "depth" and first.dtype == np.float32 and first.ndim == 2:
        encoding = "depth"
    else:
        encoding = "zlib" if first.size >= _COMPRESS_FROM_VALUES else "raw"
    layout = {
        "encoding": encoding,
        "length": len(stream),
        "shape": first.shape,
        "dtype": first.dtype.name,
        "intrinsics": stream.intrinsics,
    }
    if encoding == "raw":
        samples = np.asarray(stream[:])
        return layout | {"dtype": samples.dtype.name}, {"times": stream.times, "samples": samples}

    span_of: dict[bytes, tuple[int, int]] = {}
    spans, end, previous, data = [], 0, None, b""
    for sample in stream:
        if sample is not previous:
            if (sample.shape, sample.dtype) != (first.shape, first.dtype):
                raise InputError(
                    f"Stream {name!r} mixes samples of {first.shape} {first.dtype} and "
                    f"{sample.shape} {sample.dtype}."
                )
            previous, data = sample, _encode_sample(sample, encoding)
        if data not in span_of:
            span_of[data] = (end, end + len(data))
            end += len(data)
        spans.append(span_of[data])
    packed = np.frombuffer(b"".join(span_of), np.uint8)
    return layout, {"times": stream.times, "bytes": packed, "spans": np.array(spans, np.int64)}


def _encode_sample(sample: np.ndarray, encoding: str) -> bytes:
    if encoding == "depth":
        # A depth camera gives whole millimetres, which PNG holds exactly in half the space and time.
        millimetres = np.rint(np.fmin(np.fmax(sample, 0), 65) * 1000).astype(np.uint16)
        if np.array_equal(millimetres / np.float32(1000), sample):
            return cv2.imencode(".png", millimetres)[1].tobytes()
    if encoding in ("zlib", "depth"):
        return zlib.compress(sample.tobytes(), 1)
    bgr = cv2.cvtColor(sample, cv2.COLOR_RGB2BGR)
    return cv2.imencode(f".{encoding}", bgr, _IMAGE_OPTIONS[encoding])[1].tobytes()
