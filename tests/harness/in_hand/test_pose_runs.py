import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from poseit_sim.cli.main import main
from poseit_sim.corpus import Stream
from poseit_sim.errors import InputError
from poseit_sim.harness import bench, describe, pretrain, score
from poseit_sim.harness.in_hand.readings import no_contact, sensed, white_block
from poseit_sim.harness.leaderboard import write_leaderboard
from poseit_sim.harness.metrics import Terms, error_with_interval
from poseit_sim.harness.runs import open_examples
from poseit_sim.harness.splits import split, with_fewer_episodes

TASK = "in-hand-pose"
GIVEN = []


class Spy:
    def __init__(self, task):
        pass

    def fit(self, sequences, rng):
        GIVEN.append(sequences)

    def predict(self, readings):
        GIVEN.append(readings)
        return np.tile(np.eye(7)[6], (len(readings["rgb"]), 1))


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def sides(corpus, protocol, objects=None):
    examples = open_examples(TASK, corpus, None, objects)[2]
    folds = split(TASK, examples, protocol).folds
    return [{role: [examples[at] for at in side] for role, side in fold.sides.items()} for fold in folds]


def scored(corpus, folder, change, **options):
    """The score of the true poses of the tested frames, each passed through ``change``."""
    rows = [[each.id, *change(each)] for fold in sides(corpus, "sequences") for each in fold["test"]]
    with (folder / "mine.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "x", "y", "z", "qx", "qy", "qz", "qw"], *rows])
    return score(TASK, corpus, folder / "mine.csv", **options)


def test_sequences_are_held_out_whole_whichever_objects_are_run(sequences):
    folds = sides(sequences, None)
    for fold in folds:
        train, validation, test = ({each.episode.name for each in side} for side in fold.values())
        assert (len(train), len(validation), len(test), train & test) == (6, 1, 2, set())
        assert len({each.object for side in fold.values() for each in side}) == 1
    (alone,) = sides(sequences, None, "pear")
    assert [each.id for each in alone["test"]] == [each.id for each in folds[0]["test"]]


def test_frames_follow_the_authors_split_where_it_is_stored(sequences, build_in_hand):
    assert [len(sides(sequences, "frames")[0][role]) for role in ("train", "test")] == [28, 20]
    flags = {"authors_train": Stream(np.arange(6) / 30, np.arange(6) % 3 > 0)}
    theirs, unrefined = (
        build_in_hand(
            lambda each, meta=meta: replace(each, streams=each.streams | flags, meta=each.meta | meta),
            episodes=2,
        )
        for meta in ({"layout": "finetune"}, {"layout": "extracted"})
    )
    assert not bench(TASK, unrefined, model="mean-pose", protocol="frames", progress=False)["authors_split"]
    assert [each.frame for each in sides(theirs, "frames")[0]["test"]] == [0, 3]
    result = bench(TASK, theirs, model="mean-pose", protocol="frames", progress=False)
    assert (result["leaks"], result["authors_split"], "LEAKS" in describe(result)) == (True, True, True)


@pytest.mark.parametrize("protocol", ["sequences", "frames"])
def test_a_users_model_gets_sensors_and_the_training_sides_labels_alone(sequences, protocol, monkeypatch):
    monkeypatch.setattr("pkgutil.resolve_name", lambda name: Spy)
    GIVEN.clear()
    bench(
        TASK, sequences, model="my:Spy", protocol=protocol, objects="wedge", train_episodes=3, progress=False
    )
    trained, *predicted = GIVEN
    sensors = {"rgb", "depth", "electrodes", "touching", "fingertips", "camera_T_hand", "object_points"}
    assert all(set(each.streams) == sensors for each in [*predicted, *(each.readings for each in trained)])
    tested = {tuple(each.target) for each in sides(sequences, protocol, "wedge")[0]["test"]}
    assert (len(trained), tested & {tuple(pose) for each in trained for pose in each.poses}) == (3, set())


def test_errors_are_those_of_a_known_shift_and_turn(sequences, tmp_path):
    def means(change):
        return {name: each["mean"] for name, each in scored(sequences, tmp_path, change)["metrics"].items()}

    assert max(means(lambda each: np.array(each.target) * [1, 1, 1, -1, -1, -1, -1]).values()) < 1e-7
    shifted = means(lambda each: np.add(each.target, [0.03, 0, 0.04, 0, 0, 0, 0]))
    assert [shifted["position_error"], shifted["add"]] == pytest.approx([0.05, 0.05])
    assert 0.01 < shifted["add_s"] < 0.04
    turn = Rotation.from_rotvec([0, 0, 0.5])
    turned = means(lambda each: [*each.target[:3], *(Rotation.from_quat(each.target[3:]) * turn).as_quat()])
    radius = np.mean([np.linalg.norm(sequences[at]["object_points"][0][:, :2], axis=1) for at in (0, 1)])
    assert turned["angular_error"] == pytest.approx(0.5)
    assert turned["add"] == pytest.approx(2 * np.sin(0.25) * radius, rel=0.05)


def test_the_grid_puts_errors_where_they_were_made(sequences, tmp_path):
    def worse_when_hidden(each):
        return np.add(each.target, np.eye(7)[0] * 0.02 * (each.episode["occlusion"][each.frame] > 0.25))

    grid = scored(sequences, tmp_path, worse_when_hidden)["grids"]["all"]
    cells = {(row, column): each for row in range(4) for column, each in enumerate(grid[row]) if each}
    assert {at: each["frames"] for at, each in cells.items()} == {(0, 4): 16, (1, 4): 8}
    assert [each["position_error"] for each in cells.values()] == pytest.approx([0, 0.02])


def test_intervals_cover_the_mean_of_sequences_whose_frames_err_together():
    rng, names, covered = np.random.default_rng(0), np.repeat(np.arange(6), 10), 0
    for _ in range(300):
        errors = rng.gamma(3, 0.01, 6)[names, None]
        low, high = error_with_interval(Terms(errors, np.ones_like(errors)), names, 1.0)["ci95"]
        covered += low < 0.03 < high
    assert 0.9 < covered / 300 < 0.99


def test_corruptions_hide_the_image_gradually_and_silence_touch(sequences):
    clean = sensed(sequences[0])
    blocked, numb = white_block(clean), no_contact(clean)
    white = (blocked["rgb"][:] == 255).all(axis=3)
    assert white.mean(axis=(1, 2)) == pytest.approx(np.linspace(0, 1, 6) ** 2, abs=0.02)
    assert np.array_equal(white[3], blocked["depth"][3] == 0)
    assert [each["electrodes"][:].any() for each in (clean, blocked, numb)] == [True, True, False]
    assert not numb["touching"][:].any()


def test_bench_splits_score_and_the_leaderboard_agree(sequences, tmp_path):
    out = tmp_path / "results"
    arguments = "bench", TASK, sequences.path, "--model", "mean-pose", "--out", out / "mean", "--json"
    result = json.loads(command(*arguments).stdout)
    again = score(TASK, sequences, out / "mean" / "predictions.csv")
    for other in (again, result["baselines"]["mean-pose"]):
        assert other["metrics"]["add"]["mean"] == pytest.approx(result["metrics"]["add"]["mean"])
    command("splits", TASK, sequences.path, "--out", tmp_path / "splits.csv")
    rows = csv.DictReader((tmp_path / "splits.csv").read_text().splitlines())
    predicted = csv.DictReader((out / "mean" / "predictions.csv").read_text().splitlines())
    assert [row["id"] for row in rows if row["fold"]] == [row["id"] for row in predicted]

    scored(sequences, tmp_path, lambda each: each.target, name="exact", out=out / "exact")
    release = {"origin": "recorded", "protocol": "frames", "leaks": True, "authors_split": True}
    release |= {"model": "select-lstm", "by_object": {"016_pear": result["by_object"]["016_pear"]}}
    for name, tested in (("whole", 1890), ("part", 1800)):
        change = release | {"split": {"digest": name, "folds": [{"train": 2842, "test": tested}]}}
        (out / name).mkdir()
        (out / name / "result.json").write_text(json.dumps(result | change))
    write_leaderboard(out, tmp_path / "site")
    _, recorded, simulated, paper = (tmp_path / "site" / "leaderboard.md").read_text().split("\n## ")
    assert simulated.index("| 1 | exact | 0.00") < simulated.index("| 2 | mean-pose")
    assert [part.count("| 0.132 |") for part in (recorded, simulated, paper)] == [1, 0, 1]
    assert (recorded.count("LEAKS"), recorded.count("not comparable with the paper")) == (2, 1)


def test_a_recordings_position_is_measured_at_its_authors_origin(build_in_hand, tmp_path):
    origin, turn = np.array([0, 0.1, 0]), Rotation.from_rotvec([0.2, 0, 0])
    corpus = build_in_hand(lambda each: replace(each, meta=each.meta | {"pose_origin": origin}), 8, 2)

    def turned_about_it(example):
        true = Rotation.from_quat(example.target[3:])
        return [*example.target[:3] + true.apply(origin - turn.apply(origin)), *(true * turn).as_quat()]

    errors = scored(corpus, tmp_path, turned_about_it)["metrics"]
    assert (errors["position_error"]["mean"], errors["angular_error"]["mean"]) == pytest.approx(
        (0, 0.2), abs=1e-6
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_draw_of_two_sequences_trains_on_one_and_validates_on_the_other(sequences, seed):
    examples = open_examples(TASK, sequences, None)[2]
    fold = with_fewer_episodes(examples, split(TASK, examples).folds[0], 2, seed)
    assert (len(fold.train), len(fold.validation)) == (12, 6)


def test_bad_input_gets_a_message(sequences, build_in_hand, tmp_path):
    pretrain(TASK, sequences, model="mean-pose", out=tmp_path / "mean")
    blind = build_in_hand(lambda each: replace(each, streams=each.streams | {"depth": Stream([], [])}), 1)
    for corpus, options, message in [
        (sequences, {"model": "features"}, "Choose from: tracker, mean-pose, tactile"),
        (sequences, {"objects": "pear,mug"}, "Unknown object 'mug'. Choose from: 016_pear, wedge"),
        (sequences, {"protocol": "random"}, "Choose from: sequences, frames, zero-shot"),
        (sequences, {"train_episodes": 7}, "from 1 to 6"),
        (sequences, {"pretrained": tmp_path / "mean"}, "trained on 16 of the episodes"),
        (build_in_hand(episodes=3), {}, "wedge has only one"),
        (blind, {}, "needs 6 samples of the stream depth"),
    ]:
        with pytest.raises(InputError, match=message):
            bench(TASK, corpus, **options)
    for factors, message in (
        ([1000] * 3 + [1] * 4, "in metres"),
        ([1] * 3 + [0] * 4, "not a unit quaternion"),
    ):
        with pytest.raises(InputError, match=message):
            scored(sequences, tmp_path, lambda each, factors=factors: np.multiply(each.target, factors))
