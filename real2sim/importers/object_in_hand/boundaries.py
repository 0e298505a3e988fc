"""Where one recording ends and the next starts, in a folder whose numbers run on without a mark."""

import re
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d

_RECORD_LINE = re.compile(r":\s*(\d{1,9})\s*$", re.MULTILINE)
# A typed end may be the last number or the count, and may be slightly off.
_RECORD_SLACK = 3
_LEAST_JUMP = 0.03
_JUMP_OVER_NEIGHBOURS = 5
_NEIGHBOURS = 3
_LEVER = 0.08


def sequence_starts(
    numbers: np.ndarray, arm: np.ndarray, camera_T_posed: np.ndarray, tips: np.ndarray, record_file: Path
) -> list[int]:
    """The positions at which a sequence starts.

    A false boundary would let near-copies of a frame fall on both sides of a split, while a missed one
    only joins two recordings. So doubtful cases are not cut.

    Args:
        numbers: (N,) the frames' numbers.
        arm: (N, 7) the arm's pose, which the extractor looked up once for each run.
        camera_T_posed: (N, 4, 4) the object's poses.
        tips: (N, 5, 3) the fingertips' positions.
        record_file: The authors' list of each bag's end, which may not exist.
    """
    moved = np.diff(arm, axis=0).any(axis=1)
    beside = np.pad(moved, 1)
    cuts = moved & ~(beside[:-2] | beside[2:])
    steps = _steps(camera_T_posed, tips) / np.diff(numbers)
    text = record_file.read_text("utf-8", errors="replace") if record_file.is_file() else ""
    ends = [int(end) for end in _RECORD_LINE.findall(text)]
    for end in ends:
        near = np.flatnonzero(abs(numbers[1:] - end) <= _RECORD_SLACK)
        if len(near) and not cuts[near].any() and end < numbers[-1] - _RECORD_SLACK:
            cuts[near[steps[near].argmax()]] = True
    if not ends and len(steps):
        cuts |= _jumps(steps)
    return [0, *(np.flatnonzero(cuts) + 1).tolist()]


def _steps(camera_T_posed: np.ndarray, tips: np.ndarray) -> np.ndarray:
    """The furthest that a fingertip, or a point of the object, moves from each frame to the next."""
    probes = camera_T_posed[:, None, :3, 3] + _LEVER * camera_T_posed[:, :3, :3].swapaxes(1, 2)
    return np.linalg.norm(np.diff(np.concatenate([probes, tips], axis=1), axis=0), axis=2).max(axis=1)


def _jumps(steps: np.ndarray) -> np.ndarray:
    """Steps far larger than those around them. A fast motion, or a glitch that comes back, is not one."""
    before = maximum_filter1d(np.pad(steps, 1), _NEIGHBOURS, origin=_NEIGHBOURS // 2, mode="constant")[:-2]
    after = maximum_filter1d(np.pad(steps, 1), _NEIGHBOURS, origin=-(_NEIGHBOURS // 2), mode="constant")[2:]
    return steps > np.maximum(_LEAST_JUMP, _JUMP_OVER_NEIGHBOURS * np.maximum(before, after))
