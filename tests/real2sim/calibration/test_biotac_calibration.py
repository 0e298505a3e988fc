import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from poseit_sim.sensors.biotac import BioTacs, SkinContacts
from poseit_sim.sensors.biotac.geometry import onto_skin
from poseit_sim.sensors.biotac.preset import load_preset
from poseit_sim.sensors.biotac.skin import Fluid
from real2sim.calibration.biotac.recording import read_recording
from real2sim.cli import main

SHIPPED = load_preset()
OTHER = replace(
    SHIPPED,
    rest=tuple(np.subtract(SHIPPED.rest, 250)),
    skin=replace(SHIPPED.skin, shear_gain=0.25, bulge_gain=tuple(np.multiply(SHIPPED.skin.bulge_gain, 1.3))),
    fluid=Fluid(60, 700),
)
PRESS = np.r_[np.sin(np.linspace(0, np.pi, 20)), np.zeros(30)]


def calibrate(source, out, *options):
    return CliRunner().invoke(main, ["calibrate", "biotac", *map(str, [source, "--out", out, *options])])


def result_of(source, out, *options):
    run = calibrate(source, out, "--json", *options)
    assert run.exit_code == 0, run.output
    return json.loads(run.output)


def simulate(seed, presses, probe, seconds=1.0):
    """Normals, places, forces and the reading of `OTHER`, after 200 untouched rows."""
    rng = np.random.default_rng(seed)
    aims = rng.uniform((-0.014 if probe else 0, -0.006, -0.007), (0.006, 0.006, -0.003), (presses, 3))
    press = np.r_[np.zeros(200, int), np.repeat(np.arange(presses), len(PRESS))]
    places, normals = onto_skin(aims[press])
    forces = rng.normal(0, 0.8 * probe, (presses, 3))[press] - 4 * normals
    forces *= np.r_[np.zeros(200), np.tile(PRESS, presses)][:, None]
    contacts = SkinContacts(0, places, forces, 500 * probe, np.arange(len(press)))
    reading = BioTacs(rng, 1, preset=OTHER, variation=0).read(contacts, np.linspace(0, seconds, len(press)))
    return normals, places, forces, reading


def plate_table(seed=0, presses=6):
    normals, _, _, reading = simulate(seed, presses, probe=False)
    values = np.c_[np.arange(len(normals)) / 100, reading.raw_pressure, reading.raw_electrodes[:, 0]]
    columns = ["t_s", "pdc", *(f"e{n}" for n in range(1, 20)), "dir_x", "dir_y", "dir_z"]
    return pd.DataFrame(np.c_[values, normals * (-1, 1, -1)], columns=columns)


def probe_table(seed, presses, sign):
    """Ruppel's 31 columns, over ten minutes of drift. The position is the centre of the probe."""
    normals, places, forces, reading = simulate(seed, presses, probe=True, seconds=600)
    table = pd.DataFrame({"%time": 1516382218 * 10**9 + np.arange(len(places)) * 10**7})
    table[[f"field.position.{axis}" for axis in "xyz"]] = places + 0.002 * normals
    table[[f"field.wrench.force.{axis}" for axis in "xyz"]] = sign * forces
    others = {"pac0": 2040, "pac1": 2040, "pdc": reading.raw_pressure[:, 0], "tac": 2020, "tdc": 2500}
    for name, values in others.items():
        table[f"field.tactiles0.{name}"] = values
    table[[f"field.tactiles0.electrodes{n}" for n in range(19)]] = reading.raw_electrodes[:, 0]
    return table


