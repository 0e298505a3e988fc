"""What corpora, checkpoints and results have in common as files."""

import os
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from poseit_sim.errors import InputError, PoseItError

FORMAT_VERSION = 1
PARTIAL_SUFFIX = ".partial"
_PACKAGES = ("poseit-sim", "numpy", "scipy", "opencv-python-headless", "pybullet", "taichi", "scikit-learn")


def require_known_format(path: Path, format_version: int) -> None:
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {format_version}, and this release reads up to format {FORMAT_VERSION}. "
            "Upgrade poseit-sim."
        )


def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions


def require_new_file(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists. Remove it or choose another name.")


def write_atomically(path: Path, data: bytes) -> None:
    """After a crash at any moment, the file has either its old content or all of the new."""
    partial = path.with_name(f".{path.name}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise PoseItError(f"Cannot write {path}: {error.strerror}.") from error
