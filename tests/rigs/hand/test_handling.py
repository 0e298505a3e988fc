from dataclasses import replace

import numpy as np
import pytest
import trimesh

from poseit_sim import InputError
from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.frames import angle_between, transform, transform_points
from poseit_sim.physics.bullet import pybullet
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.balance import Load
from poseit_sim.rigs.hand.handling import hand_over, handle, turns
from poseit_sim.rigs.hand.operator import Operator
from poseit_sim.rigs.hand.rig import HandRig
from poseit_sim.rigs.hand.settings import SCENARIOS, HandSettings, Posture
from poseit_sim.rigs.hand.start import draw_start
from poseit_sim.rigs.hand.station import HandStation
from poseit_sim.rigs.hand.wandering import Wandering


@pytest.fixture(scope="module")
def station():
    return HandStation(HandSettings())


def taken(station, name, scenario):
    rng = np.random.default_rng(0)
    start = station.draw(name, scenario, rng)
    rig, operator = HandRig(start, station.world), Operator(start, rng)
    assert hand_over(rig, operator)
    return rig, operator, Wandering(rig.state, Posture(), rng)


@pytest.mark.parametrize(("name", "scenario"), list(zip(PAPER_OBJECTS.values(), SCENARIOS, strict=True)))
def test_each_object_is_kept_and_turned_while_fingers_lift_and_land(station, name, scenario):
    states = handle(*taken(station, name, scenario), 150)
    assert len(states) == 150
    assert np.degrees(turns(states).max()) > 20
    assert np.degrees(np.abs(np.diff(turns(states))).max()) < 5
    changes = np.diff([state.pressing.any(axis=1).sum() for state in states])
    assert min((changes > 0).sum(), (changes < 0).sum()) >= 2
    assert np.degrees([state.joints[shadow.TIPS] for state in states]) == pytest.approx(20, abs=0.2)


def test_contacts_alone_carry_the_weight(station):
    rig, *_ = taken(station, "006_mustard_bottle", "under")
    assert pybullet.getNumConstraints(station.world.client) == 0
    assert rig.state.forces.sum(axis=0) == pytest.approx(rig.start.mass * rig.start.gravity, abs=0.1)
    links = shadow.link_poses(rig.state.joints[None])
    assert rig.state.links == pytest.approx(np.array([links[name][0] for name in shadow.LINKS]), abs=1e-5)


def test_a_slippery_object_falls_and_no_frame_of_the_fall_is_kept(station):
    rig, operator, wandering = taken(station, "006_mustard_bottle", "under")
    station.world.cover(shadow.LINKS, 0.02, 0, 6000)
    assert len(handle(rig, operator, wandering, 150)) < 3
    assert not len(rig.state.touched)


def test_two_opposed_fingers_press_with_a_margin_over_coulombs_limit():
    normals = np.array([(0, 0, -1.0), (0, 0, 1.0)])
    load = Load(np.array([4.0, 0, 0]), np.zeros(3), friction=1.0)
    forces, strain = load.share(np.arange(2), 0.02 * normals, normals)
    assert strain < 1
    coulomb_minimum = 4 / 2
    assert 1.5 * coulomb_minimum < forces.min() <= forces.max() < 3 * coulomb_minimum
    assert replace(load, friction=0.1).share(np.arange(2), 0.02 * normals, normals)[1] > 1


def test_starts_vary_widely_within_the_set_tilt(station):
    pear, rng = station.objects.get("016_pear"), np.random.default_rng(0)

    def poses(posture):
        starts = [draw_start(pear, "front", HandSettings(posture=posture), rng) for _ in range(12)]
        return np.array([start.hand_T_object for start in starts if start])

    still = Posture(wrist_flexion=(0, 0), wrist_deviation=(0, 0))
    usual, free = poses(still), poses(replace(still, start_tilt=180, start_spin=180))
    assert np.degrees(np.median(angle_between(usual[:, None], usual))) > 45
    assert np.degrees(np.arccos(usual[:, 0, :3] @ pear.upright[0])).max() <= 80
    assert np.degrees(angle_between(free, transform(rotation=pear.upright))).max() > 120
    assert np.ptp([transform_points(pose, pear.centre_of_mass) for pose in usual], axis=0).min() > 0.01


def test_an_own_mesh_is_taken_if_it_fits_and_refused_if_not(tmp_path):
    trimesh.creation.box((0.04, 0.06, 0.1)).export(tmp_path / "brick.stl")
    trimesh.creation.box((0.13, 0.13, 0.13)).export(tmp_path / "crate.stl")
    assert len(handle(*taken(HandStation(HandSettings(tmp_path / "brick.stl")), "brick", "front"), 30)) == 30
    with pytest.raises(InputError, match=r"crate does not fit the hand.*13.0 x 13.0 x 13.0 cm.*10 cm"):
        HandStation(HandSettings(tmp_path / "crate.stl"))
