"""The paths that need a GPU."""

import subprocess
import sys

import pytest
import torch

from poseit_sim.models.lstm import Lstm

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA GPU")

# Choosing CUDA moves every kernel of a process to the GPU, so this has a process of its own.
GELSIGHT = """
import numpy as np, torch, trimesh
from poseit_sim import GelSight
from poseit_sim.frames import transform
from poseit_sim.sensors.gelsight import GelLoad

ball = trimesh.creation.icosphere(4, 0.004)
poses = np.array([transform((x, 0, 0.003)) for x in (0, 0.005)])

def read(device):
    gel = GelSight("poseit", (240, 320), device)
    return gel.read(gel.depth(ball, poses), GelLoad((1, 0), 0.001), np.random.default_rng(0))

expected = read("cpu")
for stream in None, None, torch.cuda.Stream():
    with torch.cuda.stream(stream):
        found = read("cuda")
        assert found.image.is_cuda and found.mask.any()
        assert np.abs(found.image.cpu().numpy().astype(int) - expected.image).max() <= 2
        for name in "depth", "marker_shifts", "pressure":
            wanted = getattr(expected, name)
            np.testing.assert_allclose(getattr(found, name).cpu(), wanted, atol=1e-3 * np.abs(wanted).max())
"""


def test_the_gelsight_reads_as_on_the_processor():
    subprocess.run([sys.executable, "-c", GELSIGHT], check=True)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 0.005), (torch.bfloat16, 0.02)])
def test_the_lstm_agrees_with_the_processors(dtype, tolerance):
    torch.manual_seed(0)
    network, steps = Lstm(30, 16).eval(), torch.randn(20, 9, 30)
    expected = network(steps)
    found = network.cuda()(steps.to("cuda", dtype)).cpu()
    assert (found - expected).norm() <= tolerance * expected.norm()
