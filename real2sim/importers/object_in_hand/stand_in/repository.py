"""A stand-in for the authors' repository, with our scans moved into their meshes' frames."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import trimesh

from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.errors import InputError
from poseit_sim.frames import transform_points
from poseit_sim.objects.ycb import load_scan
from real2sim.importers.object_in_hand.stand_in.bags import write_static_bag
from real2sim.importers.object_in_hand.stand_in.rig import BASE_T_CAMERA, MESH_T_SCAN, placed, seven

# Made up in the manner of the authors': they stand four meshes upright, and leave the other three alone.
_TRANSFORM_POSES = {
    "cleanser": placed((-10, 0, 120), (0, 0, 30)),
    "cracker": placed((20, -15, 125), (0, -90, -10)),
    "pear": placed((30, 30, 60), (110, -10, 0)),
    "sugar": placed((-10, 0, 95), (0, -90, -55)),
}


def write_repository(root: Path, frame_counts: Mapping[str, int]) -> Path:
    """``frame_counts`` maps the release's names of objects to the lengths of their split files."""
    if root.exists():
        raise InputError(f"{root} already exists. Remove it or choose another folder.")
    files = root / "DataExtraction" / "src" / "data_extraction" / "scripts" / "files"
    splits = root / "SelectLSTM" / "shuffile_files"
    files.mkdir(parents=True)
    splits.mkdir(parents=True)
    write_static_bag(files / "tf_static.bag")
    fields = zip(("x", "y", "z", "qx", "qy", "qz", "qw"), seven(BASE_T_CAMERA), strict=True)
    lines = [f"  {key}: {value}\n" for key, value in sorted(fields)]
    (files / "basefootprint_camera.yaml").write_text("".join(["transformation:\n", *lines]))
    for name, count in frame_counts.items():
        model = root / "SelectLSTM" / "ycb_models" / name
        model.mkdir(parents=True)
        scan = load_scan(PAPER_OBJECTS[name]).mesh
        moved = trimesh.Trimesh(transform_points(MESH_T_SCAN[name], scan.vertices), scan.faces, process=False)
        moved.export(model / "textured.obj")
        np.save(
            model / "transform_pose.npy", _TRANSFORM_POSES.get(name, placed((0.1, 0.1, -0.4), (0, 0, 0.03)))
        )
        np.savetxt(splits / f"{name}.txt", np.random.default_rng(count).permutation(count), fmt="%d")
    return root
