import gc
import weakref

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from poseit_sim.errors import InputError
from poseit_sim.frames import transform
from poseit_sim.mesh import Mesh, Relief
from poseit_sim.render.clusters import clusters_of
from poseit_sim.render.surface import surface_distance

SIZE, EXTENT = (30, 40), (0.018, 0.024)


def as_mesh(shape, relief=None):
    detail = {"reliefs": (relief,), "face_relief": np.zeros(len(shape.faces), np.int32)} if relief else {}
    colors = np.zeros((len(shape.vertices), 3), np.uint8)
    return Mesh(shape.vertices.astype(np.float32), shape.faces.astype(np.int32), colors, **detail)


def cell_centres(size=SIZE):
    y, x = ((np.arange(n) + 0.5 - n / 2) * side / n for n, side in zip(size, EXTENT, strict=True))
    return np.meshgrid(x, y)


def test_agrees_with_ray_casting():
    torus = trimesh.creation.torus(0.007, 0.003)
    pose = transform((0.002, -0.001, 0.01), Rotation.from_rotvec([0.5, 0.9, 0.2]))
    near = 0.008
    distance = surface_distance(as_mesh(torus), pose, SIZE, EXTENT, near).ravel()
    x, y = cell_centres()
    origins = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, near)])
    # In millimetres, which suits trimesh's tolerances.
    placed = torus.copy().apply_transform(pose).apply_scale(1000)
    hits, rays, _ = placed.ray.intersects_location(origins * 1000, np.tile([0, 0, 1.0], (x.size, 1)))
    expected = np.full(x.size, np.inf)
    np.minimum.at(expected, rays, hits[:, 2] / 1000)
    assert 100 < np.isfinite(expected).sum() < x.size
    np.testing.assert_allclose(distance, expected, atol=1e-7)


def test_no_cracks_where_edges_run_through_cell_centres():
    box = trimesh.creation.box((0.0384, 0.0384, 0.01)).subdivide(iterations=5)
    distance = surface_distance(as_mesh(box), transform((0.0003, 0.0003, 0.006)), SIZE, EXTENT, 0)
    np.testing.assert_allclose(distance, 0.001, atol=1e-8)


@pytest.mark.parametrize("face", [[0, 1, 2], [0, 2, 1]])
def test_an_open_surface_is_seen_from_both_sides(face):
    sheet = trimesh.Trimesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], [face])
    distance = surface_distance(as_mesh(sheet), transform((0, 0, 0.002)), SIZE, EXTENT, 0)
    np.testing.assert_allclose(distance, 0.002, atol=1e-8)


def ridges(period):
    wave = 1e-4 * np.sin(np.arange(64) * 2 * np.pi / 64, dtype=np.float32)
    return as_mesh(trimesh.creation.box((0.1, 0.1, 0.02)), Relief(np.tile(wave, (64, 1)), period))


def test_relief_stands_out_of_the_surface_and_moves_with_it():
    distance = surface_distance(ridges(0.004), transform((0.001, 0, 0.01)), (240, 320), EXTENT, -0.005)
    x, _ = cell_centres((240, 320))
    np.testing.assert_allclose(distance, -1e-4 * np.sin((x - 0.001) * 2 * np.pi / 0.004), atol=1e-6)


def test_relief_finer_than_a_cell_does_not_alias():
    distance = surface_distance(ridges(0.00055), transform((0, 0, 0.01)), SIZE, EXTENT, -0.005)
    assert abs(distance).max() < 2e-6


def test_derived_data_goes_with_its_mesh():
    mesh = ridges(0.004)
    surface_distance(mesh, np.eye(4), SIZE, EXTENT, 0)
    derived = weakref.ref(clusters_of(mesh))
    del mesh
    gc.collect()
    assert derived() is None


def test_faces_that_index_no_vertex_are_refused():
    mesh = Mesh(np.eye(3, dtype=np.float32), np.array([[0, 1, 3]], np.int32), np.zeros((3, 3), np.uint8))
    with pytest.raises(InputError, match="index"):
        surface_distance(mesh, np.eye(4), SIZE, EXTENT, 0)
