import errno
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from poseit_sim.corpus import Corpus, Episode, Stream
from poseit_sim.errors import InputError, PoseItError


def output(command, folder):
    return subprocess.check_output(command, cwd=folder, text=True, timeout=300)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


@pytest.mark.parametrize(
    ("name", "command"), [("SIGKILL", "build"), ("SIGINT", "build"), ("SIGKILL", "join")]
)
def test_a_signal_at_any_line_keeps_the_finished_shards_and_the_digest(scenario, tmp_path, name, command):
    assert int(output(scenario("signal_at_every_line", name, command), tmp_path)) > 80


def test_a_worker_killed_halfway_through_a_result_does_not_hang_the_run(scenario, tmp_path):
    assert "worker process died" in output(scenario("killed_while_sending"), tmp_path)


@pytest.mark.parametrize(("send", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)])
def test_workers_end_with_their_parent(scenario, build, tmp_path, send, number):
    def same_episode(index):
        wrench = Stream(np.arange(10), np.random.default_rng(index).random(10))
        return Episode(f"e{index}", {}, {}, {}, {"wrench": wrench}) if index != 2 else 1 / 0

    command = scenario("stalls_after_a_shard")
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, stderr=subprocess.PIPE) as parent:
        try:
            wait_for(lambda: len(list(tmp_path.glob("worker-*"))) == 2 and any(tmp_path.glob("out/*.h5")))
            with pytest.raises(InputError, match="Another process is writing"):
                build("out")
        finally:
            send(parent.pid, number)
        assert parent.communicate(timeout=120)[1] == b""
    wait_for(lambda: not any(running(path.name.partition("-")[2]) for path in tmp_path.glob("worker-*")))
    same = {"episodes": 80, "settings": {}, "make_episode": same_episode}
    assert build("out", **same).digest == build("whole", **same).digest


def test_a_disk_that_fills_at_any_point_stops_the_run_and_spoils_no_episode(scenario, unshared, tmp_path):
    assert "Episode" in output([*unshared("--mount"), *scenario("full_disk")], tmp_path)


def test_a_failing_disk_is_not_recorded_as_a_failed_episode(build, make_episode, tmp_path):
    def unlucky(index):
        if index == 3:
            raise PoseItError("Cannot write the cache.") from OSError(errno.EIO, os.strerror(errno.EIO))
        return make_episode(index)

    with pytest.raises(PoseItError, match=r"Episode 3 could not be made: .*Input/output error"):
        build(make_episode=unlucky)
    assert len(Corpus(tmp_path / "corpus")) == 3
    assert build().digest == build("whole").digest


def test_a_lost_shard_is_made_again_but_never_differently(build, make_episode):
    build(episodes=2)
    whole = build()
    Path(whole.path, "shard-000000000.h5").unlink()
    with pytest.raises(InputError, match="come out differently"):
        build(make_episode=lambda index: make_episode(index + 1))
    restored = build(episodes=7)
    assert (restored.digest, restored.damaged_shards()) == (build("whole", episodes=7).digest, {})
