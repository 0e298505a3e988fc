import csv
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from poseit_sim.corpus import Episode
from poseit_sim.errors import InputError
from poseit_sim.harness import bench, describe, export_splits, score
from poseit_sim.harness.results import evaluate
from poseit_sim.harness.splits import split, with_fewer_episodes
from poseit_sim.harness.tasks import TASKS, Example
from poseit_sim.harness.training import predict_folds


def example(thing, pose, force):
    meta = {"object": f"thing{thing}", "pose": pose}
    return Example(Episode(f"thing{thing}_F{force}_pose{pose}", meta, {}, {}, {}), float(force == 80), 0, 1)


RELEASE = [example(thing, pose, force) for thing in range(26) for pose in range(1, 17) for force in (5, 80)]


def values(key, positions):
    return {RELEASE[at].episode.meta[key] for at in positions}


@pytest.mark.parametrize(
    ("protocol", "draws", "seeds", "key", "held_out", "trained"),
    [
        ("random", 15, 1, None, None, 0.6875),
        ("unseen-poses", 15, 1, "pose", 5, 0.6875),
        ("pose-group", 3, 5, "pose", 5, 0.6875),
        ("unseen-objects", 20, 5, "object", 4, 22 / 26),
    ],
)
def test_the_papers_protocols(protocol, draws, seeds, key, held_out, trained):
    folds = split("stability", RELEASE, protocol).folds
    assert (len(folds), len({tuple(fold.train) for fold in folds})) == (draws * seeds, draws)
    for fold in folds:
        assert sorted(np.concatenate(list(fold.sides.values()))) == list(range(len(RELEASE)))
        assert len(fold.train) == pytest.approx(trained * len(RELEASE))
        assert len(fold.validation) == len(fold.test)
        if key:
            apart = values(key, [*fold.validation, *fold.test])
            assert len(apart) == held_out
            assert apart.isdisjoint(values(key, fold.train))


def test_pose_groups_are_the_papers():
    folds = split("stability", RELEASE, "pose-group").folds[:3]
    assert [values("pose", fold.test) for fold in folds] == [set(range(at, at + 5)) for at in (2, 7, 12)]


def test_strict_objects_validates_on_objects_of_its_own():
    strict = split("stability", RELEASE)
    assert (strict.protocol, sorted(strict.scored)) == ("strict-objects", list(range(len(RELEASE))))
    given = []

    class Spy:
        def fit_and_select(self, train, validation, rng):
            self.sides = [train.features, validation.features]

        def predict(self, features):
            given.append([values("object", side) for side in (*self.sides, features)])
            return np.ones(len(features))

    predict_folds(Spy, np.arange(len(RELEASE)), RELEASE, strict, seed=0)
    assert [[len(side) for side in sides] for sides in given] == [[17, 3, 6]] + [[18, 3, 5]] * 4
    assert all(len(set.union(*sides)) == 26 for sides in given)


@pytest.mark.parametrize(
    ("protocol", "digest"),
    [
        ("random", "14de179e39d2"),
        ("unseen-poses", "c6aaaf8aa0eb"),
        ("pose-group", "14e9fb742e70"),
        ("unseen-objects", "384815618ec8"),
        ("strict-objects", "5d4e02d584ca"),
    ],
)
def test_splits_are_the_same_on_every_machine_and_in_any_order(protocol, digest):
    for examples in (RELEASE, RELEASE[::-1]):
        assert split("stability", examples, protocol).digest(examples).startswith(digest)


@pytest.mark.parametrize("task", ["stability", "slip"])
@pytest.mark.parametrize("protocol", ["random", "unseen-objects", "strict-objects"])
def test_the_branches_of_a_grasp_are_never_parted(corpus, task, protocol):
    examples = TASKS[task].examples(corpus)
    for fold in split(task, examples, protocol).folds:
        for key in ["grasp"] if protocol == "random" else ["grasp", "object"]:
            train, test = ({getattr(examples[at], key) for at in side} for side in (fold.train, fold.test))
            assert train.isdisjoint(test)
        assert {examples[at].grasp for at in fold.validation}.isdisjoint(
            examples[at].grasp for at in fold.test
        )


def test_smaller_training_sets_nest():
    fold = split("stability", RELEASE).folds[0]
    few, more, other = (with_fewer_episodes(RELEASE, fold, *draw) for draw in ((50, 0), (90, 0), (50, 1)))
    assert len(few.train) == 50
    assert set() < set(few.validation) < set(few.train) < set(more.train) < set(fold.train)
    assert set(few.train) != set(other.train)


def test_exported_draws_are_scored_as_the_mean_over_folds(build, tmp_path):
    def posed(episode):
        return replace(episode, meta=episode.meta | {"pose": int(episode.name[2:]) // 2 % 16 + 1})

    corpus, options = build(posed), {"protocol": "unseen-poses"}
    export_splits("stability", corpus, out=tmp_path / "splits.csv", **options)
    rows = csv.DictReader((tmp_path / "splits.csv").read_text().splitlines())
    tested = [(row["id"], row["fold"]) for row in rows if row["role"] == "test"]
    stable, by_fold = {each.name: each.labels["shake"] == "pass" for each in corpus}, defaultdict(list)
    for name, fold in tested:
        by_fold[fold].append(stable[name])

    def scored(keys):
        lines = "".join(f"{name},{fold},1\n" for name, fold in keys)
        (tmp_path / "mine.csv").write_text(f"id,fold,p_stable\n{lines}")
        return score("stability", corpus, tmp_path / "mine.csv", **options)

    expected = np.mean([np.mean(each) for each in by_fold.values()])
    assert scored(tested)["metrics"]["accuracy"]["mean"] == pytest.approx(expected)
    with pytest.raises(InputError, match=f"1 missing \\('{tested[0][0]}' in fold 0\\)"):
        scored(tested[1:])

    options["budget"] = "quick"
    quick = bench("stability", corpus, model="majority", out=tmp_path, **options)
    assert (quick["budget"], len(quick["split"]["folds"])) == ("quick", 1)
    assert "QUICK" in describe(quick)
    assert score("stability", corpus, tmp_path / "predictions.csv", **options)["metrics"] == quick["metrics"]


def test_seeds_of_one_draw_do_not_narrow_the_interval(corpus):
    examples = TASKS["stability"].examples(corpus)
    once = split("stability", examples, "random")
    predictions = np.random.default_rng(0).random(len(once.scored))
    single, repeated = (
        evaluate(TASKS["stability"], examples, replace(once, folds=once.folds * n), np.tile(predictions, n))
        for n in (1, 3)
    )
    assert repeated["metrics"]["accuracy"]["ci95"] == pytest.approx(single["metrics"]["accuracy"]["ci95"])
