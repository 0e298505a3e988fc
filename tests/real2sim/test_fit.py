import json
from dataclasses import astuple, replace
from operator import attrgetter

import numpy as np
import pytest
from click.testing import CliRunner

from poseit_sim import GelSight, harness
from poseit_sim.corpus import Episode, Stream
from poseit_sim.errors import InputError
from poseit_sim.generation import InHandSettings, PoseItSettings, generate_poseit
from poseit_sim.generation.lifts import LiftEpisodes, LiftSettings
from poseit_sim.harness.results import model_title
from poseit_sim.harness.splits import split
from poseit_sim.harness.tasks import task_named
from poseit_sim.rigs import arm
from poseit_sim.validation import settings_from, settings_from_file
from real2sim.cli import main
from real2sim.fit import fit_settings
from real2sim.fit.reading import open_episodes
from real2sim.fit.wrench import down_at, offsets_for
from real2sim.importers.poseit import import_poseit
from real2sim.importers.poseit.stand_in import write_release


def fitted(corpus, out, kind=PoseItSettings, **options):
    fit_settings(corpus, out, **options)
    return settings_from_file(kind, out)


def numbers(corpus, out, **options):
    return {
        key: value for key, value in fit_settings(corpus, out, **options)["settings"].items() if key != "gel"
    }


@pytest.mark.parametrize("way", ["no labels", "training", "release"])
def test_hidden_settings_are_recovered(hidden_cycles, tmp_path, way):
    hidden, corpus = hidden_cycles
    if way == "release":
        tree = write_release(tmp_path / "tree", corpus, np.random.default_rng(0))
        corpus = import_poseit(tree, tmp_path / "in", workers=1, progress=False)
        assert (len(corpus), corpus.labels, corpus.origin) == (16, hidden_cycles[1].labels, "simulated")
    found = fitted(corpus, tmp_path / "fit.toml", training="unseen-objects" if way == "training" else None)
    assert found.wrench_noise == pytest.approx(hidden.wrench_noise, rel=0.1)
    assert found.cycle.gripper_mass == pytest.approx(hidden.cycle.gripper_mass, rel=0.02)
    assert np.array(found.cycle.wrist_offsets) == pytest.approx(np.array(hidden.cycle.wrist_offsets), abs=2)
    assert astuple(found.cycle.shake) == pytest.approx(astuple(hidden.cycle.shake), rel=0.1)
    assert found.pacing.pace == pytest.approx(hidden.pacing.pace, rel=0.07)
    assert found.pacing.pause == pytest.approx(hidden.pacing.pause, abs=0.4)
    assert found.pacing.pace_scatter < 0.12
    assert found.pacing.pause_scatter < 0.3
    # An imported episode's time starts at the whole second before it began, and its jaws are read at 10 Hz.
    assert found.cycle.grip_time == pytest.approx(
        2.8 + 0.4 * (way == "release"), abs=0.4 * (way == "release")
    )


def test_each_gel_draws_its_episodes_untouched_frame(hidden_cycles, tmp_path):
    corpus = hidden_cycles[1]
    gels = fitted(corpus, tmp_path / "fit.toml").gel
    drawn = np.array([GelSight(gel).render(np.zeros((120, 160))) for gel in gels], float)
    frames = np.array([episode["tactile_reference"][0] for episode in corpus], float)
    errors = abs(drawn[:, None] - frames).mean(axis=(2, 3, 4))
    assert np.median(errors.diagonal()) < 2.5
    assert errors.diagonal().max() < errors[~np.eye(len(gels), dtype=bool)].min()


def test_clips_that_begin_in_contact_are_passed_over_for_flatter_ones(store, tmp_path):
    gel, (rows, columns) = GelSight("poseit", (120, 160)), np.indices((120, 160))
    ball = 0.001 - ((rows - 60) ** 2 + (columns - 80) ** 2) * 2e-6
    frames = gel.render(np.array([ball, 0 * ball]))
    clips = [Episode(str(k), {}, {}, {}, {"tactile": Stream([0], [frames[k % 2]])}) for k in range(32)]
    settings = fitted(store("clips", clips), tmp_path / "fit.toml", LiftSettings)
    assert LiftEpisodes(settings, 0).identity["fitted"]["read"] == "no labels"
    for preset in settings.gel:
        pressed, untouched = abs(GelSight(preset).render(0 * ball) - frames.astype(float))[:, ball > 0].mean(
            (1, 2)
        )
        assert untouched < pressed / 2


def test_every_direction_of_gravity_is_reached_within_the_wrists_limits():
    rng = np.random.default_rng(0)
    downs = rng.normal(size=(200, 3))
    downs /= np.linalg.norm(downs, axis=1, keepdims=True)
    offsets = np.array([offsets_for(down, rng.choice(arm.WRIST_OFFSETS)) for down in downs])
    assert np.array_equal(offsets, offsets.clip(*arm.WRIST_OFFSET_LIMITS))
    errors = np.linalg.norm(down_at(offsets) - downs, axis=1)
    assert np.median(errors) < 1e-6
    assert errors.max() < np.radians(6)


def with_other_outcome(episode, start):
    wrench = episode["wrench"]
    wrench = Stream(wrench.times, np.where(wrench.times[:, None] < start, wrench[:], 3 * wrench[:]))
    return replace(episode, streams={**episode.streams, "wrench": wrench})


