"""A small network that finds the held object's pixels. It is told neither the object nor its pose."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from poseit_sim.models.in_hand.senses import SIZE, Frame

_COLOURS = 3
_PLACES = slice(3, 7)
_CHANNELS = 9
_BATCH = 16
_PATCH = 64
_LEARNING_RATE = 0.01
_TUNING_RATE = 0.003


def inputs_of(frame: Frame) -> torch.Tensor:
    """Log colour, then where depth is known: depth and place from the grasp, and the way to a fingertip."""
    known = frame.depth > 0
    colour = np.log(frame.rgb + np.float32(8)).reshape(-1, 3).T
    colour -= colour.mean(axis=0) @ known.ravel() / max(int(known.sum()), 1)
    places = (frame.cloud.reshape(-1, 3) - frame.grasp).T
    joints = np.concatenate([frame.skins[:, 0], frame.skins[:, -1], frame.fingertips[..., 3]]) - frame.grasp
    squares = (np.square(joints).sum(axis=1)[:, None] - 2 * joints @ places).min(axis=0)
    to_finger = np.sqrt(np.maximum(squares + np.square(places).sum(axis=0), 0))
    geometry = np.vstack([10 * frame.rotation[2] @ places, 10 * places, 50 * to_finger - 2]).clip(-3, 3)
    channels = np.vstack([colour, geometry * known.ravel(), known.ravel()])
    return torch.from_numpy(channels.astype(np.float32).reshape(_CHANNELS, SIZE, SIZE))


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(True))


class Segmenter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.detail = _layer(_CHANNELS, 16)
        self.context = nn.Sequential(
            _layer(16, 16, stride=2), _layer(16, 32, stride=2), _layer(32, 32, dilation=2), _layer(32, 16, 1)
        )
        self.head = nn.Sequential(_layer(16, 16, 1), nn.Conv2d(16, 1, 1))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        detail = self.detail(inputs.contiguous(memory_format=torch.channels_last))
        context = functional.interpolate(self.context(detail), detail.shape[2:], mode="bilinear")
        return self.head(detail + context)[:, 0]

    @torch.no_grad()
    def mask(self, frame: Frame) -> np.ndarray:
        return (self(inputs_of(frame)[None])[0] > 0).numpy()

    def learn(
        self,
        inputs: Sequence[torch.Tensor],
        masks: Sequence[torch.Tensor],
        steps: int,
        tuning: bool,
        rng: np.random.Generator,
    ) -> None:
        rate = _TUNING_RATE if tuning else _LEARNING_RATE
        optimiser = torch.optim.AdamW(self.parameters(), rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        self.train()
        for _ in range(steps):
            varied = (_varied(inputs[at], masks[at], rng) for at in rng.integers(len(inputs), size=_BATCH))
            batch, wanted = map(torch.stack, zip(*varied, strict=True))
            optimiser.zero_grad()
            functional.binary_cross_entropy_with_logits(self(batch), wanted, batch[:, -1]).backward()
            optimiser.step()
            schedule.step()
        self.eval()


def _varied(inputs: torch.Tensor, mask: torch.Tensor, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
    """A patch, turned and tinted. The object may be repainted or moved, and a rectangle may be lost."""
    top, left = rng.triangular(0, (SIZE - _PATCH) / 2, SIZE - _PATCH, 2).astype(int)
    turns = int(rng.integers(4))
    inputs, mask = (
        each[..., top : top + _PATCH, left : left + _PATCH].float().rot90(turns, (-2, -1)).clone()
        for each in (inputs, mask)
    )

    def noise(deviation: float, cells: int = 1) -> torch.Tensor:
        values = torch.tensor(rng.normal(0, deviation, (1, _COLOURS, cells, cells)), dtype=torch.float32)
        return functional.interpolate(values + values[:, :1].mT, _PATCH)[0]

    colour = inputs[:_COLOURS]
    if rng.random() < 0.5:
        painted = noise(0.5) + 0.5 + noise(rng.uniform(0, 0.4), int(rng.integers(4, 24)))
        colour += mask * (painted - (colour * mask).sum(dim=(1, 2), keepdim=True) / (mask.sum() + 1))
    colour.mul_(rng.uniform(0.7, 1.3)).add_(noise(0.15) + noise(rng.uniform(0, 0.1), _PATCH // 2))
    if rng.random() < 0.5:
        shift = torch.tensor(rng.normal(0, 0.7, (4, 1, 1)), dtype=torch.float32)
        inputs[_PLACES] = (inputs[_PLACES] + shift * mask * inputs[-1]).clamp(-3, 3)
    if rng.random() < 0.3:
        rows, columns = (
            slice(*np.sort(rng.integers(-_PATCH // 4, _PATCH * 5 // 4, 2).clip(0))) for _ in range(2)
        )
        inputs[:, rows, columns] = 0
        colour[:, rows, columns] = noise(1.0)[:, rows, columns]
    return inputs, mask
