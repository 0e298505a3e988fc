"""Boundaries, taring, and files that are odd, missing or damaged."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from poseit_sim.errors import InputError
from poseit_sim.frames import transform
from real2sim.importers.object_in_hand.bags import read_bag
from real2sim.importers.object_in_hand.boundaries import sequence_starts
from real2sim.importers.object_in_hand.folders import read_folder
from real2sim.importers.object_in_hand.recording import Recording
from real2sim.importers.object_in_hand.release import Repository, read_pose
from real2sim.importers.object_in_hand.sources import find_objects
from real2sim.importers.object_in_hand.stand_in.bags import write_messages
from real2sim.importers.object_in_hand.touch import tare

POSE = "position:\n  x: 1\n  y: 2.0\n  z: 3e-1\norientation:\n  x: 0\n  y: 0\n  z: 1.0\n  w: 1e-9\n"


@pytest.fixture
def sugar(release, tmp_path):
    return shutil.copytree(release.source("finetune") / "sugar", tmp_path / "download" / "Sugar")


def edit_meta(path, **changes):
    with np.load(path) as stored:
        meta = {key: stored[key] for key in stored.files if key != "joints_state"} | changes
    np.savez(path, **{key: value for key, value in meta.items() if value is not None})


def surveyed(release, folder):
    return read_folder(find_objects(folder)["sugar"], Repository(release.repository), 30)


def starts(tmp_path, positions, arm=None, record=None):
    count, file = len(positions), tmp_path / "pear.txt"
    if record:
        file.write_text(record)
    poses = np.array([transform((x, 0, 0.7)) for x in positions])
    arms = np.zeros((count, 7)) if arm is None else np.outer(arm, np.ones(7))
    return sequence_starts(np.arange(count), arms, poses, np.zeros((count, 5, 3)), file)


def test_a_sequence_starts_where_the_arm_changes_or_the_object_jumps(tmp_path):
    slow = 0.002 * np.arange(60)
    assert starts(tmp_path, slow, arm=np.arange(60) >= 20) == [0, 20]
    assert starts(tmp_path, slow + 0.05 * (np.arange(60) >= 33)) == [0, 33]
    assert starts(tmp_path, [0.0]) == [0]


def test_a_glitch_a_fast_motion_or_a_moving_arm_starts_none(tmp_path):
    assert starts(tmp_path, [0] * 20 + [0.2] + [0] * 20) == [0]
    assert starts(tmp_path, [0] * 20 + [0.2] * 3 + [0] * 20) == [0]
    assert starts(tmp_path, [0] * 20 + [0.015, 0.06] + [0.08] * 20) == [0]
    assert starts(tmp_path, [0] * 40, arm=np.arange(40)) == [0]


@pytest.mark.parametrize("end", [19, 20, 22])
def test_a_typed_end_is_moved_to_the_real_step(tmp_path, end):
    record = f"\ufeffa-processed.bag:{end}\r\n\r\nb-processed.bag: 39 \r\n"
    assert starts(tmp_path, 0.01 * (np.arange(40) >= 20), record=record) == [0, 20]


def recording(counts, touching=None, **signals):
    signals["electrodes"] = np.repeat(np.float32(counts)[:, None], 5, axis=1)
    if touching is not None:
        signals["touching"] = np.repeat(np.array(touching, bool)[:, None], 5, axis=1)
    return Recording("any", "extracted", np.arange(len(counts)), None, None, signals, None)


def test_a_finger_that_never_lifts_borrows_the_nearest_resting_level():
    def levels(*values):
        return np.outer(values, np.ones(19))

    early, late = recording(levels(*[3000] * 3), [0] * 3), recording(levels(*[3040] * 3), [0] * 3)
    held = recording(levels(2900, 0, 2800), [1] * 3)
    tared = tare([early, late, held])[2]
    assert (tared.signals["electrodes"][:, 0, 0].tolist(), tared.tare) == ([-140, 0, -240], ["borrowed"] * 5)
    assert tared.signals["touching"][:, 0].tolist() == [True, False, True]


def test_a_finger_that_is_never_idle_has_one_level_for_all_sequences_and_keeps_its_flags():
    light, firm = (recording(np.full((3, 19), level), [1] * 3) for level in (3010, 3060))
    tared = tare([firm, light])
    assert [each.signals["electrodes"].mean() for each in tared] == [50, 0]
    assert (tared[1].signals["touching"].all(), tared[1].tare) == (True, ["lightest"] * 5)


@pytest.mark.parametrize("given", ["touching", "pressure", "nothing"])
def test_the_resting_level_of_a_real_sensor_is_found(real_data, given):
    rows = np.loadtxt(real_data / "biotac" / "plate_presses.csv", delimiter=",", skiprows=1)
    rest, rows = rows[:200].mean(axis=0), rows[1000::3]
    signals = {
        "touching": {"touching": rows[:, 1] > rest[1] + 10},
        "pressure": {"pressure": np.outer(rows[:, 1], np.ones(5))},
        "nothing": {},
    }
    (tared,) = tare([recording(rows[:, 2:21], **signals[given])])
    # The sensor itself strays by up to 8 counts between presses, and a press moves it by 75.
    assert abs(tared.signals["electrodes"][:, 0] - (rows - rest)[:, 2:21]).mean() < 8


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_nothing_is_ever_unpickled(release, sugar, tmp_path):
    for number in range(7):
        edit_meta(sugar / f"meta_{number}.npz", joints_state=Trap(tmp_path / "unpickled"))
    edit_meta(sugar / "meta_9.npz", tip_data_array=Trap(tmp_path / "unpickled"))
    first, second = surveyed(release, sugar)
    assert not (tmp_path / "unpickled").exists()
    assert ("joints" in first.signals, "joints" in second.signals) == (False, True)
    assert second.numbers.tolist() == [7, 8, 10, 11, 12, 13]


def test_a_finetune_folder_needs_no_plain_keys_and_may_hold_fractions(release, sugar, tmp_path):
    for number in range(14):
        changes = {"pose_array": None, "camera_T_shadowhand": None, "occlusion_rate": [0.25]}
        edit_meta(sugar / f"meta_{number}.npz", **changes)
    corpus, _ = release.run(sugar, tmp_path / "out")
    assert [episode["occlusion"][:].tolist() for episode in corpus] == [[0.25] * 7] * 2


def test_damaged_frames_are_dropped_and_a_misplaced_hand_costs_its_sequence(release, sugar, tmp_path):
    (sugar / "SIMULATED.txt").unlink()
    (sugar / "depth_0.png").unlink()
    (sugar / "color_2.png").write_bytes(b"")
    (sugar / "meta_5.npz").write_bytes((sugar / "meta_5.npz").read_bytes()[:500])
    for number in range(7, 14):
        edit_meta(sugar / f"meta_{number}.npz", ft_camera_T_shadowhand=np.eye(4))
    corpus, found = release.run(tmp_path, tmp_path / "out")
    (episode,), whole = corpus, release.imported("finetune")[0][0]
    assert (corpus.origin, episode.meta["first_frame"], found["sugar"]["frames_dropped"]) == (
        "recorded",
        1,
        3,
    )
    assert episode["rgb"].times * 30 == pytest.approx([0, 2, 3, 5])
    for stream in ("authors_train", "hand_T_object"):
        assert np.array_equal(episode[stream][:], whole[stream][[1, 3, 4, 6]])
    # Each frame has its holes in rows of its own.
    assert np.mean((episode["depth"][:] > 0) != (whole["depth"][[1, 3, 4, 6]] > 0)) < 0.01
    assert "sugar-00007: The object is 0." in corpus.failures[0].reason


def test_an_odd_mask_costs_only_its_sequences_masks(release, sugar, tmp_path):
    (sugar / "mask_2.png").write_bytes(b"")
    corpus, found = release.run(tmp_path, tmp_path / "out")
    assert (["mask" in episode for episode in corpus], found["sugar"]["frames_dropped"]) == ([False, True], 0)


def test_the_split_is_not_applied_to_a_folder_of_another_length(release, sugar, tmp_path):
    for file in sugar.glob("*_13.*"):
        file.unlink()
    corpus, found = release.run(sugar, tmp_path / "out")
    assert "authors_train" in found["sugar"]["streams_lacking"]
    assert not any("authors_train" in episode for episode in corpus)


def rewritten(release, tmp_path, change):
    """The first bag after ``change`` has had each (time, topic, message), and what is read from it."""
    folder = find_objects(release.source("bag"))["sugar"]
    with AnyReader(folder.bags[:1]) as bag:
        messages = [
            (time, each.topic, bag.deserialize(data, each.msgtype)) for each, time, data in bag.messages()
        ]
    write_messages(tmp_path / "changed.bag", filter(None, (change(*message) for message in messages)))
    return read_bag(folder, tmp_path / "changed.bag", Repository(release.repository))[0]


def test_a_bag_may_hold_bgr_padded_rows_and_float_depth(release, tmp_path):
    def change(time, topic, message):
        if topic == "/camera/color/image_raw":
            rows = np.pad(message.data.reshape(480, 640, 3)[..., ::-1], ((0, 0), (0, 2), (0, 0)))
            message = replace(message, encoding="bgr8", step=642 * 3, data=rows.ravel())
        elif "depth" in topic:
            metres = (message.data.view("<u2") / 1000).astype(">f4")
            message = replace(message, encoding="32FC1", is_bigendian=1, step=2560, data=metres.view("u1"))
        return time, topic, message

    (picture,) = rewritten(release, tmp_path, change).pictures([2])
    assert np.array_equal(picture.rgb, release.episodes[0]["rgb"][2])
    assert abs(picture.depth - release.episodes[0]["depth"][2]).max() < 0.00051


def test_frames_are_dropped_while_the_tracker_is_silent(release, tmp_path):
    """Ten times slower, so that one missing pose is a third of a second."""
    seen = []

    def change(time, topic, message):
        seen.append((topic, time))
        silent = topic == "/pose_array" and sum(each == topic for each, _ in seen) in (3, 4)
        return None if silent else (time + 9 * (time - seen[0][1]), topic, message)

    read = rewritten(release, tmp_path, change)
    assert read.times * 3 == pytest.approx([0, 1, 4, 5, 6])
    assert read.dropped == ["/pose_array had fallen silent"] * 2


def test_a_cut_bag_is_listed_and_the_rest_is_imported(release, tmp_path):
    source = shutil.copytree(release.source("bag"), tmp_path / "raw")
    (source / "sugar" / "2022-08-14-15-08-39.bag").symlink_to(max(source.glob("sugar/*.bag")))
    os.truncate(min(source.glob("sugar/*.bag")), 3_000_000)
    corpus, _ = release.run(source, tmp_path / "out")
    assert [episode.name for episode in corpus] == ["sugar-2022-08-14-15-08-39"]
    assert "2022-08-14-15-03-39-processed.bag is damaged or cut short" in corpus.failures[0].reason


@pytest.mark.parametrize(
    "text",
    [
        "pose:\n" + POSE,
        "pose:\n  " + POSE.replace("\n", "\n  "),
        "\ufeff" + POSE.replace("\n", "\r\n") + "---\r\n",
    ],
)
def test_every_shape_of_pose_file_is_read(tmp_path, text):
    (tmp_path / "pose.yaml").write_bytes(text.encode())
    assert read_pose(tmp_path / "pose.yaml")[:3] == pytest.approx(
        np.array([[-1, 0, 0, 1], [0, -1, 0, 2], [0, 0, 1, 0.3]]), abs=1e-6
    )


@pytest.mark.parametrize("text", ["", "[1, 2]", POSE.replace("w:", "v:"), POSE.replace("1.0", "5"), "a: [b"])
def test_a_bad_pose_file_is_named(tmp_path, text):
    (tmp_path / "pose.yaml").write_text(text)
    with pytest.raises(InputError, match=r"pose\.yaml does not hold a position"):
        read_pose(tmp_path / "pose.yaml")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objects": ["pear"]}, "has no object 'pear'. Choose from: sugar"),
        ({"frames": {"sugar": "ycb"}}, "Choose from: mesh, transform_pose, sensor"),
        ({"frames": {"sugar": "sensor"}}, "copy the raw download's config folder"),
        ({"repository": "nowhere"}, "nowhere has no SelectLSTM"),
        ({"fps": 0}, "frame rate"),
    ],
)
def test_bad_options_are_refused(release, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        release.run(release.source("finetune"), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_source_with_no_object_or_with_two_downloads_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no ObjectInHand recording"):
        find_objects(tmp_path)
    for file in (tmp_path / "raw" / "pear" / "a.bag", tmp_path / "finetune" / "pear" / "meta_0.npz"):
        file.parent.mkdir(parents=True)
        file.touch()
    with pytest.raises(InputError, match="both hold the pear"):
        find_objects(tmp_path)
