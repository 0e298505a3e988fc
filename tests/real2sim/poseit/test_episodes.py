import json

import numpy as np
import pytest

from poseit_sim.errors import PoseItError
from poseit_sim.harness.tasks import task_named
from poseit_sim.models.features import resting_wrenches
from poseit_sim.rigs import arm
from real2sim.importers.poseit.clock import Clock
from real2sim.importers.poseit.signals import JOINT_NAMES


def test_an_episode_has_the_simulators_streams_and_units(release):
    episode = release.episode(release.files())
    assert episode.name == episode.meta["grasp"] == release.name
    assert [episode.meta[key] for key in ("object", "grip_force", "pose")] == ["woodHouse1", 80, 8]
    assert episode.phases == {"grasp": 0, "pose": 4, "shake": 7, "retract": 9}
    assert episode.labels == {"grasp": "slip", "pose": "pass", "shake": "slip", "retract": "not_present"}
    assert (episode.meta["grip_time"], episode.meta["grip_time_measured"]) == (3.0, True)
    np.testing.assert_allclose(episode["gripper_width"][[0, 20]], [0.109, 0.056], atol=1e-6)
    wrench = episode["wrench"].between(0, 7)
    np.testing.assert_allclose(wrench[wrench.times < 3], 0, atol=1e-6)
    np.testing.assert_allclose(wrench[wrench.times >= 3][:, 2], 0.8, atol=1e-6)
    np.testing.assert_allclose(wrench[wrench.times >= 3][:, 5], np.arange(220, 709), atol=1e-3)
    assert (episode["tactile"][0].shape, episode["rgb"][0].shape) == ((240, 320, 3), (224, 398, 3))
    np.testing.assert_allclose(episode["tactile_reference"][0][0, 0], (0, 90, 20), atol=3)


def test_a_row_from_before_the_episode_does_not_spoil_the_tare(release):
    files = release.files()
    files["f_t.csv"] = files["f_t.csv"].replace(b"Tz\n", b"Tz\n1612558400,9,9,9,9,9,9\n")
    np.testing.assert_allclose(release.episode(files, frames=2)["wrench"][:100], 0, atol=1e-6)


def test_twenty_frames_span_grasp_and_pose_and_twenty_the_rest(release):
    tactile = release.episode(release.files())["tactile"]
    before, after = tactile.between(0, 7), tactile.times[tactile.times >= 7]
    every_time = Clock(0, 7).times("gelsight", np.repeat(np.arange(12), release.counts["gelsight"]))
    np.testing.assert_allclose(before[:][:, 0, 0, 0], np.searchsorted(every_time, before.times), atol=2)
    spacing = np.abs(before.times - np.linspace(0.8, 7 - 1 / 30, 20))
    in_the_empty_second = np.abs(np.linspace(0.8, 7, 20) - 4.5) < 0.5
    assert spacing[~in_the_empty_second].max() < 1 / 30
    np.testing.assert_allclose(after, np.linspace(7, 11 + 8 / 30, 20), atol=1 / 30)


def test_times_keep_their_second_and_the_first_second_ends_on_time(real_data):
    known = json.loads((real_data / "poseit/two_episodes.json").read_text())
    for name in ("airQualityMonitor_1613780549_F80_pose10", "flashlight_1612558475_F80_pose8"):
        zero = known[name]["stages"]["grasping"]
        starts = []
        for entry, counts in zip(
            ("gelsight", "rgb", "f_t.csv", "gripper.csv"),
            np.transpose(known[name]["first_six_seconds"]),
            strict=True,
        ):
            seconds = np.repeat(np.arange(6), counts)
            times = Clock(zero, 6).times(entry, zero + seconds)
            assert (np.floor(times) == seconds).all()
            assert (np.diff(times) > 0).all()
            starts.append(times[0])
        # The sensors were started together.
        assert np.ptp(starts) <= 0.2 + 1e-9


def test_a_row_that_overtakes_an_earlier_one_stays_in_the_shake():
    times = Clock(100, 2).times("gripper.csv", [100, 101, 101, 102, 101, 102])
    assert (times >= 2).tolist() == [False, False, False, True, True, True]