def saved(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


def test_real_presses_are_predicted_better_than_by_neighbours_and_give_the_shipped_preset(
    real_data, tmp_path
):
    source = real_data / "biotac/plate_presses.csv"
    result = result_of(source, tmp_path / "fitted.json")
    assert result["electrode_mae"] < 0.9 * result["baselines"]["nearest_neighbours"]
    assert result["baselines"] == pytest.approx(
        {"no_change": 79.1, "mean": 54.0, "nearest_neighbours": 23.8}, abs=0.1
    )

    touches = read_recording(source).touches
    newtons = 10 * np.arctanh(touches.pressure / 1000)[:, None]
    contacts = SkinContacts(0, touches.places, -newtons * touches.normals, frame=np.arange(len(touches)))
    fitted, shipped = (
        BioTacs(np.random.default_rng(0), 1, preset=preset, variation=0).read(
            contacts, np.zeros(len(touches))
        )
        for preset in (tmp_path / "fitted.json", "biotac")
    )
    assert np.abs(fitted.electrodes - shipped.electrodes).mean() < 1
    assert 0.6 < (shipped.electrodes > 0).mean() < 0.7


def test_a_probe_gives_the_force_scale_and_the_shear_whatever_the_sign_of_its_force(tmp_path):
    source = saved(probe_table(0, 40, sign=-1), tmp_path / "stick.bag.csv")
    test = saved(probe_table(1, 20, sign=1), tmp_path / "other.bag.csv")
    result = result_of(source, tmp_path / "fitted.json", "--test", test)
    assert (result["kind"], result["presses"], result["split"]) == ("probe", 40, "test")
    assert result["electrode_mae"] < 0.25 * result["baselines"]["nearest_neighbours"]
    preset = load_preset(tmp_path / "fitted.json")
    assert preset.fluid.counts_per_newton == pytest.approx(60, rel=0.02)
    assert preset.skin.shear_gain == pytest.approx(0.25, rel=0.1)
    assert preset.rest == pytest.approx(OTHER.rest, abs=5)


def test_the_test_file_is_tared_by_itself_and_never_moves_the_fit(tmp_path):
    source, test = saved(plate_table(), tmp_path / "a.csv"), plate_table(1)
    first = result_of(source, tmp_path / "first.json", "--test", saved(test, tmp_path / "b.csv"))
    test.loc[:, "pdc":"e19"] += 40
    offset = saved(
        test.rename(columns=str.upper), tmp_path / "c.csv", sep=";", decimal=",", encoding="utf-16"
    )
    second = result_of(source, tmp_path / "second.json", "--test", offset)
    assert second["electrode_mae"] == pytest.approx(first["electrode_mae"])
    assert "nothing is held out" in calibrate(source, tmp_path / "third.json", "--test", source).output
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "third.json").read_bytes()


def test_a_press_that_flickers_stays_one_press(tmp_path):
    table = plate_table()
    table.loc[208:211, "pdc"] = table.pdc[0]
    assert read_recording(saved(table, tmp_path / "a.csv")).touches.presses == 6


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table[:350], "needs 5 presses or more"),
        (lambda table: table[:0], "has 0 rows"),
        (lambda table: table.drop(columns="e7"), "needs a header row"),
        (lambda table: table.assign(pdc=2000), "no contact"),
        (lambda table: table.assign(e4=0), "Electrode 4 rests at 0"),
        (lambda table: table.assign(pdc=table.pdc / 1000), "separator of thousands"),
        (lambda table: table.assign(e2=-5), "line 2: e2 is -5"),
        (lambda table: table.assign(dir_x=np.inf), "line 2: dir_x is inf"),
        (lambda table: table.assign(pdc=table.pdc + 200 * (table.index < 200)), "must be untouched"),
    ],
)
def test_a_bad_recording_is_refused(spoil, message, tmp_path):
    run = calibrate(saved(spoil(plate_table()), tmp_path / "bad.csv"), tmp_path / "fitted.json")
    assert run.exit_code == 1
    assert message in run.output
    assert not (tmp_path / "fitted.json").exists()


def test_other_mistakes_are_refused(tmp_path):
    plate, probe = saved(plate_table(), tmp_path / "plate.csv"), probe_table(0, 6, sign=1)
    out = tmp_path / "fitted.json"
    assert "already exists" in calibrate(plate, plate).output
    assert "two of a kind" in calibrate(plate, out, "--test", saved(probe, tmp_path / "probe.csv")).output
    probe.iloc[:, 1:4] *= 1000
    assert "Give metres" in calibrate(saved(probe, tmp_path / "millimetres.csv"), out).output
