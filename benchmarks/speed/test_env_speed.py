"""The environments, through the calls that users make. Resets are part of a step's time."""

import sys

import gymnasium as gym
import pytest

HOLD, CONTINUOUS = "poseit_sim:PoseIt-Hold-v0", "poseit_sim:PoseIt-HoldContinuous-v0"
TOUCH = {"sensors": ("tactile", "wrench")}
ENVS = {
    "Hold, all sensors": (HOLD, {}, 100),
    "Hold, no images": (HOLD, {"sensors": ("wrench",)}, 100),
    "HoldContinuous, touch": (CONTINUOUS, TOUCH, 600),
    "HoldContinuous, touch, procedural": (CONTINUOUS, TOUCH | {"objects": "procedural"}, 600),
    "Reorient, all sensors": ("poseit_sim:ObjectInHand-Reorient-v0", {}, 100),
}

pytestmark = pytest.mark.benchmark(min_rounds=2)


@pytest.mark.usefixtures("one_core")
@pytest.mark.parametrize("case", ENVS)
def test_step(time_ours, case):
    env_id, options, steps = ENVS[case]
    env = gym.make(env_id, **options)

    def play():
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(steps):
            if any(env.step(env.action_space.sample())[2:4]):
                env.reset()

    time_ours(play, f"step: {case}", frames=steps)


@pytest.mark.usefixtures("one_core")
def test_reset(time_ours):
    env = gym.make(HOLD)
    time_ours(lambda: [env.reset(seed=seed) for seed in range(20)], "reset: Hold", frames=20)


def test_make(time_ours):
    time_ours(lambda: gym.make(HOLD).close(), "make: Hold")


def test_vector_step(time_ours):
    envs, steps = gym.make_vec(CONTINUOUS, 2, "async", **TOUCH), 300

    def play():
        envs.reset(seed=0)
        envs.action_space.seed(0)
        for _ in range(steps):
            envs.step(envs.action_space.sample())

    time_ours(play, "step: make_vec of 2 HoldContinuous, touch", frames=2 * steps)
    envs.close()


@pytest.mark.parametrize(
    ("case", "script"),
    [
        ("import", "import poseit_sim"),
        ("first reset", f"import gymnasium; gymnasium.make({HOLD!r}).reset(seed=0)"),
    ],
)
def test_start(time_command, case, script):
    time_command([sys.executable, "-c", script], f"Python's start to {case}", rounds=3)
