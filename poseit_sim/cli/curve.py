"""poseit-sim curve."""

from typing import Any

import click

from poseit_sim.cli import harness
from poseit_sim.cli.common import PATH, json_option, report, workers_option


@click.command(epilog=harness.TASKS_HELP)
@harness.on_a_corpus
@click.option("--pretrained", type=PATH, default="sim", help="A checkpoint.  [default: sim, the shipped one]")
@click.option(
    "--sizes",
    help="Training episodes in each fold, with commas between."
    "  [default: 10,25,50,all; for in-hand-pose 1,2,4,all of each object]",
)
@click.option("--draws", type=int, help="Training sets of each size.  [default: 20; for in-hand-pose 3]")
@click.option("--model", help="Needed only for a checkpoint of your own package.module:factory.")
@harness.protocol_option
@harness.budget_option
@click.option("--out", type=PATH, required=True, help="A folder for curve.json and curve.png.")
@harness.seed_option
@workers_option
@json_option
def curve(as_json: bool, **arguments: Any) -> None:
    """Plot a model's score against the training episodes, with and without pretraining."""
    from poseit_sim.harness import curve, describe_curve

    harness.find_models_here(arguments["model"])
    record = curve(**arguments)
    report(
        as_json, record, f"{describe_curve(record)}\n\nWrote curve.json and curve.png in {arguments['out']}"
    )
