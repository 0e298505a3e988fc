import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from PIL import Image

from poseit_sim import Corpus
from poseit_sim.cli.main import main as poseit_sim
from poseit_sim.generation import PoseItSettings, read_settings
from real2sim.cli import main as real2sim

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
PROGRAMS = {"poseit-sim": poseit_sim, "real2sim": real2sim}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/environments.md", "docs/generation.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(page, "python")
    assert examples
    for example in examples:
        exec(example, {})


def commands(text):
    lines = (shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines())
    return [(PROGRAMS[words[0]], words[1:]) for words in lines if words and words[0] in PROGRAMS]


def test_every_command_of_the_manual_has_options_that_exist():
    found = [each for page in PAGES for each in commands("\n".join(blocks(page, "sh")))]
    assert len(found) > 50
    for command, words in found:
        while isinstance(command, click.Group):
            command, words = command.commands[words[0]], words[1:]
        command.make_context(command.name, [word.strip("[]") for word in words])


def test_the_readmes_pretraining_runs(tmp_path, monkeypatch):
    """With few lifts, which are also written out as the user's clips."""
    monkeypatch.chdir(tmp_path)
    (example,) = (block for block in blocks("README.md", "sh") if "generate lifts" in block)
    example = example.replace("--episodes 1500", "--episodes 12 --objects rubikCube,tongs,fork --workers 1")
    generate, *others = commands(example.replace("data/clips\n", "data/clips --workers 1\n"))
    CliRunner().invoke(*generate, catch_exceptions=False)
    rows = ["path,object,label"]
    for episode in Corpus("data/lifts"):
        (folder := tmp_path / "CLIPS" / f"clip-{len(rows)}").mkdir(parents=True)
        for number, frame in enumerate(episode["tactile"]):
            Image.fromarray(frame).save(folder / f"{number}.png")
        label = "stable" if episode.labels["clip"] == "pass" else "slip"
        rows.append(f"{folder.name},{episode.meta['object']},{label}")
    Path("CLIPS/index.csv").write_text("\n".join(rows))
    results = [CliRunner().invoke(*command) for command in others]
    assert [each.exit_code for each in results] == [0, 0, 0], results[-1].output
    assert "balanced accuracy" in results[-1].stdout


def test_the_listed_settings_are_the_defaults(tmp_path):
    (listed,) = blocks("docs/generation.md", "toml")
    (tmp_path / "listed.toml").write_text(listed)
    assert read_settings(tmp_path / "listed.toml") == PoseItSettings()


def test_every_link_leads_to_a_file():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
