"""The PoseFusion paper's networks and loss. No forward pass waits for a GPU."""

import torch
from torch import nn
from torch.nn import functional

from poseit_sim.extras import from_extra

FEATURES = 128
ESTIMATORS = ("tactile", "vision", "fusion")
_FINGERS = 5
_ELECTRODES = 19
_NODES = _FINGERS + 1


class TactileGraph(nn.Module):
    """A star of five fingertips around the hand. Nodes hold poses, and edges hold electrodes."""

    edges: torch.Tensor
    looped_edges: torch.Tensor
    looped_weights: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        graphs = from_extra("torch_geometric.nn", "paper")
        inward = torch.tensor([list(range(_FINGERS)), [_FINGERS] * _FINGERS])
        self.register_buffer("edges", torch.cat([inward, inward.flip(0)], dim=1))
        # Normalised once, since the graph never changes.
        looped_edges, looped_weights = graphs.conv.gcn_conv.gcn_norm(self.edges, num_nodes=_NODES)
        self.register_buffer("looped_edges", looped_edges)
        self.register_buffer("looped_weights", looped_weights)
        self.gather = graphs.NNConv(7, 128, _perceptron(_ELECTRODES, 128, 7 * 128))
        self.spread = graphs.GCNConv(128, 256, normalize=False)
        self.dense = _perceptron(_NODES * 256, 512, 256, FEATURES)

    def forward(self, nodes: torch.Tensor, electrodes: torch.Tensor) -> torch.Tensor:
        """(batch, 6, 7) and (batch, 5, 19) to (batch, 128)."""
        firsts = torch.arange(len(nodes), device=nodes.device)[:, None] * _NODES
        edges = (self.edges[:, None] + firsts).flatten(1)
        gathered = self.gather(nodes.flatten(0, 1), edges, electrodes.repeat(1, 2, 1).flatten(0, 1))
        spread = self.spread(gathered.unflatten(0, (-1, _NODES)), self.looped_edges, self.looped_weights)
        return self.dense(spread.relu().flatten(1))


def _perceptron(*widths: int) -> nn.Sequential:
    pairs = ((nn.Linear(widths[at], widths[at + 1]), nn.ReLU()) for at in range(len(widths) - 1))
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


def _convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.path = nn.Sequential(
            _convolution(inputs, outputs, 3, stride), nn.ReLU(True), _convolution(outputs, outputs, 3, 1)
        )
        self.shortcut = _convolution(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return (self.path(images) + self.shortcut(images)).relu_()


def resnet18() -> nn.Sequential:
    """(batch, 4, 128, 128) to (batch, 128). The last 4x4 map is flattened, which keeps where things are."""
    widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
    return nn.Sequential(
        _convolution(4, 64, 7, 2),
        nn.ReLU(True),
        nn.MaxPool2d(3, 2, 1),
        *map(_Block, widths, widths[1:]),
        nn.Flatten(),
        nn.Linear(512 * 4 * 4, 1024),
        nn.BatchNorm1d(1024),
        nn.ReLU(True),
        nn.Linear(1024, FEATURES),
    )


class Estimator(nn.Module):
    """One of ``ESTIMATORS``. Its output is an offset from the mean pose, which it starts at."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, name: str, mean: torch.Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self._dtype = dtype
        self.graph = TactileGraph() if name != "vision" else None
        self.resnet = resnet18() if name != "tactile" else None
        self.head = nn.Linear(FEATURES * (2 if name == "fusion" else 1), 7)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.register_buffer("mean", mean)
        self.register_buffer("scale", torch.tensor([0.05] * 3 + [0.5] * 4))

    def forward(
        self, nodes: torch.Tensor, electrodes: torch.Tensor, images: torch.Tensor | None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Poses, and the features that they came from."""
        parts = [] if self.graph is None else [self.graph(nodes, electrodes)]
        if self.resnet is not None:
            with torch.autocast(nodes.device.type, torch.bfloat16, self._dtype == torch.bfloat16):
                parts.append(self.resnet(images).float())
        features = torch.cat(parts, dim=1)
        poses = self.mean + self.scale * self.head(features)
        return torch.cat([poses[:, :3], functional.normalize(poses[:, 3:])], dim=1), features


class Selector(nn.Module):
    """SelectLSTM: windows of the three poses and the fusion's features, to a logit for each estimator."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(len(ESTIMATORS) * 7 + 2 * FEATURES, 256, num_layers=3, batch_first=True)
        self.head = nn.Linear(256, len(ESTIMATORS))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.head(self.lstm(windows)[0][:, -1])


def second_moments(points: torch.Tensor) -> torch.Tensor:
    homogeneous = functional.pad(points, (0, 1), value=1.0)
    return homogeneous.T @ homogeneous / len(points)


def point_matching(poses: torch.Tensor, truth: torch.Tensor, moments: torch.Tensor) -> torch.Tensor:
    """The paper's equation 1: half the mean squared distance between the object's points under two poses.

    It is quadratic in the points, so their ``second_moments`` give it exactly.
    """
    difference = _matrices(poses) - _matrices(truth)
    return (difference @ moments * difference).sum(dim=(-1, -2)) / 2


def _matrices(poses: torch.Tensor) -> torch.Tensor:
    axis, real = poses[..., None, 3:6], poses[..., None, 6:]
    identity = torch.eye(3, device=poses.device).expand(*poses.shape[:-1], 3, 3)
    crossed = torch.linalg.cross(identity, axis.expand_as(identity))
    rotation = (2 * real**2 - 1) * identity + 2 * (axis.mT * axis + real * crossed)
    return torch.cat([rotation, poses[..., :3, None]], dim=-1)
