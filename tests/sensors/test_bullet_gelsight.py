import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from poseit_sim import GelSight, InputError
from poseit_sim.frames import transform
from poseit_sim.physics.bullet import pybullet
from poseit_sim.sensors.bullet_gelsight import AttachedGelSight

GEL = GelSight("poseit", (240, 320))
ON_TOP = transform((0, 0, 0.005), Rotation.from_euler("z", 90, degrees=True))
BOX = {"shapeType": pybullet.GEOM_BOX, "halfExtents": (0.006, 0.004, 0.002)}
BALL = {"shapeType": pybullet.GEOM_SPHERE, "radius": 0.002}
PLATE = {"shapeType": pybullet.GEOM_BOX, "halfExtents": (0.05, 0.05, 0.005)}


@pytest.fixture
def client():
    client = pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(0, 0, -10, physicsClientId=client)
    yield client
    pybullet.disconnect(client)


def add(client, shape, mass=0.0, position=(0, 0, 0), **options):
    collision = pybullet.createCollisionShape(**shape, physicsClientId=client)
    body = pybullet.createMultiBody(mass, collision, -1, position, **options, physicsClientId=client)
    pybullet.changeDynamics(body, -1, lateralFriction=1.0, physicsClientId=client)
    return body


def settle(client, body=None, force=(0, 0, 0), torque=(0, 0, 0)):
    for _ in range(60):
        if body is not None:
            pybullet.applyExternalForce(
                body, -1, force, (0, 0, 0), pybullet.LINK_FRAME, physicsClientId=client
            )
            pybullet.applyExternalTorque(body, -1, torque, pybullet.WORLD_FRAME, physicsClientId=client)
        pybullet.stepSimulation(physicsClientId=client)


@pytest.mark.parametrize(("shape", "maximal"), [(BOX, False), (BALL, True)])
def test_a_resting_body_shows_its_place_and_its_weight(client, shape, maximal):
    touch = AttachedGelSight(GEL, add(client, PLATE), link_T_pad=ON_TOP, client=client)
    assert not touch.read().mask.any()
    add(client, shape, 0.1, (0.002, 0.004, 0.007), useMaximalCoordinates=maximal)
    settle(client)
    reading = touch.read()
    assert reading.pressure.sum() * GEL.pixel_area == pytest.approx(1.0, rel=0.01)
    np.testing.assert_allclose(reading.points[:, :2].mean(axis=0), (0.004, -0.002), atol=5e-4)


@pytest.mark.parametrize("plate_first", [True, False])
def test_friction_drags_the_markers_the_way_that_the_body_is_pushed(client, plate_first):
    makers = [lambda: add(client, PLATE), lambda: add(client, BOX, 0.5, (0, 0, 0.007))]
    order = slice(None, None, 1 if plate_first else -1)
    plate, box = [make() for make in makers[order]][order]
    touch = AttachedGelSight(GEL, plate, link_T_pad=ON_TOP, client=client)
    settle(client)
    rest = touch.read()
    settle(client, box, force=(2, 1, 0))
    x, y = (touch.read().marker_shifts - rest.marker_shifts).mean(axis=0)
    assert -y > 1.5 * x > 0.5
    settle(client, box, torque=(0, 0, 0.01))
    arms, shifts = rest.markers - (160, 120), touch.read().marker_shifts - rest.marker_shifts
    assert (arms[:, 0] * shifts[:, 1] - arms[:, 1] * shifts[:, 0]).mean() > 10


def test_a_contact_beside_the_pad_leaves_no_imprint(client):
    touch = AttachedGelSight(GEL, add(client, PLATE), link_T_pad=ON_TOP, client=client)
    add(client, {"shapeType": pybullet.GEOM_SPHERE, "radius": 0.03}, 0.1, (0.03, 0, 0.035))
    settle(client)
    assert not touch.read().mask.any()


def test_a_new_body_with_an_old_id_shows_its_own_shape(client):
    touch = AttachedGelSight(GEL, add(client, PLATE), link_T_pad=ON_TOP, client=client)
    areas = []
    for shape in BOX, BALL:
        body = add(client, shape, 0.1, (0, 0, 0.007))
        settle(client)
        areas.append(touch.read().mask.sum())
        pybullet.removeBody(body, physicsClientId=client)
    assert areas[0] > 5 * areas[1] > 0


def test_an_unknown_link_is_answered_with_the_links(client):
    with pytest.raises(InputError, match="Choose from: -1"):
        AttachedGelSight(GEL, add(client, PLATE), "finger", client=client)
