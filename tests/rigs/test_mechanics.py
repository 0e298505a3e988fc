"""The rig against closed forms. PyBullet takes every step here: nothing is carried rigidly."""

import gc
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from poseit_sim.errors import DivergedError
from poseit_sim.frames import from_xyz_xyzw
from poseit_sim.physics.bullet import pybullet
from poseit_sim.physics.world import World
from poseit_sim.rigs import arm, motions
from poseit_sim.rigs.cycle import Cycle, CycleSettings
from poseit_sim.rigs.hold import Stepping
from poseit_sim.rigs.motions import Shake, Timing
from poseit_sim.sensors.elastic_layer import ElasticLayer

G = 9.81
PLAIN = CycleSettings(stepping=Stepping(skip_rigid=False))
WORLD = PLAIN.make_world()
STEP = WORLD.time_step
REFERENCE = arm.HOLDING_POSES[1]


def in_the_air(trial, joints, settings=PLAIN):
    cycle = Cycle(trial, WORLD, settings, Timing())
    return cycle, cycle.run("pose", arm.trajectory(joints, STEP))


def slid_and_turned(trace):
    """Millimetres and degrees by which the held point gets away from where it started."""
    change = trace.tool_T_object @ np.linalg.inv(trace.tool_T_object[0])
    turned = np.degrees(Rotation.from_matrix(change[:, :3, :3]).magnitude())
    return 1e3 * np.linalg.norm(change[:, :3, 3], axis=1).max(), turned.max()


@cache
def depth_and_radius(shape, force):
    """Of the patch under one pad, integrated from the layer's law without the rasteriser."""
    layer = ElasticLayer()
    curvature = 1 / layer.dome_radius + (1 / 0.03 if shape == "round" else 0)
    half_height, half_width = np.array(layer.extent) / 2

    def integral(depth, power):
        def ring(radius):
            inside = np.arcsin(min(half_height / radius, 1)) - np.arccos(min(half_width / radius, 1))
            return (
                4
                * max(inside, 0)
                * radius ** (1 + power)
                * layer.pressure(np.asarray(depth - curvature * radius**2 / 2))
            )

        return quad(ring, 0, min(np.sqrt(2 * depth / curvature), np.hypot(half_height, half_width)))[0]

    depth = brentq(lambda depth: integral(depth, 0) - force / 2, 1e-6, 0.005)
    return depth, integral(depth, 1) / integral(depth, 0)


def still():
    return motions.still(REFERENCE, 0.5, STEP), G


def rising():
    """Upwards at a steady 3 m/s2."""
    times = np.arange(40) * STEP
    return arm.pointing_down(0.25 + 3 * times * (times + STEP) / 2), G + 3


def loaded(make_trial, shape, force, friction, gravity, sliding_share, twisting_share):
    """A trial whose weight takes the given shares of the sliding and twisting limits."""
    mass = sliding_share * friction * force / gravity
    offset = twisting_share * depth_and_radius(shape, force)[1] / sliding_share
    return make_trial(shape, force, mass, friction, offset)


@pytest.mark.parametrize("motion", [still, rising])
@pytest.mark.parametrize("shape", ["flat", "round", "thin"])
@pytest.mark.parametrize(("force", "friction"), [(5, 0.05), (5, 0.8), (20, 0.8), (80, 0.25)])
def test_sliding_starts_at_the_coulomb_limit(make_trial, motion, shape, force, friction):
    joints, gravity = motion()
    _, below = in_the_air(loaded(make_trial, shape, force, friction, gravity, 0.98, 0), joints)
    _, above = in_the_air(loaded(make_trial, shape, force, friction, gravity, 1.02, 0), joints)
    assert slid_and_turned(below)[0] < 0.05
    assert slid_and_turned(above)[0] > 2


