import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from poseit_sim import InputError
from poseit_sim.sensors.biotac import BioTacs, SkinContacts
from poseit_sim.sensors.biotac.geometry import ELECTRODE_NORMALS, ELECTRODES, MIRRORED, OVER_ELECTRODES
from poseit_sim.sensors.biotac.preset import load_preset

PAD, UP = np.array([0, 0, -0.007]), np.array([0.0, 0, 1])
NOTHING = SkinContacts([], [], [])


def nominal():
    return BioTacs(np.random.default_rng(0), 1, preset=replace(load_preset(), noise=0), variation=0)


def electrodes(position, force, curvature=0.0, normal=None):
    return nominal().read(SkinContacts(0, position, force, curvature, normal=normal)).electrodes[0]


def test_a_point_lowers_the_electrode_under_it_most_and_raises_most_others():
    contacts = SkinContacts(0, OVER_ELECTRODES, -3 * ELECTRODE_NORMALS, 500, np.arange(19))
    change = nominal().read(contacts, np.zeros(19)).electrodes[:, 0]
    assert (change.argmin(axis=1) == np.arange(19)).all()
    assert np.median(np.diag(change)) < -1000
    assert 0.55 < (change > 0).mean() < 0.85
    assert change.max() < 240


def test_a_sharper_object_dents_deeper_and_a_face_reaches_along_the_finger():
    over, force = OVER_ELECTRODES[2], -3 * ELECTRODE_NORMALS[2]
    face, ball, point = (electrodes(over, force, curvature) for curvature in (0, 50, 500))
    assert point[2] < ball[2] < face[2] < 0
    assert face[4] < point[4]


def test_a_face_tilted_backwards_dents_the_rear():
    ahead, behind = (electrodes(PAD, 4 * UP, normal=(tilt, 0, -1)) for tilt in (0.15, -0.15))
    assert ahead[16] < -100 < behind[16]
    assert behind[18] < -100 < ahead[18]


def test_two_contacts_leave_two_dents_and_splitting_one_changes_nothing():
    both = electrodes(OVER_ELECTRODES[[1, 13]], -2 * ELECTRODE_NORMALS[[1, 13]], 500)
    assert set(both.argsort()[:2]) == {1, 13}
    assert electrodes([PAD] * 3, [UP, 2 * UP, UP], 40) == pytest.approx(electrodes(PAD, 4 * UP, 40), abs=1)


def test_friction_pulls_the_trailing_side_onto_the_core():
    change = electrodes(PAD, (0, 1.5, 3)) - electrodes(PAD, (0, 0, 3))
    assert (change[:6] < -5).all()
    assert (change[10:16] > 5).all()


def test_the_pressure_rises_with_the_force_and_saturates_and_a_pull_does_nothing():
    newtons = np.array([-3, 0, 0.05, 0.2, 1, 5, 50, 1e6])
    contacts = SkinContacts(0, [PAD] * 8, newtons[:, None] * UP, 500, np.arange(8))
    reading = nominal().read(contacts, np.zeros(8))
    assert reading.pressure[:, 0] == pytest.approx([0, 0, 5, 20, 100, 462, 1000, 1000], abs=1)
    assert reading.touching[:, 0].tolist() == [False] * 3 + [True] * 5
    assert np.abs(reading.electrodes[:2]).max() <= 0.5
    assert -2200 < reading.electrodes.min() < -1000


def test_untouched_sensors_have_the_real_levels_noise_and_drift():
    sensors = BioTacs(np.random.default_rng(1), 40)
    start, later = (sensors.read(NOTHING, np.full(200, seconds)) for seconds in (0, 600))
    rest, pressure = start.raw_electrodes.mean(axis=0), start.raw_pressure.mean(axis=0)
    assert np.percentile(rest, [1, 99]) == pytest.approx([2700, 3480], abs=100)
    assert np.ptp(rest.mean(axis=1)) > 200
    assert 1900 <= pressure.min() < 2000 < 2350 < pressure.max() <= 2450
    assert np.median(start.electrodes.std(axis=0)) == pytest.approx(0.5, abs=0.07)
    assert np.abs(start.electrodes.mean(axis=0)).max() < 0.2
    drift = later.electrodes.mean(axis=0)
    assert [drift.min(), drift.max()] == pytest.approx([32, 52], abs=0.5)
    assert not later.touching.any()


def test_a_dead_finger_gives_zeros_and_the_others_differ():
    reading = BioTacs(np.random.default_rng(0), dead=[3]).read(SkinContacts(range(5), [PAD] * 5, 3 * UP), 9.0)
    assert not any(values[3].any() for values in vars(reading).values())
    assert reading.touching.tolist() == [True, True, True, False, True]
    assert np.ptp(reading.pressure[reading.touching]) > 20


def test_an_episode_read_at_once_equals_its_frames_read_in_turn():
    rng = np.random.default_rng(0)
    finger, frame, where = rng.integers(5, size=600), rng.integers(100, size=600), rng.integers(19, size=600)
    parts = finger, OVER_ELECTRODES[where], rng.normal(-ELECTRODE_NORMALS[where]), rng.uniform(0, 300, 600)
    times = np.arange(100) / 30
    whole = BioTacs(np.random.default_rng(1)).read(SkinContacts(*parts, frame), times)
    sensors = BioTacs(np.random.default_rng(1))
    for index, time in enumerate(times):
        one = sensors.read(SkinContacts(*(part[frame == index] for part in parts)), time)
        assert np.array_equal(one.raw_electrodes, whole.raw_electrodes[index])
    assert whole.electrodes.shape == (100, 5, 19)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"finger": -1}, "from 0 to 4"),
        ({"frame": 1}, "from 0 to 0"),
        ({"position": [[0, 0, -7]]}, "metres"),
        ({"position": [[0, 0]]}, "shape"),
        ({"force": [3.0]}, "shape"),
        ({"force": [[0, 0, np.nan]]}, "finite"),
        ({"normal": [0, 0, 0]}, "zero"),
    ],
)
def test_bad_contacts_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        BioTacs(np.random.default_rng(0)).read(replace(SkinContacts([0], [PAD], [UP]), **change))


@pytest.mark.parametrize(
    "settings", [{"dead": [5]}, {"dead": ["ring"]}, {"preset": "none"}, {"variation": 2}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        BioTacs(np.random.default_rng(0), **settings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade"),
        ({"rest": [3000]}, "rest: .* 19 items"),
        ({"noise": float("nan")}, "noise"),
        ({"fluid": {"counts_per_newtn": 50}}, "counts_per_newtn"),
    ],
)
def test_a_preset_file_is_read_back_and_a_damaged_one_is_refused(change, message, tmp_path):
    file = tmp_path / "preset.json"
    file.write_bytes(load_preset().to_bytes())
    assert load_preset(file) == load_preset()
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_preset(file)


def test_the_electrodes_lie_where_they_were_published(real_data):
    published = np.loadtxt(real_data / "biotac/electrodes.csv", delimiter=",", skiprows=1)[:, 1:4] / 1000
    assert np.allclose(ELECTRODES, published)
    assert np.allclose(ELECTRODES[MIRRORED] * (1, -1, 1), published)


def test_it_loads_no_engine():
    code = "import sys, poseit_sim.sensors.biotac; print({'pybullet', 'torch', 'taichi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_manual_runs():
    page = (Path(__file__).parents[2] / "docs" / "biotac.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["reading"].touching.tolist() == [True, True, False, False, False]
    assert names["episode"].electrodes.shape == (300, 5, 19)
