import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from poseit_sim.cli.main import main

PROJECT = Path(__file__).parents[1]


def test_the_built_wheel_runs_the_demo_from_another_folder(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, PROJECT]
    subprocess.run(build, check=True, capture_output=True)
    site, work = tmp_path / "site", tmp_path / "work"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    work.mkdir()
    program = (
        "import poseit_sim.paths as paths; from poseit_sim.cli.main import main;"
        f"assert paths.ASSETS.is_relative_to({str(site)!r}); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "demo", "--episodes", "40", "--json"],
        cwd=work,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["origin"] == "simulated"
    page = (work / result["report"]).read_text()
    assert f"{result['metrics']['accuracy']['mean']:.1%}" in page
    assert "Simulated scores" in page
    assert (page.count("data:video/mp4"), page.count("data:image/png")) == (1, 2)


@pytest.mark.parametrize("name", ["notes.txt", "report.html", "corpus"])
def test_the_demo_overwrites_nothing(tmp_path, name):
    (tmp_path / name).write_text("mine")
    result = CliRunner().invoke(main, ["demo", "--out", str(tmp_path)])
    assert result.exit_code == 1
    assert "new or empty folder" in result.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "mine")]
