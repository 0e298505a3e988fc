"""An episode's CSV files: stages, labels, wrench, gripper and joints."""

import math
import re
from array import array
from collections.abc import Sequence

import numpy as np

from poseit_sim.corpus import LABELS, Stream
from poseit_sim.corpus.tables import Row, parse_pairs, parse_table
from poseit_sim.errors import unknown_choice
from real2sim.importers.poseit.clock import Clock
from real2sim.importers.poseit.sources import EpisodeFiles

JOINT_NAMES = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")

# The release's name -> phase.
_STAGES = {"grasping": "grasp", "pose": "pose", "stability": "shake", "retract": "retract"}
_LABELLED = {"grasp": "grasp", "pose": "pose", "stability": "shake", "retract": "retract"}
_LABELS = {label.replace("_", ""): label for label in LABELS}
_UNDECIDED = re.compile(r"0[.,]50*")
_LONGEST_CYCLE = 600
_IDLE_SECONDS = 1.0
# Recording starts inside the `grasping` second, and the jaws stay open for a second after that.
_CONTACT_FROM = 2.0
_WIDTH_RANGE = (-0.005, 0.12)
_CLOSING_STEP = 0.001
_SAMPLES_AT_REST = 3
_JOINT_RATE = 30
_HEADER_BYTES = 4096


def read_phases(files: EpisodeFiles) -> tuple[Clock, dict[str, float]]:
    rows = _pairs(files, "stages.csv", list(_STAGES), optional=())
    stamps = np.floor([rows[stage].number(stage) for stage in _STAGES])
    if not (np.isfinite(stamps).all() and (np.diff(stamps) >= 0).all() and stamps[0] < stamps[2]):
        raise ValueError(f"stages.csv must have rising seconds for {', '.join(_STAGES)}.")
    if stamps[-1] - stamps[0] > _LONGEST_CYCLE:
        raise ValueError(f"stages.csv spans more than {_LONGEST_CYCLE} s. Its stamps must be seconds.")
    phases = dict(zip(_STAGES.values(), (stamps - stamps[0]).tolist(), strict=True))
    return Clock(stamps[0], phases["shake"]), phases


def read_labels(files: EpisodeFiles) -> dict[str, str]:
    """One shake of the release is labelled 0.5. It gets no label, so no task counts it either way."""
    rows, labels = _pairs(files, "label.csv", list(_LABELLED), optional=("retract",)), {}
    for name in filter(rows.__contains__, _LABELLED):
        text = rows[name].text(name)
        if label := _LABELS.get("".join(filter(str.isalnum, text.casefold()))):
            labels[_LABELLED[name]] = label
        elif name != "stability" or not _UNDECIDED.fullmatch(text):
            raise ValueError(f"{rows[name].where}: {unknown_choice('label', text, _LABELS)}")
    return labels


def read_wrench(files: EpisodeFiles, clock: Clock) -> Stream:
    """Less its mean over the first second of the recording, when the jaws are still open."""
    times, wrench = _series(files, "f_t.csv", clock, ("time", "fx", "fy", "fz", "tx", "ty", "tz"))
    # A row left over from an earlier recording must not be the whole tare.
    fresh = times >= -_IDLE_SECONDS
    if (start := times[fresh][0]) >= _CONTACT_FROM:
        raise ValueError(f"f_t.csv starts at {start:.1f} s, so it has no sample from before contact.")
    idle = fresh & (times < min(start + _IDLE_SECONDS, _CONTACT_FROM, clock.shake))
    return _stream(times, wrench - wrench[idle].mean(axis=0))


def read_width(files: EpisodeFiles, clock: Clock) -> Stream:
    """Each jaw reports minus half the opening."""
    times, jaws = _series(files, "gripper.csv", clock, ("timestamp", "left", "right"))
    width = -jaws.sum(axis=1)
    seen = width[times < clock.shake]
    if seen.min() < _WIDTH_RANGE[0] or not _CLOSING_STEP < seen.max() < _WIDTH_RANGE[1]:
        raise ValueError(
            f"gripper.csv gives openings of {seen.min():g} to {seen.max():g}, not the gripper's."
        )
    return _stream(times, np.maximum(width, 0))


def closing_time(width: Stream, clock: Clock) -> float | None:
    """When the jaws, having moved, first stop closing. Nothing from the shake on is looked at."""
    seen = width.between(0, clock.shake)
    for place in range(1, len(seen) - _SAMPLES_AT_REST):
        following = seen[place + 1 : place + 1 + _SAMPLES_AT_REST]
        if seen[place] < seen[0] - _CLOSING_STEP and following.min() > seen[place] - _CLOSING_STEP:
            return float(seen.times[place])
    return None


def read_joints(files: EpisodeFiles, clock: Clock) -> Stream:
    """Only columns named after the joints are taken: the arm's own order and ROS's differ."""
    head = files.head("robot.csv", _HEADER_BYTES).replace(b"\0", b"").decode(errors="replace")
    if "shoulder" not in head.lower():
        first_line = head.strip().partition("\n")[0].strip()[:100]
        raise ValueError(f"robot.csv does not name the joints in its header, {first_line!r}.")
    time = "timestamp" if "timestamp" in head.lower() else "time"
    suffix = "_joint" if "pan_joint" in head.lower() else ""
    columns = (time, *(name + suffix for name in JOINT_NAMES))
    times, angles = _series(files, "robot.csv", clock, columns, in_order=False)
    if np.abs(angles[times < clock.shake]).max() > 2 * np.pi + 0.1:
        raise ValueError("robot.csv has angles of more than a turn, so they are not radians.")
    kept = np.unique(np.floor(times * _JOINT_RATE), return_index=True)[1]
    return _stream(times[kept], angles[kept])


def _pairs(files: EpisodeFiles, file: str, keys: Sequence[str], optional: Sequence[str]) -> dict[str, Row]:
    rows = parse_pairs(files.read(file), file, keys)
    if missing := [key for key in keys if key not in rows and key not in optional]:
        raise ValueError(f"{file} has no row for {', '.join(missing)}.")
    return rows


def _series(
    files: EpisodeFiles, file: str, clock: Clock, columns: Sequence[str], in_order: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """A fault from the shake on only ends the series. Losing all of it would tell a model of the shake."""
    values, stamp = array("d"), -math.inf
    try:
        for row in parse_table(files.read(file), file, columns, numeric=in_order):
            stamp = max(stamp, row.number(columns[0]))
            if not math.isfinite(sum(numbers := list(map(row.number, columns)))):
                raise ValueError(f"{row.where} has a value that is not finite.")
            values.extend(numbers)
    except ValueError as error:
        if stamp < clock.zero + clock.shake:
            raise
        files.ended_early[file] = str(error)
    table = np.array(values, np.float64).reshape(-1, len(columns))
    times = clock.times(file, table[:, 0])
    return times, table[: len(times), 1:]


def _stream(times: np.ndarray, samples: np.ndarray) -> Stream:
    return Stream(times, samples.astype(np.float32)).between(0, np.inf)
