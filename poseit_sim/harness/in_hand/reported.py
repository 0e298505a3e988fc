"""What the PoseFusion paper reports, and how to tell its data. None of these figures was measured here."""

from collections.abc import Mapping
from typing import Any

from poseit_sim.harness.splits import LEAKING
from poseit_sim.harness.tasks import IN_HAND
from poseit_sim.models.registry import paper_models

SOURCE = "PoseFusion: Robust Object-in-Hand Pose Estimation with SelectLSTM (2023)"
MODELS = paper_models(IN_HAND)
NOT_COMPARABLE = (
    "This is not comparable with the paper, which takes the full budget, the protocol frames, and 99% of "
    "each object's frames of the finetune download"
)
METRICS = ("position_error", "angular_error")
# Each object's frames in the authors' split files, then Table I's centimetres and radians for MODELS.
_TABLE_I = {
    "003_cracker_box": (6340, (0.9, 0.6, 0.5, 0.4), (0.113, 0.078, 0.062, 0.054)),
    "004_sugar_box": (7036, (1.0, 0.8, 0.6, 0.5), (0.383, 0.105, 0.098, 0.09)),
    "006_mustard_bottle": (5669, (1.1, 1.5, 1.2, 0.8), (0.124, 0.112, 0.113, 0.092)),
    "016_pear": (4737, (1.5, 1.7, 0.9, 0.7), (0.334, 0.32, 0.135, 0.132)),
    "021_bleach_cleanser": (5950, (0.7, 0.7, 0.6, 0.5), (0.182, 0.116, 0.118, 0.083)),
    "033_spatula": (2984, (2.6, 2.1, 1.6, 1.4), (0.614, 0.34, 0.431, 0.264)),
    "065-f_cups": (7014, (0.9, 0.8, 0.6, 0.5), (0.228, 0.131, 0.122, 0.099)),
}
_LEAST_SHARE = 0.99
# Model -> object -> metric -> metres or radians.
ERRORS = {
    model: {
        name: dict(zip(METRICS, (centimetres[column] / 100, radians[column]), strict=True))
        for name, (_, centimetres, radians) in _TABLE_I.items()
    }
    for column, model in enumerate(MODELS)
}


def is_comparable(result: Mapping[str, Any]) -> bool:
    """Whether a result is a full run, on the authors' own split and poses. Each object is a fold."""
    run = result["origin"], result["task"], result["protocol"], result["budget"]
    return (
        run == ("recorded", IN_HAND, LEAKING, "full")
        and result["authors_split"]
        and all(
            name in _TABLE_I and fold["train"] + fold["test"] >= _LEAST_SHARE * _TABLE_I[name][0]
            for name, fold in zip(result["by_object"], result["split"]["folds"], strict=False)
        )
        and not result["train_episodes"]
    )


def reported_for(result: Mapping[str, Any]) -> dict[str, dict[str, float]]:
    """The paper's errors by object for the same model, if the result may stand beside them."""
    return ERRORS.get(result["model"], {}) if is_comparable(result) else {}
