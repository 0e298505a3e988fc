"""The objects that an environment or a corpus draws from."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache

from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.objects import stand_ins, ycb
from poseit_sim.objects.grasp_object import GraspObject, uniform_object
from poseit_sim.objects.grasps import sample_grasp
from poseit_sim.objects.mesh_files import METRES_PER_UNIT, SUFFIXES, mesh_digest, read_mesh
from poseit_sim.objects.procedural import build_procedural

PROCEDURAL = "procedural"
_PROCEDURAL_MEMBER = re.compile(r"procedural-(0|[1-9][0-9]{0,17})")
_PROCEDURAL_DRAWS = 10**12
_USER_MATERIAL = "plastic"
_CACHED_FACES = 2_000_000
_LEAST_FACES_CHARGED = 10_000


class ObjectSet:
    """Objects by set name, catalogue name or mesh path.

    Args:
        objects: `poseit`, `ycb`, `procedural`, names such as `flashlight`, `011_banana` and `procedural-7`,
            and paths of OBJ, STL, PLY or GLB files: one, a sequence, or a string with commas.
        mesh_unit: `m`, `cm` or `mm`, for the mesh files. Without it they must be in metres.
        ycb_textures: `fetched` for what `poseit-sim assets fetch` downloaded, which must cover the set, or a
            folder in YCB's layout, which textures the scans that it holds. Without it scans have one colour.
        for_jaws: Whether to refuse a mesh file that the gripper cannot grasp.
        aliases: Further names for catalogue objects.

    Attributes:
        names: The members. `procedural` stands for its whole family. A mesh file is named by its stem, with
            part of its hash if that is taken.
        singles: The members that were named one by one, and not as a set.
        identity: All that decides which objects are drawn and how they look, as JSON values.
    """

    def __init__(
        self,
        objects: str | Path | Sequence[str | Path],
        *,
        mesh_unit: str | None = None,
        ycb_textures: str | Path | None = None,
        for_jaws: bool = True,
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        if mesh_unit not in (None, *METRES_PER_UNIT):
            raise unknown_choice("mesh_unit", mesh_unit, METRES_PER_UNIT)
        self._mesh_unit, self._for_jaws, self._aliases = mesh_unit, for_jaws, aliases or {}
        self._cache = _new_cache()
        entries = [_members(self._unaliased(entry)) for entry in _entries(objects)]
        members = list(dict.fromkeys(member for entry in entries for member in entry))
        if not members:
            raise InputError("No objects were given. Name poseit, ycb, procedural, an object or a mesh file.")

        # Mesh files are read now, so that a bad one stops a run before it starts.
        self._digests = {member: self._check_file(member) for member in members if isinstance(member, Path)}
        self._file_names = _distinct_names(self._digests)
        self._files = {name: path for path, name in self._file_names.items()}
        names = (self._file_names[member] if isinstance(member, Path) else member for member in members)
        self.names = tuple(dict.fromkeys(names))
        singles = (entry[0] for entry in entries if len(entry) == 1 and entry != [PROCEDURAL])
        self.singles = tuple(self._file_names[each] if isinstance(each, Path) else each for each in singles)

        self._all_textured = ycb_textures == "fetched"
        self._textures = None
        if ycb_textures is not None:
            self._textures = ycb.fetched_folder() if self._all_textured else _absolute(ycb_textures)
        self.identity = {
            "objects": list(self.names),
            "meshes": {name: self._digests[path] for name, path in self._files.items()},
            "ycb_textures": self._texture_digests(),
        }

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cache": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _cache=_new_cache())

    def draw(self, rng: np.random.Generator) -> GraspObject:
        """Every member is as likely as another, but `procedural` takes half the draws of a mixed set."""
        others = [name for name in self.names if name != PROCEDURAL]
        if not others or (PROCEDURAL in self.names and rng.random() < 0.5):
            return draw_procedural(rng)
        return self.get(others[rng.integers(len(others))])

    def get(self, name: str | Path) -> GraspObject:
        """A member by its name, any other catalogue object, or a mesh file, named with its hash."""
        source = self._files.get(str(name)) or _resolve(self._unaliased(name), tuple(self._files))
        if source not in self._cache:
            self._cache[source] = self._load(source)
        return self._cache[source]

    def _unaliased(self, name: str | Path) -> str | Path:
        return self._aliases.get(name, name) if isinstance(name, str) else name

    def _load(self, source: str | Path) -> GraspObject:
        if isinstance(source, Path):
            return self._load_file(source)
        if source in ycb.catalogue():
            return ycb.load_scan(source, self._textures if self._is_textured(source) else None)
        if source in stand_ins.catalogue():
            return stand_ins.build_stand_in(source)
        return build_procedural(int(source.removeprefix(f"{PROCEDURAL}-")))

    def _load_file(self, path: Path) -> GraspObject:
        mesh = read_mesh(path, self._mesh_unit)
        digest = mesh_digest(mesh)
        if self._digests.get(path, digest) != digest:
            raise InputError(f"The mesh {path} has changed since the object set was made.")
        known = {self._digests[file]: name for name, file in self._files.items()}
        name = self._file_names.get(path) or known.get(digest) or _hashed_name(path, digest)
        return uniform_object(name, mesh, _USER_MATERIAL)

    def _check_file(self, path: Path) -> str:
        mesh = read_mesh(path, self._mesh_unit)
        if self._for_jaws:
            sample_grasp(uniform_object(str(path), mesh, _USER_MATERIAL), np.random.default_rng(0))
        return mesh_digest(mesh)

    def _is_textured(self, name: str) -> bool:
        if self._textures is None:
            return False
        missing = [file for file in ycb.textured_files(self._textures, name) if not file.is_file()]
        if missing and self._all_textured:
            raise InputError(f"The texture of {name} has not been fetched. Run: poseit-sim assets fetch")
        if missing and missing[0].parent.exists():
            raise InputError(f"The textured scan of {name} lacks {missing[0]}.")
        return not missing

    def _texture_digests(self) -> dict[str, str]:
        if self._textures is None:
            return {}
        if not self._all_textured and not any(self._textures.glob("*/google_16k")):
            raise InputError(
                f"{self._textures} holds no YCB scan. ycb_textures is 'fetched', or a folder of "
                "<name>/google_16k/textured.obj."
            )
        return {
            name: _files_digest(ycb.textured_files(self._textures, name))
            for name in self.names
            if name in ycb.catalogue() and self._is_textured(name)
        }


def draw_procedural(rng: np.random.Generator) -> GraspObject:
    return build_procedural(int(rng.integers(_PROCEDURAL_DRAWS)))


def _new_cache() -> LRUCache:
    return LRUCache(_CACHED_FACES, lambda obj: max(len(obj.mesh.faces), _LEAST_FACES_CHARGED))


def _entries(objects: str | Path | Sequence[str | Path]) -> Iterator[str | Path]:
    for entry in objects if isinstance(objects, Iterable) and not isinstance(objects, str) else [objects]:
        # Unlike Path.is_file, this is False for a list of names that is too long to be a path.
        if isinstance(entry, str) and not os.path.isfile(entry):  # noqa: PTH113
            yield from filter(None, map(str.strip, entry.split(",")))
        else:
            yield entry


def _members(entry: str | Path) -> list[str | Path]:
    sets = {"poseit": stand_ins.catalogue(), "ycb": ycb.catalogue(), PROCEDURAL: [PROCEDURAL]}
    return list(sets[entry]) if isinstance(entry, str) and entry in sets else [_resolve(entry)]


def _is_built_in(name: str) -> bool:
    return (
        name in ycb.catalogue() or name in stand_ins.catalogue() or bool(_PROCEDURAL_MEMBER.fullmatch(name))
    )


def _resolve(name: str | Path, file_names: tuple[str, ...] = ()) -> str | Path:
    """A built-in object's name, or a mesh file's absolute path."""
    if isinstance(name, str) and _is_built_in(name):
        return name
    if isinstance(name, Path) or (isinstance(name, str) and (Path(name).suffix or Path(name).name != name)):
        return _absolute(name)
    choices = [*file_names, *stand_ins.catalogue(), *ycb.catalogue(), "procedural-<number>"]
    raise InputError(
        f"{unknown_choice('object', name, choices)} A mesh file's path ({', '.join(SUFFIXES)}) also names an "
        "object, and poseit, ycb and procedural name sets of them."
    )


def _absolute(path: str | Path) -> Path:
    return Path(path).expanduser().absolute()


def _distinct_names(digests: dict[Path, str]) -> dict[Path, str]:
    stems = Counter(stem for stem, _ in {(path.stem, digest) for path, digest in digests.items()})
    taken = {stem for stem, count in stems.items() if count > 1 or stem == PROCEDURAL or _is_built_in(stem)}
    return {
        path: _hashed_name(path, digest) if path.stem in taken else path.stem
        for path, digest in digests.items()
    }


def _hashed_name(path: Path, digest: str) -> str:
    return f"{path.stem}-{digest[:8]}"


def _files_digest(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
