import cv2
import numpy as np
import pybullet_data
import pytest
import trimesh

from poseit_sim import InputError
from poseit_sim.frames import transform, transform_points
from poseit_sim.mesh import Mesh
from poseit_sim.paths import ASSETS
from poseit_sim.physics.bullet import pybullet
from poseit_sim.render import runtime
from poseit_sim.sensors.bullet_visuals import link_meshes, link_poses
from poseit_sim.sensors.camera import Camera

EYE, TARGET = (1.0, 0.9, 0.6), (0.0, 0.0, 0.25)


def painted(shape, color=(200, 60, 60)):
    colors = np.full((len(shape.vertices), 3), color, np.uint8)
    return Mesh(shape.vertices.astype(np.float32), shape.faces.astype(np.int32), colors)


@pytest.fixture(scope="module")
def scene():
    client = pybullet.connect(pybullet.DIRECT)
    rig = pybullet.loadURDF(str(ASSETS / "robots/poseit_rig.urdf"), physicsClientId=client)
    for joint, angle in enumerate((0, -1.2, 1.6, -1.9, -1.57, 0)):
        pybullet.resetJointState(rig, joint, angle, physicsClientId=client)
    duck = f"{pybullet_data.getDataPath()}/duck_vhacd.urdf"
    bodies = [
        rig,
        pybullet.loadURDF(
            duck, (0.3, -0.1, 0.1), (0.5, 0.5, 0.5, 0.5), globalScaling=3, physicsClientId=client
        ),
    ]
    for position, shape in [
        ((0, 0, -0.02), {"shapeType": pybullet.GEOM_BOX, "halfExtents": (0.7, 0.7, 0.02)}),
        ((0, 0.3, 0.1), {"shapeType": pybullet.GEOM_CAPSULE, "radius": 0.04, "length": 0.1}),
        (
            (0.3, 0.2, 0.1),
            {"shapeType": pybullet.GEOM_SPHERE, "radius": 0.05, "visualFramePosition": (0, 0, 0.1)},
        ),
    ]:
        visual = pybullet.createVisualShape(**shape, physicsClientId=client)
        offset = {"baseInertialFramePosition": (0.1, 0, 0)}
        bodies.append(pybullet.createMultiBody(1, -1, visual, position, **offset, physicsClientId=client))
    items = []
    for body in bodies:
        meshes = link_meshes(client, body)
        poses = link_poses(client, body, meshes)
        items += [(mesh, pose, body + 1) for mesh, pose in zip(meshes.values(), poses, strict=True)]
    yield client, items
    pybullet.disconnect(client)


def agreement(client, items, size):
    """Our frame, PyBullet's mask, and the metres between the two depths."""
    (height, width), (near, far) = size, (0.1, 10)
    projection = np.array(pybullet.computeProjectionMatrixFOV(45, width / height, near, far))
    # PyBullet samples a pixel at its corner.
    projection[8:10] += 1 / width, 1 / height
    view = pybullet.computeViewMatrix(EYE, TARGET, (0, 0, 1))
    *_, buffer, bodies = pybullet.getCameraImage(width, height, view, projection, physicsClientId=client)
    mask = np.reshape(bodies, size) + 1
    depth = (mask > 0) * near * far / (far - (far - near) * np.reshape(buffer, size))
    frame = Camera.looking_at(EYE, TARGET, size, 45).render(items)
    apart = abs(frame.depth - depth)
    print(
        f"mask {(frame.mask == mask).mean():.4f}",
        {m: round((apart < m).mean(), 4) for m in (1e-4, 1e-3, 1e-2)},
    )
    return frame, mask, apart


@pytest.mark.parametrize("size", [(224, 224), (480, 640)])
def test_agrees_with_pybullet_on_the_same_triangles(scene, size):
    client = pybullet.connect(pybullet.DIRECT)
    items = [(mesh, pose, body + 1) for body, (mesh, pose, _) in enumerate(scene[1])]
    for mesh, pose, _ in items:
        triangles = {"vertices": transform_points(pose, mesh.vertices), "indices": mesh.faces.ravel()}
        visual = pybullet.createVisualShape(pybullet.GEOM_MESH, **triangles, physicsClientId=client)
        pybullet.createMultiBody(0, -1, visual, physicsClientId=client)
    frame, mask, apart = agreement(client, items, size)
    pybullet.disconnect(client)
    assert (frame.mask == mask).mean() > 0.99
    assert (apart < 1e-4).mean() > 0.99


