from dataclasses import replace

import numpy as np
import pytest

from poseit_sim.corpus import Stream
from poseit_sim.errors import InputError
from poseit_sim.harness import bench
from poseit_sim.harness.tasks import TASKS


def scrambled_from(time):
    def change(episode):
        rng, streams = np.random.default_rng(int(episode.name.split("-")[1])), {}
        for name, stream in episode.streams.items():
            samples, hidden = stream[:], (stream.times >= time) | name.startswith("truth/")
            samples[hidden] = rng.integers(0, 255, samples[hidden].shape)
            streams[name] = Stream(stream.times, samples)
        return replace(episode, streams=streams, truth={})

    return change


@pytest.mark.parametrize(("task", "cut"), [("stability", 4.0), ("pose-selection", 2.5)])
def test_scrambling_what_lies_ahead_changes_no_prediction(build, tmp_path, task, cut):
    def predictions(name, *change):
        bench(task, build(*change, episodes=4), out=tmp_path / name)
        return (tmp_path / name / "predictions.csv").read_text()

    clean = predictions("clean")
    assert predictions("ahead", scrambled_from(cut)) == clean
    assert predictions("earlier", scrambled_from(cut - 1)) != clean


@pytest.mark.parametrize(
    ("task", "streams", "meta", "phases", "last"),
    [
        ("stability", {"tactile", "wrench"}, {"grip_force", "pose"}, {"grasp", "pose"}, 3.9),
        ("pose-selection", {"tactile", "wrench"}, {"grip_force"}, {"grasp"}, 2.4),
        ("slip", {"tactile"}, set(), {"grasp"}, 2.0),
    ],
)
def test_a_model_is_handed_only_what_the_task_allows(corpus, task, streams, meta, phases, last):
    readings = TASKS[task].readings(TASKS[task].examples(corpus)[0])
    assert (set(readings.streams), set(readings.meta), set(readings.phases)) == (streams, meta, phases)
    assert max(stream.times[-1] for stream in readings.streams.values()) == last
    assert len(readings["tactile"][:]) == int(last) + 1
    with pytest.raises(KeyError):
        readings["truth/slip"]


def test_an_object_that_is_gone_is_left_out(build):
    fates = {
        "0-0": {"grasp": "drop", "pose": "not_present", "shake": "not_present"},
        "0-1": {"grasp": "pass", "pose": "drop", "shake": "not_present"},
        "0-2": {"grasp": "slip", "pose": "slip", "shake": "drop"},
    }
    corpus = build(lambda episode: replace(episode, labels=fates[episode.name]), episodes=3)
    assert [(each.id, each.target) for each in TASKS["stability"].examples(corpus)] == [("0-2", 0)]
    assert [each.id for each in TASKS["pose-selection"].examples(corpus)] == ["0-1", "0-2"]
    assert [each.target for each in TASKS["slip"].examples(corpus)] == [0, 1, 0]


@pytest.mark.parametrize(("window", "frames"), [(None, 6), (0.08, 3)])
def test_every_clip_gives_the_same_window_whatever_its_length(clips, window, frames):
    task = TASKS["slip"]
    assert {len(task.readings(example)["tactile"]) for example in task.examples(clips, window)} == {frames}


def test_a_simulated_window_starts_at_the_lift(build):
    corpus = build(lambda episode: replace(episode, meta=episode.meta | {"grip_time": 0.9}), episodes=1)
    frames = TASKS["slip"].readings(TASKS["slip"].examples(corpus)[0])["tactile"]
    assert frames.times == pytest.approx([0.1, 1.1])
    np.testing.assert_array_equal(frames[:], corpus[0]["tactile"][1:3])


def test_a_task_says_what_a_corpus_lacks(clips):
    with pytest.raises(InputError, match="needs a labelled shake"):
        TASKS["stability"].examples(clips)
    with pytest.raises(InputError, match="every clip must fill"):
        TASKS["slip"].examples(clips, window=0.3)
