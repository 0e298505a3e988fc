"""What every registered environment owes to Gymnasium's users."""

import pickle
import subprocess
import sys
import warnings
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common.env_checker import check_env as check_sb3_env

from poseit_sim import InputError

HAND = "ObjectInHand-Reorient-v0"
GRIPPERS = ["PoseIt-Hold-v0", "PoseIt-HoldContinuous-v0"]


def small(env_id, **keywords):
    own = {"objects": "016_pear"} if env_id == HAND else {"tactile_size": (48, 64)}
    return gym.make(env_id, camera_size=(48, 48), **own, **keywords)


@pytest.fixture(params=[name for name, spec in gym.registry.items() if "poseit_sim" in str(spec.entry_point)])
def env_id(request):
    return request.param


def rollout(env, seed, steps=6):
    env.action_space.seed(seed)
    results = [env.reset(seed=seed)]
    for _ in range(steps):
        results.append(env.step(env.action_space.sample()))
        if any(results[-1][2:4]):
            results.append(env.reset())
    return results


def test_both_checkers_pass_without_warnings(env_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gym.make(env_id).unwrapped
    monkeypatch.setitem(env.metadata, "render_fps", 1)
    monkeypatch.setattr("pygame.time.Clock", Mock)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)
        check_sb3_env(env)


def test_a_seed_repeats_exactly_whatever_came_before(env_id):
    fresh, used = small(env_id), small(env_id)
    rollout(used, 99)
    assert data_equivalence(rollout(fresh, 1), rollout(used, 1), exact=True)
    assert not data_equivalence(rollout(fresh, 1), rollout(used, 2), exact=True)


def test_switching_sensors_off_changes_nothing_else(env_id):
    kept = "depth" if env_id == HAND else "wrench"
    full, bare = rollout(small(env_id), 3), rollout(small(env_id, sensors=kept), 3)
    assert not {"tactile", "tactile_reference", "electrodes", "rgb"} & set(bare[0][0])
    for (observation, *rest), (fewer, *same) in zip(full, bare, strict=True):
        assert data_equivalence({key: observation[key] for key in fewer}, fewer, exact=True)
        assert data_equivalence(rest, same, exact=True)


def test_a_pickled_env_continues_the_episode(env_id):
    env = small(env_id)
    env.reset(seed=4)
    if env_id == HAND:
        env.step(env.unwrapped.scripted_action())
    twin = pickle.loads(pickle.dumps(env))
    action = env.action_space.sample()
    assert data_equivalence(env.step(action), twin.step(action), exact=True)


def test_rendering_shows_the_scene_and_leaves_the_episode_alone(env_id):
    env = small(env_id, render_mode="rgb_array")
    env.reset(seed=5)
    picture = env.render()
    assert picture.shape == (480, 480 if env_id == HAND else 1120, 3)
    assert picture.std() > 20
    plain = small(env_id)
    plain.reset(seed=5)
    action = env.action_space.sample()
    assert data_equivalence(env.step(action), plain.step(action), exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"object": "teapot"}, "teapot.*006_mustard_bottle"),
        ({"grip_force": 100}, "grip_force must be from 5 to 80 N"),
        ({"grip_force": float("nan")}, "grip_force must be from 5 to 80 N"),
        ({"grip_force": np.array([10.0])}, "grip_force must be from 5 to 80 N"),
        ({"mass": "heavy"}, "mass must be from"),
        ({"grasp_point": [0, 0]}, "three numbers"),
        ({"force": 10}, "Unknown option 'force'.*grip_force"),
    ],
)
@pytest.mark.parametrize("env_id", GRIPPERS)
def test_bad_options_name_the_cause_and_the_choices(env_id, options, message):
    env = gym.make(env_id, sensors=())
    with pytest.raises(InputError, match=message):
        env.reset(options=options)
    assert rollout(env, 0, steps=1)[-1][0] in env.observation_space


@pytest.mark.parametrize("env_id", GRIPPERS)
def test_settings_may_be_dicts_and_unknown_ones_are_named(env_id):
    usual, grippy = (gym.make(env_id, sensors=(), sampling=each) for each in ({}, {"friction_scale": 0.6}))
    frictions = [env.reset(seed=0, options={"grip_force": 80})[1]["friction"] for env in (usual, grippy)]
    assert frictions[1] == pytest.approx(2 * frictions[0])
    with pytest.raises(InputError, match=r"Unknown setting 'cycle.speed'.*cycle.shake"):
        gym.make(env_id, cycle={"speed": 2})


@pytest.mark.parametrize("action", [17, -1, 2.5, "up", [0, 0], [np.nan] * 4])
def test_a_bad_action_is_refused_and_the_episode_goes_on(env_id, action):
    env = small(env_id, sensors=())
    env.reset(seed=0)
    with pytest.raises(InputError, match="The action must be"):
        env.step(action)
    assert env.step(env.action_space.sample())[0] in env.observation_space


@pytest.mark.parametrize("env_id", GRIPPERS)
def test_a_fixed_grasp_that_cannot_lift_is_reported_and_ends_at_the_first_step(env_id):
    env = small(env_id)
    _, info = env.reset(seed=0, options={"object": "006_mustard_bottle", "grip_force": 5, "mass": 1.0})
    assert info["labels"] == {"grasp": "drop"}
    assert env.step(env.action_space.sample())[1:3] == (-1, True)


def test_vector_envs_agree_after_the_parent_has_rendered_and_nothing_is_printed():
    program = """
import gymnasium as gym, numpy as np, poseit_sim
parent = gym.make("PoseIt-Hold-v0", render_mode="rgb_array")
parent.reset(seed=0), parent.render()
seen = []
for mode in ("sync", "async"):
    envs = gym.make_vec("PoseIt-Hold-v0", num_envs=2, vectorization_mode=mode)
    envs.reset(seed=7)
    seen.append([envs.step(np.array(actions))[0]["tactile"] for actions in ([3, 16], [16, 2])])
    envs.close()
assert np.array_equal(*seen)
hand = {"id": "ObjectInHand-Reorient-v0", "objects": "016_pear"}
alone = gym.make(**hand).reset(seed=8)[0]
hands = gym.make_vec(**hand, num_envs=2, vectorization_mode="async")
first = hands.reset(seed=7)[0]
assert np.array_equal(first["rgb"][1], alone["rgb"]) and not hands.step(first["targets"])[2].any()
hands.close()
parent.step(1), parent.render()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_importing_loads_no_engine():
    program = "import sys, poseit_sim; sys.exit(bool({'pybullet', 'taichi', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
