"""How the PoseFusion paper trains its three estimators, and SelectLSTM on top of them."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from poseit_sim.models.hardware import Hardware
from poseit_sim.models.in_hand.crops import Frames, object_centres
from poseit_sim.models.in_hand.networks import ESTIMATORS, Estimator, Selector, point_matching, second_moments
from poseit_sim.models.in_hand.poses import mean_pose
from poseit_sim.models.interface import Posed, Readings

SELECTOR = "select-lstm"
_WINDOW = 20
_LEARNING_RATE = 1e-3
_CHUNK = 256
# In square centimetres, the loss's gradients stay far above Adam's epsilon.
_PER_SQUARE_METRE = 1e4
_CLIP = 5.0


@dataclass(frozen=True)
class Schedule:
    """How each network trains.

    Attributes:
        steps: Of Adam, with the learning rate falling along a cosine.
        batch: Frames in a step.
        checks: How many times it is validated. The best of those weights are kept.
        jitter: Metres by which a training crop's centre is moved, at most, along each of the camera's axes.
    """

    steps: int
    batch: int
    checks: int
    jitter: float

    def of(self, estimator: str) -> "Schedule":
        """The tactile network costs next to nothing, so it takes more steps."""
        return replace(self, steps=self.steps * 4) if estimator == "tactile" else self


class PoseFusion:
    """One of ``ESTIMATORS``, or ``SELECTOR`` with all three, for one object.

    Attributes:
        names: The networks that it trains, and ``predict`` answers for.
        curves: By network, rows of a step, the mean training loss up to it, and the validation loss.
    """

    def __init__(self, model: str, schedule: Schedule, hardware: Hardware) -> None:
        self.names = (*ESTIMATORS, SELECTOR) if model == SELECTOR else (model,)
        self.curves: dict[str, np.ndarray] = {}
        self._schedule, self._hardware = schedule, hardware
        self._estimators: dict[str, Estimator] = {}
        self.resume_key = repr((schedule, hardware))

    def fit_and_select(
        self, train: Sequence[Posed], validation: Sequence[Posed], rng: np.random.Generator
    ) -> None:
        """A network gets the same seed whether it trains alone or for the selector."""
        seeds = dict(zip((*ESTIMATORS, SELECTOR), rng.integers(2**63, size=4).tolist(), strict=True))
        sequences = {id(each.readings): each.readings for each in (*train, *validation)}
        frames = self._frames(list(sequences.values()))
        starts = dict(zip(sequences, frames.starts, strict=True))
        known, held_out = (_Side(side, starts, self._hardware.device) for side in (train, validation))
        self._moments = second_moments(known.points)
        self._nodes = _Scaler(frames.nodes[known.positions])
        self._electrodes = _Scaler(frames.electrodes[known.positions].flatten())
        for name in self.names:
            with _seeded(seeds[name], self._hardware.device):
                fit = self._fit_selector if name == SELECTOR else self._fit_estimator
                self.curves[name] = fit(name, frames, known, held_out)

    @torch.no_grad()
    def predict(self, readings: Readings) -> dict[str, np.ndarray]:
        frames = self._frames([readings])
        everything = torch.arange(len(frames), device=self._hardware.device)
        candidates, features = self._candidates(frames)
        poses = list(candidates.unbind(1))
        if SELECTOR in self.names:
            poses.append(candidates[everything, self._choices(self._features(features), frames, everything)])
        return {name: each.double().cpu().numpy() for name, each in zip(self.names, poses, strict=True)}

    def seconds_to_run(self, sequence: Posed, trained: float, validated: float, predicted: float) -> float:
        """An estimate for those numbers of frames, from two steps of each estimator on ``sequence``."""
        frames = self._frames([sequence.readings])
        side = _Side([sequence], {id(sequence.readings): 0}, self._hardware.device)
        self._moments, self._nodes = second_moments(side.points), _Scaler(frames.nodes)
        self._electrodes = _Scaler(frames.electrodes.flatten())
        schedule, seconds = self._schedule, 0.0
        for name in set(self.names) - {SELECTOR}:
            network, loss = self._untrained(name, frames, side)
            optimiser, times = torch.optim.Adam(network.parameters(), fused=True), []
            for _ in range(2):
                start = time.perf_counter()
                _descend(optimiser, loss()).item()
                times.append(time.perf_counter() - start)
            # A forward pass is about a third of a step.
            forward = schedule.checks * validated + predicted + (SELECTOR in self.names) * trained
            seconds += min(times) * (schedule.of(name).steps + forward / schedule.batch / 3)
        return seconds

    def _frames(self, sequences: Sequence[Readings]) -> Frames:
        return Frames(sequences, self._hardware.device, with_images=self.names != ("tactile",))

    def _untrained(
        self, name: str, frames: Frames, known: "_Side"
    ) -> tuple[Estimator, Callable[[], torch.Tensor]]:
        """A network, and a function that gives its loss on a new batch."""
        network = Estimator(name, known.mean, self._hardware.dtype)
        network.to(self._hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

        def loss() -> torch.Tensor:
            batch = known.draw(self._schedule.batch)
            centres = known.centres[batch]
            centres = centres + (2 * torch.rand_like(centres) - 1) * self._schedule.jitter
            poses, _ = self._estimate(network, frames, known.positions[batch], centres)
            return self._error(poses, known.poses[batch]).mean()

        return network, loss

    def _fit_estimator(self, name: str, frames: Frames, known: "_Side", held_out: "_Side") -> np.ndarray:
        network, loss = self._untrained(name, frames, known)
        self._estimators[name] = network

        def validate() -> torch.Tensor:
            poses, _ = self._estimate_all(network, frames, held_out.positions)
            return self._error(poses, held_out.poses).mean()

        return _train(network, loss, validate, self._schedule.of(name))

    def _fit_selector(self, name: str, frames: Frames, known: "_Side", held_out: "_Side") -> np.ndarray:
        candidates, features = self._candidates(frames)
        self._features = _Scaler(features[known.positions])
        features = self._features(features)
        errors, checked = (
            self._error(candidates[side.positions], side.poses[:, None]) for side in (known, held_out)
        )
        labels = errors.argmin(dim=1)
        self._selector = Selector().to(self._hardware.device)

        def loss() -> torch.Tensor:
            batch = known.draw(self._schedule.batch)
            logits = self._selector(_windows(features, frames, known.positions[batch]))
            return nn.functional.cross_entropy(logits, labels[batch])

        def validate() -> torch.Tensor:
            return checked.gather(1, self._choices(features, frames, held_out.positions)[:, None]).mean()

        return _train(self._selector, loss, validate, self._schedule)

    def _error(self, poses: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        return point_matching(poses, truth, self._moments) * _PER_SQUARE_METRE

    def _estimate(
        self, network: Estimator, frames: Frames, positions: torch.Tensor, centres: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        images = None if network.resnet is None else frames.crops(positions, centres)
        nodes, electrodes = frames.nodes[positions], frames.electrodes[positions]
        return network(self._nodes(nodes), self._electrodes(electrodes), images)

    @torch.no_grad()
    def _estimate_all(
        self, network: Estimator, frames: Frames, positions: torch.Tensor
    ) -> list[torch.Tensor]:
        chunks = [self._estimate(network, frames, at, frames.centres[at]) for at in positions.split(_CHUNK)]
        return [torch.cat(part) for part in zip(*chunks, strict=True)]

    def _candidates(self, frames: Frames) -> tuple[torch.Tensor, torch.Tensor]:
        """Each estimator's poses, (N, estimators, 7), and those beside the last one's features."""
        everything = torch.arange(len(frames), device=self._hardware.device)
        estimates = [self._estimate_all(each, frames, everything) for each in self._estimators.values()]
        candidates = torch.stack([poses for poses, _ in estimates], dim=1)
        return candidates, torch.cat([candidates.flatten(1), estimates[-1][1]], dim=1)

    def _choices(self, features: torch.Tensor, frames: Frames, positions: torch.Tensor) -> torch.Tensor:
        logits = [self._selector(_windows(features, frames, at)) for at in positions.split(_CHUNK)]
        return torch.cat(logits).argmax(dim=1)


class _Side:
    """The labelled frames of the training or the validation side, and their positions in ``Frames``."""

    def __init__(self, sequences: Sequence[Posed], starts: dict[int, int], device: str) -> None:
        def joined(arrays: Sequence[np.ndarray], dtype: torch.dtype = torch.float32) -> torch.Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(device, dtype)

        poses = np.concatenate([each.poses for each in sequences])
        self.positions = joined([starts[id(each.readings)] + each.frames for each in sequences], torch.int64)
        self.centres = joined([object_centres(each.readings, each.frames, each.poses) for each in sequences])
        self.poses, self.mean = joined([poses]), joined([mean_pose(poses)])
        self.points = joined([sequences[0].readings["object_points"][0]])

    def draw(self, count: int) -> torch.Tensor:
        return torch.randint(len(self.positions), (count,), device=self.positions.device)


class _Scaler:
    """Standardises like ``values`` along their first axis. What is constant there stays zero."""

    def __init__(self, values: torch.Tensor) -> None:
        deviation, self._mean = torch.std_mean(values, dim=0, correction=0)
        self._scale = torch.where(deviation > 1e-5, 1 / deviation, 0)

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        return ((values - self._mean) * self._scale).clamp(-_CLIP, _CLIP)


def _windows(features: torch.Tensor, frames: Frames, ends: torch.Tensor) -> torch.Tensor:
    """A window that would reach before its sequence repeats the first frame."""
    positions = ends[:, None] + torch.arange(1 - _WINDOW, 1, device=ends.device)
    return features[torch.maximum(positions, frames.firsts[ends, None])]


@contextmanager
def _seeded(seed: int, device: str) -> Iterator[None]:
    with torch.random.fork_rng([torch.cuda.current_device()] if device == "cuda" else []):
        torch.manual_seed(seed)
        yield


def _descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> torch.Tensor:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.detach()


def _train(
    network: nn.Module,
    loss: Callable[[], torch.Tensor],
    validate: Callable[[], torch.Tensor],
    schedule: Schedule,
) -> np.ndarray:
    """Leaves the network with its best weights, ready to predict, and returns its curve."""
    optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, fused=True)
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, schedule.steps)
    curve: list[tuple[int, float, float]] = []
    for steps in np.array_split(np.arange(schedule.steps), schedule.checks):
        network.train()
        losses = []
        for _ in steps:
            losses.append(_descend(optimiser, loss()))
            decay.step()
        network.eval()
        with torch.no_grad():
            error = validate().item()
        if all(error < earlier for _, _, earlier in curve):
            best = {name: each.clone() for name, each in network.state_dict().items()}
        curve.append((steps[-1] + 1, torch.stack(losses).mean().item(), error))
    network.load_state_dict(best)
    return np.array(curve)
