import re
from pathlib import Path

import pytest

from poseit_sim.generation import PoseItSettings, read_settings

PROJECT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/environments.md", "docs/generation.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(page, "python")
    assert examples
    for example in examples:
        exec(example, {})


def test_the_listed_settings_are_the_defaults(tmp_path):
    (listed,) = blocks("docs/generation.md", "toml")
    (tmp_path / "listed.toml").write_text(listed)
    assert read_settings(tmp_path / "listed.toml") == PoseItSettings()


def test_every_link_leads_to_a_file():
    for page in [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
