"""Friction from the texture in a GelSight image, and the patch's radius from its outline."""

from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import nn

from poseit_sim.models.gel import take_apart

_CROP = 80
_GAIN = 20


def views(observation):
    """The imprint's fine colour around its middle, with the markers blanked, and the whole imprint, small."""
    image = observation["tactile"]
    before, after = take_apart(observation["tactile_reference"]), take_apart(image)
    change = after.shading - before.shading
    strength = cv2.GaussianBlur(np.linalg.norm(after.relief - before.relief, axis=2), (0, 0), 10)
    column, row = np.array(cv2.minMaxLoc(strength)[3]) * 4 - _CROP // 2
    column, row = np.clip(column, 0, image.shape[1] - _CROP), np.clip(row, 0, image.shape[0] - _CROP)
    window = np.s_[row : row + _CROP, column : column + _CROP]
    clear = (cv2.resize(cv2.dilate(after.darkness, np.ones((2, 2))), image.shape[1::-1])[window] < 70)[
        ..., None
    ]
    colour = np.log(image[window] + np.float32(8))
    smooth = cv2.GaussianBlur(np.dstack([colour * clear, clear + np.float32(1e-6)]), (0, 0), 8)
    texture = np.dstack([np.arcsinh(40 * (colour - smooth[..., :3] / smooth[..., 3:])) * clear, ~clear])
    outline = np.arcsinh(20 * cv2.resize(change, (40, 30), interpolation=cv2.INTER_AREA))
    packed = [
        (_GAIN * view).clip(-127, 127).round().astype(np.int8).transpose(2, 0, 1)
        for view in (texture, outline)
    ]
    return {"texture": packed[0], "outline": packed[1], "force": np.log(observation["grip_force"] / 20)}


class Feeler(nn.Module):
    """Means and variances of the logarithms of friction and radius, standardised."""

    def __init__(self, examples):
        super().__init__()
        self.register_buffer("mean", examples["hidden"].mean(dim=0))
        self.register_buffer("deviation", examples["hidden"].std(dim=0))
        self.texture, self.outline = _convolutions(4, 16, 32, 48), _convolutions(3, 16, 24, 32)
        self.head = nn.Sequential(nn.Linear(2 * (48 + 32) + 1, 64), nn.SiLU(), nn.Linear(64, 4))

    def forward(self, batch):
        pooled = [batch["force"]]
        for name, layers in (("texture", self.texture), ("outline", self.outline)):
            maps = layers((batch[name] / _GAIN).contiguous(memory_format=torch.channels_last))
            pooled += [maps.mean(dim=(2, 3)), maps.amax(dim=(2, 3))]
        return self.head(torch.cat(pooled, dim=1))

    def loss(self, batch):
        # Mirroring moves the lights but leaves a texture's scale and strength.
        flipped = [axis for axis in (2, 3) if torch.rand(()) < 0.5]
        means, log_variances = self(batch | {"texture": batch["texture"].flip(flipped)}).chunk(2, dim=1)
        wanted = (batch["hidden"] - self.mean) / self.deviation
        spread = nn.functional.gaussian_nll_loss(means.detach(), wanted, log_variances.exp())
        return nn.functional.smooth_l1_loss(means, wanted, beta=0.5) + 0.1 * spread

    @torch.no_grad()
    def feel(self, observation):
        return self({name: torch.from_numpy(view)[None] for name, view in views(observation).items()})[
            0
        ].numpy()


def _convolutions(*channels):
    return nn.Sequential(
        *(
            nn.Sequential(nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU())
            for inputs, outputs in pairwise(channels)
        )
    )
