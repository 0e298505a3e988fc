import av
import numpy as np
from click.testing import CliRunner
from PIL import Image

from poseit_sim.cli.main import main
from poseit_sim.corpus import viewing


def view(corpus, episode, out):
    return CliRunner().invoke(main, ["view", str(corpus.path), "--episode", episode, "--out", str(out)])


def test_the_film_is_h264_in_real_time(build, tmp_path):
    corpus = build()
    assert view(corpus, "episode-1", tmp_path / "film.mp4").exit_code == 0
    with av.open(str(tmp_path / "film.mp4")) as container:
        video = container.streams.video[0]
        assert (video.codec.name, video.format.name, container.duration) == ("h264", "yuv420p", 2_000_000)
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video)]
    for shown, stored in ((frames[20], 1), (frames[30], 2)):
        np.testing.assert_allclose(
            shown[:360].mean((0, 1)), corpus[1]["tactile"][stored].mean((0, 1)), atol=4
        )


def test_the_sheet_says_its_origin_and_labels(build, tmp_path):
    corpus = build()
    title = viewing.contact_sheet(corpus[1], corpus.origin).get_suptitle()
    assert title.startswith("SIMULATED")
    assert "shake: slip" in title
    assert view(corpus, "1", tmp_path / "sheet.png").exit_code == 0
    assert np.asarray(Image.open(tmp_path / "sheet.png")).std() > 10


def test_bad_requests_are_refused(build, tmp_path):
    corpus, mine = build(), tmp_path / "mine.png"
    mine.write_text("mine")
    assert "already exists" in view(corpus, "0", mine).stderr
    assert mine.read_text() == "mine"
    assert "from 0 to 4" in view(corpus, "5", tmp_path / "a.png").stderr
    assert ".png, .mp4" in view(corpus, "0", tmp_path / "a.gif").stderr


def test_a_webp_film_loops(build, tmp_path):
    corpus = build()
    assert view(corpus, "1", tmp_path / "film.webp").exit_code == 0
    with Image.open(tmp_path / "film.webp") as film:
        assert (film.n_frames, film.info["loop"]) == (20, 0)
        film.seek(12)
        shown = np.asarray(film.convert("RGB"))[:360]
    np.testing.assert_allclose(shown.mean((0, 1)), corpus[1]["tactile"][2].mean((0, 1)), atol=4)
