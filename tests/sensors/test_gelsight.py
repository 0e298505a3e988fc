import pickle
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh

from poseit_sim import GelSight, InputError
from poseit_sim.frames import transform
from poseit_sim.mesh import Mesh
from poseit_sim.render import devices, runtime
from poseit_sim.sensors.elastic_layer import ElasticLayer
from poseit_sim.sensors.gelsight import GelLoad, preset, sensor

SIZE = (240, 320)


def ball(gel, x=0.0, y=0.0, radius=0.003, depth=0.001):
    rows, columns = (
        (np.arange(n) + 0.5 - n / 2) * side / n for n, side in zip(gel.size, gel.preset.view, strict=True)
    )
    squared = radius**2 - (columns - x) ** 2 - (rows[:, None] - y) ** 2
    return np.sqrt(squared.clip(0)) + depth - radius


@pytest.fixture(scope="module")
def gel():
    return GelSight("poseit", SIZE)


def test_the_poseit_preset_has_the_default_layer(gel):
    assert gel.layer == ElasticLayer()


@pytest.mark.parametrize("name", ["poseit", "gelsight-cmu", "gelsight-mini"])
def test_untouched_gel_keeps_its_colour(name):
    gel = GelSight(replace(preset.load_preset(name), markers=np.empty((0, 4), np.float32)), SIZE)
    untouched, pressed = gel.render(np.zeros(SIZE)), gel.render(ball(gel, x=-0.005, radius=0.002))
    np.testing.assert_array_equal(gel.render(np.full(SIZE, -np.inf)), untouched)
    np.testing.assert_array_equal(pressed[:, 240:], untouched[:, 240:])
    assert cv2.absdiff(pressed, untouched)[ball(gel, x=-0.005, radius=0.002) > 0].mean() > 10
    assert "Fitted" in gel.preset.credit.title()


def test_a_contact_shows_beyond_its_outline(gel):
    depth = ball(gel)
    beside = (ball(gel, radius=0.0035, depth=0.002) > 0) & (depth <= 0)
    assert np.median(cv2.absdiff(gel.render(depth), gel.render(0 * depth))[beside]) > 3


@pytest.mark.parametrize("size", [(36, 48), (61, 83), (224, 224), (600, 810)])
def test_every_size_shows_the_same_picture(size):
    large, other = GelSight("gelsight-cmu"), GelSight("gelsight-cmu", size)
    shrunk = [
        cv2.resize(gel.render(ball(gel, 0.004)), (24, 18), interpolation=cv2.INTER_AREA)
        for gel in (large, other)
    ]
    assert cv2.absdiff(*shrunk).mean() < 1


def test_a_batch_equals_its_frames_on_any_number_of_threads(gel):
    depths = np.array([ball(gel, x) for x in np.linspace(-0.012, 0.012, 30)])
    loads = [GelLoad((0.1 * k, -0.2), 1e-4 * k) for k in range(30)]
    threads = runtime.threads()
    try:
        runtime.set_threads(1)
        rng = np.random.default_rng(0)
        singly = [gel.render(depth, load, rng) for depth, load in zip(depths, loads, strict=True)]
        runtime.set_threads(2)
        np.testing.assert_array_equal(gel.render(depths, loads, np.random.default_rng(0)), singly)
    finally:
        runtime.set_threads(threads)


def test_noise_and_drift_come_only_with_a_generator(gel):
    clean = gel.render(np.zeros(SIZE)).astype(float)
    noise = gel.render(np.zeros((20, *SIZE)), rng=np.random.default_rng(0)) - clean
    assert noise[0].std() == pytest.approx(gel.preset.noise, rel=0.1)
    assert abs(np.corrcoef(noise[0].ravel(), noise[1].ravel())[0, 1]) < 0.05
    assert 0.3 < noise.mean(axis=(1, 2, 3)).std() < 2


@pytest.mark.parametrize("force", [2.5, 40])
def test_pressure_sums_to_the_force_that_the_layer_was_pressed_with(gel, force):
    sphere = trimesh.creation.icosphere(4, 0.02)
    mesh = Mesh(sphere.vertices.astype(np.float32), sphere.faces.astype(np.int32), None)
    patch = gel.layer.press(mesh, transform((0.002, -0.001, 0.021)), force, near=-0.01)
    centre = np.array([0.002, -0.001, 0.021 - patch.advance])
    reading = gel.read(gel.depth(sphere, transform(centre)))
    assert reading.pressure.sum() * gel.pixel_area == pytest.approx(force, rel=0.01)
    assert reading.mask.sum() * gel.pixel_area == pytest.approx(patch.area, rel=0.05)
    np.testing.assert_allclose(np.linalg.norm(reading.points - centre, axis=1), 0.02, atol=3e-5)


