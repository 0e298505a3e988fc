import json

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from poseit_sim.corpus import Corpus
from poseit_sim.errors import InputError
from real2sim.cli import main
from real2sim.importers.clips import import_clips


def red(level):
    return np.full((48, 64, 3), (level, 60, 30), np.uint8)


@pytest.fixture
def source(tmp_path):
    frames = tmp_path / "my clips" / "mug" / "lift 1"
    frames.mkdir(parents=True)
    for number in range(12):
        Image.fromarray(red(150 + 3 * number)).save(frames / f"frame_{number}.PNG")
    (frames / "._frame_1.PNG").write_bytes(b"")
    Image.fromarray(red(0)).save(frames / "background.png")
    with av.open(str(frames.parent / "shake.mp4"), "w") as container:
        video = container.add_stream("libx264", 25, width=64, height=48)
        for image in [red(200) // 2] + [red(200)] * 9:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(video.encode())
    (tmp_path / "my clips/index.csv").write_text(
        "path,object,label\nmug\\lift 1,Mug,Stable\nmug/shake.mp4,mug,slip\n"
    )
    return tmp_path / "my clips"


def run(source):
    return import_clips(source, source.parent / "corpus", workers=1, progress=False)


def test_folders_and_videos_become_recorded_episodes(source, tmp_path):
    arguments = [
        "import",
        "clips",
        str(source),
        str(tmp_path / "corpus"),
        "--fps=10",
        "--workers=1",
        "--json",
    ]
    info = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert (info["origin"], info["labels"]) == ("recorded", {"clip": {"pass": 1, "slip": 1}})
    folder, video = Corpus(tmp_path / "corpus")
    assert (folder.name, folder.meta["object"], video.meta["object"]) == ("mug/lift 1", "Mug", "Mug")
    np.testing.assert_allclose(folder["tactile"].times, np.arange(12) / 10)
    np.testing.assert_allclose(folder["tactile"][:][:, 0, 0, 0], 150 + 3 * np.arange(12), atol=1)
    np.testing.assert_allclose(video["tactile"].times, np.arange(9) / 25)
    np.testing.assert_allclose(video["tactile"][0], red(200), atol=6)


def test_an_unreadable_clip_is_listed_and_the_rest_imported(source):
    (source / "mug/lift 1/frame_9.PNG").write_bytes(b"broken")
    corpus = run(source)
    assert [episode.name for episode in corpus] == ["mug/shake.mp4"]
    assert "frame_9.PNG cannot be read" in corpus.failures[0].reason


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("mug/shake.mp4,mug,fell", "line 2: Unknown label 'fell'. Choose from: stable, slip"),
        ("mug/other.mp4,mug,slip", "line 2: there is no video or folder"),
        ("mug/shake.mp4,mug,slip\n./mug/shake.mp4,cup,slip", "line 3: .* listed twice"),
        ("", "lists no clips"),
    ],
)
def test_a_bad_index_is_refused_before_anything_is_written(source, rows, message):
    (source / "index.csv").write_text(f"path,object,label\n{rows}")
    with pytest.raises(InputError, match=message):
        run(source)
    assert not (source.parent / "corpus").exists()


def test_two_cameras_in_one_folder_are_refused(source):
    Image.fromarray(red(0)).save(source / "mug/lift 1/side_0.PNG")
    with pytest.raises(InputError, match="more than one series"):
        run(source)


def test_a_changed_label_does_not_pass_for_a_finished_import(source):
    assert run(source).digest == run(source).digest
    (source / "index.csv").write_text((source / "index.csv").read_text().replace("slip", "stable"))
    with pytest.raises(InputError, match="hash of the index"):
        run(source)


def test_real_clips_import_without_their_dark_first_frame(real_data, tmp_path):
    clips = ["slip_shake/marker_pen/exp_num_2.avi", "slip_lift/object001/068_00_mm"]
    (tmp_path / "index.csv").write_text(
        "path,object,label\n" + "".join(f"{real_data / c},a,slip\n" for c in clips)
    )
    video, folder = import_clips(tmp_path / "index.csv", tmp_path / "corpus", workers=1, progress=False)
    assert video["tactile"][:].shape == (52, 240, 320, 3)
    assert video["tactile"][0].mean() > 0.95 * video["tactile"][3].mean()
    assert folder["tactile"][:].shape == (21, 480, 640, 3)
