import re
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

from poseit_sim import GelLoad, GelSight
from poseit_sim.corpus import Episode, Stream
from poseit_sim.errors import InputError
from real2sim.cli import main
from real2sim.gap import write_gap
from real2sim.gap.classifier import object_folds, tell_apart
from real2sim.gap.comparison import compare

AREA, MOTION = "largest contact area (% of the image)", "mean marker motion (% of the width)"


def clips(depth=0.0005, shear=1.0, frames=3, name="thing"):
    gel, rng, (rows, columns) = (
        GelSight("poseit", (120, 160)),
        np.random.default_rng(0),
        np.indices((120, 160)),
    )
    episodes = []
    for number in range(8):
        ball = depth * rng.uniform(0.9, 1.1) - ((rows - 60) ** 2 + (columns - 80) ** 2) * 1e-6
        images = [gel.render(ball, GelLoad((shear * step, 0), friction=5)) for step in range(frames)]
        streams, label = {"tactile": Stream(np.arange(frames) / 10, images)}, ("pass", "slip")[number % 2]
        episodes.append(
            Episode(f"{name}{number}", {"object": f"{name}{number}"}, {"clip": label}, {"clip": 0}, streams)
        )
    return episodes


def test_a_deeper_press_and_a_harder_shear_show(store, tmp_path):
    light, hard = store("light", clips(), "simulated"), store("hard", clips(0.0015, 3, name="other"))
    result = write_gap(light.path, hard.path, tmp_path / "out")
    for name in AREA, MOTION:
        compared = result["measures"]["Contact and markers"][name]
        assert compared["distance"] == 1
        assert compared["quartiles"][0][1] < compared["quartiles"][1][1]
    score = result["classifier"]["Contact and markers"]["balanced_accuracy"]
    assert 0.5 < score["ci95"][0] < score["mean"]


def test_the_length_of_clips_is_no_gap(store):
    summary = compare([store("short", clips()), store("long", clips(frames=6))], 100, 1).summary()
    assert {each["distance"] for group in summary["measures"].values() for each in group.values()} == {0}
    assert summary["classifier"]["All measures"]["balanced_accuracy"]["mean"] == 0.5


def test_knowing_the_objects_does_not_tell_corpora_apart():
    numbers = np.arange(40).repeat(6)
    features, corpora, objects = (
        np.random.default_rng(0).normal(size=(40, 5))[numbers],
        numbers % 2,
        list(map(str, numbers)),
    )
    low, high = tell_apart(features, corpora, objects, object_folds(objects, corpora))["balanced_accuracy"][
        "ci95"
    ]
    assert low < 0.5 < high
    assert tell_apart(features, corpora, objects, np.arange(240) % 5)["balanced_accuracy"]["mean"] > 0.9


def test_cycles_compare_by_wrench_and_with_clips_by_touch_alone(hidden_cycles, store):
    cycles = hidden_cycles[1]
    doubled = [
        replace(each, streams={"wrench": Stream(each["wrench"].times, 2 * each["wrench"][:])})
        for each in cycles
    ]
    summary = compare([cycles, store("doubled", doubled)], 100, 1).summary()
    assert (summary["streams"], list(summary["labels"])) == (
        ["wrench"],
        ["grasp", "pose", "shake", "retract"],
    )
    first, second = summary["measures"]["Wrench"]["Fx in the pose (N)"]["quartiles"]
    assert second == pytest.approx(2 * np.array(first))
    assert summary["classifier"]["Wrench"]["balanced_accuracy"]["mean"] > 0.9
    with_clips = compare([cycles, store("clips", clips())], 100, 1)
    assert (with_clips.streams, list(with_clips.labels)) == (["tactile"], ["first phase"])
    assert MOTION in with_clips.left_out


def test_in_hand_corpora_compare_without_the_streams_that_one_lacks(hidden_hand, store, tmp_path):
    hand, lacking = hidden_hand[1], ("mask", "occlusion", "touching", "pressure")
    bare = store(
        "bare", [replace(e, streams={k: v for k, v in e.streams.items() if k not in lacking}) for e in hand]
    )
    result = write_gap(hand.path, bare.path, tmp_path / "out")
    assert list(result["measures"]) == ["Camera", "Depth", "BioTacs", "Hand", "The object's pose"]
    assert {each["distance"] for group in result["measures"].values() for each in group.values()} == {0}
    assert "No classifier" in (tmp_path / "out" / "index.html").read_text()
    with pytest.raises(InputError, match="share no stream"):
        write_gap(hand.path, store("clips", clips()).path, tmp_path / "other")


def test_names_stay_text_and_only_a_report_is_replaced(store, tmp_path):
    name, page = "<img src=x onerror=alert(1)>$a$&", tmp_path / "out" / "index.html"
    arguments = ["gap", *[str(store(name, clips(name=name)).path)] * 2, "--out", str(page.parent)]
    page.parent.mkdir()
    page.write_text("mine")
    assert "not a gap report" in CliRunner().invoke(main, arguments).stderr
    page.write_text("<!-- Written by real2sim gap -->")
    assert "balanced accuracy" in CliRunner().invoke(main, arguments).stdout
    assert "<img src=x" not in page.read_text()
    assert "&lt;img src=x" in page.read_text()
    plot = b64decode(re.findall(r'svg\+xml;base64,([^"]+)', page.read_text())[-1])
    assert name in "".join(ElementTree.fromstring(plot).itertext())