def test_random_gels_differ_but_repeat_and_pickle(gel):
    first, again, other = (gel.randomized(np.random.default_rng(seed)) for seed in (0, 0, 1))
    depth = ball(gel)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(first)).render(depth), again.render(depth))
    assert cv2.absdiff(first.render(depth), other.render(depth)).mean() > 5
    assert first.layer.extent == gel.layer.extent
    assert first.layer.stiffness != other.layer.stiffness
    unchanged = gel.randomized(np.random.default_rng(0), strength=0)
    assert cv2.absdiff(unchanged.render(depth), gel.render(depth)).max() <= 1


@pytest.mark.filterwarnings("error:__array_wrap__")
def test_the_tensor_path_matches_on_the_processor(gel, monkeypatch):
    """What device="cuda" runs, but for the GPU itself."""
    monkeypatch.setattr(sensor, "device_named", lambda _: devices.Torch("cpu"))
    on_torch, depths, load = (
        GelSight("poseit", SIZE, "cuda"),
        np.array([ball(gel), ball(gel, 0.005)]),
        GelLoad((1, 0)),
    )
    tensors = devices.Torch("cpu").put(depths)
    ours, theirs = (
        gel.read(depths, load, np.random.default_rng(0)),
        on_torch.read(tensors, load, np.random.default_rng(0)),
    )
    assert cv2.absdiff(ours.image[1], theirs.image[1].numpy()).max() <= 2
    for name in "marker_shifts", "pressure":
        np.testing.assert_allclose(getattr(theirs, name).numpy(), getattr(ours, name), rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(theirs.points[1].numpy(), ours.points[1])


def test_an_absent_device_is_an_error():
    if devices.Torch("cpu").xp.cuda.is_available():
        pytest.skip("this machine has a GPU")
    with pytest.raises(InputError, match="absent"):
        GelSight(device="cuda")


def test_it_needs_neither_pybullet_nor_torch_and_prints_nothing():
    script = """
import sys, numpy, poseit_sim
poseit_sim.GelSight(size=(60, 80)).render(numpy.zeros((60, 80)))
assert not {"pybullet", "torch"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda gel: GelSight("digit"), "gelsight-cmu, gelsight-mini, poseit"),
        (lambda gel: GelSight(size=(480.5, 640)), "height, width"),
        (lambda gel: GelSight(device="tpu"), "cpu, cuda"),
        (lambda gel: gel.render(np.zeros((320, 240))), r"\(240, 320\)"),
        (lambda gel: gel.render(ball(gel) * 1000), "metres"),
        (lambda gel: gel.render(np.where(ball(gel) > 0, np.nan, 0)), "nan"),
        (lambda gel: gel.render(np.zeros((2, *SIZE)), [GelLoad()]), "one for each"),
        (lambda gel: gel.render(np.zeros(SIZE), rng=0), "generator"),
        (lambda gel: GelLoad(shear=(np.nan, 0)), "shear"),
    ],
)
def test_bad_input_is_explained(gel, call, message):
    with pytest.raises(InputError, match=message):
        call(gel)


def test_preset_files(gel, tmp_path, monkeypatch):
    file = tmp_path / "mine"
    varied = gel.randomized(np.random.default_rng(0))
    file.write_bytes(varied.preset.to_bytes())
    np.testing.assert_array_equal(GelSight(file, SIZE).render(ball(gel)), varied.render(ball(gel)))

    with monkeypatch.context() as patch:
        patch.setattr(preset, "FORMAT_VERSION", 2)
        newer = gel.preset.to_bytes()
    misshapen = replace(gel.preset, shading=gel.preset.shading[:, :5]).to_bytes()
    for content, message in [(newer, "Upgrade"), (misshapen, "shape"), (newer[:500], "cannot be read")]:
        file.write_bytes(content)
        with pytest.raises(InputError, match=message):
            GelSight(file)
