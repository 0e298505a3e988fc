import re
from pathlib import Path

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.spatial import KDTree

from poseit_sim import Corpus, InputError
from poseit_sim.cli.main import main
from poseit_sim.corpus.in_hand import FINGERS, OBJECT
from poseit_sim.frames import from_xyz_xyzw, to_xyz_xyzw, transform_points
from poseit_sim.generation import InHandEpisodes, InHandSettings
from poseit_sim.rigs.hand import shadow
from poseit_sim.validation import settings_from, settings_from_file

SETTINGS = 'seconds = 1\nscenarios = ["front", "back"]\n[biotac]\ndead = ["ring"]\n'


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("in-hand")
    (folder / "short.toml").write_text(SETTINGS)
    options = ["--episodes", 4, "--workers", 1, "--objects", "016_pear,004_sugar_box"]
    run("generate", "in-hand", folder / "corpus", "--config", folder / "short.toml", *options)
    return Corpus(folder / "corpus")


def test_each_object_meets_each_scenario_at_30_hz(corpus):
    assert len({(each.meta["object"], each.meta["scenario"]) for each in corpus}) == 4
    for name in corpus[0].streams.keys() - {"object_points"}:
        assert corpus[0][name].times == pytest.approx(np.arange(30) / 30)


def test_an_episode_depends_only_on_its_index_and_depth_is_stored_exactly(corpus):
    values = {"seconds": 1, "scenarios": ["front", "back"], "objects": "016_pear,004_sugar_box"}
    again = InHandEpisodes(settings_from(InHandSettings, values), 0)(2)
    for name in ("hand_T_object", "depth", "mask"):
        assert np.array_equal(again[name][:], corpus[2][name][:])


def test_depth_under_the_mask_lies_on_the_posed_object(corpus):
    for episode in corpus:
        depth, mask = episode["depth"][-1], episode["mask"][-1]
        rows, columns = np.nonzero((mask == OBJECT) & (depth > 0))
        rays = (
            np.column_stack([columns, rows, np.ones(len(rows))])
            @ np.linalg.inv(episode["depth"].intrinsics).T
        )
        hand, held = (
            from_xyz_xyzw(*np.split(episode[name][-1], [3])) for name in ("camera_T_hand", "hand_T_object")
        )
        surface = KDTree(transform_points(hand @ held, episode["object_points"][0]))
        assert np.median(surface.query(rays * depth[rows, columns, None])[0]) < 0.003
        assert 0.01 < np.mean(depth[mask > 0] == 0) < 0.2
        assert np.median(np.abs(depth - episode["depth"][-2])[mask == 1]) >= 0.001


def test_the_back_of_the_hand_hides_more_than_its_front(corpus):
    hidden = {(each.meta["object"], each.meta["scenario"]): each["occlusion"][:].mean() for each in corpus}
    for name in ("016_pear", "004_sugar_box"):
        assert hidden[name, "back"] > hidden[name, "front"] + 0.1


def test_fingertips_follow_the_joints_and_pressure_follows_force(corpus):
    episode = corpus[0]
    links = shadow.link_poses(episode["joints"][:].astype(float))
    assert episode["fingertips"][:][:, 0, :3] == pytest.approx(
        to_xyz_xyzw(links["rh_thdistal_J1_dummy"])[:, :3], abs=1e-5
    )
    alive = np.array(FINGERS) != "ring"
    forces, touching = episode["truth/fingertip_force"][:][:, alive], episode["touching"][:][:, alive]
    assert touching[forces > 0.5].all()
    assert not touching[forces == 0].any()
    assert not episode["electrodes"][:][:, ~alive].any()


def test_view_draws_a_sheet_and_a_film(corpus, tmp_path):
    for name in ("sheet.png", "film.mp4"):
        run("view", corpus.path, "--out", tmp_path / name)
    assert np.asarray(Image.open(tmp_path / "sheet.png")).std() > 10
    with av.open(str(tmp_path / "film.mp4")) as film:
        assert (film.duration, film.streams.video[0].width) == (1_000_000, 720)


def test_the_listed_settings_are_the_defaults(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "hand.md").read_text()
    (listed,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    (tmp_path / "listed.toml").write_text(listed)
    assert settings_from_file(InHandSettings, tmp_path / "listed.toml") == InHandSettings()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"scenarios": ["left"]}, "Unknown scenario 'left'.*dim"),
        ({"scenarios": []}, "at least one"),
        ({"camera": {"distance": [0.8, 0.5]}}, "The end of camera.distance must be from 0.8"),
        ({"biotac": {"dead": ["index"]}}, "Unknown finger 'index'.*first"),
        ({"seconds": 1000}, "seconds must be from 1 to 120"),
    ],
)
def test_bad_settings_name_the_cause(values, message):
    with pytest.raises(InputError, match=message):
        settings_from(InHandSettings, values)