@pytest.mark.parametrize("later_counts", [[3, 0, 200, 1, 1, 40, 7], []])
def test_nothing_that_the_stability_task_sees_depends_on_the_shake(release, later_counts):
    other = release.files(
        {entry: each[:7] + later_counts for entry, each in release.counts.items()}, 7, "drop"
    )
    other["stages.csv"] = other["stages.csv"].replace(b"484", b"485")
    other |= {file: b"noise" for file in other if file.endswith("484.jpg")}
    if later_counts:
        other["gripper.csv"] += b"1612558490,nan,nan\n"
        other["f_t.csv"] += b"1612558476,0,0,0,0,0,0\n1612558490,-6."
        other["rgb/rgb_9999_1612558476.jpg"] = release.picture(0, (32, 18))
    task, seen = task_named("stability"), []
    for files in (release.files(), other):
        seen.append(task.readings(task.select([release.episode(files)], None)[0]))
    first, second = seen
    assert (first.meta, first.phases, list(first.streams)) == (
        second.meta,
        second.phases,
        list(second.streams),
    )
    for name in first.streams:
        np.testing.assert_array_equal(first[name].times, second[name].times)
        np.testing.assert_array_equal(first[name][:], second[name][:])


def test_a_recorder_that_stopped_in_mid_write_costs_only_the_end(release):
    files = release.files()
    whole = release.episode(files)
    files["f_t.csv"] = files["f_t.csv"][:-30]
    files[[file for file in files if file.startswith("gelsight/")][-1]] = b""
    cut = release.episode(files)
    assert set(cut.meta["ended_early"]) == {"f_t.csv", "gelsight"}
    for name in "wrench", "tactile":
        np.testing.assert_array_equal(cut[name][:], whole[name][:-1])


def test_an_empty_second_is_no_fault_where_the_index_runs_on(release):
    tactile = release.episode(lacking("_1612558477.jpg")(release.files()))["tactile"]
    assert (len(tactile.between(0, 7)), len(tactile.between(2, 3))) == (20, 0)


def test_the_lift_is_read_after_it_happens_though_the_pose_stamp_is_early(release):
    files = release.files()
    files["stages.csv"] = files["stages.csv"].replace(b"479", b"478")
    task = task_named("stability")
    lifted = resting_wrenches(task.readings(task.select([release.episode(files, frames=2)], None)[0]))
    assert lifted[2] == pytest.approx(0.8)


@pytest.mark.parametrize(("delay", "expected"), [(0, 3.0), (9, 4.0), (40, None)])
def test_the_grip_time_follows_the_jaws(release, delay, expected):
    files = release.files()
    header, *rows = (line.split(",", 1) for line in files["gripper.csv"].decode().splitlines())
    jaws = [rows[0][1]] * delay + [row[1] for row in rows]
    files["gripper.csv"] = release.csv(
        [header, *((row[0], jaw) for row, jaw in zip(rows, jaws, strict=False))]
    )
    meta = release.episode(files, frames=2).meta
    assert (meta["grip_time"], meta["grip_time_measured"]) == (expected or 3.0, expected is not None)


def test_headers_letter_case_and_resaving_change_nothing(release):
    files = release.files()
    clean = release.run(release.write(files), frames=2).digest
    resaved = {file.replace(".jpg", ".JPG"): data for file, data in files.items() if file != "f_t.csv"}
    resaved["stages.csv"] = b"Stage,Time\r\n\r\n" + files["stages.csv"].replace(b"\n", b".0,\r\n")
    resaved["label.csv"] = "Labels\nphase\tresult\n" + files["label.csv"].decode().replace(",", "\t ").upper()
    resaved["label.csv"] = resaved["label.csv"].replace("NOTP", "Not p").encode("utf-16")
    resaved["F_T.CSV"] = files["f_t.csv"].partition(b"\n")[2].replace(b",", b";").replace(b".", b",")
    resaved["gripper.csv"] = files["gripper.csv"].replace(b"timestamp", b"t")
    resaved |= {"gelsight/._gelsight_0_1612558475.JPG": b"", "gelsight/Thumbs.db": b""}
    assert release.run(release.write(resaved, under="other") / "other", frames=2).digest == clean


def test_the_undecided_shake_gets_no_label(release):
    episode = release.episode(release.files(shake="0.5"), frames=2)
    assert set(episode.labels) == {"grasp", "pose", "retract"}
    assert task_named("stability").select([episode], None) == []


