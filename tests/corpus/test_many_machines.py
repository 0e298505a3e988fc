import errno
import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from poseit_sim.cli.main import main
from poseit_sim.corpus import join_parts, ray_cluster
from poseit_sim.errors import InputError

SMALL = "objects = '004_sugar_box'\n[recording]\nframes = 2\ncameras = []\ntactile_size = [48, 64]\n"


def command(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def on_loopback(unshared, tmp_path):
    """Runs a command where there is no other network, and checks that nothing tried to reach one."""

    def run(arguments, **variables):
        script = 'ip link set lo up && "$@" && grep ^Ip: /proc/net/snmp'
        *printed, names, counts = subprocess.check_output(
            [*unshared("--net"), "sh", "-c", script, "sh", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | variables,
            text=True,
            timeout=900,
        ).splitlines()
        assert dict(zip(names.split(), counts.split(), strict=True))["OutNoRoutes"] == "0"
        return "\n".join(printed)

    return run


@pytest.mark.parametrize("count", [1, 3, 7])
def test_parts_join_into_the_corpus_of_one_run(build, make_episode, tmp_path, count):
    same = {"episodes": 7, "make_episode": lambda index: make_episode(index) if index != 3 else 1 / 0}
    parts = [build(f"part-{number}", shard=f"{number}/{count}", **same).path for number in range(count)]
    joined, whole = command("join", *parts[::-1], "--out", tmp_path / "joined"), build(**same).summary()
    assert joined | {"path": ""} == whole | {"path": ""}
    assert whole["failures"] == [{"index": 3, "seed": 0, "reason": "ZeroDivisionError: division by zero"}]
    same["episodes"] = 9
    assert build("joined", **same).digest == build(**same).digest


def test_parts_on_another_disk_are_copied(build, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    joined = join_parts([build(name, shard=f"{name}/2").path for name in "01"], tmp_path / "joined")
    assert (joined.digest, joined.damaged_shards()) == (build().digest, {})


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"shard": "0/2"}, "both part 0"),
        ({"shard": "1/2", "seed": 4}, "seed was 0 and is now 4"),
        ({"shard": "1/2", "episodes": 6}, "episodes was 5 and is now 6"),
        ({"shard": "1/3"}, "count was 2 and is now 3"),
        ({}, "whole corpus"),
    ],
)
def test_parts_of_other_runs_are_not_joined(build, tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        join_parts([build("a", shard="0/2").path, build("b", **second).path], tmp_path / "joined")
    assert not (tmp_path / "joined").exists()


def test_a_part_that_was_cut_short_is_not_joined(build, tmp_path):
    parts = [build(name, shard=f"{name}/2").path for name in "01"]
    shard = next(parts[1].glob("shard-*"))
    os.truncate(shard, shard.stat().st_size - 100)
    with pytest.raises(InputError, match=f"{shard.name} is missing or damaged"):
        join_parts(parts, tmp_path / "joined")
    assert not (tmp_path / "joined").exists()


def test_a_missing_or_unfinished_part_is_named(build, make_episode, tmp_path):
    def interrupted(index):
        if index == 4:
            raise KeyboardInterrupt
        return make_episode(index)

    first = build("a", shard="0/2").path
    with pytest.raises(InputError, match="Part 1/2 is missing"):
        join_parts([first], tmp_path / "joined")
    with pytest.raises(KeyboardInterrupt):
        build("b", shard="1/2", make_episode=interrupted)
    with pytest.raises(InputError, match="1/2 of 5 episodes, is not finished"):
        join_parts([first, tmp_path / "b"], tmp_path / "joined")
    with pytest.raises(InputError, match="not of these parts"):
        join_parts([first, build("b", shard="1/2").path], build("other").path)


@pytest.mark.parametrize(
    ("shard", "message"),
    [("2/2", "0 to N - 1"), ("one", "I/N"), ("0/6", "fewer parts"), ("1/2", "a folder of its own")],
)
def test_a_bad_shard_is_refused(build, shard, message):
    build(shard="0/2")
    with pytest.raises(InputError, match=message):
        build(shard=shard)


def test_an_address_where_nothing_listens_is_refused(build):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in ("head", f"127.0.0.1:{unused.getsockname()[1]}"):
            with pytest.raises(InputError, match="Cannot use the Ray cluster"), ray_cluster(address):
                build()


def test_generation_has_one_digest_alone_in_shards_and_on_ray(on_loopback, tmp_path):
    (tmp_path / "small.toml").write_text(SMALL)
    generate = ["generate", "poseit", "--episodes", 3, "--workers", 1, "--config", tmp_path / "small.toml"]
    alone = command(*generate, tmp_path / "alone")
    parts = [command(*generate, tmp_path / name, "--shard", f"{name}/2")["path"] for name in "01"]
    assert command("join", *parts, "--out", tmp_path / "joined")["digest"] == alone["digest"]
    program = Path(sys.executable).with_name("poseit-sim")
    on_ray = on_loopback([program, *generate, "on-ray", "--ray", "local", "--json"])
    assert json.loads(on_ray)["digest"] == alone["digest"]


def test_two_nodes_give_the_same_corpus_and_folds_when_one_is_killed(
    on_loopback, scenario, build, make_episode, tmp_path
):
    def clip(index):
        about = {"meta": {"object": f"o{index % 4}"}, "labels": {"clip": ("pass", "slip")[index % 3 > 0]}}
        return replace(make_episode(index), phases={"clip": 0.0}, branches={}, **about)

    clips = build("clips", episodes=24, make_episode=clip).path
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    # A head that ray.init did not start would post, even so, that its reports are off.
    silent = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": ""}
    on_loopback(scenario("two_nodes", clips), RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", **silent)
    assert (tmp_path / "killed").exists()
