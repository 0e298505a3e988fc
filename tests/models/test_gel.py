import cv2
import numpy as np
import pytest

from poseit_sim.models import gel

SENSORS = [
    {"size": (240, 320), "tint": (140, 150, 160), "markers": 12, "radius": 0.012},
    {"size": (480, 640), "tint": (40, 100, 110), "markers": 9, "radius": 0.028},
]
MEAN, LARGEST, SHEAR, TWIST, SHEAR_SHARE, TWIST_SHARE, SPREAD_SHARE = range(gel.MOTION_FEATURES)
IMPRINT_CHANGE = 2 * gel.MOTION_FEATURES


def frame(size, tint, markers, radius, imprint=0.5, shift=0.0, turn=0.0, exposure=1.0):
    down, across = np.mgrid[: size[0], : size[1]] / size[1]
    slopes = np.dstack([across - imprint, down - 0.37, imprint - across]) / 0.08
    image = np.array(tint) + 50 * slopes * np.exp(-np.square(slopes[..., :2]).sum(axis=2, keepdims=True))
    image = (exposure * image).astype(np.uint8)
    steps = (np.arange(markers) + 0.5) / markers
    for place in (complex(x, y) for x in steps for y in steps if y < 0.72):
        moved = ((place - 0.5 - 0.37j) * np.exp(1j * turn) + 0.5 + 0.37j + shift) * size[1] * 16
        centre = round(moved.real), round(moved.imag)
        cv2.circle(image, centre, round(radius * size[1] * 16), (12, 12, 12), -1, cv2.LINE_AA, shift=4)
    return gel.take_apart(image)


def change(sensor, **motion):
    return gel.change_features([frame(**sensor), frame(**sensor, **motion)])


@pytest.mark.parametrize("sensor", SENSORS)
def test_marker_motion_is_measured_alike_on_any_sensor(sensor):
    sheared, twisted = change(sensor, shift=0.01), change(sensor, turn=0.03)
    assert sheared[SHEAR] == pytest.approx(np.log1p(0.01 / 0.0005), abs=0.1)
    assert sheared[SHEAR_SHARE] > 0.85 > 0.15 > sheared[TWIST_SHARE]
    assert twisted[TWIST_SHARE] > 0.8 > 0.2 > twisted[SHEAR_SHARE]


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_sliding_imprint_stands_out_from_moving_markers_and_exposure(sensor):
    slid = change(sensor, imprint=0.65)
    assert slid[SHEAR] < 0.5
    for nuisance in ({"shift": 0.01}, {"exposure": 0.8}):
        assert slid[IMPRINT_CHANGE] > change(sensor, **nuisance)[IMPRINT_CHANGE] + 1


@pytest.mark.parametrize("level", [0, 128])
def test_a_blank_image_gives_finite_features(level):
    blank = [gel.take_apart(np.full((30, 50, 3), level, np.uint8))]
    for features, size in (
        (gel.change_features, gel.CHANGE_FEATURES),
        (gel.contact_features, gel.CONTACT_FEATURES),
    ):
        assert np.isfinite(features(blank)).sum() == size
