"""The bench as PoseIt's front, side and top cameras see it."""

from functools import lru_cache

import numpy as np
import trimesh

from poseit_sim.errors import unknown_choice
from poseit_sim.mesh import Mesh
from poseit_sim.physics.world import Box
from poseit_sim.rigs import arm
from poseit_sim.rigs.trace import Trace
from poseit_sim.sensors.bullet_visuals import urdf_meshes
from poseit_sim.sensors.camera import Camera, CameraFrame

BENCH_ID, ROBOT_ID, OBJECT_ID = 1, 2, 3

# Eye and target in metres, and the vertical field of view in degrees, estimated from the paper's photographs.
_PLACES = {
    "front": ((1.85, -0.62, 0.62), (0.52, -0.2, 0.52), 49.0),
    "side": ((0.57, -0.85, 0.2), (0.57, -0.13, 0.27), 50.0),
    "top": ((1.35, 0.75, 1.25), (0.42, -0.15, 0.42), 52.0),
}
VIEWS = tuple(_PLACES)
_PLATE_PITCH = 0.036
_ROOM_SHADE = 0.4


class RigCamera:
    def __init__(self, view: str, size: tuple[int, int]) -> None:
        if view not in _PLACES:
            raise unknown_choice("camera", view, VIEWS)
        eye, target, field_of_view = _PLACES[view]
        self.view = view
        self.camera = Camera.looking_at(eye, target, size, field_of_view)

    def frames(self, trace: Trace, steps: np.ndarray, mesh: Mesh) -> list[CameraFrame]:
        """One frame a step. Where nothing has moved, it is the very frame of the step before."""
        joints, widths, held = trace.joints[steps], trace.width[steps], trace.tool_T_object[steps]
        states = np.column_stack([joints, widths, held.reshape(len(steps), -1)])
        links = arm.link_poses(joints, np.maximum(widths, 0))
        frames: list[CameraFrame] = []
        for row in range(len(steps)):
            if row and np.array_equal(states[row], states[row - 1]):
                frames.append(frames[-1])
                continue
            placed = {name: poses[row] for name, poses in links.items()}
            frames.append(self.render(placed, [(mesh, placed["tool"] @ held[row], OBJECT_ID)]))
        return frames

    def render(self, links: dict[str, np.ndarray], others: list[tuple[Mesh, np.ndarray, int]]) -> CameraFrame:
        """The bench, the robot with `world_T_link` by name, and other (mesh, world_T_mesh, mask id)."""
        meshes = urdf_meshes(arm.ROBOT.urdf, segments=24)
        robot = [(part, links[name], ROBOT_ID) for name, part in meshes.items()]
        return self.camera.render(robot + others, _backdrop(self.view, self.camera.size))


@lru_cache(maxsize=8)
def _backdrop(view: str, size: tuple[int, int]) -> CameraFrame:
    (rack_x0, rack_y0, _), (rack_x1, rack_y1, rack_top) = arm.RACK.low, arm.RACK.high
    (table_x0, table_y0, _), (table_x1, table_y1, _) = arm.TABLE.low, arm.TABLE.high
    wall, board_top = (226, 224, 220), 0.015
    plates = arm.RACK.centre[0] + _PLATE_PITCH * np.arange(-4.5, 5)
    walls = [
        (arm.TABLE, (240, 238, 240)),
        (Box((table_x0 - 0.1, -3, -1), (table_x0, 3, 3)), wall),
        (Box((table_x0, table_y0 - 0.1, -1), (table_x1, table_y0, 3)), wall),
        (Box((table_x0, table_y1, -1), (table_x1, table_y1 + 0.1, 3)), wall),
        (Box((-3, -3, -0.9), (3, 3, -0.8)), (170, 168, 165)),
    ]
    boxes = [
        (Box((-0.11, -0.11, 0), (0.11, 0.11, 0.004)), (28, 32, 48)),
        (
            Box((rack_x0 - 0.01, rack_y0 - 0.01, 0), (rack_x1 + 0.01, rack_y1 + 0.01, board_top)),
            (226, 190, 140),
        ),
        *(
            (Box((x - 0.002, rack_y0, board_top), (x + 0.002, rack_y1, rack_top)), (222, 228, 230))
            for x in plates
        ),
    ]
    camera = RigCamera(view, size).camera
    room = camera.render([(_box_mesh(box, color), np.eye(4), BENCH_ID) for box, color in walls])
    # White card lights itself from all sides, which direct shading leaves out.
    room.rgb[:] = 255 - (255 - room.rgb) * _ROOM_SHADE
    return camera.render([(_box_mesh(box, color), np.eye(4), BENCH_ID) for box, color in boxes], room)


def _box_mesh(box: Box, color: tuple[int, int, int]) -> Mesh:
    solid = trimesh.creation.box(bounds=(box.low, box.high))
    return Mesh(
        solid.vertices.astype(np.float32), solid.faces.astype(np.int32), np.full((8, 3), color, np.uint8)
    )
