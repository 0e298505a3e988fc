import pickle

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import Delaunay
from trimesh.transformations import translation_matrix

from poseit_sim.errors import InputError
from poseit_sim.objects import ObjectSet, mesh_files, sample_grasp

EXTENTS = np.array([0.04, 0.06, 0.1])
CENTRE = np.array([0.5, -1.0, 0.2])
UNIT_INERTIA = np.diag(np.sum(EXTENTS**2) - EXTENTS**2) / 12


def brick(scale=1):
    return trimesh.creation.box(EXTENTS, translation_matrix(CENTRE)).apply_scale(scale)


def load(path, **options):
    return ObjectSet(path, **options).draw(np.random.default_rng(0))


def assert_is_the_brick(obj):
    assert obj.mass == pytest.approx(500 * EXTENTS.prod(), rel=1e-4)
    assert obj.centre_of_mass == pytest.approx(CENTRE, abs=1e-6)
    assert obj.unit_inertia == pytest.approx(UNIT_INERTIA, abs=1e-7)
    mesh = trimesh.Trimesh(obj.mesh.vertices, obj.mesh.faces)
    assert (np.sum((mesh.triangles_center - CENTRE) * mesh.face_normals, axis=1) > 0).all()


@pytest.mark.parametrize("file", ["brick.obj", "brick.STL", "my brick, v2.ply", "brique é.Glb"])
def test_each_format_gives_the_same_object(tmp_path, file):
    path = tmp_path / "my things" / file
    path.parent.mkdir()
    brick().export(path, file_type=path.suffix[1:].lower())
    obj = load(str(path))
    assert obj.name == path.stem
    assert_is_the_brick(obj)


@pytest.mark.parametrize("fault", ["open", "inside out", "some faces flipped"])
def test_faulty_surfaces_give_the_same_solid(tmp_path, fault):
    mesh = brick()
    faces = {
        "open": mesh.faces[mesh.face_normals[:, 2] > -0.5],
        "inside out": mesh.faces[:, ::-1],
        "some faces flipped": np.vstack([mesh.faces[:5, ::-1], mesh.faces[5:]]),
    }
    trimesh.Trimesh(mesh.vertices, faces[fault]).export(tmp_path / "brick.stl")
    assert_is_the_brick(load(tmp_path / "brick.stl"))


def test_an_obj_may_have_a_byte_order_mark_and_tabs(tmp_path):
    text = brick().export(file_type="obj", header=None).strip().replace(" ", "\t")
    (tmp_path / "brick.obj").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert_is_the_brick(load(tmp_path / "brick.obj"))


def test_millimetres_need_a_stated_unit(tmp_path):
    brick(1000).export(tmp_path / "brick.stl")
    with pytest.raises(InputError, match=r"millimetres.*mesh_unit"):
        ObjectSet(tmp_path / "brick.stl")
    with pytest.raises(InputError, match="1 m long when read in cm"):
        ObjectSet(tmp_path / "brick.stl", mesh_unit="cm")
    assert_is_the_brick(load(tmp_path / "brick.stl", mesh_unit="mm"))


def test_parts_keep_their_places_and_looks(tmp_path):
    scene = trimesh.Scene()
    colours = {-0.05: (200, 0, 0), 0.0: (0, 200, 0), 0.05: (0, 0, 200)}
    for x, colour in colours.items():
        part = trimesh.creation.box((0.04, 0.03, 0.03))
        if x:
            image = Image.new("RGB", (4, 4), colour)
            part.visual = trimesh.visual.TextureVisuals(uv=part.vertices[:, 1:] / 0.03 + 0.5, image=image)
        else:
            part.visual.vertex_colors = colour
        scene.add_geometry(part, transform=translation_matrix((x, 0, 0)))
    scene.export(tmp_path / "three.glb")

    mesh = load(tmp_path / "three.glb").mesh
    column, row = (mesh.uv * len(mesh.texture)).astype(int).T
    for x, colour in colours.items():
        seen = mesh.texture[::-1][row, column][np.abs(mesh.vertices[:, 0] - x) < 0.021]
        assert seen.tolist() == [list(colour)] * 8


def test_a_concave_mesh_keeps_its_hole(tmp_path):
    trimesh.creation.annulus(0.06, 0.07, 0.03).export(tmp_path / "ring.obj")
    ring = load(tmp_path / "ring.obj")
    assert sample_grasp(ring, np.random.default_rng(0)).width < 0.031
    assert all(Delaunay(part).find_simplex([0, 0, 0]) < 0 for part in ring.convex_parts)


def test_meshes_are_told_apart_by_content(tmp_path):
    paths = [tmp_path / folder / "fork.stl" for folder in "ab"]
    for path, scale in zip(paths, (1, 0.8), strict=True):
        path.parent.mkdir()
        brick(scale).export(path)
    objects = ObjectSet(["fork", *paths])
    assert len({objects.get(name).mass for name in objects.names}) == 3
    assert [objects.get(path).name for path in paths] == list(objects.names[1:])
    assert len({ObjectSet("fork").get(path).name for path in paths}) == 2

    copy = pickle.loads(pickle.dumps(objects))
    brick(0.9).export(paths[0])
    assert ObjectSet(["fork", *paths]).identity != objects.identity
    with pytest.raises(InputError, match="has changed"):
        copy.get(paths[0])


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("gone.obj", None, "does not exist"),
        ("part.step", "solid", r"\.obj, \.stl, \.ply, \.glb"),
        *((f"empty{suffix}", "", "is empty") for suffix in mesh_files.SUFFIXES),
        ("points.obj", "v 0 0 0\nv 0 0 1\n", "no triangles"),
        ("text.glb", "not a mesh at all, only some text", "cannot be read as GLB"),
        ("flat.obj", "v 0 0 0\nv 0 0 .1\nv 0 .1 0\nf 1 2 3\n", "is flat"),
        ("nan.obj", "v 0 0 0\nv 0 0 nan\nv 0 .1 0\nf 1 2 3\n", "not numbers"),
        ("huge.obj", "v 0 0 0" + "\nf 1 1 1" * 300_001, "limit is 300,000"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unusable_files_are_refused_by_name(tmp_path, file, content, message):
    if content is not None:
        (tmp_path / file).write_text(content)
    with pytest.raises(InputError, match=message) as error:
        ObjectSet(f"poseit,{tmp_path / file}")
    assert file in str(error.value)


def test_a_mesh_that_fits_nowhere_is_refused_at_once(tmp_path):
    trimesh.creation.icosphere(2, 0.08).export(tmp_path / "ball.ply")
    with pytest.raises(InputError, match=r"fits nowhere on .*ball\.ply"):
        ObjectSet(tmp_path / "ball.ply")
