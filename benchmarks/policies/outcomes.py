"""A network that foresees the shake's outcome in each pose."""

import torch
from torch import nn
from torch.nn import functional


class OutcomeModel(nn.Module):
    """Logits of pass, slip and drop. The policies differ only in the inputs that they are given."""

    def __init__(self, inputs, examples):
        super().__init__()
        self.inputs = inputs
        rows = self._rows(examples).flatten(0, 1)
        self.register_buffer("mean", rows.mean(dim=0))
        self.register_buffer("deviation", rows.std(dim=0) + 0.1)
        self.layers = nn.Sequential(
            nn.Linear(rows.shape[1], 192),
            nn.SiLU(),
            nn.Dropout(0.15),
            nn.Linear(192, 96),
            nn.SiLU(),
            nn.Linear(96, 4),
        )

    def _rows(self, seen):
        return torch.cat([seen[name] for name in self.inputs], dim=2)

    def forward(self, seen):
        """(N, poses, 4): the three logits, and an estimate of the limit surface's use in that pose."""
        return self.layers((self._rows(seen) - self.mean) / self.deviation)

    def loss(self, batch):
        """`outcomes` is -1 where a pose was not tried. `hidden` is only ever a target."""
        logits, usage = self(batch).split(3, dim=2)
        outcome = functional.cross_entropy(logits.transpose(1, 2), batch["outcomes"], ignore_index=-1)
        return outcome + 3 * functional.smooth_l1_loss(usage[..., 0], batch["hidden"], beta=0.3)

    @torch.no_grad()
    def chances(self, seen):
        batch = {name: torch.from_numpy(values)[None] for name, values in seen.items()}
        return self(batch)[0, :, :3].softmax(dim=1).numpy()
