"""poseit-sim generate."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from poseit_sim.cli.common import PATH, json_option, report_corpus, workers_option


@click.group()
def generate() -> None:
    """Simulate episodes into a corpus."""


@generate.command()
@click.argument("out", type=PATH)
@click.option("--episodes", type=int, required=True, help="How many the corpus has in the end.")
@click.option("--seed", type=int, default=0, show_default=True)
@workers_option
@click.option(
    "--objects", help="Sets (poseit, ycb, procedural), names and mesh paths, by commas.  [default: poseit]"
)
@click.option("--mesh-unit", type=click.Choice(["m", "cm", "mm"]), help="The unit of your own meshes.")
@click.option(
    "--ycb-textures", metavar="FOLDER", help="Textured YCB scans, or 'fetched' after `assets fetch`."
)
@click.option("--branch", is_flag=True, default=None, help="Also store each grasp's outcome in all 16 poses.")
@click.option("--config", type=PATH, help="A TOML file of settings, which these options override.")
@json_option
def poseit(
    out: Path,
    episodes: int,
    seed: int,
    workers: int | None,
    config: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Grasp, pose, shake and retract on PoseIt's rig.

    OUT is a new or empty folder. The same command resumes a corpus, and more episodes extend it.
    """
    from poseit_sim.generation import PoseItSettings, generate_poseit, read_settings

    settings = read_settings(config) if config else PoseItSettings()
    settings = replace(settings, **{name: value for name, value in options.items() if value is not None})
    report_corpus(as_json, generate_poseit(out, episodes, settings, seed, workers).summary())
