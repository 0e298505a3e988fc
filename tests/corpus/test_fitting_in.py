import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner
from gymnasium import spaces
from torch.utils.data import DataLoader, Subset, default_collate

from poseit_sim import ClipDataset, Corpus, InputError, RecordCorpus
from poseit_sim.cli.main import main
from poseit_sim.corpus import LABELS, Stream
from poseit_sim.corpus.export import export_lerobot, export_minari

ENVIRONMENTS = [name for name, spec in gym.registry.items() if str(spec.entry_point).startswith("poseit_sim")]


def same(first, second):
    np.testing.assert_array_equal(first, second)


def test_a_clip_takes_every_stream_at_the_same_times(build):
    corpus = build()
    clip = ClipDataset(corpus.path, ["tactile", "depth", "wrench"], frames=4)[1]
    same(clip["times"], [0, 0.5, 1, 1.5])
    same(clip["tactile"], corpus[1]["tactile"][:])
    same(clip["depth"], corpus[1]["depth"][[0, 0, 1, 1]])
    same(clip["wrench"], corpus[1]["wrench"][[0, 50, 100, 150]])
    assert (LABELS[clip["labels"]["shake"]], clip["name"]) == ("slip", "episode-1")


def test_a_random_clip_stays_inside_its_phases_and_follows_the_seed(build):
    clips = ClipDataset(build(), "wrench", frames=5, stride=10, phases="grasp")
    draws = []
    for _ in range(2):
        torch.manual_seed(0)
        draws.append(np.array([clips[0]["times"].numpy() for _ in range(300)]))
    same(*draws)
    np.testing.assert_allclose(np.diff(draws[0]), 0.1)
    assert (draws[0].min(), draws[0].max()) == (0, 0.99)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_loader_gives_the_stacked_items(build, workers):
    clips = pickle.loads(pickle.dumps(ClipDataset(build(), ["tactile", "mask", "wrench"])))
    order = [[4, 0], [2, 1, 3]]
    for fast, picks in zip(DataLoader(clips, batch_sampler=order, num_workers=workers), order, strict=True):
        usual = default_collate([clips[at] for at in picks])
        assert (fast.pop("name"), fast.pop("object")) == (usual.pop("name"), usual.pop("object"))
        torch.testing.assert_close(fast, usual, rtol=0, atol=0)


def test_a_loader_honours_subclasses_subsets_and_collate_functions(build):
    class Halved(ClipDataset):
        def __getitem__(self, position):
            return super().__getitem__(position)["tactile"] // 2

    clips = ClipDataset(corpus := build(), "tactile")
    frames = torch.stack([clips[at]["tactile"] for at in range(3)])
    same(next(iter(DataLoader(Halved(corpus, "tactile"), 3))), frames // 2)
    same(next(iter(DataLoader(Subset(clips, [2, 0]), 2)))["tactile"], frames[[2, 0]])
    backwards = DataLoader(clips, 3, collate_fn=lambda items: default_collate(items[::-1]))
    same(next(iter(backwards))["tactile"], frames.flip(0))

    def turned(items):
        for item in items:
            item["tactile"].transpose_(1, 2)
        return default_collate(items)

    same(next(iter(DataLoader(clips, 3, collate_fn=turned)))["tactile"], frames.transpose(2, 3))


def test_a_dataset_names_what_it_cannot_read(build, make_episode):
    def growing(index):
        return replace(
            make_episode(index), streams={"tactile": Stream([0], np.zeros((1, 8 + index, 8, 3), "u1"))}
        )

    with pytest.raises(InputError, match="Choose from: tactile, depth"):
        ClipDataset(build(), "rgb")
    with pytest.raises(InputError, match="cannot share a batch"):
        next(iter(DataLoader(ClipDataset(build("growing", make_episode=growing)), 2)))


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_a_recording_exports_to_minari_and_replays_in_the_environment(name, tmp_path):
    env = RecordCorpus(gym.make(name, objects="004_sugar_box"), tmp_path / "corpus", lossless=True)
    env.action_space.seed(0)
    seen, rewards, done = [env.reset(seed=3)[0]], [], False
    while not done and len(rewards) < 3:
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        seen, rewards, done = [*seen, observation], [*rewards, reward], terminated or truncated
    env.close()
    (stored,) = Corpus(tmp_path / "corpus")
    assert (stored.labels, stored.meta["object"]) == (info.get("labels", {}), "004_sugar_box")

    export_minari(tmp_path / "corpus", tmp_path / "out", progress=False)
    dataset = minari.MinariDataset(tmp_path / "out" / "data")
    (episode,) = dataset
    assert (dataset.observation_space, dataset.action_space) == (env.observation_space, env.action_space)
    for key, values in episode.observations.items():
        same(values, [each[key] for each in seen])
    same(episode.rewards, rewards)
    assert (episode.terminations[-1], episode.truncations[-1]) == (terminated, not terminated)
    with dataset.recover_environment() as again:
        again.reset(seed=next(dataset.storage.get_episode_metadata([0]))["seed"])
        assert [again.step(action)[1] for action in episode.actions] == rewards


class Counting(gym.Env):
    """It changes one array in place, as many environments do."""

    observation_space = spaces.Tuple([spaces.Box(0, 99, (2,)), spaces.Dict({"a/b": spaces.MultiBinary(2)})])
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.count = np.zeros(2, np.float32)
        return (self.count, {"a/b": [0, 1]}), {"handle": object()}

    def step(self, action):
        self.count += action
        return (self.count, {"a/b": [1, 0]}), 1, self.count[0] > 2, False, {}


def test_a_recording_keeps_cut_episodes_and_is_extended(tmp_path):
    for _ in range(2):
        with RecordCorpus(Counting(), tmp_path, rate=2) as env:
            with pytest.raises(InputError, match="Another process"):
                RecordCorpus(Counting(), tmp_path, rate=2)
            for actions in ([1, 2], [], [1]):
                env.reset()
                for action in actions:
                    env.step(action)
    corpus = Corpus(tmp_path)
    assert [episode["truncated"][-1] for episode in corpus] == [False, True] * 2
    same(corpus[2]["observation.0"][:][:, 0], [0, 1, 3])
    same(corpus[2]["observation.1.a_b"].times, [0, 0.5, 1])
    same(corpus[2]["action"][:], [1, 2])
    with pytest.raises(InputError, match="environment was"):
        RecordCorpus(gym.make("CartPole-v1"), tmp_path)


def test_a_script_that_fails_without_closing_keeps_its_episodes(tmp_path):
    script = (
        "import gymnasium, poseit_sim\n"
        "env = poseit_sim.RecordCorpus(gymnasium.make('CartPole-v1'), 'out')\n"
        "env.reset(seed=0)\n"
        "while True: env.step(0)"
    )
    assert (
        b"ResetNeeded"
        in subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True).stderr
    )
    assert Corpus(tmp_path / "out")[0]["terminated"][-1]


