import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tomli
from click.testing import CliRunner

from poseit_sim.cli.main import main
from poseit_sim.corpus import Corpus
from poseit_sim.errors import InputError
from poseit_sim.generation import LiftSettings
from poseit_sim.generation.lifts import LiftEpisodes, Shares
from poseit_sim.validation import settings_from

PLAIN = LiftSettings(objects="rubikCube", grip_force=(30, 30), shares=Shares(0, 0, 0, 0), gel="poseit")


def frames(episode):
    return episode["tactile"][:].astype(int)


def test_a_clip_depends_on_the_seed_and_its_index_alone():
    settings = LiftSettings(objects="rubikCube")
    used = LiftEpisodes(settings, 3)
    other = used(0)
    assert np.array_equal(frames(used(1)), frames(LiftEpisodes(settings, 3)(1)))
    assert not np.array_equal(frames(other), frames(used(1)))


def test_a_light_grip_leaves_the_object_behind():
    firm, light = (LiftEpisodes(replace(PLAIN, grip_force=(force, force)), 0)(0) for force in (30, 0.1))
    assert (firm.labels, light.labels) == ({"clip": "pass"}, {"clip": "drop"})


@pytest.mark.parametrize("kind", vars(Shares()))
def test_each_kind_of_clip_changes_the_images_and_not_the_label(kind):
    plain = LiftEpisodes(PLAIN, 0)(0)
    changed = LiftEpisodes(replace(PLAIN, shares=replace(PLAIN.shares, **{kind: 1})), 0)(0)
    assert (plain.truth[kind], changed.truth[kind]) == (False, True)
    assert (changed.labels, changed.meta) == (plain.labels, plain.meta)
    assert not np.array_equal(frames(changed), frames(plain))


def test_the_command_writes_clips(tmp_path):
    arguments = ["--episodes", "2", "--workers", "1", "--objects", "rubikCube"]
    CliRunner().invoke(main, ["generate", "lifts", str(tmp_path), *arguments], catch_exceptions=False)
    assert [episode["tactile"][:].shape for episode in Corpus(tmp_path)] == [(8, 120, 160, 3)] * 2


def test_the_manual_lists_the_defaults():
    page = (Path(__file__).parents[2] / "docs/lifts.md").read_text()
    assert (
        settings_from(LiftSettings, tomli.loads(re.findall("```toml(.*?)```", page, re.S)[0]))
        == LiftSettings()
    )


def test_a_partial_table_keeps_the_defaults_of_lifts():
    assert settings_from(LiftSettings, {"sampling": {"mass_scatter": 0.2}}).sampling.friction_scale == 1


@pytest.mark.parametrize(
    "values", [{"grip_force": [10, 1]}, {"give": [0, 1]}, {"shares": {"faint": 2}}, {"frames": 1}]
)
def test_bad_settings_are_refused(values):
    with pytest.raises(InputError, match=next(iter(values))):
        settings_from(LiftSettings, values)
