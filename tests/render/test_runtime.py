import os
import subprocess
import sys

PRELUDE = """
import numpy as np
from poseit_sim.mesh import Mesh
from poseit_sim.render import runtime
from poseit_sim.render.surface import surface_distance

rng = np.random.default_rng(0)
mesh = Mesh(rng.normal(0, 0.01, (90, 3)).astype("f4"), np.arange(90, dtype="i4").reshape(-1, 3), None)

def look(_=None):
    return surface_distance(mesh, np.eye(4), (240, 320), (0.018, 0.024), 0).tobytes()
"""


def run_silently(script, **variables):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], env=os.environ | variables, capture_output=True, timeout=120
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_threads_forks_and_thread_counts_give_the_same_bits():
    run_silently("""
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

runtime.set_threads(3)
with ThreadPoolExecutor(2) as pool:
    first, second = pool.map(look, range(2))
with multiprocessing.get_context("fork").Pool(1) as pool:
    forked = pool.apply(look)
after_fork = look()
runtime.set_threads(1)
assert first == second == forked == after_fork == look()
""")


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    run_silently("look()", XDG_CACHE_HOME=str(tmp_path / "file"), TMPDIR=str(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_users_own_runtime_is_left_alone():
    run_silently("""
import contextlib, io
import taichi as ti

with contextlib.redirect_stdout(io.StringIO()):
    ti.init(ti.cpu)
field = ti.field(ti.i32, ())
field[None] = 7
runtime.set_threads(5)
assert np.isfinite(np.frombuffer(look(), "f4")).any()
assert field[None] == 7
""")
