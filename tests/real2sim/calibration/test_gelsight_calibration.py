import json
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from poseit_sim import GelSight
from real2sim.calibration.gelsight.circles import find_circle
from real2sim.calibration.gelsight.folder import Circle, Folder
from real2sim.calibration.gelsight.presses import Ball
from real2sim.cli import main

SIZE, BALL = (150, 200), Ball(0.003, 0.024 / 200)
SCALE = ("--ball-radius-mm", 3, "--mm-per-pixel", 0.12)
TRUE_GEL = GelSight("poseit", SIZE)
RIDGE = np.fromfunction(lambda y, x: 0.0008 - 0.4 * BALL.pixel * abs(0.8 * x + 0.6 * y - 125), SIZE)


def calibrate(source, out, *options):
    return CliRunner().invoke(main, ["calibrate", "gelsight", *map(str, [source, "--out", out, *options])])


def save(path, image):
    cv2.imwrite(str(path), image[..., ::-1])


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Simulated presses, with markers and noise, and no annotations."""
    folder, rng = tmp_path_factory.mktemp("presses"), np.random.default_rng(0)
    save(folder / "background.png", TRUE_GEL.render(np.zeros(SIZE), rng=rng))
    for k, (x, y) in enumerate((x, y) for x in (40, 80, 120, 160) for y in (40, 75, 110)):
        save(folder / f"{k}.png", TRUE_GEL.render(BALL.depth_map(Circle(x, y, 0), 0.0012, SIZE), rng=rng))
    return folder


@pytest.fixture
def folder(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "presses")


def test_a_simulated_sensor_is_recovered_well_enough_to_show_another_shape(folder, tmp_path):
    shutil.copy(folder / "background.png", folder / "missed.png")
    result = json.loads(calibrate(folder, tmp_path / "mine.npz", *SCALE, "--json").stdout)
    assert (result["presses"], result["no_contact"]) == (12, ["missed.png"])
    assert result["held_out"]["contact_l1"] < 0.2 * result["background_only"]["contact_l1"]
    assert result["markers"] == pytest.approx(len(TRUE_GEL.preset.markers), rel=0.1)
    assert cv2.imread(result["picture"]).std() > 10

    fitted = GelSight(tmp_path / "mine.npz")
    true, untouched = TRUE_GEL.render(RIDGE), TRUE_GEL.render(0 * RIDGE)
    error, change = (
        np.median(cv2.absdiff(image, true)[RIDGE > 0]) for image in (fitted.render(RIDGE), untouched)
    )
    assert error < 0.3 * change
    assert (
        cv2.absdiff(fitted.render(0 * RIDGE), cv2.imread(str(folder / "background.png"))[..., ::-1]).mean()
        < 1
    )


def test_one_large_frame_gives_the_background_and_the_markers(tmp_path):
    large = GelSight("poseit", (720, 960)).randomized(np.random.default_rng(3))
    untouched = large.read(np.zeros(large.size))
    save(tmp_path / "frame.jpg", untouched.image)
    assert calibrate(tmp_path / "frame.jpg", tmp_path / "mine.npz").exit_code == 0
    reading = GelSight(tmp_path / "mine.npz").read(np.zeros(large.size))
    assert cv2.absdiff(reading.image, untouched.image).mean() < 1.5
    misses = np.linalg.norm(reading.markers[:, None] - untouched.markers, axis=2).min(axis=1)
    assert len(misses) > 80
    assert np.median(misses) < 0.3


def annotate(folder, row):
    (folder / "annotations.csv").write_text(f"file,center_x_px,center_y_px,contact_radius_px\n{row}\n")


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda f: save(f / "3.png", np.zeros((60, 80, 3), np.uint8)), SCALE, "3.png is 80x60 pixels"),
        (lambda f: [(f / f"{k}.png").unlink() for k in range(9)], SCALE, "Too few presses"),
        (lambda f: shutil.copy(f / "4.png", f / "background.png"), SCALE, "shows a contact"),
        (lambda f: save(f / "background.png", TRUE_GEL.render(RIDGE)), SCALE, "shows a contact"),
        (lambda f: (f / "background.png").unlink(), SCALE, "--background"),
        (lambda f: (f / "5.png").write_bytes(b""), SCALE, "5.png cannot be read"),
        (lambda f: annotate(f, "lost.png,40,40,20"), SCALE, "lost.png"),
        (lambda f: annotate(f, "0.png,400,40,20"), SCALE, "center_x_px must be from 0 to 200"),
        (lambda f: None, SCALE[:2], "--mm-per-pixel"),
        (lambda f: None, (*SCALE[:3], 1.2), "Check --ball-radius-mm"),
    ],
)
def test_bad_recordings_get_a_message_and_write_nothing(folder, tmp_path, spoil, options, message):
    spoil(folder)
    result = calibrate(folder, tmp_path / "mine.npz", *options)
    assert (result.exit_code, list(tmp_path.glob("mine*"))) == (1, [])
    assert message in result.output


def test_a_pressed_frame_is_not_adopted_and_no_file_is_overwritten(recorded, tmp_path):
    assert "shows a contact" in calibrate(recorded / "4.png", tmp_path / "mine.npz").output
    (tmp_path / "mine.npz").write_text("precious")
    assert "already exists" in calibrate(recorded, tmp_path / "mine.npz", *SCALE).output
    assert (tmp_path / "mine.npz").read_text() == "precious"


def test_held_out_errors_on_real_presses(real_data, tmp_path):
    options = "--ball-radius-mm", 2, "--mm-per-pixel", 0.0295, "--json"
    errors = json.loads(calibrate(real_data / "gelsight/balls_cmu", tmp_path / "cmu.npz", *options).stdout)[
        "held_out"
    ]
    assert errors["contact_l1"] <= 2.77
    assert errors["ring_l1"] <= 3.5
    assert errors["frame_l1"] <= 3.0


def test_real_contacts_are_found_where_their_authors_marked_them(real_data):
    folder = Folder(real_data / "gelsight/balls_cmu", None)
    for file, marked in list(folder.presses.items())[::4]:
        found, _ = find_circle(folder.read(file).astype(np.float32) - folder.background, 2 / 0.0295)
        assert np.hypot(found.x - marked.x, found.y - marked.y) < 0.1 * marked.radius
        assert found.radius == pytest.approx(marked.radius, rel=0.1)


def test_the_examples_in_the_manual_run(folder, monkeypatch):
    page = (Path(__file__).parents[3] / "docs" / "calibration.md").read_text(encoding="utf-8")
    monkeypatch.chdir(folder.parent)
    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            assert CliRunner().invoke(main, code.split()[1:]).output.startswith("Wrote")
    assert GelSight("softer.npz").layer.stiffness == 3e7
    assert GelSight("adopted.npz").size == SIZE