@pytest.mark.parametrize("size", [(224, 224), (480, 640)])
def test_agrees_with_pybullet_on_its_own_shapes(scene, size):
    """PyBullet draws spheres and cylinders as coarse hulls, which are millimetres off."""
    frame, mask, apart = agreement(*scene, size)
    assert (frame.mask == mask).mean() > 0.99
    assert (apart < 0.01).mean() > 0.99
    for body in range(1, 6):
        assert (frame.mask[mask == body] == body).mean() > 0.9


def test_a_backdrop_and_the_number_of_threads_change_nothing(scene):
    camera, items, threads = Camera.looking_at(EYE, TARGET, (240, 320)), scene[1], runtime.threads()
    try:
        runtime.set_threads(1)
        backdrop = camera.render(items[-3:])
        before = backdrop.rgb.copy()
        over_backdrop = camera.render(items[:-3], backdrop)
        runtime.set_threads(2)
        for ours, whole in zip(over_backdrop, camera.render(items), strict=True):
            np.testing.assert_array_equal(ours, whole)
    finally:
        runtime.set_threads(threads)
    np.testing.assert_array_equal(backdrop.rgb, before)


@pytest.mark.parametrize("winding", [1, -1])
def test_an_open_floor_that_runs_behind_the_camera_unprojects_onto_itself(winding):
    floor = trimesh.Trimesh([(-50, -50, 0), (50, -50, 0), (0, 90, 0)], [[0, 1, 2][::winding]])
    camera = Camera.looking_at((0, 0, 0.3), (0.1, 0.4, 0), (60, 80))
    frame = camera.render([(painted(floor), np.eye(4), 7)])
    assert (frame.mask == 7).all()
    assert frame.rgb[..., 0].min() > 120
    rows, columns = np.indices(camera.size).reshape(2, -1)
    rays = np.column_stack([columns, rows, np.ones(rows.size)]) @ np.linalg.inv(camera.intrinsics).T
    points = transform_points(camera.world_T_camera, rays * frame.depth.reshape(-1, 1))
    np.testing.assert_allclose(points[:, 2], 0, atol=1e-6)


def test_a_texture_is_upright_and_does_not_sparkle_from_afar():
    texture = np.zeros((256, 256, 3), np.uint8)
    texture[:128, :128, 0] = texture[128:, :, 2] = 255
    texture[::2, :, 1] = 200
    uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    vertices, faces = np.pad(uv - 0.5, ((0, 0), (0, 1))), np.array([(0, 1, 2), (0, 2, 3)], np.int32)
    card = Mesh(vertices, faces, np.zeros((4, 3), np.uint8), uv, texture)
    rgb = Camera.looking_at((0, 0, 1.1), (0, 0, 0), (50, 50), up=(0, 1, 0)).render([(card, np.eye(4), 1)]).rgb
    assert rgb[10, 10, 0] > 200 > 50 > rgb[10, 40, 0]
    assert rgb[40, 10, 2] > 200 > 50 > rgb[10, 10, 2]
    assert rgb[5:20, 30:45, 1].std() < 2


def test_curved_surfaces_are_smooth_and_creases_are_sharp():
    camera = Camera.looking_at((0.4, 0, 0.25), (0, 0, 0), (120, 120))
    red = (
        camera.render([(painted(trimesh.creation.cylinder(0.1, 0.1, 24)), transform(), 1)])
        .rgb[..., 0]
        .astype(int)
    )
    assert abs(np.diff(red[76, 40:80])).max() <= 3 < np.ptp(red[76, 40:80])
    assert abs(np.diff(red[45:80, 60])).max() > 15
    assert cv2.countNonZero((red[42:55, 50:70] != red[48, 60]).astype(np.uint8)) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Camera.looking_at((0, 0, 1), (0, 0, 0)), "in line"),
        (lambda: Camera((0, 10), np.eye(3), np.eye(4)), "height, width"),
        (lambda: Camera((10, 10), np.eye(3), np.eye(3)), "4x4"),
        (
            lambda: Camera.looking_at(EYE, TARGET).render(
                [], Camera.looking_at(EYE, TARGET, (9, 9)).render([])
            ),
            "size",
        ),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()
