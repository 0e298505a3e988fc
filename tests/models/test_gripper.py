import numpy as np
import pytest

from poseit_sim.generation import PoseItEpisodes, PoseItSettings, Recording
from poseit_sim.harness.tasks import TASKS
from poseit_sim.models.features import resting_wrenches
from poseit_sim.models.gripper import Gripper
from poseit_sim.physics.inertia import GRAVITY
from poseit_sim.rigs import arm
from poseit_sim.rigs.sampling import Sampling


@pytest.fixture(scope="module")
def examples():
    recording, sampling = Recording(tactile=False, cameras=()), Sampling(friction_scale=1, grasp_candidates=1)
    episodes = PoseItEpisodes(PoseItSettings(recording=recording, sampling=sampling, grip_forces=(80,)), 0)
    return TASKS["stability"].select([episodes(index) for index in range(16)], None)


def test_the_wrench_alone_gives_the_gripper_and_gravity(examples):
    task = TASKS["stability"]
    lifted, posed = np.split(
        np.array([resting_wrenches(task.readings(each)) for each in examples]), 2, axis=1
    )
    gripper = Gripper.fitted(lifted, posed)
    mass = sum(arm.ROBOT.inertia(link)[0].mass for link in ("gripper", *arm.FINGERS))
    assert gripper.weight == pytest.approx(-GRAVITY[2] * mass, rel=0.01)

    down, torque = gripper.object_load(lifted, posed)
    joints = np.array([arm.HOLDING_POSES[each.episode.meta["pose"]] for each in examples])
    np.testing.assert_allclose(down, -arm.link_poses(joints)["wrench_sensor"][:, 2, :3], atol=0.02)
    assert np.linalg.norm(torque) < 0.15 * np.linalg.norm(posed[:, 3:])


def test_no_gripper_is_fitted_without_a_tilt():
    resting = np.array([[0, 0, 1.0, 0.01, 0, 0], [np.nan] * 6])
    assert Gripper.fitted(resting, resting) is None
