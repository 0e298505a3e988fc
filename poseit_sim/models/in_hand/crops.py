"""Frames held on the training device, and the paper's crops cut from them there."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from poseit_sim.models.in_hand.poses import moved
from poseit_sim.models.interface import Readings

CROP_CENTRE = "crop_centre"
_PIXELS = 128
_METRES = 0.2853786
_NEAREST = 0.05


def object_centres(readings: Readings, frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """The middle of the object at those frames, in the camera's frame."""
    middle = readings["object_points"][0].mean(axis=0, keepdims=True)
    return moved(readings["camera_T_hand"][frames], moved(poses, middle))[:, 0]


class Frames:
    """The frames of some sequences, end to end.

    Attributes:
        nodes: (N, 6, 7), the fingertips and then ``camera_T_hand``.
        firsts: (N,), the position of the first frame of each frame's sequence.
        centres: (N, 3), where the harness placed each crop.
    """

    def __init__(self, sequences: Sequence[Readings], device: str, with_images: bool) -> None:
        def joined(arrays: Sequence[np.ndarray], dtype: torch.dtype = torch.float32) -> torch.Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(device, dtype)

        lengths = [len(each["fingertips"]) for each in sequences]
        self.starts = np.cumsum([0, *lengths[:-1]])
        self.firsts = joined([np.repeat(self.starts, lengths)], torch.int64)
        self.nodes = joined([_nodes(each) for each in sequences])
        self.electrodes = joined([each["electrodes"][:] for each in sequences])
        self.centres = joined([each[CROP_CENTRE][:] for each in sequences])
        if with_images:
            size = (sum(lengths), *sequences[0]["depth"][0].shape)
            self._rgb = torch.empty((*size, 3), dtype=torch.uint8, device=device)
            self._depth = torch.empty(size, dtype=torch.float16, device=device)
            for each, start, length in zip(sequences, self.starts.tolist(), lengths, strict=True):
                self._rgb[start : start + length].copy_(torch.from_numpy(each["rgb"][:]))
                self._depth[start : start + length].copy_(torch.from_numpy(each["depth"][:]))
            intrinsics = np.array([each["depth"].intrinsics for each in sequences]).repeat(lengths, axis=0)
            self._focal = joined([intrinsics[:, [0, 1], [0, 1]]])
            self._principal = joined([intrinsics[:, :2, 2]])

    def __len__(self) -> int:
        return len(self.nodes)

    def crops(self, positions: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
        """(batch, 4, 128, 128), channels last: colour from 0 to 1, then metres. Zeros beyond the region."""
        across = ((torch.arange(_PIXELS, device=centres.device) + 0.5) / _PIXELS - 0.5) * _METRES
        rays = (centres[:, :2, None] + across) / centres[:, 2:, None].clamp(min=_NEAREST)
        pixels = (rays * self._focal[positions, :, None] + self._principal[positions, :, None]).round().long()
        columns, rows = pixels[:, 0, None, :], pixels[:, 1, :, None]
        height, width = self._depth.shape[1:]
        at = positions[:, None, None], rows.clamp(0, height - 1), columns.clamp(0, width - 1)
        images = torch.cat([self._rgb[at] / 255, self._depth[at][..., None].float()], dim=3)
        return (images * ((at[1] == rows) & (at[2] == columns))[..., None]).permute(0, 3, 1, 2)


def _nodes(readings: Readings) -> np.ndarray:
    nodes = np.concatenate([readings["fingertips"][:], readings["camera_T_hand"][:][:, None]], axis=1)
    quaternions = Rotation.from_quat(nodes[..., 3:].reshape(-1, 4)).as_quat(canonical=True)
    return np.concatenate([nodes[..., :3], quaternions.reshape(len(nodes), -1, 4)], axis=2)
