import csv
import json
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from poseit_sim.errors import InputError
from poseit_sim.objects import ObjectSet
from poseit_sim.objects.assembly import assemble
from poseit_sim.objects.shapes import Part, ball, box


def distance_outside(points, hull_points):
    planes = ConvexHull(hull_points).equations
    return (points @ planes[:, :3].T + planes[:, 3]).max(axis=1)


def test_stand_ins_have_the_real_masses(real_data):
    objects = ObjectSet("poseit")
    grams = {name.lower(): round(objects.get(name).mass * 1000) for name in objects.names}
    with (real_data / "poseit" / "object_masses.csv").open() as table:
        real = {row["object"].replace(" ", "").lower(): int(row["mass_g"]) for row in csv.DictReader(table)}
    renamed = {"cup": "cupbamboomelamine", "storagetray": "mediumstoragetray", "woodhouse": "woodhouse1"}
    assert grams == {renamed.get(name, name): mass for name, mass in real.items()}


@pytest.mark.parametrize(
    "name",
    [*ObjectSet("poseit").names, "025_mug", "033_spatula", "017_orange", "procedural-1", "procedural-7"],
)
def test_hulls_and_inertia_describe_the_mesh(name):
    obj = ObjectSet(name).get(name)
    points = obj.mesh.vertices[::7]
    assert len(obj.hull) <= 100
    assert distance_outside(points, obj.hull).max() < 0.002
    assert len(obj.convex_parts) <= 10
    assert max(map(len, obj.convex_parts)) <= 64
    assert np.min([distance_outside(points, part) for part in obj.convex_parts], axis=0).max() < 0.008
    assert distance_outside(obj.centre_of_mass[None], obj.hull) < 0
    least, middle, most = np.linalg.eigvalsh(obj.unit_inertia)
    assert 0 < least <= most < least + middle
    assert obj.mesh.face_relief.shape == (len(obj.mesh.faces),)
    assert obj.mesh.face_relief.max() < len(obj.mesh.reliefs)


def test_built_shapes_match_closed_forms():
    sphere = assemble("", [Part(ball(60, 60, 60), "red", fillet=0)], "wood", 1)
    assert sphere.unit_inertia == pytest.approx(0.4 * 0.03**2 * np.eye(3), abs=2e-6)
    tube = assemble("", [Part(box(40, 40, 100), "red", fillet=0, bore=10)], "wood", 1)
    assert tube.unit_inertia[2, 2] == pytest.approx((0.02**2 + 0.01**2) / 2, rel=0.005)

    halves = [Part(box(10, 10, 50), "red", 0, 0, at=(0, 0, z), density=d) for z, d in ((0, 1), (50, 3))]
    bar = assemble("", halves, "wood", 1)
    assert bar.centre_of_mass == pytest.approx([0, 0, 0.0625])
    assert bar.unit_inertia[0, 0] == pytest.approx((0.05**2 + 0.01**2) / 12 + 0.25 * 0.75 * 0.05**2)


def test_procedural_objects_vary_and_are_found_again_by_name():
    objects, rng = ObjectSet("procedural"), np.random.default_rng(0)
    drawn = [objects.draw(rng) for _ in range(60)]
    masses = [obj.mass for obj in drawn]
    assert 0.02 <= min(masses) < 0.03 < 0.3 < max(masses) <= 0.4
    assert len({obj.name for obj in drawn}) == 60
    assert len({obj.friction for obj in drawn}) > 8
    again = objects.get(drawn[0].name)
    assert np.array_equal(again.mesh.vertices, drawn[0].mesh.vertices)
    assert again.mass == drawn[0].mass


def test_a_mixed_set_draws_procedural_objects_half_the_time():
    objects, rng = ObjectSet(" fork, bangle,procedural,fork,"), np.random.default_rng(0)
    assert objects.names == ("fork", "bangle", "procedural")
    counts = Counter(objects.draw(rng).name.split("-")[0] for _ in range(120))
    assert counts == pytest.approx({"procedural": 60, "fork": 30, "bangle": 30}, abs=15)


def test_a_used_set_pickles_small():
    objects = ObjectSet("poseit,ycb")
    first = objects.draw(np.random.default_rng(3))
    pickled = pickle.dumps(objects)
    assert len(pickled) < 10_000
    copy = pickle.loads(pickled)
    assert copy.draw(np.random.default_rng(3)).name == first.name
    assert json.loads(json.dumps(copy.identity)) == objects.identity


@pytest.mark.parametrize(
    ("objects", "options", "message"),
    [
        ("banana", {}, r"Unknown object 'banana'.*flashlight.*011_banana.*poseit, ycb and procedural"),
        ([3], {}, "Unknown object 3"),
        (None, {}, "Unknown object None"),
        ("procedural--1", {}, "Unknown object"),
        (" , ", {}, "No objects"),
        ("ycb", {"mesh_unit": "inch"}, "m, cm, mm"),
        ("ycb", {"ycb_textures": "fetched"}, "poseit-sim assets fetch"),
        ("ycb", {"ycb_textures": "no such folder"}, "holds no YCB scan"),
    ],
)
def test_bad_settings_are_refused(objects, options, message):
    with pytest.raises(InputError, match=message):
        ObjectSet(objects, **options)


def test_convex_parts_do_not_depend_on_the_cache(cache):
    def parts():
        return [part.tolist() for part in ObjectSet("033_spatula").get("033_spatula").convex_parts]

    cache.write_text("a file where the folder should be")
    uncached = parts()
    assert len(uncached) > 1
    cache.unlink()
    assert parts() == uncached
    (file,) = cache.rglob("*.json")
    written = file.stat().st_mtime_ns
    assert parts() == uncached
    assert file.stat().st_mtime_ns == written
    file.write_text(file.read_text()[:100])
    assert parts() == uncached


def test_objects_load_without_the_simulator():
    code = "import sys, poseit_sim.objects; print({'pybullet', 'taichi', 'torch'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stdout + result.stderr == "set()\n"
