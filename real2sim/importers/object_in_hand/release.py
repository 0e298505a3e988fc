"""What is known of the release, and the small files that come with it or with its authors' repository."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML, YAMLError

from poseit_sim.errors import InputError
from poseit_sim.frames import from_xyz_xyzw
from poseit_sim.mesh import Mesh
from poseit_sim.objects.mesh_files import read_mesh

FRAME_COUNTS = {
    "cleanser": 5950,
    "cracker": 6340,
    "cup": 7014,
    "mustard": 5669,
    "pear": 4737,
    "spatula": 2984,
    "sugar": 7036,
}
_TRAINING_SHARE = 0.6
_EXTRACTOR_FILES = "DataExtraction/src/data_extraction/scripts/files"


@dataclass(frozen=True)
class Repository:
    """A copy of github.com/elevenjiang1/ObjectInHand-Dataset. Objects have the release's names."""

    root: Path

    def mesh(self, name: str) -> Mesh:
        return read_mesh(self._file(f"SelectLSTM/ycb_models/{name}/textured.obj"), "m")

    def transform_pose(self, name: str) -> np.ndarray:
        """The matrix beside the mesh, which takes its points into a frame that the authors do not name."""
        path = self._file(f"SelectLSTM/ycb_models/{name}/transform_pose.npy")
        try:
            matrix = np.load(path, allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise InputError(f"{path} is damaged: it does not hold an array of numbers.") from error
        if not is_rigid(matrix):
            raise InputError(f"{path} is damaged: it does not hold a rigid 4x4 transform.")
        return matrix

    def training_frames(self, name: str) -> np.ndarray:
        """For each frame of the authors' own folder, whether they trained on it."""
        path = self._file(f"SelectLSTM/shuffile_files/{name}.txt")
        words = path.read_text("utf-8-sig", errors="replace").split()
        if not words or set(words) != set(map(str, range(len(words)))):
            raise InputError(f"{path} is damaged: it should list each frame's number once, one on each line.")
        trained = np.zeros(len(words), bool)
        trained[[int(word) for word in words[: int(len(words) * _TRAINING_SHARE)]]] = True
        return trained

    def base_T_camera(self) -> np.ndarray:
        """The base is the PR2's ``base_footprint``."""
        return read_pose(self._file(f"{_EXTRACTOR_FILES}/basefootprint_camera.yaml"))

    def static_bag(self) -> Path:
        return self._file(f"{_EXTRACTOR_FILES}/tf_static.bag")

    def _file(self, relative: str) -> Path:
        if not (path := self.root / relative).is_file():
            raise InputError(
                f"{self.root} has no {relative}. The repository is a copy of "
                "https://github.com/elevenjiang1/ObjectInHand-Dataset, with SelectLSTM and DataExtraction."
            )
        return path


def read_pose(path: Path) -> np.ndarray:
    """A ``transformation``, or a ``position`` and an ``orientation`` that are under or beside ``pose``."""
    if not path.is_file():
        raise InputError(f"There is no {path}. It comes with the raw download.")
    try:
        # What `rostopic echo` prints ends with a second, empty document.
        fields = next(iter(YAML(typ="safe").load_all(path.read_bytes())), None) or {}
        if flat := fields.get("transformation"):
            values = [flat[key] for key in ("x", "y", "z", "qx", "qy", "qz", "qw")]
        else:
            pose = fields.get("pose") or fields
            values = [pose["position"][key] for key in "xyz"] + [pose["orientation"][key] for key in "xyzw"]
        numbers = np.array([float(value) for value in values])
        if not is_pose(numbers):
            raise ValueError("the quaternion's length is not 1, or a number is not finite")
    except (YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{path} does not hold a position x, y, z and a quaternion: {cause}.") from error
    return from_xyz_xyzw(numbers[:3], numbers[3:])


def is_pose(xyz_xyzw: np.ndarray) -> np.ndarray:
    """For each (..., 7) row, whether it is finite with a unit quaternion."""
    return np.isfinite(xyz_xyzw).all(-1) & (abs(np.linalg.norm(xyz_xyzw[..., 3:], axis=-1) - 1) < 0.05)


def is_rigid(matrix: np.ndarray) -> bool:
    if np.shape(matrix) != (4, 4) or matrix.dtype.kind not in "fiu" or not np.isfinite(matrix).all():
        return False
    rotation = matrix[:3, :3]
    return bool(abs(rotation @ rotation.T - np.eye(3)).max() < 0.01 and np.linalg.det(rotation) > 0)
