"""The frames that the recorded poses could be in, each as ``posed_T_object`` for our mesh."""

from pathlib import Path

import numpy as np
import trimesh

from poseit_sim.errors import InputError
from poseit_sim.frames import transform_points
from poseit_sim.mesh import Mesh
from real2sim.importers.object_in_hand.registration import Registration, register_mesh, register_points
from real2sim.importers.object_in_hand.release import Repository, read_pose
from real2sim.importers.object_in_hand.sources import ObjectFolder

CANDIDATES = ("mesh", "transform_pose", "sensor")
# The authors' own scans of the mustard, spatula and cup lie under 3 mm from ours. Their cup is 14 mm taller.
_LARGEST_SCAN_RESIDUAL = 0.01
_LARGEST_SIZE_DIFFERENCE = 0.04
_SAME_TRANSFORM_METRES = 0.003
_LEAST_CLOUD_POINTS = 100


def candidate_frames(
    folder: ObjectFolder, repository: Repository, ours: Mesh
) -> tuple[dict[str, np.ndarray], Registration]:
    """Name -> ``posed_T_object``, and how the authors' mesh lies on ours.

    ``mesh`` is the frame of the authors' mesh, and ``transform_pose`` is that into which their matrix takes
    it. ``sensor`` is the tracker's frame as the raw download's config gives it, where there is one.
    """
    theirs = repository.mesh(folder.name)
    registration = register_mesh(theirs, ours)
    aligned = transform_points(np.linalg.inv(registration.theirs_T_ours), theirs.vertices)
    resized = abs(np.ptp(aligned, axis=0) - np.ptp(ours.vertices, axis=0)).max()
    if registration.residual > _LARGEST_SCAN_RESIDUAL or resized > _LARGEST_SIZE_DIFFERENCE:
        raise InputError(
            f"The {folder.name} mesh in {repository.root} is not a scan of that YCB object: it lies "
            f"{registration.residual * 1000:.1f} mm from ours, and its size is {resized * 1000:.0f} mm off."
        )
    frames = {"mesh": registration.theirs_T_ours}
    frames["transform_pose"] = moved = repository.transform_pose(folder.name) @ frames["mesh"]
    if (calibration := folder.config / f"sensor1_object_{folder.name}.yaml").is_file():
        sensor_T_cloud = read_pose(calibration)
        cloud_T_object: np.ndarray | None = moved
        if (cloud := folder.config / f"merged_cloud_{folder.name}.ply").is_file():
            # Whether their matrix leads to the cloud's frame or to the tracker's is not published.
            guesses = np.array([moved, np.linalg.inv(sensor_T_cloud) @ moved])
            cloud_T_object = register_points(_read_cloud(cloud), ours, guesses)
        if cloud_T_object is None:
            raise InputError(
                f"Cannot tell which way round the {folder.name} lies in {cloud}: several turns fit it, and "
                "transform_pose.npy suggests none of them. Import the finetune folders without config, or "
                "leave this object out of --objects."
            )
        frames["sensor"] = sensor_T_cloud @ cloud_T_object
    return frames, registration


def merge_equal(frames: dict[str, np.ndarray], ours: Mesh) -> dict[str, np.ndarray]:
    """Candidates that put the mesh in the same place become one, named like ``mesh = transform_pose``."""
    groups: list[list[str]] = []
    for name, frame in frames.items():
        for group in groups:
            shifts = transform_points(frame - frames[group[0]], ours.vertices)
            if np.linalg.norm(shifts, axis=1).mean() < _SAME_TRANSFORM_METRES:
                group.append(name)
                break
        else:
            groups.append([name])
    return {" = ".join(group): frames[group[0]] for group in groups}


def _read_cloud(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            points = np.asarray(trimesh.exchange.ply.load_ply(file, skip_materials=True)["vertices"], float)
    except Exception as error:  # trimesh's parsers raise whatever a damaged file leads them to.
        raise InputError(f"{path} cannot be read as a PLY point cloud: {error}") from error
    if len(points := points[np.isfinite(points).all(axis=1)]) < _LEAST_CLOUD_POINTS:
        raise InputError(f"{path} has only {len(points)} points.")
    return points
