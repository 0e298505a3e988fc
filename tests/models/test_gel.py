import cv2
import numpy as np
import pytest

from poseit_sim.models import gel

SENSORS = [
    {"size": (240, 320), "tint": (140, 150, 160), "markers": 12, "radius": 0.012},
    {"size": (480, 640), "tint": (40, 100, 110), "markers": 9, "radius": 0.028},
]
SHEAR, IMPRINT_CHANGE = 2, 8
SHEAR_SHARE, TWIST_SHARE = 0, 1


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
    return gel.measure_change([frame(**sensor), frame(**sensor, **motion)])


@pytest.mark.parametrize("sensor", SENSORS)
def test_marker_motion_is_measured_alike_on_any_sensor(sensor):
    sheared, twisted = change(sensor, shift=0.01), change(sensor, turn=0.03)
    assert sheared.amounts[SHEAR] == pytest.approx(np.log1p(0.01 / 0.0005), abs=0.1)
    assert sheared.proportions[SHEAR_SHARE] > 0.85 > 0.15 > sheared.proportions[TWIST_SHARE]
    assert twisted.proportions[TWIST_SHARE] > 0.8 > 0.2 > twisted.proportions[SHEAR_SHARE]


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_sliding_imprint_stands_out_from_moving_markers_and_exposure(sensor):
    slid = change(sensor, imprint=0.65)
    assert slid.amounts[SHEAR] < 0.5
    for nuisance in ({"shift": 0.01}, {"exposure": 0.8}):
        assert slid.amounts[IMPRINT_CHANGE] > change(sensor, **nuisance).amounts[IMPRINT_CHANGE] + 1


@pytest.mark.parametrize("level", [0, 128])
def test_a_blank_image_gives_finite_features(level):
    blank = [gel.take_apart(np.full((30, 50, 3), level, np.uint8))]
    assert np.isfinite(np.concatenate(gel.measure_change(blank))).sum() == gel.CHANGE_FEATURES
    assert np.isfinite(gel.measure_contact(blank)).sum() == gel.CONTACT_FEATURES
