"""Runs in the peers' venv: `serve.py PEER SCENE.npz` renders the scene once for each line that it reads."""

import os
import sys
import types

import numpy as np

MM_PER_METRE = 1000
# Where the middle of tacto's DIGIT gel lies in its frame, in which x points out of the gel.
TACTO_GEL_CENTRE = (0.022, 0, 0.015)


def load_taxim():
    import torch.nn.functional as functional

    # torchvision does not import beside the CPU build of torch. taxim needs one function, once per size.
    names = ["torchvision", "torchvision.transforms", "torchvision.transforms.functional"]
    sys.modules.update({name: types.ModuleType(name) for name in names})
    sys.modules[names[1]].InterpolationMode = types.SimpleNamespace(BILINEAR="bilinear")
    sys.modules[names[2]].resize = lambda image, size, interpolation: functional.interpolate(
        image[None], size, mode=interpolation, antialias=True
    )[0]
    from taxim import Taxim

    return Taxim(backend="torch", device="cpu")


def taxim_renderer(scene):
    """From height maps to float images, with shadows. It draws no markers."""
    sensor = load_taxim()
    heights = sensor.convert_height_map(-scene["depth"] * MM_PER_METRE)
    return lambda: sensor.render(heights, with_shadow=True)


def tacto_renderer(scene):
    """From a mesh to colour and depth, without shadows, background or noise: its fastest setting."""
    os.environ["PYOPENGL_PLATFORM"] = "osmesa"
    vars(np).update(float=float, infty=np.inf)
    import tacto
    import trimesh

    height, width = scene["size"].tolist()
    renderer = tacto.Renderer(height, width, None, tacto.get_digit_config_path())
    renderer.add_object(trimesh.Trimesh(scene["vertices"][:, [2, 0, 1]], scene["faces"]), "object")
    renderer.update_camera_pose([0, 0, 0], [0, 0, 0])

    def render():
        pose = {"object": (TACTO_GEL_CENTRE, [0, 0, 0])}
        return renderer.render(pose, {"object": 0.0}, noise=False, calibration=False)

    pressed = (renderer.depth0[0] - render()[1][0]).max()
    assert pressed > 0.0005, f"the object reaches only {pressed} m into tacto's gel"
    return render


def cycle_renderer(scene):
    """Whole episodes on one thread, as one of several workers."""
    os.environ["OMP_NUM_THREADS"] = "1"
    from plain_cycle import PlainCycle

    return PlainCycle(scene, load_taxim())


if __name__ == "__main__":
    # PyBullet's C code writes to standard output as well.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    renderers = {"taxim": taxim_renderer, "tacto": tacto_renderer, "cycle": cycle_renderer}
    render = renderers[sys.argv[1]](np.load(sys.argv[2]))
    for _ in sys.stdin:
        render()
        print("done", file=replies, flush=True)
