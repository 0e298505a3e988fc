"""What an import found, object by object, beside the release's counts."""

from collections import Counter
from typing import Any

import numpy as np

from poseit_sim.corpus import Corpus, Episode
from poseit_sim.corpus.in_hand import FINGERS, JOINT_NAMES, PAPER_OBJECTS
from real2sim.importers.object_in_hand.release import FRAME_COUNTS

_OPTIONAL_STREAMS = ("mask", "pressure", "touching", "joints", "occlusion", "authors_train")
# The lab's launch file forced this joint's faulty sensor to 0.
_SUSPECT_JOINT = JOINT_NAMES.index("rh_LFJ2")


def summarise_objects(corpus: Corpus, decisions: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    episodes = list(corpus)
    return {
        name: decided
        | _counts(name, [each for each in episodes if each.meta["object"] == PAPER_OBJECTS[name]])
        for name, decided in decisions.items()
    }


def _counts(name: str, episodes: list[Episode]) -> dict[str, Any]:
    tares = Counter((source, finger) for each in episodes for finger, source in enumerate(each.meta["tare"]))
    return {
        "sequences": len(episodes),
        "frames": sum(len(each["rgb"]) for each in episodes),
        "release_frames": FRAME_COUNTS[name],
        "frames_dropped": sum(each.meta["frames_dropped"] for each in episodes),
        "first_dropped": next(filter(None, (each.meta.get("first_dropped") for each in episodes)), None),
        "streams_lacking": [key for key in _OPTIONAL_STREAMS if not all(key in each for each in episodes)],
        "dead_fingers": [finger for place, finger in enumerate(FINGERS) if tares["dead", place]],
        "guessed_tares": [finger for place, finger in enumerate(FINGERS) if tares["lightest", place]],
        "sequences_with_stuck_LFJ2": sum(
            bool(np.ptp(each["joints"][:][:, _SUSPECT_JOINT]) == 0) for each in episodes if "joints" in each
        ),
    }


def describe_objects(objects: dict[str, dict[str, Any]]) -> str:
    return "\n".join(line for name, found in objects.items() for line in _lines(name, found))


def _lines(name: str, found: dict[str, Any]) -> list[str]:
    others = [
        f"{candidate} {fit['residual'] * 1000:.1f} mm"
        for candidate, fit in found["candidates"].items()
        if candidate != found["pose_frame"]
    ]
    registration = found["registration"]
    notes = {
        f"{found['frames_dropped']} frames were dropped, the first because": found["first_dropped"],
        "Streams that some or all sequences lack:": ", ".join(found["streams_lacking"]),
        "Dead sensors:": ", ".join(found["dead_fingers"]),
        "Never seen idle, so tared at the lightest touch:": ", ".join(found["guessed_tares"]),
        "Sequences in which rh_LFJ2 never moves:": found["sequences_with_stuck_LFJ2"],
    }
    return [
        f"{name}: {found['sequences']} sequences, {found['frames']} frames "
        f"(the release has {found['release_frames']})",
        f"  Pose frame: {found['pose_frame']}, chosen by the {found['chosen_by']}, residual "
        f"{found['residual'] * 1000:.1f} mm" + (f" (others: {', '.join(others)})" if others else ""),
        f"  Overlay: {found['overlay']}",
        f"  The authors' mesh lies {registration['residual'] * 1000:.2f} mm from ours; "
        f"orientation settled by {registration['settled_by']}",
        *(f"  {label} {value}" for label, value in notes.items() if value),
    ]
