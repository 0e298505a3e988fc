import gymnasium as gym
import numpy as np
import pytest

from poseit_sim import InputError


@pytest.fixture(scope="module")
def env():
    return gym.make(
        "ObjectInHand-Reorient-v0", objects="016_pear", sensors="pose", posture={"turn": (20, 20)}
    )


def play(env, policy, seed, steps):
    observation, first = env.reset(seed=seed)
    total = 0
    for _ in range(steps):
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        total += reward
        if terminated or truncated:
            break
    return total, terminated, first, info


def test_the_goal_can_be_reached_through_joint_targets_and_pays(env):
    total, terminated, first, last = play(env, lambda _: env.unwrapped.scripted_action(), 0, 100)
    assert first["angle_error"] == pytest.approx(np.radians(20))
    assert terminated
    assert last["is_success"]
    before, after = (info["angle_error"] + info["position_error"] / 0.1 for info in (first, last))
    assert total == pytest.approx(1 + before - after)


def test_the_wrist_alone_keeps_the_grasp_and_earns_nothing(env):
    total, terminated, *_ = play(env, lambda seen: seen["targets"] + 0.02 * (np.arange(19) >= 17), 1, 20)
    assert not terminated
    assert abs(total) < 0.03


def test_opening_the_hand_drops_the_object():
    env = gym.make("ObjectInHand-Reorient-v0", objects="016_pear", sensors=(), scenarios=["under"])
    total, terminated, _, last = play(env, lambda seen: np.r_[-np.ones(17), seen["targets"][17:]], 0, 60)
    assert terminated
    assert last["dropped"]
    assert total == pytest.approx(-1, abs=0.15)


def test_the_releases_names_are_understood():
    env = gym.make("ObjectInHand-Reorient-v0", objects="pear, sugar", sensors=())
    assert env.reset(seed=0, options={"object": "pear"})[1]["object"] == "016_pear"


def test_options_fix_the_start(env):
    options = {"object": "004_sugar_box", "scenario": "dim", "mass": 0.1, "friction": 0.8}
    assert options.items() <= env.reset(seed=0, options=options)[1].items()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"object": "teapot"}, "teapot.*006_mustard_bottle"),
        ({"scenario": "left"}, "Unknown scenario 'left'.*front, upper"),
        ({"mass": "heavy"}, "mass must be from"),
        ({"grip_force": 10}, "Unknown option 'grip_force'.*scenario"),
    ],
)
def test_bad_options_name_the_cause_and_the_choices(env, options, message):
    with pytest.raises(InputError, match=message):
        env.reset(options=options)
