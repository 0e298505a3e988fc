import numpy as np
import pytest
import trimesh

from poseit_sim.errors import InputError
from poseit_sim.frames import transform_points
from poseit_sim.mesh import Mesh
from poseit_sim.objects import Jaws, ObjectSet, grasp_at, sample_grasp
from poseit_sim.objects.grasp_object import uniform_object
from poseit_sim.objects.resting import resting_directions

JAWS = Jaws()
OBJECTS = ObjectSet("poseit,ycb," + ",".join(f"procedural-{number}" for number in range(25)))


def block(*extents):
    box = trimesh.creation.box(extents)
    colors = np.zeros((8, 3), np.uint8)
    return uniform_object("block", Mesh(box.vertices.astype("f4"), box.faces.astype("i4"), colors), "wood")


def draws(obj, count, seed=0):
    rng = np.random.default_rng(seed)
    return [sample_grasp(obj, rng) for _ in range(count)]


@pytest.mark.parametrize("name", OBJECTS.names)
def test_grasps_clear_the_gripper_and_touch_both_pads(name):
    obj = OBJECTS.get(name)
    mesh = trimesh.Trimesh(obj.mesh.vertices, obj.mesh.faces, process=False)
    points = np.vstack([mesh.vertices, trimesh.sample.sample_surface(mesh, 40_000, seed=1)[0]])
    for grasp in draws(obj, 4):
        in_tool = transform_points(grasp.tool_T_object, points)
        x, y, z = in_tool.T
        assert np.linalg.det(grasp.tool_T_object) == pytest.approx(1)
        assert transform_points(grasp.tool_T_object, grasp.point) == pytest.approx(np.zeros(3), abs=1e-9)
        assert np.linalg.norm(in_tool, axis=1).max() < JAWS.reach
        assert grasp.width < grasp.opening <= JAWS.max_opening

        beyond_pad = np.abs(x) - grasp.opening / 2
        in_line = (np.abs(y) < JAWS.finger_width / 2) & (z < JAWS.tip)
        assert not (in_line & (beyond_pad > 0) & (beyond_pad < JAWS.finger_thickness)).any()
        assert not ((np.abs(x) < 0.073) & (np.abs(y) < 0.025) & (z < JAWS.body_underside)).any()

        gripped = x[(np.abs(y) < 0.012) & (np.abs(z) < 0.009) & (beyond_pad < 0)]
        assert [-gripped.min(), gripped.max()] == pytest.approx([grasp.width / 2] * 2, abs=1e-3)


def test_a_bar_is_grasped_squarely_along_its_whole_length():
    grasps = draws(block(0.2, 0.03, 0.02), 300)
    along = np.array([grasp.point[0] for grasp in grasps])
    assert np.histogram(along, 5, (-0.1, 0.1))[0].min() > 30
    assert np.abs(along).max() > 0.09
    for grasp in grasps:
        closing = np.abs(grasp.tool_T_object[0, :3])
        assert closing.max() > np.cos(np.radians(1))
        assert grasp.width == pytest.approx(closing @ (0.2, 0.03, 0.02), abs=5e-4)


@pytest.mark.parametrize("name", ["bowl", "cupBambooMelamine", "mediumStorageTray", "024_bowl", "065-j_cups"])
def test_vessels_are_held_by_the_rim(name):
    assert min(grasp.width for grasp in draws(OBJECTS.get(name), 40)) < 0.012


def test_a_draw_does_not_depend_on_earlier_draws():
    used, fresh = (ObjectSet("025_mug").get("025_mug") for _ in range(2))
    draws(used, 20, seed=5)
    for first, second in zip(draws(used, 10), draws(fresh, 10), strict=True):
        assert np.array_equal(first.tool_T_object, second.tool_T_object)


def test_a_slab_mostly_rests_on_its_broad_faces():
    slab = block(0.02, 0.1, 0.08)
    downs, chances = resting_directions(slab.hull, slab.centre_of_mass)
    assert len(downs) == 6
    sideways = chances[np.abs(downs[:, 0]) > 0.99] / chances[np.abs(downs[:, 1]) > 0.99]

    def solid_angle(a, b, distance):
        return np.arctan(a * b / (distance * np.linalg.norm([a, b, distance])))

    assert sideways == pytest.approx(solid_angle(10, 8, 2) / solid_angle(2, 8, 10), rel=1e-4)


@pytest.mark.parametrize(
    "name", ["flashlight", "bowl", "fork", "048_hammer", "006_mustard_bottle", "025_mug"]
)
def test_a_sampled_point_can_be_asked_for(name):
    obj, rng = OBJECTS.get(name), np.random.default_rng(0)
    for sampled in draws(obj, 5):
        x, y, z = transform_points(grasp_at(obj, sampled.point, rng).tool_T_object, sampled.point)
        assert (y, z) == pytest.approx((0, 0), abs=1e-9)
        assert abs(x) < JAWS.max_opening / 2


def test_a_point_on_the_surface_is_centred_between_the_jaws():
    grasp = grasp_at(block(0.2, 0.03, 0.15), (0.05, 0.015, 0.05), np.random.default_rng(0))
    assert grasp.point == pytest.approx([0.05, 0, 0.05], abs=1e-5)


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ((0.5, 0, 0), "can be grasped at"),
        ((0, 0), "x, y, z"),
        ("top", "x, y, z"),
        ((0, 0, np.nan), "x, y, z"),
    ],
)
def test_a_bad_point_is_refused(point, message):
    with pytest.raises(InputError, match=message):
        grasp_at(block(0.2, 0.03, 0.02), point, np.random.default_rng(0))


def test_an_object_wider_than_the_jaws_is_refused():
    cube = block(0.12, 0.12, 0.12)
    with pytest.raises(InputError, match=r"fits nowhere on 'block' \(120 x 120 x 120 mm\)"):
        sample_grasp(cube, np.random.default_rng(0))
    assert sample_grasp(cube, np.random.default_rng(0), Jaws(max_opening=0.14)).width == pytest.approx(0.12)