@pytest.mark.parametrize("motion", [still, rising])
@pytest.mark.parametrize("shape", ["flat", "round", "thin"])
@pytest.mark.parametrize(("force", "degrees"), [(5, 80), (80, 85), (15, 60), (40, 45), (25, 20)])
def test_twisting_and_mixed_loads_slip_on_the_limit_surface(make_trial, motion, shape, force, degrees):
    joints, gravity = motion()
    direction = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    _, below = in_the_air(loaded(make_trial, shape, force, 0.6, gravity, *0.96 * direction), joints)
    _, above = in_the_air(loaded(make_trial, shape, force, 0.6, gravity, *1.04 * direction), joints)
    assert max(slid_and_turned(below)) < 0.05
    assert slid_and_turned(above)[1] > 0.5


@pytest.mark.parametrize("slope", [0.1, -0.1])
def test_a_taper_adds_its_slope_to_the_friction_or_takes_it_away(make_trial, slope):
    """A wedge that is thick at the top hangs in the jaws, and one that is thick below is squeezed out."""
    flat = make_trial("flat", 60, 1.0, friction=0.3)
    vertices = flat.object.mesh.vertices.copy()
    vertices[:, 0] -= slope * vertices[:, 2] * np.sign(vertices[:, 0])
    wedge = replace(flat, object=replace(flat.object, mesh=replace(flat.object.mesh, vertices=vertices)))
    limit = (0.3 + slope) * 60 / G
    assert slid_and_turned(in_the_air(replace(wedge, mass=0.9 * limit), still()[0])[1])[0] < 0.05
    assert slid_and_turned(in_the_air(replace(wedge, mass=1.1 * limit), still()[0])[1])[0] > 2


def test_a_sliding_object_falls_with_the_unbalanced_part_of_its_weight(make_trial):
    _, trace = in_the_air(make_trial("flat", 10, 1.0, friction=0.8), motions.still(REFERENCE, 0.1, STEP))
    acceleration = np.diff(trace.tool_T_object[:, 2, 3], 2) / STEP**2
    assert acceleration == pytest.approx(G - 0.8 * 10, rel=0.01)


@pytest.mark.parametrize(("shape", "force"), [("flat", 5), ("round", 80), ("thin", 20)])
@pytest.mark.parametrize("moving", [False, True])
def test_nothing_creeps_in_ten_seconds_at_four_fifths_of_the_limit(make_trial, shape, force, moving):
    swing = [
        motions.travel(*(arm.HOLDING_POSES[pose] for pose in ends), 2, STEP) for ends in ((1, 6), (6, 1))
    ]
    joints = motions.chain(*swing) if moving else motions.still(REFERENCE, 10, STEP)
    cycle, trace = in_the_air(loaded(make_trial, shape, force, 0.4, G, 0.48, 0.64), joints)
    assert cycle.hold.steps_simulated * STEP == pytest.approx(10)
    slid, turned = slid_and_turned(trace)
    assert slid < 0.1
    assert turned < 0.2


@pytest.mark.parametrize("shape", ["flat", "round", "thin"])
def test_a_light_object_at_full_force_neither_jitters_nor_sinks_in(make_trial, shape):
    trial = make_trial(shape, 80, 0.02, offset=0.02)
    _, trace = in_the_air(trial, motions.shake(REFERENCE, Shake(), STEP))
    assert max(slid_and_turned(trace)) < 0.05
    assert np.ptp(trace.width) == 0
    assert (trial.grasp.width - trace.width[0]) / 2 == pytest.approx(depth_and_radius(shape, 80)[0], rel=0.02)


