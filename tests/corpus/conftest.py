import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from poseit_sim.corpus import Episode, Stream, build_corpus


@pytest.fixture
def make_episode():
    def make(index):
        rng = np.random.default_rng(index)
        ramp = np.linspace(0, 200, 64)[None, :, None] * np.ones((48, 1, 1))
        first, second = ((ramp * rng.random(3)).astype(np.uint8) for _ in range(2))
        return Episode(
            name=f"episode-{index}",
            meta={"object": "$mug_$", "grip_force": np.float32(5), "pose": np.int64(3)},
            labels={"grasp": "pass", "shake": "slip" if index % 2 else "drop"},
            phases={"grasp": 0.0, "shake": 1.0},
            streams={
                "tactile": Stream([0, 0.5, 1, 1.5], [first, first, second, first.copy()]),
                "depth": Stream([0, 1], rng.random((2, 40, 40), np.float32), intrinsics=np.eye(3)),
                "mask": Stream([0], rng.integers(0, 5, (1, 40, 40), np.int32)),
                "wrench": Stream(np.arange(200) / 100, rng.normal(size=(200, 6))),
                "truth/slip": Stream([0, 1], [0.0, 0.002]),
            },
            truth={"mass": 0.2},
            branches={pose: {"pose": "pass", "shake": "slip"} for pose in range(1, 17)},
        )

    return make


@pytest.fixture
def build(tmp_path, make_episode):
    def run(name="corpus", **changes):
        usual = {"origin": "simulated", "settings": {"gel": {"size": (48, 64)}}, "seed": 0, "episodes": 5}
        usual |= {"make_episode": make_episode, "workers": 1, "progress": False}
        return build_corpus(tmp_path / name, **usual | changes)

    return run


@pytest.fixture
def scenario():
    """The command that runs a function of scenarios.py."""
    return lambda *arguments: [sys.executable, str(Path(__file__).with_name("scenarios.py")), *arguments]


@pytest.fixture
def unshared():
    """The start of a command that gives the rest a `--mount` or `--net` namespace of its own."""

    def prefix(kind):
        command = ["unshare", "--map-root-user", kind]
        if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
            pytest.skip("this system has no user namespaces")
        return command

    return prefix


@pytest.fixture
def rig_corpus(build, make_episode):
    def make(index):
        episode = make_episode(index)
        joints = np.random.default_rng(index).random((20, 6), np.float32)
        episode.streams["joints"] = Stream(np.arange(20) / 10, joints)
        episode.streams["mask"] = Stream([0], episode["mask"][:].astype(np.uint8))
        if index == 1:
            episode.streams["side_rgb"], episode.labels["shake"] = episode["tactile"], "pass"
        return episode

    return build(episodes=3, make_episode=make)
