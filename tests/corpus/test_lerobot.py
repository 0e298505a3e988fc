import os
import subprocess
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from poseit_sim import Corpus, RecordCorpus
from poseit_sim.corpus.export import export_lerobot, lerobot

pytestmark = pytest.mark.skipif("LEROBOT_VENV" not in os.environ, reason="`make test-lerobot` runs these")

LOAD = """
import numpy as np, torch
from lerobot.datasets.lerobot_dataset import LeRobotDataset

dataset = LeRobotDataset("local/export", root="out")
(batch,) = torch.utils.data.DataLoader(dataset, batch_size=len(dataset))
ahead = {"action": [0, 1 / dataset.fps]}
second = LeRobotDataset("local/export", root="out", episodes=[1], delta_timestamps=ahead)
assert dataset.meta.stats.keys() == dataset.features.keys()
np.savez("loaded.npz", **batch, chunk=second[0]["action"], fps=dataset.fps)
"""


def loaded_by_lerobot(corpus, folder):
    export_lerobot(corpus, folder / "out", progress=False)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "cache")}
    python = Path(os.environ["LEROBOT_VENV"], "bin", "python")
    subprocess.run([python, "-c", LOAD], cwd=folder, env=os.environ | offline, check=True)
    return np.load(folder / "loaded.npz")


def pixels(images):
    return np.rint(images * 255).transpose(0, 2, 3, 1)


def test_lerobot_reads_a_rigs_corpus_from_several_files(rig_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(lerobot, "_FILE_MB", 1e-6)
    loaded = loaded_by_lerobot(rig_corpus, tmp_path)

    def stored(stream, positions):
        return np.concatenate([episode[stream][positions] for episode in rig_corpus])

    assert len(list(tmp_path.glob("out/data/*/*.parquet"))) == 3
    np.testing.assert_array_equal(
        pixels(loaded["observation.images.tactile"]), stored("tactile", slice(None))
    )
    np.testing.assert_array_equal(loaded["observation.depth"], stored("depth", [0, 0, 1, 1]))
    np.testing.assert_array_equal(loaded["observation.state"][:, :6], stored("joints", [0, 5, 10, 15]))
    np.testing.assert_array_equal(loaded["chunk"], rig_corpus[1]["joints"][[5, 10]])
    np.testing.assert_array_equal(np.flatnonzero(loaded["next.reward"]), [7])
    assert (loaded["fps"], loaded["task"][0]) == (2, "grasp: $mug_$")


def test_lerobot_reads_a_recorded_policy(tmp_path):
    with RecordCorpus(
        gym.make("PoseIt-HoldContinuous-v0", objects="004_sugar_box"), tmp_path / "corpus"
    ) as env:
        for seed in range(2):
            env.reset(seed=seed)
            for speed in (0.1, 0.2, 0.3):
                env.step(np.full(4, speed))
    corpus = Corpus(tmp_path / "corpus")
    loaded = loaded_by_lerobot(corpus, tmp_path)
    np.testing.assert_array_equal(pixels(loaded["observation.images.rgb"][3:]), corpus[1]["rgb"][:3])
    np.testing.assert_array_equal(loaded["action"][3:], corpus[1]["action"][:])
    np.testing.assert_allclose(loaded["next.reward"][:3], corpus[0]["reward"][:], rtol=1e-6)
    np.testing.assert_allclose(loaded["timestamp"], [0, 0.1, 0.2] * 2, rtol=1e-6)
