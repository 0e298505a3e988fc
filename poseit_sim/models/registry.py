"""Models by name: a built-in one, or ``package.module:factory``."""

import pkgutil
from collections.abc import Callable
from functools import partial

from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.models.baselines import FirstFrame, Majority
from poseit_sim.models.features import grasp_features, window_features
from poseit_sim.models.interface import Model

DEFAULT = "features"
PAPER_MODELS = ("lstm-drs", "lstm", "lstm-p", "lstm-wc", "linear")


def _feature_network(task: str) -> Model:
    from poseit_sim.models.network import FeatureNetwork
    from poseit_sim.models.stability import StabilityNetwork

    if task == "stability":
        return StabilityNetwork()
    return FeatureNetwork(window_features if task == "slip" else grasp_features, balanced=task == "slip")


def _first_frame(task: str) -> Model:
    if task != "slip":
        raise InputError(f"The first-frame model is for the slip task, not {task}.")
    return FirstFrame()


BUILT_IN: dict[str, Callable[[str], Model]] = {
    DEFAULT: _feature_network,
    "majority": lambda task: Majority(),
    "first-frame": _first_frame,
}


def model_maker(name: str, task: str) -> Callable[[], Model]:
    """A function that makes a new, untrained model for the task."""
    if name in BUILT_IN:
        return partial(BUILT_IN[name], task)
    if name in PAPER_MODELS:
        raise InputError(f"The model {name} is trained afresh by `bench stability`. It has no checkpoints.")
    if ":" not in name:
        raise unknown_choice("model", name, [*BUILT_IN, *PAPER_MODELS, "package.module:factory"])
    try:
        factory = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load the model {name!r}: {error}.") from error
    if not callable(factory):
        raise InputError(f"{name} is not a function or class that takes the task's name and returns a model.")

    def make() -> Model:
        model = factory(task)
        fit = "fit_and_select" if hasattr(model, "fit_and_select") else "fit"
        if missing := [method for method in ("features", fit, "predict") if not hasattr(model, method)]:
            raise InputError(f"The model from {name} lacks the methods {', '.join(missing)}.")
        return model

    return make
