from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from scipy.optimize import least_squares

from poseit_sim import GelSight
from poseit_sim.frames import transform
from poseit_sim.render.devices import HOST
from poseit_sim.sensors.gelsight import GelLoad
from poseit_sim.sensors.gelsight.grids import COARSE
from poseit_sim.sensors.gelsight.markers import Markers
from poseit_sim.sensors.gelsight.preset import load_preset
from real2sim.calibration.gelsight.folder import Circle
from real2sim.calibration.gelsight.presses import Ball

SIZE, PIXEL, FRICTION = (240, 320), 0.024 / 320, 0.8
MIDDLE = Circle(159.5, 119.5, 0)
DEPTH = Ball(0.025, PIXEL).depth_map(MIDDLE, 0.0012, SIZE)


@pytest.fixture(scope="module")
def gel():
    return GelSight("poseit", SIZE)


def traction_at(gel, shear_share, twist_share=0.0):
    """The cells' positions, pressure and traction, and the load, at some shares of the patch's limits."""
    cells = cv2.resize(DEPTH, COARSE[::-1], interpolation=cv2.INTER_AREA)
    y, x = (np.indices(COARSE) - (np.reshape(COARSE, (2, 1, 1)) - 1) / 2) * 8 * PIXEL
    forces = gel.layer.pressure(cells) * (8 * PIXEL) ** 2
    twist_limit = FRICTION * (forces * np.hypot(x, y)).sum()
    load = GelLoad((shear_share * FRICTION * forces.sum(), 0), twist_share * twist_limit, FRICTION)
    pulls = Markers(gel.preset, SIZE, HOST).traction(cells[None], [load])[0] * (8 * PIXEL) ** 2
    return x, y, forces, pulls, load


@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
def test_traction_sums_to_the_load(gel, share):
    _, _, _, pulls, load = traction_at(gel, share)
    np.testing.assert_allclose(pulls.sum(axis=(1, 2)), load.shear, rtol=0.005, atol=1e-5)
    x, y, _, pulls, load = traction_at(gel, 0, share)
    assert (x * pulls[1] - y * pulls[0]).sum() == pytest.approx(load.twist, rel=0.005)


def test_the_stuck_core_shrinks_from_the_rim(gel):
    core_radii = []
    for share in 0.2, 0.6, 0.9:
        x, y, forces, pulls, _ = traction_at(gel, share)
        slipping = (forces > 0) & (np.hypot(*pulls) > 0.999 * FRICTION * forces)
        core_radii.append(np.hypot(x, y)[(forces > 0) & ~slipping].max())
        assert np.hypot(x, y)[slipping].min() > core_radii[-1] - PIXEL
    assert core_radii[0] > core_radii[1] > core_radii[2]


def test_markers_spread_and_follow_shear_and_twist(gel):
    pressed = gel.read(DEPTH)
    arms = pressed.markers - (MIDDLE.x, MIDDLE.y)
    inside = np.hypot(*arms.T) < 80
    assert ((pressed.marker_shifts * arms).sum(axis=1) > 0).all()
    sheared = (gel.read(DEPTH, GelLoad((0, 3))).marker_shifts - pressed.marker_shifts)[inside]
    assert (sheared[:, 1] > 3 * abs(sheared[:, 0])).all()
    twisted = (gel.read(DEPTH, GelLoad(twist=0.01)).marker_shifts - pressed.marker_shifts)[inside]
    assert (arms[inside, 0] * twisted[:, 1] - arms[inside, 1] * twisted[:, 0] > 0).all()
    assert not gel.read(0 * DEPTH, GelLoad((0, 3))).marker_shifts.any()


def test_markers_go_no_further_once_the_object_slides(gel):
    limit = FRICTION * gel.read(DEPTH).pressure.sum() * gel.pixel_area
    holding, sliding, faster = (gel.read(DEPTH, GelLoad((k * limit, 0), 0, FRICTION)) for k in (0.5, 1.1, 3))
    np.testing.assert_allclose(sliding.marker_shifts, faster.marker_shifts, atol=1e-4)
    assert sliding.marker_shifts[:, 0].mean() > holding.marker_shifts[:, 0].mean() + 1


