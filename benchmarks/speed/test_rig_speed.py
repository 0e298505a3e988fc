"""The environments and generation, through the calls that users make. Resets are part of the time."""

from itertools import count

import gymnasium as gym
import pytest

from poseit_sim.generation import PoseItSettings, generate_poseit

ENVS = {
    "Hold, all sensors": ("PoseIt-Hold-v0", ("tactile", "rgb", "wrench"), 200),
    "Hold, no images": ("PoseIt-Hold-v0", ("wrench",), 200),
    "HoldContinuous, touch": ("PoseIt-HoldContinuous-v0", ("tactile", "wrench"), 1000),
}


@pytest.mark.benchmark(min_rounds=3)
@pytest.mark.parametrize("case", ENVS)
def test_env_step(time_ours, case):
    env_id, sensors, steps = ENVS[case]
    env = gym.make(f"poseit_sim:{env_id}", sensors=sensors)

    def play():
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(steps):
            if any(env.step(env.action_space.sample())[2:4]):
                env.reset()

    time_ours(play, f"step: {case}", frames=steps)


@pytest.mark.benchmark(min_rounds=1)
@pytest.mark.parametrize("objects", ["poseit", "ycb"])
def test_generation(time_ours, tmp_path, objects):
    episodes, runs = 128, count()

    def generate():
        generate_poseit(tmp_path / str(next(runs)), episodes, PoseItSettings(objects), progress=False)

    time_ours(generate, f"episode: generate {objects}", frames=episodes)
