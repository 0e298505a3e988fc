"""Models by name: a built-in one, or ``package.module:factory``."""

import pkgutil
from collections.abc import Callable
from functools import partial
from typing import Any

from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.models.baselines import FirstFrame, Majority
from poseit_sim.models.features import grasp_features
from poseit_sim.models.in_hand.poses import MeanPose
from poseit_sim.models.interface import Model, PoseModel
from poseit_sim.models.slip import SlipModel

IN_HAND = "in-hand-pose"


def _feature_network(task: str) -> Model:
    if task == "slip":
        return SlipModel()
    from poseit_sim.models.network import FeatureNetwork
    from poseit_sim.models.stability import StabilityNetwork

    if task == "stability":
        return StabilityNetwork()
    return FeatureNetwork(grasp_features)


def _first_frame(task: str) -> Model:
    if task != "slip":
        raise InputError(f"The first-frame model is for the slip task, not {task}.")
    return FirstFrame()


def _tracker(task: str) -> PoseModel:
    from poseit_sim.models.in_hand.tracker import Tracker

    return Tracker()


_FOR_POSES: dict[str, Callable[[str], Any]] = {"tracker": _tracker, "mean-pose": lambda task: MeanPose()}
_FOR_GRASPS: dict[str, Callable[[str], Any]] = {
    "features": _feature_network,
    "majority": lambda task: Majority(),
    "first-frame": _first_frame,
}


def built_in(task: str) -> dict[str, Callable[[str], Any]]:
    """The first is the task's default."""
    return _FOR_POSES if task == IN_HAND else _FOR_GRASPS


def default_model(task: str) -> str:
    return next(iter(built_in(task)))


def paper_models(task: str) -> tuple[str, ...]:
    if task == IN_HAND:
        return ("tactile", "vision", "fusion", "select-lstm")
    return ("lstm-drs", "lstm", "lstm-p", "lstm-wc", "linear")


def model_maker(name: str, task: str) -> Callable[[], Any]:
    """A function that makes a new, untrained model for the task."""
    if name in built_in(task):
        return partial(built_in(task)[name], task)
    if name in paper_models(task):
        raise InputError(f"The model {name} is trained afresh by `bench`. It has no checkpoints.")
    if ":" not in name:
        raise unknown_choice("model", name, [*built_in(task), *paper_models(task), "package.module:factory"])
    try:
        factory = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load the model {name!r}: {error}.") from error
    if not callable(factory):
        raise InputError(f"{name} is not a function or class that takes the task's name and returns a model.")

    def make() -> Any:
        model = factory(task)
        fit = "fit_and_select" if hasattr(model, "fit_and_select") else "fit"
        needed = (fit, "predict") if task == IN_HAND else ("features", fit, "predict")
        if missing := [method for method in needed if not hasattr(model, method)]:
            raise InputError(f"The model from {name} lacks the methods {', '.join(missing)}.")
        return model

    return make