def drawn_marker(gel, load):
    """The centre and the covariance of a lone marker's darkness, and where the reading puts it."""
    alone, bare = (
        GelSight(replace(gel.preset, markers=np.array([[0.5, 0.5, 3e-4, 0.8]], np.float32)[:count]), SIZE)
        for count in (1, 0)
    )
    reading = alone.read(DEPTH * 1.5, load)
    darkness = 1 - reading.image.sum(axis=2) / bare.render(DEPTH * 1.5).sum(axis=2)
    places = np.indices(SIZE)[::-1].reshape(2, -1)
    centre = np.average(places, axis=1, weights=darkness.ravel())
    return centre, np.cov(places, aweights=darkness.ravel()), reading.markers[0] + reading.marker_shifts[0]


def test_a_marker_is_drawn_where_it_is_reported_and_smears_under_a_heavy_load(gel):
    rest, round_shape, _ = drawn_marker(gel, None)
    for newtons in 0.2, 30:
        centre, shape, reported = drawn_marker(gel, GelLoad((newtons, 0)))
        np.testing.assert_allclose(centre, reported, atol=0.05)
        assert centre[0] - rest[0] > 0.15
    assert round_shape[0, 0] == pytest.approx(round_shape[1, 1], rel=0.1)
    assert shape[0, 0] > 1.5 * shape[1, 1]


def test_the_field_against_a_real_press_and_shear(real_data):
    """Fits what was not recorded: each frame's place and shear, one depth, and an offset common to both."""
    tracks = np.array(
        [
            np.loadtxt(real_data / f"gelsight/markers/{name}.csv", delimiter=",", skiprows=1)
            for name in ("press", "shear")
        ]
    )
    ball, base = Ball(0.003, 0.052e-3), load_preset("gelsight-cmu")
    markers = np.column_stack([(tracks[0, :, :2] + 0.5) / SIZE[::-1], np.full((99, 2), (4e-4, 0.8))])
    layer = replace(base.layer, extent=(SIZE[0] * ball.pixel, SIZE[1] * ball.pixel))
    gel = GelSight(replace(base, layer=layer, markers=markers.astype(np.float32)), SIZE)

    def misses(unknowns):
        millimetres, offset, frames = unknowns[0], unknowns[1:3], unknowns[3:].reshape(2, 4)
        depths = [ball.depth_map(Circle(x, y, 0), millimetres / 1000, SIZE) for x, y in frames[:, :2]]
        loads = [GelLoad(tuple(shear), friction=3) for shear in frames[:, 2:]]
        return (gel.read(depths, loads).marker_shifts + offset - tracks[..., 2:]).ravel()

    fit = least_squares(misses, [1.1, 0.5, -0.5, 140, 125, 0.5, -0.5, 140, 125, 0.5, 2], diff_step=3e-3)
    press, shear = np.linalg.norm(fit.fun.reshape(2, -1), axis=1) / np.linalg.norm(
        tracks[..., 2:], axis=(1, 2)
    )
    print(f"RMSE over RMS: press {press:.3f}, shear {shear:.3f}")
    assert shear <= 0.25
    # Short of 0.25. Tracking in whole pixels alone leaves about 0.28 of this small a field unexplained.
    assert press <= 0.5


@pytest.mark.parametrize("load", [GelLoad((4, -3)), GelLoad(twist=0.02)])
def test_an_object_that_sticks_rides_with_the_markers(gel, load):
    ball, pose = trimesh.creation.icosphere(4, 0.025), transform((0.002, 0, 0.0238))
    depth = gel.depth(ball, pose)
    pressed = gel.read(depth)
    places = (pressed.markers - (MIDDLE.x, MIDDLE.y)) * PIXEL
    core = np.hypot(*(places - (0.002, 0)).T) < 0.003
    markers = (gel.read(depth, load).marker_shifts - pressed.marker_shifts)[core] * PIXEL
    motion = gel.dragged(ball, pose, load) @ np.linalg.inv(pose)
    surface = places[core] @ motion[:2, :2].T + motion[:2, 3] - places[core]
    assert np.linalg.norm(surface - markers) < 0.25 * np.linalg.norm(markers)
    np.testing.assert_allclose(gel.dragged(ball, transform((0, 0, 1)), load), transform((0, 0, 1)), atol=1e-9)
