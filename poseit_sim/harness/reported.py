"""What the PoseIt paper reports, and how to tell its data. None of these figures was measured here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

SOURCE = "Kanitkar, Jiang and Yuan, PoseIt (IROS 2022)"
BACKBONE = "microsoft/resnet-50"
_OBJECTS = 26
_EPISODES = 1888
# The paper itself leaves out 48.
_MOST_SKIPPED = _EPISODES // 100
_STEPS = 20


class Cell(NamedTuple):
    protocol: str
    model: str
    inputs: str


_TABLE_II = {"pose-group": (81.55, 82.4), "unseen-poses": (83.85, 84.28), "random": (84.52, 85.21)}
_TABLE_III = {
    "lstm-wc": (67.31, 77.89, 80.8),
    "majority": (63.21, 63.21, 63.21),
    "lstm-p": (64.47, 66.57, 66.43),
    "linear": (63.31, 64.22, 66.57),
    "lstm": (66.2, 73.45, 74.66),
    "lstm-drs": (68.25, 74.76, 77.29),
}

# Test accuracy in percent.
TABLES = {
    "Table II": {
        Cell(protocol, "lstm-drs", inputs): percent
        for protocol, row in _TABLE_II.items()
        for inputs, percent in zip(("tactile", "both"), row, strict=True)
    },
    "Table III": {
        Cell("unseen-objects", model, inputs): percent
        for model, row in _TABLE_III.items()
        for inputs, percent in zip(("vision", "tactile", "both"), row, strict=True)
    },
}
CELLS = {cell: percent for table in TABLES.values() for cell, percent in table.items()}


def is_comparable(result: Mapping[str, Any]) -> bool:
    """Whether a result is of the paper's task, run in full, on an import of the whole release."""
    corpus = result["corpus"]
    return (
        (result["origin"], result["task"], result["budget"]) == ("recorded", "stability", "full")
        and corpus["episodes"] + corpus["skipped"] == _EPISODES
        and corpus["skipped"] <= _MOST_SKIPPED
        and (corpus["frames_kept"] or 0) >= _STEPS
        and result["objects"] == _OBJECTS
        and not result["train_episodes"]
    )


def reported_for(result: Mapping[str, Any]) -> float | None:
    """The paper's percentage for the same model and protocol, if the result may stand beside it."""
    settings = result["settings"]
    if not is_comparable(result) or settings.get("backbone", BACKBONE) != BACKBONE:
        return None
    inputs = (
        "both" if result["model"] == "majority" and result["seed"] is not None else settings.get("inputs")
    )
    return CELLS.get(Cell(result["protocol"], result["model"], inputs))
