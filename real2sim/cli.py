"""The entry point of real2sim."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, Program, json_option, report, workers_option
from real2sim.calibration.cli import calibrate
from real2sim.importers.cli import import_


@click.group(
    cls=Program, commands=[import_, calibrate], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="poseit-sim")
def main() -> None:
    """Bring real recordings into poseit-sim: import them, and fit and compare the simulator with them."""


@main.command()
@click.argument("corpus", type=PATH)
@click.option("--out", type=PATH, required=True, help="The settings to write, such as fitted.toml.")
@click.option(
    "--training",
    metavar="PROTOCOL",
    help="Read only the training episodes of this protocol's first fold, with their shakes or true poses.",
)
@click.option("--like", default="poseit", show_default=True, help="The GelSight preset whose lights to use.")
@json_option
def fit(corpus: Path, out: Path, training: str | None, like: str, as_json: bool) -> None:
    """Estimate the simulator's settings from a corpus, for `poseit-sim generate --config`.

    By default it reads no label, no shake of a held object and no object's true pose.
    """
    from real2sim.fit import describe, fit_settings

    result = fit_settings(corpus, out, training, like)
    report(as_json, result, describe(result))


@main.command()
@click.argument("simulated", type=PATH)
@click.argument("recorded", type=PATH)
@click.option("--out", type=PATH, required=True, help="The folder for index.html.")
@click.option("--episodes", type=int, default=400, show_default=True, help="The most to read of each corpus.")
@workers_option
@json_option
def gap(
    simulated: Path, recorded: Path, out: Path, episodes: int, workers: int | None, as_json: bool
) -> None:
    """Write a page that shows how two corpora differ, and how well a classifier tells them apart."""
    from real2sim.gap import describe, write_gap

    result = write_gap(simulated, recorded, out, episodes, workers)
    report(as_json, result, describe(result))