def test_minari_opens_a_rigs_corpus_by_name_with_the_stored_pixels(rig_corpus, tmp_path, monkeypatch):
    out = tmp_path / "datasets" / "grasps-v0"
    result = CliRunner().invoke(main, ["export", "minari", str(rig_corpus.path), str(out), "--json"])
    assert json.loads(result.stdout)["left_out"] == ["side_rgb"]
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(out.parent))
    dataset = minari.load_dataset("grasps-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (3, 9)
    for episode, stored in zip(dataset, rig_corpus, strict=True):
        same(episode.observations["tactile"], stored["tactile"][:])
        same(episode.observations["depth"], stored["depth"][[0, 0, 1, 1]])
        same(episode.observations["mask"], stored["mask"][[0] * 4])
        same(episode.actions, stored["joints"][[5, 10, 15]])
        same(episode.infos["truth"]["slip"], [0, 0, 0.002, 0.002])
        same(episode.rewards, [0, 0, stored.labels["shake"] == "pass"])
        assert {key: values[0] for key, values in episode.observations.items()} in dataset.observation_space


def test_lerobots_tables_hold_each_frame_and_its_statistics(rig_corpus, tmp_path):
    export_lerobot(rig_corpus, tmp_path / "out", ["tactile", "wrench"], fps=10, progress=False)
    frames = pd.read_parquet(tmp_path / "out/data/chunk-000/file-000.parquet")
    wrench = np.concatenate([episode["wrench"][::10] for episode in rig_corpus])
    same(np.stack(frames["observation.wrench"]), wrench)
    same(np.flatnonzero(frames["next.done"]), [19, 39, 59])
    stats = json.loads((tmp_path / "out/meta/stats.json").read_text())["observation.wrench"]
    for name in ("min", "max", "mean", "std"):
        np.testing.assert_allclose(stats[name], getattr(wrench, name)(axis=0))


@pytest.mark.parametrize("export", [export_lerobot, export_minari])
def test_an_export_replaces_nothing_and_leaves_nothing_half_made(rig_corpus, tmp_path, export):
    with pytest.raises(InputError, match="already exists"):
        export(rig_corpus, rig_corpus.path)
    with pytest.raises(InputError, match="Unknown stream 'side_rgb'"):
        export(rig_corpus, tmp_path / "out", ["side_rgb"])
    shard = next(rig_corpus.path.glob("*.h5"))
    shard.write_bytes(shard.read_bytes()[:-5000])
    with pytest.raises(InputError, match="damaged"):
        export(rig_corpus, tmp_path / "out", progress=False)
    assert list(tmp_path.iterdir()) == [rig_corpus.path]


def test_the_manuals_examples_run(build, make_episode, tmp_path, monkeypatch):
    build("data/sim", make_episode=lambda index: replace(make_episode(index), phases={"grasp": 0, "pose": 1}))
    page = (Path(__file__).parents[2] / "docs/export.md").read_text()
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    assert sum(len(episode["action"]) for episode in Corpus("data/policy")) == 5
