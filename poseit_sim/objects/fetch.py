"""Downloading the textured YCB scans."""

import hashlib
import io
import tarfile
import tempfile
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from poseit_sim.errors import InputError, PoseItError
from poseit_sim.objects import ycb

_MOST_BYTES = 200_000_000
_TIMEOUT_SECONDS = 60


def fetch_scan(name: str, folder: Path, base_url: str) -> bool:
    """Put one scan into `folder`, whole or not at all. Returns False if it was already there.

    An archive must match its checksum where one is known, and every scan must match the packaged shape.
    """
    if all(file.is_file() for file in ycb.textured_files(folder, name)):
        return False
    if (folder / name).exists():
        raise InputError(
            f"{folder / name} exists but is not a whole textured scan. Remove it and fetch again."
        )

    url = f"{base_url.rstrip('/')}/{name}_google_16k.tgz"
    archive = _download(url)
    expected = ycb.catalogue()[name]["archive_sha256"]
    if expected and hashlib.sha256(archive).hexdigest() != expected:
        raise PoseItError(f"{url} does not match its checksum, so it was not unpacked.")

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
        try:
            _unpack(archive, name, Path(scratch))
            ycb.load_scan(name, Path(scratch))
        except (tarfile.TarError, zlib.error, EOFError, KeyError, InputError) as error:
            raise PoseItError(f"{url} is not the textured scan of {name}: {error}") from error
        (Path(scratch) / name).rename(folder / name)
    return True


def _download(url: str) -> bytes:
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            archive = response.read(_MOST_BYTES + 1)
    except (OSError, HTTPException, ValueError) as error:
        raise PoseItError(f"Cannot download {url}: {error}") from error
    if len(archive) > _MOST_BYTES:
        raise PoseItError(f"{url} is larger than the limit of {_MOST_BYTES // 10**6} MB.")
    return archive


def _unpack(archive: bytes, name: str, folder: Path) -> None:
    """Copies out the three expected files, so that no path or link in the archive reaches the disk."""
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as tar:
        for file in ycb.textured_files(folder, name):
            member = tar.getmember(file.relative_to(folder).as_posix())
            content = tar.extractfile(member) if member.isfile() and member.size <= _MOST_BYTES else None
            if content is None:
                raise tarfile.TarError(f"{member.name} is not a plain file of a sensible size.")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.read())