def test_optional_entries_are_read_when_present(release):
    files = release.files()
    for index in range(24):
        stamp = release.zero + index // 2
        files[f"depth/d_{index}_{stamp}.tif"] = release.picture(1500, form="TIFF")
        files[f"side_cam/cam2_{index}_{stamp}.JPG"] = release.picture(10)
        files[f"top_cam/{index}_{stamp}.jpg"] = release.picture(200)
    header = ["time", *(f"{joint}_joint" for joint in sorted(JOINT_NAMES))]
    angles = [arm.JOINT_NAMES.index(joint) / 10 for joint in sorted(JOINT_NAMES)]
    files["robot.csv"] = release.csv([header, *([release.zero + row // 90, *angles] for row in range(990))])
    episode = release.episode(files, frames=2)
    assert episode.meta["unread"] == {}
    np.testing.assert_allclose(episode["depth"][:], 1.5, rtol=1e-6)
    np.testing.assert_allclose(
        [episode[name][0][0, 0, 0] for name in ("side_rgb", "top_rgb")], [10, 200], atol=3
    )
    np.testing.assert_allclose(episode["joints"].between(1, 2)[:], [np.arange(6) / 10] * 30, atol=1e-6)
    assert "depth" not in release.episode(files, frames=2, without=["depth"])


def test_an_optional_entry_that_is_not_understood_is_named_and_not_guessed(release):
    files = release.files()
    files["robot.csv"] = release.csv(
        [["time", *"abcdef"], *([release.zero + row, *[0] * 6] for row in range(9))]
    )
    files["gripper.csv"] = files["gripper.csv"].replace(b"-0.0545", b"-54.5")
    files |= {
        f"depth/depth_{row}_{release.zero + row}.tif": release.picture(30000, form="TIFF") for row in range(9)
    }
    files[f"rgb/rgb_0_{release.zero}.jpg"] = b""
    episode = release.episode(files, frames=2)
    assert set(episode.streams) == {"tactile", "tactile_reference", "wrench"}
    assert set(episode.meta["unread"]) == {"robot.csv", "gripper.csv", "depth", "rgb"}
    assert "'time,a,b,c,d,e,f'" in episode.meta["unread"]["robot.csv"]


def replaced(file, old, new):
    return lambda files: files | {file: files[file].replace(old, new)}


def lacking(*parts):
    return lambda files: {name: data for name, data in files.items() if not any(p in name for p in parts)}


def wrench_rows(which):
    def change(files):
        header, *rows = files["f_t.csv"].splitlines(keepends=True)
        return files | {"f_t.csv": b"".join([header, *rows[which]])}

    return change


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lacking("gelsight/", "label.csv"), "It has no label.csv, gelsight"),
        (lacking("_1612558475.jpg"), "lacks its first frames"),
        (lacking("_1612558476.jpg", "_1612558477.jpg", "_1612558478.jpg"), "frames between .* are missing"),
        (
            lambda files: files | {"gelsight/gelsight_0_1612558475.jpg": b"\xff\xd8"},
            "475.jpg is not an image",
        ),
        (lambda files: files | {"gelsight/left_0_1612558475.jpg": b""}, "the same index"),
        (replaced("label.csv", b"pass", b"0.5"), "line 2: Unknown label '0.5'"),
        (replaced("label.csv", b"retract", b"pose"), "gives pose a second, different value"),
        (replaced("stages.csv", b"stability", b"other"), "no row for stability"),
        (replaced("stages.csv", b"479", b"499"), "rising seconds"),
        (replaced("stages.csv", b"\n", b"000\n"), "must be seconds"),
        (replaced("f_t.csv", b"time,Fx,Fy,Fz,Tx,Ty,Tz", b"t,Tx,Ty,Tz,Fx,Fy,Fz"), "needs a header row"),
        (replaced("f_t.csv", b"262.23", b"nan"), "line 222 has a value that is not finite"),
        (wrench_rows(slice(300)), "no sample in the 3 s before the shake"),
        (wrench_rows(slice(0)), "It is empty"),
        (wrench_rows(slice(150, None)), "no sample from before contact"),
        (wrench_rows(slice(None, None, -1)), "not in the order of its stamps"),
    ],
)
def test_a_broken_episode_is_refused_with_its_reason(release, damage, reason):
    with pytest.raises(PoseItError, match=f"{release.name}: .*{reason}"):
        release.episode(damage(release.files()))
