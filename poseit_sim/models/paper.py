"""How the PoseIt paper trains its models: SGD, annealing, deferred resampling and validation."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from poseit_sim.models.hardware import Hardware
from poseit_sim.models.interface import Labelled, Readings
from poseit_sim.models.lstm import HIDDEN, Linear, Lstm
from poseit_sim.models.sequences import STEPS

_BATCH = 200
_LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.01
_MOMENTUM = 0.9
_ANNEALING = 0.1
_VALIDATE_EVERY = 10


@dataclass(frozen=True)
class Recipe:
    """What differs between the paper's models and experiments.

    Attributes:
        iterations: SGD steps.
        anneal_at: The step from which the learning rate is lower, and batches are resampled.
        sigma: For deferred resampling, the wanted ratio of examples whose label changes to the others.
        pose_label: Learn the pose phase's label in place of the shake's.
        hidden: The LSTM's hidden size, or None for the linear model.
    """

    iterations: int
    anneal_at: int
    sigma: float | None = None
    pose_label: bool = False
    hidden: int | None = HIDDEN


class PaperModel:
    def __init__(
        self, features: Callable[[Readings], np.ndarray], recipe: Recipe, hardware: Hardware
    ) -> None:
        self._features, self._recipe, self._hardware = features, recipe, hardware
        self.resume_key = repr((recipe, hardware))
        # A GPU waits for frames to be decoded. On a processor, the backbone fills every core by itself.
        self.thread_safe = hardware.device == "cuda"

    def features(self, readings: Readings) -> np.ndarray:
        return self._features(readings)

    def fit_and_select(self, train: Labelled, validation: Labelled, rng: np.random.Generator) -> None:
        recipe = self._recipe
        self._standardise_like(train.features)
        steps, held_out = self._steps(train.features), self._steps(validation.features)
        targets, checks = (
            each.pose_targets if recipe.pose_label else each.targets for each in (train, validation)
        )
        wanted = torch.tensor(targets, dtype=torch.float32, device=self._hardware.device)
        kept = keep_probabilities(train.targets, train.pose_targets, recipe.sigma)
        best, chosen = -1.0, {}
        with torch.random.fork_rng([torch.cuda.current_device()] if steps.is_cuda else []):
            torch.manual_seed(int(rng.integers(2**63)))
            self._network, optimiser = untrained(steps.shape[2], recipe.hidden, self._hardware)
            for iteration in range(recipe.iterations):
                batch = rng.choice(len(targets), min(_BATCH, len(targets)), replace=False)
                if iteration >= recipe.anneal_at:
                    optimiser.param_groups[0]["lr"] = _LEARNING_RATE * _ANNEALING
                    batch = batch[rng.random(len(batch)) < kept[batch]]
                if len(batch):
                    descend(self._network, optimiser, steps[:, batch], wanted[batch])
                if (recipe.iterations - 1 - iteration) % _VALIDATE_EVERY == 0:
                    accuracy = float(np.mean((self._probabilities(held_out) >= 0.5) == checks))
                    if accuracy > best:
                        best = accuracy
                        chosen = {name: each.clone() for name, each in self._network.state_dict().items()}
        self._network.load_state_dict(chosen)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self._probabilities(self._steps(features))

    def seconds_to_fit(
        self, width: int, targets: np.ndarray, pose_targets: np.ndarray, validation: int
    ) -> float:
        """An estimate, from timing one step at each batch size that training will use."""
        recipe, batch = self._recipe, min(_BATCH, len(targets))
        resampled = int(np.ceil(batch * keep_probabilities(targets, pose_targets, recipe.sigma).mean()))
        early, late = (
            _seconds_a_step(width, size, recipe.hidden, self._hardware) for size in (batch, resampled)
        )
        # A forward pass is about half of a step.
        checking = recipe.iterations / _VALIDATE_EVERY * early / 2 * validation / batch
        return recipe.anneal_at * early + (recipe.iterations - recipe.anneal_at) * late + checking

    def _standardise_like(self, features: np.ndarray) -> None:
        rows = torch.from_numpy(features).flatten(0, 1)
        self._mean = rows.nanmean(dim=0)
        deviation = (rows - self._mean).square_().nanmean(dim=0).sqrt()
        varies = deviation > 1e-5 * self._mean.abs()
        self._scale = torch.where(varies, 1 / deviation, 0)

    def _steps(self, features: np.ndarray) -> torch.Tensor:
        scores = (torch.from_numpy(features) - self._mean).mul_(self._scale).nan_to_num_()
        return scores.to(self._hardware.device, self._hardware.dtype).transpose(0, 1).contiguous()

    @torch.no_grad()
    def _probabilities(self, steps: torch.Tensor) -> np.ndarray:
        self._network.eval()
        logits = [self._network(batch.contiguous()) for batch in steps.split(_BATCH, dim=1)]
        return torch.cat(logits).sigmoid().cpu().numpy()


def keep_probabilities(targets: np.ndarray, pose_targets: np.ndarray, sigma: float | None) -> np.ndarray:
    """Resampling keeps each example whose label changes, and the others with probability r / sigma."""
    changes = pose_targets == 1 - targets
    if sigma is None or changes.all() or not changes.any():
        return np.ones(len(targets))
    return np.where(changes, 1, min(changes.sum() / (~changes).sum() / sigma, 1))


def descend(
    network: torch.nn.Module, optimiser: torch.optim.Optimizer, steps: torch.Tensor, wanted: torch.Tensor
) -> None:
    network.train()
    optimiser.zero_grad()
    torch.nn.functional.binary_cross_entropy_with_logits(network(steps), wanted).backward()
    optimiser.step()


def untrained(width: int, hidden: int | None, hardware: Hardware) -> tuple[torch.nn.Module, torch.optim.SGD]:
    network = (Lstm(width, hidden) if hidden else Linear(width, STEPS)).to(hardware.device)
    return network, torch.optim.SGD(
        network.parameters(), _LEARNING_RATE, _MOMENTUM, weight_decay=_WEIGHT_DECAY, fused=True
    )


@cache
def _seconds_a_step(width: int, batch: int, hidden: int | None, hardware: Hardware) -> float:
    network, optimiser = untrained(width, hidden, hardware)
    steps = torch.randn(STEPS, batch, width).to(hardware.device, hardware.dtype)
    wanted, seconds = torch.ones(batch, device=hardware.device), []
    for _ in range(2):
        start = time.perf_counter()
        descend(network, optimiser, steps, wanted)
        # Reading a weight waits for a GPU to finish.
        next(network.parameters()).flatten()[0].item()
        seconds.append(time.perf_counter() - start)
    return min(seconds)