@pytest.mark.parametrize("skip_rigid", [False, True])
@pytest.mark.parametrize(("force", "offset"), [(80, 0.02), (12, 0.014)], ids=["held", "slipping"])
def test_the_wrench_is_newton_euler_for_gripper_and_object(make_trial, skip_rigid, force, offset):
    """The reference differentiates the momentum of the links, as PyBullet places them, and of the object."""
    trial = make_trial("flat", force, 0.5, offset=offset)
    pose = arm.HOLDING_POSES[10]
    joints = motions.chain(motions.travel(REFERENCE, pose, 0.7, STEP), motions.shake(pose, Shake(), STEP))
    cycle, trace = in_the_air(trial, joints, CycleSettings(stepping=Stepping(skip_rigid=skip_rigid)))
    assert cycle.labels["pose"] == ("pass" if force == 80 else "slip")

    world = World(arm.ROBOT, STEP)
    world.build([], trial.inertia, trial.object.principal_parts)
    links = [world.link_index[name] for name in ("wrench_sensor", "tool", "gripper", *arm.FINGERS)]
    states = []
    for angles, width in zip(trace.joints, trace.width, strict=True):
        world.place_robot([*angles, width / 2, width / 2])
        states.append(pybullet.getLinkStates(world.robot_id, links, 0, 1, world.client))
    sensor, tool = (np.array([from_xyz_xyzw(*row[link][4:6]) for row in states]) for link in (0, 1))
    bodies = [(trial.mass, trial.inertia.moments, tool @ trace.tool_T_object @ trial.object_T_body)]
    for column in (2, 3, 4):
        mass, _, moments, *_ = pybullet.getDynamicsInfo(world.robot_id, links[column], world.client)
        bodies.append(
            (mass, np.array(moments), np.array([from_xyz_xyzw(*row[column][:2]) for row in states]))
        )

    expected = np.zeros((len(trace) - 2, 2, 3))
    for mass, moments, poses in bodies:
        axes, centre = Rotation.from_matrix(poses[:, :3, :3]), poses[:, :3, 3]
        spin_momentum = axes[:-1].apply(moments * (axes[:-1].inv() * axes[1:]).as_rotvec() / STEP)
        pull = mass * ([0, 0, -G] - np.diff(centre, 2, axis=0) / STEP**2)
        expected[:, 0] += pull
        expected[:, 1] += (
            np.cross((centre - sensor[:, :3, 3])[1:-1], pull) - np.diff(spin_momentum, axis=0) / STEP
        )
    expected = expected @ sensor[1:-1, :3, :3]

    error = np.linalg.norm(trace.wrench(slice(1, -1)).reshape(-1, 2, 3) - expected, axis=2)
    assert (error.max(axis=0) < 0.02 * np.linalg.norm(expected, axis=2).mean(axis=0)).all()


@pytest.mark.parametrize(
    "stepping", [Stepping(skip_rigid=False), Stepping(rate=240)], ids=["plain", "halved"]
)
@pytest.mark.parametrize(
    ("mass", "offset", "ending"), [(0.1, 0.0, "pass"), (0.2, 0.03, "slip"), (0.75, 0.0, "not_present")]
)
def test_finer_stepping_gives_the_same_cycle(make_trial, stepping, mass, offset, ending):
    outcomes = []
    for settings in (CycleSettings(), CycleSettings(stepping=stepping)):
        cycle = Cycle(make_trial("flat", 10, mass, offset=offset), settings.make_world(), settings, Timing())
        cycle.grasp(), cycle.move_to(3), cycle.shake()
        pose = cycle.hold.tool_T_object if cycle.holding else np.eye(4)
        cycle.retract()
        outcomes.append((cycle.labels, pose))
    (labels, pose), (finer_labels, finer_pose) = outcomes
    assert labels == finer_labels
    assert labels["retract"] == ending
    assert pose == pytest.approx(finer_pose, abs=0.03)


def test_building_the_world_again_keeps_no_vertices(make_trial):
    trial, world = make_trial("round", 10, 0.1), World(arm.ROBOT, STEP)
    parts, blocks = trial.object.principal_parts, []
    for _ in range(6):
        world.build([], trial.inertia, parts)
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[-1] - blocks[1] < sum(map(len, parts))


def test_a_diverged_step_raises_and_leaves_no_label(make_trial):
    class Exploding(World):
        def step(self, targets):
            pose, twist = super().step(targets)
            return pose, twist * np.nan

    cycle = Cycle(make_trial("flat", 5, 1.0), Exploding(arm.ROBOT, STEP), PLAIN, Timing())
    with pytest.raises(DivergedError):
        cycle.grasp()
    assert cycle.labels == {}
