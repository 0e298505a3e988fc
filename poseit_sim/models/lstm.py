"""The paper's networks. Each maps steps (time, batch, features) to one logit for each example."""

import torch
from torch import nn
from torch.nn import functional

HIDDEN = 500
_DROPOUT = 0.1


class Lstm(nn.Module):
    """Two bidirectional layers, and a linear function of the output at the last step.

    It equals ``head(lstm(steps)[0][-1])``, with less work on a processor. There each direction projects all
    its steps in one product, in the steps' precision, and no gradient is taken for the steps. The second
    layer's backward direction starts at the last step, so only that step is run. Weights and cell states
    stay float32.
    """

    def __init__(self, features: int, hidden: int = HIDDEN) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, hidden, num_layers=2, bidirectional=True, dropout=_DROPOUT)
        self.head = nn.Linear(2 * hidden, 1)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        # Launching each step's small kernels would take a GPU longer than cuDNN's extra work does.
        return self._fused(steps) if steps.is_cuda else self._stepwise(steps)

    def _fused(self, steps: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cuda", steps.dtype, enabled=steps.dtype != torch.float32):
            last = self.lstm(steps)[0][-1]
        return self.head(last.float()).squeeze(1)

    def _stepwise(self, steps: torch.Tensor) -> torch.Tensor:
        first = torch.cat([torch.stack(self._run(steps, name)) for name in ("l0", "l0_reverse")], dim=2)
        first = functional.dropout(first, _DROPOUT, self.training)
        last = torch.cat([self._run(first, "l1")[-1], self._run(first[-1:], "l1_reverse")[0]], dim=1)
        return self.head(last.float()).squeeze(1)

    def _run(self, steps: torch.Tensor, name: str) -> list[torch.Tensor]:
        """One direction of one layer. Its outputs are in time order."""
        inward, recurrent, *biases = (
            getattr(self.lstm, f"{part}_{name}") for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        bias, recurrent = (biases[0] + biases[1]).to(steps.dtype), recurrent.to(steps.dtype)
        projected = functional.linear(steps, inward.to(steps.dtype), bias).unbind()
        order = -1 if name.endswith("reverse") else 1
        outputs: list[torch.Tensor] = []
        cell = torch.zeros((), device=steps.device)
        for gates in projected[::order]:
            if outputs:
                gates = torch.addmm(gates, outputs[-1], recurrent.T)
            enter, forget, candidate, leave = gates.float().chunk(4, dim=1)
            cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
            outputs.append((leave.sigmoid() * cell.tanh()).to(steps.dtype))
        return outputs[::order]


class Linear(nn.Module):
    """A linear function of all the steps."""

    def __init__(self, features: int, steps: int) -> None:
        super().__init__()
        self.head = nn.Linear(features * steps, 1)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.head(steps.transpose(0, 1).flatten(1).float()).squeeze(1)
