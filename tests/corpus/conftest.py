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
