"""Folders of numbered frames, as the authors' extractor writes them and as their finetune download is."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from PIL import Image

from poseit_sim.corpus import Episode
from poseit_sim.frames import transform_points
from real2sim.importers.object_in_hand.stand_in import rig

Layout = Literal["finetune", "extracted", "extracted in 2022"]


def write_folders(
    root: Path, episodes: Iterable[Episode], repository: Path, layout: Layout = "finetune"
) -> dict[str, int]:
    """Number each object's episodes on from one another. Returns the frames of each object.

    ``pose_array`` places the frame that the repository's ``transform_pose.npy`` leads to, and
    ``ft_pose_array`` that of the mesh. The occlusion is in percent.
    """
    counts = {}
    for folder, group in rig.object_folders(root, episodes):
        mesh_T_sensor = np.linalg.inv(rig.transform_pose(repository, folder.name))
        number = 0
        for episode in group:
            for frame, meta in enumerate(_metas(episode, folder.name, mesh_T_sensor, layout)):
                np.savez(folder / f"meta_{number}.npz", **meta)
                mask = rig.whole_frame(episode, "mask", frame) if layout == "finetune" else None
                for kind, image in {
                    "color": rig.whole_frame(episode, "rgb", frame),
                    "depth": rig.whole_frame(episode, "depth", frame),
                    "mask": _outline(episode, frame) if mask is None else mask,
                }.items():
                    Image.fromarray(image).save(folder / f"{kind}_{number}.png", compress_level=1)
                number += 1
        counts[folder.name] = number
    return counts


def _metas(
    episode: Episode, name: str, mesh_T_sensor: np.ndarray, layout: Layout
) -> Iterable[dict[str, Any]]:
    electrodes, _, touching = rig.raw_touch(episode)
    camera_T_hand = rig.matrix(episode["camera_T_hand"][0])
    arm = rig.BASE_T_CAMERA @ camera_T_hand
    last_row = rig.seven(rig.short_arm(arm) if layout == "extracted in 2022" else arm)
    flags = touching[touching.any(axis=1).argmax()]
    for frame, tips in enumerate(episode["fingertips"][:]):
        camera_T_mesh = rig.camera_T_mesh(episode, frame, name)
        meta: dict[str, Any] = {
            "tip_data_array": electrodes[frame],
            "pose_array": camera_T_mesh @ mesh_T_sensor,
            "tip_pose_array": np.vstack([tips, last_row]),
        }
        if layout != "extracted in 2022":
            # The last contact message stands while no finger touches, and the first joint message is late.
            flags = touching[frame] if touching[frame].any() else flags
            meta["tip_contact_array"] = flags.astype(float)
            meta["joints_state"] = episode["joints"][frame].astype(float) if frame else None
            meta["camera_T_shadowhand"] = camera_T_hand
        if layout == "finetune":
            meta["ft_pose_array"] = camera_T_mesh
            meta["ft_camera_T_shadowhand"] = rig.matrix(episode["camera_T_hand"][frame])
            meta["occlusion_rate"] = 100 * float(episode["occlusion"][frame])
        yield meta


def _outline(episode: Episode, frame: int) -> np.ndarray:
    """The object's points drawn as discs and filled in, whatever hides them."""
    camera_T_scan = rig.matrix(episode["camera_T_hand"][frame]) @ rig.matrix(episode["hand_T_object"][frame])
    rays = transform_points(camera_T_scan, episode["object_points"][0]) @ rig.CAMERA.T
    mask = np.zeros((480, 640), np.uint8)
    for pixel in np.round(rays[:, :2] / rays[:, 2:]).astype(int).tolist():
        cv2.circle(mask, pixel, 5, 255, cv2.FILLED)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(mask, contours, -1, 255, cv2.FILLED)
