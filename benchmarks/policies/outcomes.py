"""A network that foresees the shake's outcome in each pose, and its training."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

_EPOCHS = 14
_BATCH = 128


class OutcomeModel(nn.Module):
    """Logits of pass, slip and drop. The policies differ only in the inputs that they are given."""

    def __init__(self, inputs, examples):
        super().__init__()
        self.vectors = [name for name in inputs if name != "gel"]
        rows = torch.cat([examples[name][:4000] for name in self.vectors], dim=2).flatten(0, 1).float()
        self.register_buffer("mean", rows.mean(dim=0))
        self.register_buffer("deviation", rows.std(dim=0) + 0.1)
        size, self.gel = rows.shape[1], None
        if "gel" in inputs:
            self.gel = nn.Sequential(
                _layer(examples["gel"].shape[1] + 2, 24, 2), _layer(24, 40, 1), _layer(40, 48, 2)
            )
            self.feel = nn.Sequential(nn.Linear(96 + size, 96), nn.SiLU(), nn.Linear(96, 12))
        else:
            self.feel = nn.Sequential(nn.Linear(size, 96), nn.SiLU(), nn.Linear(96, 12))
        self.head = nn.Sequential(
            nn.Linear(size + 12, 192),
            nn.SiLU(),
            nn.Dropout(0.1),
            nn.Linear(192, 96),
            nn.SiLU(),
            nn.Linear(96, 3),
        )

    def forward(self, seen):
        """(N, poses, 3) logits, and (N, 12) features, the first of which estimate the hidden physics."""
        rows = (torch.cat([seen[name] for name in self.vectors], dim=2).float() - self.mean) / self.deviation
        present = rows[torch.arange(len(rows)), seen["pose"]]
        if self.gel:
            maps = seen["gel"].float()
            places = torch.meshgrid(*(torch.linspace(-1, 1, side) for side in maps.shape[2:]), indexing="ij")
            maps = torch.cat([maps, torch.stack(places).expand(len(maps), -1, -1, -1)], dim=1)
            maps = self.gel(maps.contiguous(memory_format=torch.channels_last))
            present = torch.cat([present, maps.mean(dim=(2, 3)), maps.amax(dim=(2, 3))], dim=1)
        felt = self.feel(present)
        return self.head(torch.cat([rows, felt[:, None].expand(-1, rows.shape[1], -1)], dim=2)), felt

    @torch.no_grad()
    def chances(self, seen, pose):
        batch = {name: torch.from_numpy(values)[None] for name, values in seen.items()}
        return self(batch | {"pose": torch.tensor([pose])})[0][0].softmax(dim=1).numpy()


def _layer(inputs, outputs, stride):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.SiLU())


def train(inputs, examples):
    """`outcomes` is (N, poses), with -1 where a pose was not tried. `hidden` is only a target."""
    torch.manual_seed(0)
    examples = {name: torch.from_numpy(values) for name, values in examples.items()}
    model, count = OutcomeModel(inputs, examples), len(examples["pose"])
    hidden = (examples["hidden"] - examples["hidden"].mean(dim=0)) / examples["hidden"].std(dim=0)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=_EPOCHS * (count // _BATCH))
    for _ in range(_EPOCHS):
        for batch in torch.randperm(count)[: count // _BATCH * _BATCH].split(_BATCH):
            logits, felt = model({name: examples[name][batch] for name in (*inputs, "pose")})
            loss = functional.cross_entropy(
                logits.transpose(1, 2), examples["outcomes"][batch], ignore_index=-1
            )
            loss = loss + functional.smooth_l1_loss(felt[:, : hidden.shape[1]], hidden[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return model.eval()


def stacked(examples):
    return {name: np.array([example[name] for example in examples]) for name in examples[0]}
