import gymnasium as gym
import numpy as np
import pytest
import trimesh

import poseit_sim  # noqa: F401

CUBE = {"object": "077_rubiks_cube", "friction": 0.8, "mass": 0.2}


@pytest.fixture(scope="module")
def env():
    return gym.make("PoseIt-Hold-v0", sensors="wrench")


def test_a_firm_grasp_earns_the_usefulness_of_its_pose(env):
    observation, _ = env.reset(seed=0, options=CUBE | {"grip_force": 80})
    assert env.step(9)[1:3] == (-0.02, False)
    _, reward, terminated, _, info = env.step(16)
    assert (reward, terminated) == (observation["usefulness"][9], True)
    assert info["labels"] == {"grasp": "pass", "pose": "pass", "shake": "pass"}


def test_rewards_follow_the_labels(env):
    endings = set()
    for seed in range(30):
        observation, info = env.reset(
            seed=seed, options={"object": ("flashlight", "toothpaste", "notebook")[seed % 3]}
        )
        assert info["labels"]["grasp"] != "drop"
        _, reward, terminated, _, info = env.step(seed % 16)
        if not terminated:
            _, reward, _, _, info = env.step(16)
        ending = list(info["labels"].values())[-1]
        endings.add(ending)
        assert reward == {"pass": observation["usefulness"][seed % 16], "slip": 0, "drop": -1}[ending]
    assert endings == {"pass", "slip", "drop"}


def test_with_no_moves_left_the_arm_shakes(env):
    env.reset(seed=0, options=CUBE | {"grip_force": 80})
    assert [env.step(action)[2] for action in (1, 2, 3, 4, 5)] == [False] * 4 + [True]
    assert env.unwrapped.cycle.pose == 5


def test_the_wrench_has_the_real_signs(env):
    """The release's pose 10 has Fx, Fz, Tx and Ty below their values at rest, and Fy above."""
    lifted, _ = env.reset(seed=0, options=CUBE | {"grip_force": 80})
    assert lifted["wrench"][:3] == pytest.approx([0, 0, 0.2 * 9.81], abs=0.1)
    assert np.sign(env.step(9)[0]["wrench"][:5]).tolist() == [-1, 1, -1, -1, -1]
    upright = env.step(15)[0]["wrench"]
    assert upright[2] == pytest.approx(-(2 * 1.38 + 0.2) * 9.81, abs=0.1)


def steer(env, seed, squeeze, options):
    observation, _ = env.reset(seed=seed, options=options)
    total, done = 0, False
    while not done:
        observation, reward, terminated, truncated, info = env.step(
            np.r_[3 * observation["to_goal"], squeeze]
        )
        total, done = total + reward, terminated or truncated
    return total, info["labels"]


def test_the_least_force_that_holds_earns_the_most():
    env = gym.make("PoseIt-HoldContinuous-v0", sensors=())
    options = {"object": "056_tennis_ball", "friction": 0.8, "grip_force": 25, "mass": 0.5}
    (loose, lost), (enough, held), (firm, _) = (steer(env, 0, squeeze, options) for squeeze in (-1, 0, 1))
    assert held["shake"] == "pass"
    assert list(lost.values())[-1] != "pass"
    assert enough > firm > loose


def test_the_wrist_stays_in_its_range_and_the_episode_is_truncated():
    env = gym.make("PoseIt-HoldContinuous-v0", sensors=(), max_steps=25)
    env.reset(seed=1, options=CUBE | {"grip_force": 80})
    results = [env.step(np.array([-1, 1, 1, 0])) for _ in range(25)]
    assert np.degrees([result[0]["wrist"] for result in results]).max(axis=0) == pytest.approx(
        [0, 0, 90], abs=1e-3
    )
    assert [result[3] for result in results] == [False] * 24 + [True]


def test_looking_ahead_leaves_a_slipping_episode_as_it_was():
    def play(look_ahead):
        env = gym.make("PoseIt-HoldContinuous-v0", sensors="wrench").unwrapped
        env.reset(seed=0, options={"object": "flashlight"})
        wrenches = []
        while len(wrenches) < 8 and env.cycle.holding:
            if look_ahead:
                env.cycle.branch().move_to(16)
            wrenches.append(env.step(np.array([1, -0.2, 0, -0.4]))[0]["wrench"])
        assert env.cycle.labels["pose"] != "pass"
        return np.array(wrenches)

    assert np.array_equal(play(look_ahead=True), play(look_ahead=False))


@pytest.mark.parametrize("thickness", [0.0005, 0.002])
def test_a_users_plate_is_held_by_its_faces_up_to_the_coulomb_limit(tmp_path, thickness):
    trimesh.creation.box((thickness, 0.06, 0.08)).export(tmp_path / "plate.stl")
    env = gym.make("PoseIt-Hold-v0", objects=tmp_path / "plate.stl", sensors=())
    # The lift adds about an eighth to the weight.
    for seed, (share, label) in enumerate([(0.8, "pass"), (1.05, "drop")] * 3):
        options = {"grasp_point": (0, 0, 0), "grip_force": 20, "friction": 0.5, "mass": share * 10 / 9.81}
        observation, info = env.reset(seed=seed, options=options)
        assert info["labels"] == {"grasp": label}
        assert observation["gripper_width"] <= thickness


def test_squeezing_a_wire_as_hard_as_possible_keeps_it(tmp_path):
    trimesh.creation.cylinder(0.0005, 0.08).export(tmp_path / "wire.stl")
    env = gym.make("PoseIt-HoldContinuous-v0", objects=tmp_path / "wire.stl", sensors=())
    env.reset(seed=0)
    for _ in range(10):
        observation, _, _, _, info = env.step(np.array([0, 0, 0, 1]))
    assert (observation["grip_force"], info["labels"]["pose"]) == (80, "pass")
