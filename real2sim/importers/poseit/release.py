"""What is known of the release, and how a corpus compares with it."""

import re
from itertools import product
from typing import Any

from poseit_sim.corpus import LABELS, Corpus

EPISODE_NAME = re.compile(r"(?P<object>.+)_\d+_F(?P<force>\d+)_pose(?P<pose>\d+)", re.IGNORECASE)
POSES = range(1, 17)
# The stand-in writer starts its folders' names with this, so that their corpus never passes for real.
STAND_IN_PREFIX = "SIMULATED-"

# Entry -> samples a second.
RATES = {
    "gelsight": 30,
    "rgb": 5,
    "depth": 5,
    "side_cam": 30,
    "top_cam": 30,
    "f_t.csv": 100,
    "gripper.csv": 10,
    "robot.csv": 2970,
}
# Entry -> stream.
CAMERAS = {
    "gelsight": "tactile",
    "rgb": "rgb",
    "depth": "depth",
    "side_cam": "side_rgb",
    "top_cam": "top_rgb",
}
OPTIONAL_ENTRIES = ("rgb", "depth", "side_cam", "top_cam", "gripper.csv", "robot.csv")

# Counted over the whole release by ranai-srivastav/TactileEncoderForManipulation, in the order of LABELS.
LABEL_COUNTS = {
    "grasp": (1086, 777, 25, 0),
    "pose": (1326, 346, 191, 25),
    "shake": (1044, 430, 197, 216),
    "retract": (979, 436, 61, 412),
}
_EPISODES = 1888
_OBJECTS = 26
_FAULTS = {"unread": "was left out of", "ended_early": "ends at a fault after the shake's start in"}


def compare_with_release(corpus: Corpus) -> dict[str, Any]:
    """The corpus's counts beside the release's, and the optional entries that gave no stream."""
    episodes, labels = list(corpus), corpus.labels
    counts = {
        "episodes": (len(episodes), _EPISODES),
        "objects": (len({episode.meta["object"] for episode in episodes}), _OBJECTS),
        "shake unlabelled": (sum("shake" not in episode.labels for episode in episodes), 1),
    }
    for phase, released in LABEL_COUNTS.items():
        for label, count in zip(LABELS, released, strict=True):
            counts[f"{phase} {label}"] = (labels.get(phase, {}).get(label, 0), count)
    faults: dict[str, dict[str, dict[str, Any]]] = {kind: {} for kind in _FAULTS}
    for episode, kind in product(episodes, _FAULTS):
        for entry, reason in episode.meta[kind].items():
            first = {"episodes": 0, "first": f"{episode.name}: {reason}"}
            faults[kind].setdefault(entry, first)["episodes"] += 1
    return {
        "matches": all(imported == released for imported, released in counts.values()),
        "counts": {name: {"imported": ours, "release": theirs} for name, (ours, theirs) in counts.items()},
    } | faults


def describe_comparison(comparison: dict[str, Any]) -> str:
    lines = [
        f"{entry} {what} {each['episodes']} episodes, first {each['first']}"
        for kind, what in _FAULTS.items()
        for entry, each in comparison[kind].items()
    ]
    lines.append(f"{'':<22}{'imported':>9}{'release':>9}")
    lines += [
        f"  {name:<20}{count['imported']:>9}{count['release']:>9}"
        for name, count in comparison["counts"].items()
    ]
    lines.append(
        "Every count matches the release."
        if comparison["matches"]
        else "The counts differ from the release's. Results stand beside the paper's only if every episode "
        "was found, and at most 1% of them were skipped."
    )
    return "\n".join(lines)