def test_by_default_nothing_depends_on_a_label_or_on_the_shake_of_a_held_object(
    hidden_cycles, store, tmp_path
):
    corpus = hidden_cycles[1]
    held = [each.labels["shake"] != "not_present" for each in corpus]
    assert 0 < sum(held) < len(held)
    changed = [
        replace(with_other_outcome(each, each.phases["shake" if own else "retract"]), labels={}, truth={})
        for each, own in zip(corpus, held, strict=True)
    ]
    assert numbers(store("changed", changed), tmp_path / "a.toml") == numbers(corpus, tmp_path / "b.toml")


def test_with_training_nothing_depends_on_a_scored_episode(hidden_cycles, store, tmp_path):
    corpus, options = hidden_cycles[1], {"training": "unseen-objects"}
    examples = task_named("stability").examples(corpus)
    scored = {examples[at].object for at in split("stability", examples, "unseen-objects", "quick").scored}
    changed = [with_other_outcome(each, 0) if each.meta["object"] in scored else each for each in corpus]
    found = numbers(store("changed", changed), tmp_path / "a.toml", **options)
    assert found == numbers(corpus, tmp_path / "b.toml", **options)
    assert found != numbers(
        store("all", [with_other_outcome(e, 0) for e in corpus]), tmp_path / "c.toml", **options
    )


def test_the_record_reaches_results_and_what_the_fit_read_is_never_scored(hidden_cycles, tmp_path):
    hidden, corpus = hidden_cycles
    settings = fitted(corpus, tmp_path / "fit.toml", training="unseen-objects")
    settings = replace(settings, objects=hidden.objects, recording=hidden.recording, grip_forces=(5, 15))
    generated = generate_poseit(tmp_path / "generated", 6, settings, seed=1, workers=1, progress=False)
    assert generated.manifest.settings["fitted"]["digest"] == corpus.digest
    harness.pretrain("stability", generated, out=tmp_path / "model", workers=1, progress=False)
    options = {
        "pretrained": tmp_path / "model",
        "protocol": "unseen-objects",
        "workers": 1,
        "progress": False,
    }
    result = harness.bench("stability", corpus, budget="quick", **options)
    assert result["pretrained"]["fitted"]["read"] == "training episodes only"
    assert "fitted to cycles: training episodes only" in model_title(result)
    with pytest.raises(InputError, match="fitted to the outcomes of"):
        harness.bench("stability", corpus, **options)


def test_the_hands_hidden_settings_are_recovered_with_no_scenario_named(hidden_hand, store, tmp_path):
    hidden, corpus = hidden_hand
    unnamed = store("unnamed", [replace(each, meta=each.meta | {"scenario": "unknown"}) for each in corpus])
    found = fitted(unnamed, tmp_path / "fit.toml", InHandSettings, training="sequences")
    tolerances = dict.fromkeys(("posture.roll", "posture.pitch", "posture.yaw"), 4.5)
    tolerances |= dict.fromkeys(("camera.distance", "camera.right", "camera.down"), 0.022)
    for key, tolerance in (tolerances | {"camera.backdrop": 0.04, "camera.depth_noise": 0.001}).items():
        assert attrgetter(key)(found) == pytest.approx(attrgetter(key)(hidden), abs=tolerance), key
    assert 15 <= found.posture.start_tilt < 30
    assert (found.scenarios, found.biotac.dead) == ((*hidden.scenarios, "dim"), ("ring",))
    assert np.mean(found.biotac.gain) == pytest.approx(0.35, rel=0.3)


def test_by_default_the_hands_fit_is_given_nothing_that_shows_the_objects_pose(hidden_hand):
    episodes, record = open_episodes(hidden_hand[1], None)
    assert record.read == "no labels"
    for episode in episodes:
        assert not episode.truth
        assert not {"hand_T_object", "mask", "occlusion"} & set(episode.streams)


def test_the_command_reports_and_overwrites_nothing(hidden_cycles, store, tmp_path):
    def run(corpus, out, *options):
        return CliRunner().invoke(main, ["fit", str(corpus.path), "--out", str(tmp_path / out), *options])

    named = store('a "quoted"\n[name]', [hidden_cycles[1][0]])
    assert json.loads(run(named, "fit.toml", "--json").stdout)["fitted"]["read"] == "no labels"
    assert settings_from_file(PoseItSettings, tmp_path / "fit.toml").fitted.corpus == named.path.name
    assert "already exists" in run(named, "fit.toml").stderr
    assert "scores every episode" in run(hidden_cycles[1], "b.toml", "--training", "zero-shot").stderr
    empty = store("empty", [Episode("a", {}, {}, {}, {"joints": Stream([0], np.zeros((1, 6)))})])
    assert "nothing to fit to" in run(empty, "c.toml").stderr
    assert not list(tmp_path.glob("[bc]*"))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"cycle": {"wrist_offsets": [[0, 0, 0]] + [[120, 0, 0]] * 15}}, "wrist 1 in pose 2"),
        ({"cycle": {"wrist_offsets": [[0, 0, 0]]}}, "each of the 16 poses"),
        ({"pacing": {"pace": 0.3}}, "pacing.pace must be from 0.7"),
    ],
)
def test_motions_that_the_arm_cannot_make_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        settings_from(PoseItSettings, values)
