"""Colour, depth and mask of the rig, a table and a YCB object, beside PyBullet's own camera."""

import pytest
import trimesh

from poseit_sim.objects import ObjectSet
from poseit_sim.paths import ASSETS
from poseit_sim.physics.bullet import pybullet
from poseit_sim.rigs.arm import HOLDING_POSES, REFERENCE_POSE
from poseit_sim.sensors.bullet_visuals import link_meshes, link_poses
from poseit_sim.sensors.camera import Camera

EYE, TARGET, FIELD_OF_VIEW = (1.6, -0.4, 0.6), (0.4, 0, 0.3), 45

each_size = pytest.mark.parametrize("size", [(224, 224), (480, 640)], ids=["224x224", "640x480"])


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    client = pybullet.connect(pybullet.DIRECT)
    rig = pybullet.loadURDF(str(ASSETS / "robots" / "poseit_rig.urdf"), physicsClientId=client)
    for joint, angle in enumerate(HOLDING_POSES[REFERENCE_POSE]):
        pybullet.resetJointState(rig, joint, angle, physicsClientId=client)
    bottle = ObjectSet("006_mustard_bottle").get("006_mustard_bottle").mesh
    file = tmp_path_factory.mktemp("scene") / "bottle.obj"
    trimesh.Trimesh(bottle.vertices, bottle.faces).export(file)
    bodies = [rig]
    for position, shape in [
        ((0.7, 0, 0), {"shapeType": pybullet.GEOM_MESH, "fileName": str(file)}),
        ((0.3, 0, -0.02), {"shapeType": pybullet.GEOM_BOX, "halfExtents": (0.8, 0.8, 0.02)}),
    ]:
        visual = pybullet.createVisualShape(**shape, physicsClientId=client)
        bodies.append(pybullet.createMultiBody(0, -1, visual, position, physicsClientId=client))
    yield client, bodies
    pybullet.disconnect(client)


@each_size
def test_camera(time_ours, scene, size):
    """Reads the poses from PyBullet and draws everything, with no backdrop."""
    client, bodies = scene
    camera = Camera.looking_at(EYE, TARGET, size, FIELD_OF_VIEW)
    meshes = {body: link_meshes(client, body) for body in bodies}

    def render():
        items = []
        for body, links in meshes.items():
            poses = link_poses(client, body, links)
            items += [(mesh, pose, body + 1) for mesh, pose in zip(links.values(), poses, strict=True)]
        return camera.render(items)

    time_ours(render, f"Camera {size[1]}x{size[0]}")


@each_size
def test_get_camera_image(time_peer, scene, size):
    height, width = size
    view = pybullet.computeViewMatrix(EYE, TARGET, (0, 0, 1))
    projection = pybullet.computeProjectionMatrixFOV(FIELD_OF_VIEW, width / height, 0.01, 10)

    def render():
        return pybullet.getCameraImage(width, height, view, projection, physicsClientId=scene[0])

    time_peer(render, "getCameraImage", f"Camera {width}x{height}")
