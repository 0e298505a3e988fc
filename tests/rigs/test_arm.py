import itertools

import numpy as np
import pytest

from poseit_sim.frames import from_xyz_xyzw
from poseit_sim.physics.bullet import pybullet
from poseit_sim.physics.inertia import Inertia
from poseit_sim.physics.world import World
from poseit_sim.rigs import arm, motions
from poseit_sim.rigs.motions import Shake

STEP = 1 / 120
FASTEST_PACE = 0.7


@pytest.fixture(scope="module")
def world():
    world = World(arm.ROBOT, STEP)
    far_cube = np.array(list(itertools.product((5.0, 5.1), repeat=3)))
    world.build([arm.TABLE], Inertia(1.0, np.ones(3)), [far_cube])
    return world


@pytest.fixture(scope="module")
def every_motion():
    poses = arm.HOLDING_POSES.values()
    extremes = arm.holding_joints(list(itertools.product(*np.linspace(*arm.WRIST_OFFSET_LIMITS, 3).T)))
    return [
        motions.vertical(arm.RACK.high[2], arm.HOLDING_HEIGHT, 1.6 * FASTEST_PACE, STEP),
        *(motions.travel(*ends, FASTEST_PACE, STEP) for ends in itertools.combinations(poses, 2)),
        motions.travel(extremes[0], extremes[-1], FASTEST_PACE, STEP),
        *(motions.shake(pose, Shake(roll=35, acceleration=8), STEP) for pose in (*poses, *extremes)),
    ]


def test_the_flange_is_where_the_maker_puts_it():
    assert arm.link_poses(np.zeros((1, 6)))["wrist_3"][0, :3, 3] == pytest.approx([-0.8172, -0.2329, 0.0628])


def test_link_poses_are_pybullets(world):
    joints = np.random.default_rng(0).uniform(-3, 3, 6)
    world.place_robot([*joints, 0.02, 0.02])
    ours = arm.link_poses(joints[None], np.array([0.04]))
    for name, index in world.link_index.items():
        state = pybullet.getLinkState(world.robot_id, index, 0, 1, world.client)
        assert ours[name][0] == pytest.approx(from_xyz_xyzw(*state[4:6]), abs=1e-6)


@pytest.mark.parametrize(("pose", "tilt"), [(1, 0), (6, 90), (8, 36), (10, 72), (14, 108), (16, 180)])
def test_poses_tilt_the_tool_from_straight_down(pose, tilt):
    tool = arm.link_poses(arm.HOLDING_POSES[pose][None])["tool"][0]
    assert -tool[2, 2] == pytest.approx(np.cos(np.radians(tilt)), abs=1e-6)


def test_no_motion_passes_the_top_joint_speed(every_motion):
    assert max(abs(np.diff(joints, axis=0)).max() for joints in every_motion) / STEP < arm.MAX_JOINT_SPEED


def test_the_arm_never_meets_the_table_or_itself(world, every_motion):
    table, robot = world.robot_id + 1, world.robot_id
    chain = [-1, *(world.link_index[name] for name in list(arm.ROBOT.joint_above)[:8])]
    pairs = [(a, b) for i, a in enumerate(chain) for b in chain[i + 2 :]]
    pairs += itertools.product(chain[:-1], (world.link_index[finger] for finger in arm.FINGERS))
    steered = arm.holding_joints(list(itertools.product(*np.linspace(*arm.WRIST_OFFSET_LIMITS, 8).T)))
    for joints in np.concatenate([steered, *(motion[::25] for motion in every_motion)]):
        world.place_robot([*joints, 0.055, 0.055])
        assert {
            point[3] for point in pybullet.getClosestPoints(robot, table, 0.01, physicsClientId=world.client)
        } == {-1}
        for a, b in pairs:
            assert not pybullet.getClosestPoints(robot, robot, 0, a, b, physicsClientId=world.client)


def test_the_motors_follow_the_hardest_shake_within_their_torques(world):
    joints = motions.shake(arm.HOLDING_POSES[14], Shake(roll=35, acceleration=8), STEP)
    world.place_robot([*joints[0], 0.02, 0.02])
    for target, tool in zip(joints, arm.link_poses(joints)["tool"], strict=True):
        world.step([*target, 0.02, 0.02])
        reached = pybullet.getLinkState(world.robot_id, world.link_index["tool"], 0, 1, world.client)[4]
        assert np.linalg.norm(reached - tool[:3, 3]) < 0.0005
