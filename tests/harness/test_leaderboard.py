import html
import json
import os
import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from poseit_sim.cli.main import main
from poseit_sim.errors import InputError
from poseit_sim.harness import bench
from poseit_sim.harness.leaderboard import write_leaderboard

AWKWARD = "<img src=x onerror=\"document.title='run'\"> a|b $\\frac$ [c](d)\n# e"
WHOLE = {"name": "real", "digest": "a", "episodes": 1888, "skipped": 0, "frames_kept": 20}
RELEASE = {"origin": "recorded", "objects": 26, "corpus": WHOLE}
PAPERS = {"model": "lstm-drs", "protocol": "unseen-objects", "settings": {"inputs": "both"}}


@pytest.fixture(scope="module")
def result(corpus):
    return bench("stability", corpus, model="majority", progress=False)


@pytest.fixture
def publish(result, tmp_path):
    def run(*changes):
        for number, change in enumerate(changes):
            (folder := tmp_path / "results" / str(number)).mkdir(parents=True, exist_ok=True)
            (folder / "result.json").write_text(json.dumps(result | change))
        write_leaderboard(tmp_path / "results", tmp_path / "site")
        return [(tmp_path / "site" / name).read_text() for name in ("leaderboard.md", "index.html")]

    return run


def scoring(model, accuracy, **more):
    return {"model": model, "metrics": {"accuracy": {"mean": accuracy, "ci95": [0, 1]}}, **more}


def ranks(markdown):
    return re.findall(r"^\| (\d+|ceiling) \| (\S+)", markdown, re.MULTILINE)


def test_only_results_of_one_test_are_ranked_together(publish):
    markdown, _ = publish(
        scoring("low", 0.6),
        scoring("high", 0.8),
        scoring("peeks", 0.99, settings={"reads": "grasp, pose, shake, retract"}),
        scoring("hasty", 0.7, budget="quick"),
        scoring("real", 0.5, **RELEASE),
    )
    _, recorded, simulated, paper = markdown.split("\n## ")
    assert ranks(recorded) == [("1", "real")]
    assert ranks(simulated) == [("1", "high"), ("2", "low"), ("ceiling", "peeks"), ("1", "hasty")]
    assert (ranks(paper), markdown.count("77.29%"), paper.count("77.29%")) == ([], 1, 1)


@pytest.mark.parametrize(
    ("change", "beside"),
    [
        ({}, True),
        ({"origin": "simulated"}, False),
        ({"corpus": WHOLE | {"episodes": 1887}}, False),
        ({"corpus": WHOLE | {"episodes": 1887, "skipped": 1}}, True),
        ({"corpus": WHOLE | {"episodes": 1850, "skipped": 38}}, False),
        ({"corpus": WHOLE | {"frames_kept": 2}}, False),
        ({"budget": "quick"}, False),
    ],
)
def test_only_a_full_run_on_the_whole_release_stands_beside_the_paper(publish, change, beside):
    measured = publish(RELEASE | PAPERS | change)[0].split("## Reported")[0]
    assert ("77.29%" in measured, "not comparable with the paper" in measured) == (beside, not beside)


def test_names_stay_text_in_markdown(publish):
    (row,) = [line for line in publish({"model": AWKWARD})[0].splitlines() if line.startswith("| 1 ")]
    name = re.split(r"(?<!\\)\|", row)[2].strip()
    assert re.sub(r"\\(.)", r"\1", name) == AWKWARD.replace("\n", " ")
    assert not re.search(r"(?<!\\)[<\[$]", name)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_browser_sorts_by_number_and_shows_names_as_text(publish, tmp_path):
    page = publish(scoring(AWKWARD, 1.0), scoring("nine", 0.09), scoring("eighty", 0.8))[1]
    click = """<script>onload = () => {
        document.querySelectorAll("th button")[2].click();
        const names = [...document.querySelector("tbody").rows].map(row => row.cells[1].textContent);
        const drawn = [...document.images].map(image => image.naturalWidth > 0);
        document.body.textContent = JSON.stringify([document.title, drawn, names]);
    }</script>"""
    (tmp_path / "clicked.html").write_text(page + click)
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync dump-dom"
    )
    flags += " disable-component-update" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    dom = subprocess.check_output([*command, (tmp_path / "clicked.html").as_uri()], text=True, timeout=120)
    title, drawn, names = json.loads(html.unescape(re.search("<body>(.*)</body>", dom)[1]))
    assert (title, drawn) == ("poseit-sim leaderboard", [True, True])
    assert [name for name in names if "baseline" not in name] == ["nine", "eighty", AWKWARD]


def test_it_replaces_only_its_own_files(publish, tmp_path):
    assert publish({}) == publish({})
    (tmp_path / "site" / "index.html").write_text("mine")
    with pytest.raises(InputError, match="not a leaderboard"):
        publish({})
    assert (tmp_path / "site" / "index.html").read_text() == "mine"


def test_a_bad_result_gets_one_message(result, tmp_path):
    for content, message in [
        (None, "There is no result.json"),
        ("{", "not JSON"),
        ("[]", "no format_version"),
        ('{"format_version": 2}', "Upgrade"),
        (json.dumps(result | scoring("percent", 85)), "metrics.accuracy.mean"),
        (json.dumps(result | {"origin": "paper"}), "origin"),
    ]:
        if content:
            (tmp_path / "result.json").write_text(content)
        outcome = CliRunner().invoke(main, ["leaderboard", str(tmp_path), "--out", str(tmp_path / "site")])
        assert (outcome.exit_code, outcome.stderr.count("\n"), message in outcome.stderr) == (1, 1, True)
        assert not (tmp_path / "site").exists()
