"""The hand as ObjectInHand's camera sees it: before a blue cloth, with the tracker's cable on the object."""

from functools import cache

import cv2
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from poseit_sim.corpus.in_hand import OBJECT, REGION_METRES, REGION_SIZE, region_intrinsics
from poseit_sim.frames import cross, transform, transform_points
from poseit_sim.mesh import Mesh
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.rig import HandState
from poseit_sim.rigs.hand.settings import SCENARIOS, Viewpoint
from poseit_sim.rigs.hand.start import Start
from poseit_sim.sensors.bullet_visuals import urdf_meshes
from poseit_sim.sensors.camera import Camera, CameraFrame
from poseit_sim.sensors.realsense import INTRINSICS, RealSense

BACKDROP, HAND, CABLE = 1, 2, 4

LEVEL_CAMERA = Rotation.from_euler("x", -90, degrees=True)
_LIGHT_SPREAD = 0.45
_CLOTH_COLOURS = np.array([(4, 42, 98), (6, 74, 122)])
_CABLE_RADIUS = 0.002
_CABLE_LENGTHS = np.array([*[0.018] * 8, 0.04, 0.08, 0.5])


class HandCamera:
    """One episode's camera, light, cloth and cable. It shows the region about the fingertips.

    Args:
        states: Those that the region is centred on.
        size: (height, width) into which the square region is drawn.

    Attributes:
        camera_T_hand: (4, 4), which does not change.
    """

    def __init__(
        self,
        start: Start,
        states: list[HandState],
        viewpoint: Viewpoint,
        rng: np.random.Generator,
        size: tuple[int, int] = REGION_SIZE,
    ) -> None:
        scenario, self._start = SCENARIOS[start.scenario], start
        tips = np.array([state.links[shadow.TIPS, :3, 3] for state in states])
        ranges = (viewpoint.pitch, viewpoint.roll, viewpoint.right, viewpoint.down, viewpoint.distance)
        pitch, roll, *place = rng.uniform(*np.transpose(ranges))
        place = np.multiply(place, (1, 1, scenario.distance)) + np.array([0, scenario.down, 0])
        room_R_camera = LEVEL_CAMERA * Rotation.from_euler("XZ", (-pitch, roll), degrees=True)
        camera_R_hand = room_R_camera.inv().as_matrix() @ start.room_R_hand
        self.camera_T_hand = transform(place - camera_R_hand @ tips[0].mean(axis=0), camera_R_hand)

        scale = np.divide(size, REGION_SIZE)[::-1]
        resize = np.vstack([np.column_stack([np.diag(scale), (scale - 1) / 2]), (0, 0, 1)])
        intrinsics = resize @ region_intrinsics(INTRINSICS, self.camera_T_hand, tips)
        # The renderer's lights are fixed in its world, so turning that world moves them.
        lit_T_camera = transform(
            rotation=Rotation.from_rotvec(rng.normal(0, _LIGHT_SPREAD, 3)) * room_R_camera
        )
        self.camera = Camera(size, intrinsics, lit_T_camera)
        self._lit_T_hand = lit_T_camera @ self.camera_T_hand
        self._backdrop = _cloth(size, place[2] + rng.uniform(*viewpoint.backdrop), rng)
        self._cable = _Cable(start, rng)
        self._sensor = RealSense(self.camera, scenario.light, rng.uniform(*viewpoint.depth_noise), rng)

    def see(self, state: HandState) -> tuple[CameraFrame, float]:
        """What the sensor gives, and the share of the object's outline that the hand hides."""
        frame, occlusion = self.draw(state)
        return self._sensor.read(frame), occlusion

    def draw(self, state: HandState) -> tuple[CameraFrame, float]:
        """As `see`, without the sensor's faults."""
        placed, meshes = self._lit_T_hand, urdf_meshes(shadow.ROBOT.urdf, segments=16)
        alone = self.camera.render(
            [(self._start.object.mesh, placed @ state.hand_T_object, OBJECT)], self._backdrop
        )
        links = dict(zip(shadow.LINKS, placed @ state.links, strict=True))
        items = [(mesh, links.get(name, placed), HAND) for name, mesh in meshes.items()]
        items += [(_cable_piece(), pose, CABLE) for pose in placed @ self._cable.pieces(state.hand_T_object)]
        frame = self.camera.render(items, alone)
        outline = frame.mask[alone.mask == OBJECT]
        return frame, float(np.mean(outline == HAND)) if len(outline) else 1.0


