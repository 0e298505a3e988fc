import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from poseit_sim.corpus.in_hand import JOINT_NAMES
from poseit_sim.frames import angle_between, from_xyz_xyzw, inverse
from poseit_sim.physics.bullet import pybullet
from poseit_sim.rigs.hand import shadow


def test_fixed_frames_match_the_real_tf_static_bag(real_data):
    with AnyReader([real_data / "object_in_hand" / "tf_static.bag"]) as bag:
        ((connection, _, raw),) = bag.messages()
        recorded = bag.deserialize(raw, connection.msgtype).transforms
    links = shadow.link_poses(np.random.default_rng(0).uniform(shadow.LOW, shadow.HIGH)[None])
    in_hand = [each for each in recorded if each.header.frame_id in links]
    assert len(in_hand) == 17
    for each in in_hand:
        place, turn = each.transform.translation, each.transform.rotation
        real = from_xyz_xyzw((place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w))
        ours = inverse(links[each.header.frame_id][0]) @ links[each.child_frame_id][0]
        assert np.linalg.norm(ours[:3, 3] - real[:3, 3]) < 1e-4
        assert angle_between(ours, real) < 1e-4


def test_pybullet_loads_24_joints_with_each_j1_locked_at_20_degrees():
    client = pybullet.connect(pybullet.DIRECT)
    hand = pybullet.loadURDF(str(shadow.ROBOT.urdf), physicsClientId=client)
    joints = [pybullet.getJointInfo(hand, k, client) for k in range(pybullet.getNumJoints(hand, client))]
    pybullet.disconnect(client)
    limits = {each[1].decode(): np.degrees(each[8:10]) for each in joints if each[2] != pybullet.JOINT_FIXED}
    assert sorted(limits) == sorted(JOINT_NAMES)
    locked = {name: low for name, (low, high) in limits.items() if low == high}
    assert locked == {f"rh_{digit}J1": pytest.approx(20) for digit in ("FF", "MF", "RF", "LF", "TH")}
