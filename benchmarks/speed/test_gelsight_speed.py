"""The GelSight, with shadows, markers and a shear, beside taxim and tacto."""

import ctypes.util
import sys

import numpy as np
import pytest

from poseit_sim.frames import transform, transform_points
from poseit_sim.objects import ObjectSet
from poseit_sim.sensors.gelsight import GelLoad, GelSight

LOAD = GelLoad(shear=(0.5, 0.3), twist=0.0005, friction=0.8)
# Millimetres of depth, at millimetres from the middle of a pad that is 24 mm wide.
SCENES = {
    "ball": lambda x, y: np.sqrt(np.maximum(4 - x**2 - y**2, 0)) - 1,
    "edge": lambda x, y: 1 - abs(0.8 * x + 0.6 * y),
    "texture": lambda x, y: 0.7 + 0.1 * np.sin(4 * x) * np.sin(4 * y),
}
YCB_OBJECTS = ("006_mustard_bottle", "003_cracker_box", "016_pear")
MESH_CASE = "YCB mesh to image 640x480"

each_size = pytest.mark.parametrize("size", [(480, 640), (240, 320)], ids=["640x480", "320x240"])
each_scene = pytest.mark.parametrize("scene", SCENES)
each_batch = pytest.mark.parametrize("frames", [1, 32])
each_object = pytest.mark.parametrize("name", YCB_OBJECTS)


def depth_maps(scene, size, frames):
    y, x = (np.indices(size) - np.reshape(size, (2, 1, 1)) / 2) * 24 / size[1]
    places = np.random.default_rng(0).uniform(-2, 2, (frames, 2))
    maps = np.array([SCENES[scene](x - a, y - b) / 1000 for a, b in places], np.float32)
    return maps[0] if frames == 1 else maps


def pressed_in(name):
    """A mesh, and the pose at which its lowest point is 1 mm deep in the middle of the pad."""
    mesh = ObjectSet(name).get(name).mesh
    return mesh, transform(-mesh.vertices[mesh.vertices[:, 2].argmin()] - (0, 0, 0.001))


@each_size
@each_scene
@each_batch
def test_gelsight(time_ours, size, scene, frames):
    gel, depth = GelSight("poseit", size), depth_maps(scene, size, frames)
    case = f"GelSight {size[1]}x{size[0]}"
    time_ours(lambda: gel.render(depth, LOAD), case, scene, f"batch {frames}", frames)


@each_size
@each_scene
@each_batch
def test_taxim(time_peer, start_peer, size, scene, frames):
    render = start_peer("taxim", depth=depth_maps(scene, size, frames))
    time_peer(render, "taxim", f"GelSight {size[1]}x{size[0]}", scene, frames)


@each_object
def test_mesh_to_image(time_ours, name):
    gel, (mesh, pose) = GelSight("poseit", (480, 640)), pressed_in(name)
    time_ours(lambda: gel.render(gel.depth(mesh, pose), LOAD), MESH_CASE, name)


@pytest.mark.skipif(not ctypes.util.find_library("OSMesa"), reason="tacto needs OSMesa (Debian: libosmesa6)")
@each_object
def test_tacto(time_peer, start_peer, name):
    mesh, pose = pressed_in(name)
    render = start_peer(
        "tacto", vertices=transform_points(pose, mesh.vertices), faces=mesh.faces, size=(480, 640)
    )
    time_peer(render, "tacto", MESH_CASE, name)


def test_first_frame(time_command):
    script = "import numpy, poseit_sim; poseit_sim.GelSight().render(numpy.full((480, 640), 1e-4))"
    time_command([sys.executable, "-c", script], "Python's start to first frame", rounds=5)


@each_size
@each_scene
def test_gelsight_on_a_gpu(time_ours, size, scene):
    """This comes last, since it moves the process's kernels to the GPU."""
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("torch finds no CUDA GPU")
    gel, depth = GelSight("poseit", size, "cuda"), torch.tensor(depth_maps(scene, size, 256), device="cuda")
    case = f"GelSight {size[1]}x{size[0]}"
    time_ours(lambda: gel.render(depth, LOAD)[-1, -1, -1, -1].item(), case, scene, "GPU, batch 256", 256)
