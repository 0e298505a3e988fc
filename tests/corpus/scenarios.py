"""Runs that are killed, starved or spread over nodes. Each needs a process of its own."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from poseit_sim.corpus import Corpus, Episode, Stream, build_corpus, join_parts, ray_cluster, writing
from poseit_sim.errors import InputError, PoseItError

WRITING_CODE = ("building.py", "files.py", "parts.py", "shards.py", "writing.py")


def episode(index, values=10):
    rng = np.random.default_rng(index)
    if index == 2:
        raise ArithmeticError("diverged")
    return Episode(f"e{index}", {}, {}, {}, {"wrench": Stream(np.arange(values), rng.random(values))})


def build(out, episodes=6, make_episode=episode, **options):
    usual = {"origin": "simulated", "settings": {}, "seed": 0, "workers": 1, "progress": False}
    return build_corpus(out, episodes=episodes, make_episode=make_episode, **usual | options)


def traced(run, on_line):
    def trace(frame, event, _):
        if not frame.f_code.co_filename.endswith(WRITING_CODE) or "corpus" not in frame.f_code.co_filename:
            return None
        if event == "line":
            on_line((frame.f_code.co_filename, frame.f_lineno))
        return trace

    sys.settrace(trace)
    try:
        return run()
    finally:
        sys.settrace(None)


def signal_at_every_line(name, command):
    """The signal comes at the first and the last time that each line of the writing code runs."""
    writing._SHARD_EPISODES = 2
    parts = [build(f"part{number}", shard=f"{number}/2").path for number in range(2)]
    run = {"build": build, "join": partial(join_parts, parts)}[command]
    lines = []
    whole = traced(partial(run, "whole"), lines.append)
    last = {line: moment for moment, line in enumerate(lines)}
    moments = sorted({*last.values(), *map(lines.index, last)})
    for moment in moments:
        out = Path(f"at-{moment}")
        if not (child := os.fork()):
            countdown = iter(range(moment, -(10**6), -1))
            with suppress(KeyboardInterrupt):
                traced(
                    partial(run, out),
                    lambda _, left=countdown: next(left) or signal.raise_signal(signal.Signals[name]),
                )
                os._exit(0)
            os._exit(1)
        assert os.waitpid(child, 0)[1], f"The run went on after {lines[moment]}"
        finished = {path: path.stat().st_ino for path in out.glob("shard-*.h5")}
        if (out / "manifest.json").exists():
            assert not Corpus(out).damaged_shards(), lines[moment]
        resumed = run(out)
        assert (resumed.digest, resumed.failures) == (whole.digest, whole.failures), lines[moment]
        assert [each.name for each in resumed] == [each.name for each in whole]
        assert not resumed.damaged_shards()
        assert not list(out.glob(".*.partial"))
        assert finished == {path: path.stat().st_ino for path in finished}
    print(len(moments))


def killed_while_sending():
    """A worker is killed when it has sent half of a result."""

    def make(index):
        from multiprocessing.connection import Connection

        def send_half(pipe, data):
            if len(data) > 10**6:
                os.write(pipe.fileno(), data[: len(data) // 2])
                signal.raise_signal(signal.SIGKILL)
            os.write(pipe.fileno(), data)

        if index == 4:
            Connection._send = send_half
        return episode(index, 200_000)

    try:
        build("out", make_episode=make, workers=2)
    except PoseItError as error:
        print(error)
    large = partial(episode, values=200_000)
    assert build("out", make_episode=large).digest == build("whole", make_episode=large).digest


def stalls_after_a_shard():
    def make(index):
        if index >= 70:
            Path(f"worker-{os.getpid()}").touch()
            time.sleep(600)
        return episode(index)

    with suppress(KeyboardInterrupt):
        build("out", 80, make, workers=2)


def full_disk():
    def resize(kilobytes, options=""):
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", f"{options}size={kilobytes}k", "none", "disk"], check=True
        )

    def cached(index):
        Path("disk/cache").write_bytes(bytes(30_000))
        Path("disk/cache").unlink()
        return episode(index, 1000)

    writing._SHARD_EPISODES = 2
    Path("disk").mkdir()
    resize(4)
    messages = Counter()
    for kilobytes in range(4, 1000, 4):
        resize(kilobytes, "remount,")
        try:
            resumed = build("disk/out", 12, cached)
            break
        except PoseItError as error:
            assert "No space left" in str(error)  # noqa: PT017
            messages[str(error).split()[0]] += 1
        with suppress(InputError):
            assert not Corpus("disk/out").damaged_shards()
    assert resumed.digest == build("whole", 12, partial(episode, values=1000)).digest
    assert not resumed.damaged_shards()
    print(*sorted(messages))


def two_nodes(corpus):
    import ray
    from ray.cluster_utils import Cluster

    from poseit_sim.harness import bench

    quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 200}
    node = {"num_cpus": 1, "object_store_memory": 10**8}
    cluster = Cluster(
        True, head_node_args=node | {"include_dashboard": False, "_system_config": quick_to_notice}
    )
    doomed = cluster.add_node(**node)
    doomed_id, folder = doomed.node_id, Path.cwd()

    def make(index):
        """The second node finishes one episode, and is killed in its next. The first waits for that."""
        if ray.get_runtime_context().get_node_id() == doomed_id:
            (folder / f"began-{index}").touch()
            if len(list(folder.glob("began-*"))) == 2:
                time.sleep(600)
        else:
            wait_for(lambda: (folder / "killed").exists())
        return episode(index, 20_000)

    def kill():
        wait_for(lambda: len(list(folder.glob("began-*"))) == 2)
        cluster.remove_node(doomed, allow_graceful=False)
        (folder / "killed").touch()

    run = partial(bench, "slip", corpus, model="scenarios:KnowsItsProcess", protocol="random", progress=False)
    try:
        threading.Thread(target=kill, daemon=True).start()
        with ray_cluster(cluster.address):
            spread = build("out", 20, make)
            assert sorted(each["Alive"] for each in ray.nodes()) == [False, True]
            result = run()
    finally:
        cluster.shutdown()
    assert not (folder / f"fitted-in-{os.getpid()}").exists()
    assert list(folder.glob("fitted-in-*"))
    whole = build("whole", 20, partial(episode, values=20_000))
    assert (spread.digest, spread.failures) == (whole.digest, whole.failures)
    assert result["metrics"] == run()["metrics"]


class KnowsItsProcess:
    def __init__(self, task):
        self.threshold = 0

    def features(self, readings):
        return np.array([readings["tactile"][0].mean()])

    def fit(self, features, targets, rng):
        Path(f"fitted-in-{os.getpid()}").touch()
        self.threshold = rng.choice(features.ravel())

    def predict(self, features):
        return features[:, 0] > self.threshold


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


if __name__ == "__main__":
    # A shell's background job, and so a CI run, may inherit an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    globals()[sys.argv[1]](*sys.argv[2:])
