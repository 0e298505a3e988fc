"""Episodes as bytes and plain arrays. Workers do this, so that the writer only copies."""

import hashlib
import json
import re
import zlib
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import simplejpeg

from poseit_sim.corpus.episode import Episode, Stream
from poseit_sim.errors import InputError

COLOUR_ENCODINGS = ("jpeg", "png")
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
# Stream names become paths inside a shard.
_STREAM_NAME = re.compile(r"(truth/|(?!truth$))\w[\w .-]*")


@dataclass(frozen=True)
class EncodedEpisode:
    """An episode's JSON record, and its arrays by ``stream/part``."""

    record: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @property
    def index(self) -> int:
        return self.record["index"]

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


def decode_sample(data: bytes, encoding: str, out: np.ndarray) -> None:
    if encoding == "jpeg":
        # Unlike OpenCV, it decodes in place and in RGB order.
        if simplejpeg.decode_jpeg(data, buffer=out).shape != out.shape:
            raise ValueError("The image has another size than its stream.")
    elif data.startswith(_PNG_SIGNATURE):
        image: Any = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        out[...] = image / np.float32(1000) if encoding == "depth" else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    else:
        out[...] = np.frombuffer(zlib.decompress(data), out.dtype).reshape(out.shape)


def _encode_stream(name: str, stream: Stream, lossless: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if not _STREAM_NAME.fullmatch(name):
        raise InputError(f"A stream cannot be named {name!r}. Use letters, digits, spaces and _ . -")
    first = np.asarray(next(iter(stream), 0.0))
    if first.dtype.kind not in "biuf":
        raise InputError(f"Stream {name!r} holds {first.dtype}, and only numbers can be stored.")
    if first.dtype == np.uint8 and first.ndim == 3 and first.shape[2] == 3 and first.size:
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
        return zlib.compress(sample.astype(sample.dtype.name, copy=False).tobytes(), 1)
    bgr = cv2.cvtColor(sample, cv2.COLOR_RGB2BGR)
    return cv2.imencode(f".{encoding}", bgr, _IMAGE_OPTIONS[encoding])[1].tobytes()