class _Cable:
    """It leaves the foot of the object and bends down under its weight. It is drawn, but exerts no force."""

    def __init__(self, start: Start, rng: np.random.Generator) -> None:
        self._outwards = -start.object.upright[0]
        surface = start.object.mesh.vertices
        heights = surface @ self._outwards
        self._root = surface[heights > heights.max() - 0.004].mean(axis=0)
        self._down = start.gravity / np.linalg.norm(start.gravity) + rng.normal(0, 0.12, 3)
        self._straightness = np.exp(-np.cumsum(_CABLE_LENGTHS) / rng.uniform(0.02, 0.06))[:, None]
        self._sideways = rng.normal(size=3)

    def pieces(self, hand_T_object: np.ndarray) -> np.ndarray:
        """(N, 4, 4) transforms that stretch a piece of unit length along each part of the cable."""
        along = (
            self._straightness * (hand_T_object[:3, :3] @ self._outwards)
            + (1 - self._straightness) * self._down
        )
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        across = cross(along, self._sideways)
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        spans = along * _CABLE_LENGTHS[:, None]
        middles = transform_points(hand_T_object, self._root) + spans.cumsum(axis=0) - spans / 2
        poses = np.tile(np.eye(4), (len(along), 1, 1))
        poses[:, :3] = np.stack([across, cross(along, across), spans, middles], axis=2)
        return poses


@cache
def _cable_piece() -> Mesh:
    tube = trimesh.creation.cylinder(1, 1.1, sections=8).apply_scale((_CABLE_RADIUS, _CABLE_RADIUS, 1))
    colors = np.full((len(tube.vertices), 3), (150, 148, 140), np.uint8)
    return Mesh(tube.vertices.astype(np.float32), tube.faces.astype(np.int32), colors)


def _cloth(size: tuple[int, int], distance: float, rng: np.random.Generator) -> CameraFrame:
    """A hanging cloth: long folds at one slant, and fine creases across them."""
    slant = rng.uniform(-50, 50)
    folds = _streaks(size, 2, int(rng.integers(5, 14)), slant, rng)
    creases = sum(_streaks(size, 24, 90, slant + rng.normal(0, 35), rng) for _ in range(2))
    rows, columns = np.indices(size) / np.reshape(size, (2, 1, 1)) - 0.5
    slopes = np.gradient(folds, axis=1) * size[1] / 12
    shade = rng.uniform(0.06, 0.2) * slopes + rng.uniform(0.01, 0.03) * creases
    shade += rng.normal(0, 0.3) * rows + rng.normal(0, 0.3) * columns
    colour = _CLOTH_COLOURS[0] + rng.random() * (_CLOTH_COLOURS[1] - _CLOTH_COLOURS[0])
    rgb = (np.exp(shade)[..., None] * colour).clip(0, 255).astype(np.uint8)
    depth = (
        distance
        + 0.015 * folds
        + REGION_METRES * (rng.normal(0, 0.1) * columns + rng.normal(0.1, 0.1) * rows)
    )
    return CameraFrame(rgb, depth.astype(np.float32), np.full(size, BACKDROP, np.int32))


def _streaks(
    size: tuple[int, int], along: int, across: int, degrees: float, rng: np.random.Generator
) -> np.ndarray:
    """Smooth standard noise with that many waves along and across a direction `degrees` from the vertical."""
    height, width = size
    sheet = cv2.resize(
        rng.normal(size=(along, across)), (width * 3 // 2, height * 3 // 2), interpolation=cv2.INTER_CUBIC
    )
    turn = cv2.getRotationMatrix2D((width * 0.75, height * 0.75), degrees, 1)
    turn = turn - np.array([(0, 0, width / 4), (0, 0, height / 4)])
    return cv2.warpAffine(sheet, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
