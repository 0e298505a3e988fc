"""Times poseit-sim and its peers in one run, and prints the ratios."""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from poseit_sim.render.runtime import set_threads

PEERS_PYTHON = Path(__file__).parents[2] / ".venv-peers" / "bin" / "python"
# Keeping freed memory makes taxim up to several times faster. poseit-sim runs with the defaults.
TUNED_MALLOC = {
    "MALLOC_MMAP_THRESHOLD_": "4000000000",
    "MALLOC_TRIM_THRESHOLD_": "16000000000",
    "MALLOC_MMAP_MAX_": "0",
}

# Median seconds a frame, by case, then by scene: ours by variant, and the peer's best with its name.
_ours = defaultdict(dict)
_peers = defaultdict(dict)


@pytest.fixture
def time_ours(benchmark):
    def time(call, case, scene="", variant="", frames=1):
        benchmark.group = f"{case} {scene}".strip()
        call()
        benchmark(call)
        _ours[case, variant][scene] = benchmark.stats["median"] / frames

    return time


@pytest.fixture
def time_command(benchmark):
    """Times a whole process, from its start. Words are split at spaces."""

    def time(command, case, variant="", frames=1, rounds=1):
        benchmark.group = case
        program, *arguments = command.split() if isinstance(command, str) else command
        words = [Path(sys.executable).parent / program, *arguments]
        benchmark.pedantic(subprocess.run, [words], {"check": True}, rounds=rounds)
        _ours[case, variant][""] = benchmark.stats["median"] / frames

    return time


@pytest.fixture
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    set_threads(1)
    with threadpool_limits(1):
        yield
    os.sched_setaffinity(0, cores)
    set_threads(len(cores))


@pytest.fixture
def time_peer(benchmark):
    def time(call, name, case, scene="", frames=1, rounds=None):
        benchmark.group = f"{case} {scene}".strip()
        benchmark.pedantic(call, rounds=rounds or (9 if frames == 1 else 3), warmup_rounds=1)
        timed = benchmark.stats["median"] / frames, name
        _peers[case][scene] = min(timed, _peers[case].get(scene, timed))

    return time


@pytest.fixture
def start_peer(tmp_path):
    """Starts a peer on a scene's arrays, and returns a function that has it render the scene once."""
    if not PEERS_PYTHON.exists():
        pytest.skip("the peers are not installed: run `make speed`")
    started = []

    def start(name, **scene):
        np.savez(file := tmp_path / f"scene-{len(started)}.npz", **scene)
        command = [PEERS_PYTHON, Path(__file__).parent / "peers" / "serve.py", name, file]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(peer := subprocess.Popen(command, env=os.environ | TUNED_MALLOC, bufsize=0, **pipes))

        def render():
            peer.stdin.write(b"\n")
            assert peer.stdout.readline(), f"{name} stopped"

        return render

    yield start
    for peer in started:
        peer.communicate()


def pytest_terminal_summary(terminalreporter):
    if _ours:
        terminalreporter.section("Median ms, beside the peers; geometric means over scenes")
    for (case, variant), ours in _ours.items():
        line = f"{f'{case} {variant}':<56}{1000 * geometric_mean(ours.values()):10.2f}"
        if (peers := _peers[case]).keys() >= ours.keys():
            ratios = {scene: peers[scene][0] / seconds for scene, seconds in ours.items()}
            theirs = geometric_mean(peers[scene][0] for scene in ours)
            line += f"  {peers[next(iter(ours))][1]:<15}{1000 * theirs:7.1f}"
            line += f"  {geometric_mean(ratios.values()):5.1f} times faster"
            if len(ratios) > 1:
                line += f" ({', '.join(f'{scene} {ratio:.1f}' for scene, ratio in ratios.items())})"
        terminalreporter.write_line(line)
