"""The paper's feature pass and LSTM step, beside plain eager float32 in the same process."""

import numpy as np
import pytest
import torch

from poseit_sim.generation import PoseItEpisodes, PoseItSettings
from poseit_sim.harness.reported import BACKBONE
from poseit_sim.harness.tasks import TASKS, Example
from poseit_sim.models.backbone import Backbone
from poseit_sim.models.hardware import best_hardware
from poseit_sim.models.lstm import HIDDEN, Lstm
from poseit_sim.models.paper import descend, untrained
from poseit_sim.models.sequences import STEPS, Sequences

transformers = pytest.importorskip("transformers")

HARDWARE = best_hardware()
BATCH = 200

each_input = pytest.mark.parametrize("width", [2055, 4103], ids=["one camera", "two cameras"])
each_stream = pytest.mark.parametrize("stream", ["tactile", "rgb"])


class EagerLstm(Lstm):
    def forward(self, steps):
        return self.head(self.lstm(steps)[0][-1]).squeeze(1)


@pytest.fixture(scope="module")
def readings():
    episode = PoseItEpisodes(PoseItSettings(), 0)(0)
    return TASKS["stability"].readings(Example(episode, 0, 0, episode.phases["shake"]))


@pytest.fixture(scope="module")
def ours():
    return Backbone(BACKBONE, HARDWARE)


@pytest.fixture(scope="module")
def eager():
    model = transformers.AutoModel.from_pretrained(BACKBONE).to(HARDWARE.device).eval()

    @torch.inference_mode()
    def embed(frames):
        pixels = torch.tensor(
            (frames / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], dtype=torch.float32
        )
        return (
            model(pixels.permute(0, 3, 1, 2).contiguous().to(HARDWARE.device))
            .pooler_output.flatten(1)
            .cpu()
            .numpy()
        )

    return embed


def features(embed, stream, readings):
    return Sequences((stream,), embed, 224, 2048)(readings)


@each_stream
def test_features(time_ours, ours, eager, readings, stream):
    """They must also differ from float32's by less than noise of one grey level in the frames does."""
    time_ours(lambda: features(ours, stream, readings), "ResNet-50 features", stream, frames=STEPS)

    def noisy(frames):
        return eager(frames + np.random.default_rng(0).normal(size=frames.shape))

    exact, fast, disturbed = (features(embed, stream, readings) for embed in (eager, ours, noisy))
    assert np.linalg.norm(fast - exact) < np.linalg.norm(disturbed - exact)


@each_stream
def test_eager_features(time_peer, eager, readings, stream):
    time_peer(lambda: features(eager, stream, readings), "eager float32", "ResNet-50 features", stream, STEPS)


def stepper(network, optimiser, width, dtype):
    steps = torch.randn(STEPS, BATCH, width).to(HARDWARE.device, dtype)
    wanted = (steps[-1, :, 0] > 0).float()

    def step():
        descend(network, optimiser, steps, wanted)
        return network.head.bias.item()

    return step


@each_input
def test_lstm_step(time_ours, width):
    step = stepper(*untrained(width, HIDDEN, HARDWARE), width, HARDWARE.dtype)
    time_ours(step, "LSTM training, an example", f"{width} inputs", frames=BATCH)


@each_input
def test_eager_lstm_step(time_peer, width):
    network = EagerLstm(width).to(HARDWARE.device)
    step = stepper(
        network, torch.optim.SGD(network.parameters(), 0.01, 0.9, weight_decay=0.01), width, torch.float32
    )
    time_peer(step, "eager float32", "LSTM training, an example", f"{width} inputs", BATCH)
