"""The default model of whole grasps: an ensemble of small networks on physical features."""

from collections.abc import Callable

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from poseit_sim.models.interface import Readings

_MEMBERS = 4
_HIDDEN = 32
_STEPS = 300
_BATCH = 512
_LEARNING_RATE = 0.01
# The weight of the prior is counted in examples, so that it fades as the corpus grows.
_PRIOR_PER_FEATURE = 0.3
# In standard deviations. Another sensor can put one feature far outside the training range.
_CLIP = 3.0


class FeatureNetwork:
    """A linear model plus one hidden layer. Fine-tuning pulls towards the loaded weights instead of zero.

    Args:
        features: Readings to a vector, with NaN for what is missing.
    """

    thread_safe = True

    def __init__(self, features: Callable[[Readings], np.ndarray]) -> None:
        self._features = features
        self._state: dict[str, np.ndarray] = {}

    def features(self, readings: Readings) -> np.ndarray:
        return self._features(readings)

    def fit(self, features: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        wanted = torch.tensor(targets, dtype=torch.float32).reshape(len(targets), -1)
        pretrained = bool(self._state)
        if not pretrained:
            self._state = _initial_state(features, wanted.shape[1], rng)
        weights = {name: weight.requires_grad_() for name, weight in self._weights().items()}
        anchors = {name: weights[name].detach() * pretrained for name in ("linear", "inner", "outer")}
        inputs = self._standardised(features)
        prior = _PRIOR_PER_FEATURE * inputs.shape[1] / (_MEMBERS * wanted.numel())
        optimiser = torch.optim.Adam(weights.values(), _LEARNING_RATE)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
        # One thread is quicker at this size, and gives the same sums on any number of cores.
        with threadpool_limits(1):
            for _ in range(_STEPS):
                batch = rng.choice(len(inputs), min(_BATCH, len(inputs)), replace=False)
                logits = _forward(weights, inputs[batch])
                loss = torch.nn.functional.binary_cross_entropy_with_logits(
                    logits, wanted[batch].expand_as(logits)
                )
                distance = sum((weights[name] - anchor).square().sum() for name, anchor in anchors.items())
                optimiser.zero_grad()
                (loss + prior * distance).backward()
                optimiser.step()
                schedule.step()
        self._state |= {name: weight.detach().numpy() for name, weight in weights.items()}

    def predict(self, features: np.ndarray) -> np.ndarray:
        logits = _forward(self._weights(), self._standardised(features))
        return logits.sigmoid().mean(dim=0).squeeze(1).numpy()

    def state_dict(self) -> dict[str, np.ndarray]:
        return self._state

    def load_state_dict(self, state: dict[str, np.ndarray]) -> None:
        self._state = dict(state)

    def _weights(self) -> dict[str, torch.Tensor]:
        names = ("linear", "inner", "inner_bias", "outer", "bias")
        return {name: torch.tensor(self._state[name], dtype=torch.float32) for name in names}

    def _standardised(self, features: np.ndarray) -> torch.Tensor:
        scores = (features - self._state["mean"]) * self._state["inverse_deviation"]
        return torch.tensor(np.nan_to_num(scores).clip(-_CLIP, _CLIP), dtype=torch.float32)


def _initial_state(features: np.ndarray, outputs: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    known = np.ma.masked_invalid(features)
    deviation, inputs = known.std(axis=0).filled(0), features.shape[1]
    return {
        "mean": known.mean(axis=0).filled(0),
        "inverse_deviation": np.divide(1, deviation, out=np.zeros(inputs), where=deviation > 1e-9),
        "linear": np.zeros((_MEMBERS, inputs, outputs)),
        "inner": rng.normal(0, inputs**-0.5, (_MEMBERS, inputs, _HIDDEN)),
        "inner_bias": np.zeros((_MEMBERS, 1, _HIDDEN)),
        "outer": rng.normal(0, _HIDDEN**-0.5, (_MEMBERS, _HIDDEN, outputs)),
        "bias": np.zeros((_MEMBERS, 1, outputs)),
    }


def _forward(weights: dict[str, torch.Tensor], inputs: torch.Tensor) -> torch.Tensor:
    hidden = torch.relu(inputs @ weights["inner"] + weights["inner_bias"])
    return inputs @ weights["linear"] + hidden @ weights["outer"] + weights["bias"]
