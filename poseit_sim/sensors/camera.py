"""A pinhole camera that sees colour, depth and which body is where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from poseit_sim.errors import InputError, require_within
from poseit_sim.mesh import Mesh
from poseit_sim.render.photograph import photograph
from poseit_sim.render.scene import scene_of
from poseit_sim.sensors.image_size import checked_size

NEAR = 0.01
_EMPTY_GREY = 225


class CameraFrame(NamedTuple):
    """What a camera sees.

    Attributes:
        rgb: (H, W, 3) uint8.
        depth: (H, W) float32 metres along the optical axis, 0 where there is nothing.
        mask: (H, W) int32 id of the mesh that is seen, 0 where there is nothing.
    """

    rgb: np.ndarray
    depth: np.ndarray
    mask: np.ndarray


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera in OpenCV's axes: x to the right, y down and z forward. It sees from 1 cm away.

    Attributes:
        size: (height, width) in pixels.
        intrinsics: (3, 3), with the centre of the first pixel at (0, 0).
        world_T_camera: (4, 4). The scene is lit from above, which is the world's +z.
    """

    size: tuple[int, int]
    intrinsics: np.ndarray
    world_T_camera: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", checked_size(self.size))
        for name, side in ("intrinsics", 3), ("world_T_camera", 4):
            matrix = np.array(getattr(self, name), np.float64)
            if matrix.shape != (side, side) or not np.isfinite(matrix).all() or np.linalg.det(matrix) <= 0:
                raise InputError(f"{name} must be a finite {side}x{side} matrix with a positive determinant.")
            object.__setattr__(self, name, matrix)

    @classmethod
    def looking_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        size: tuple[int, int] = (224, 224),
        vertical_fov_degrees: float = 45.0,
        up: ArrayLike = (0, 0, 1),
    ) -> "Camera":
        height, width = checked_size(size)
        require_within("vertical_fov_degrees", vertical_fov_degrees, 1, 170)
        forward = np.subtract(target, eye, dtype=float)
        right = np.cross(forward, np.asarray(up))
        if not np.linalg.norm(right) > 1e-9:
            raise InputError("A camera's eye and target must differ, and not lie in line with `up`.")
        axes = np.column_stack([right, np.cross(forward, right), forward])
        world_T_camera = np.eye(4)
        world_T_camera[:3, :3], world_T_camera[:3, 3] = axes / np.linalg.norm(axes, axis=0), eye
        focal = height / 2 / np.tan(np.radians(vertical_fov_degrees) / 2)
        intrinsics = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        return cls(size, intrinsics, world_T_camera)

    def render(
        self, items: Sequence[tuple[Mesh, np.ndarray, int]], backdrop: CameraFrame | None = None
    ) -> CameraFrame:
        """Draw each (mesh, world_T_mesh, mask id).

        Args:
            items: Passing the same meshes in the same order as a recent call is fastest.
            backdrop: This camera's frame of whatever never moves. It hides, and is hidden by, the items.
        """
        if backdrop is None:
            rgb = np.full((*self.size, 3), _EMPTY_GREY, np.uint8)
            frame = CameraFrame(rgb, np.zeros(self.size, np.float32), np.zeros(self.size, np.int32))
        elif [image.shape for image in backdrop] == [(*self.size, 3), self.size, self.size]:
            frame = CameraFrame(*(image.copy() for image in backdrop))
        else:
            raise InputError(
                f"The backdrop's size is {backdrop.depth.shape}, but the camera's is {self.size}."
            )
        if items:
            meshes, poses, mask_ids = zip(*items, strict=True)
            world_T_meshes = np.array(poses, np.float64)
            if world_T_meshes.shape[1:] != (4, 4) or not np.isfinite(world_T_meshes).all():
                raise InputError("Each mesh's pose must be a finite 4x4 matrix.")
            ids = np.array(mask_ids, np.int32)
            photograph(
                scene_of(meshes), world_T_meshes, ids, self.intrinsics, self.world_T_camera, NEAR, *frame
            )
        return frame
