"""Commands that train and score models."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from poseit_sim.cli.common import PATH, json_option, ray_option, report, workers_option
from poseit_sim.errors import InputError

TASKS_HELP = "TASK is stability, slip, pose-selection or in-hand-pose."
_MODELS = (
    "features, majority, first-frame, package.module:factory, or the paper's lstm-drs, lstm, lstm-p, lstm-wc "
    "or linear. For in-hand-pose: tracker, mean-pose, or the paper's tactile, vision, fusion or select-lstm."
)
_SET_BY_A_SUITE = ("model", "inputs", "pretrained", "train_episodes", "window")

protocol_option = click.option(
    "--protocol",
    help="strict-objects, unseen-objects, random or zero-shot; for stability also unseen-poses or pose-group."
    " For in-hand-pose: sequences, frames or zero-shot."
    "  [default: strict-objects for stability, sequences for in-hand-pose, else unseen-objects]",
)
budget_option = click.option(
    "--budget",
    default="full",
    show_default=True,
    help="full, or quick for short training and few folds. For in-hand-pose also medium.",
)
seed_option = click.option(
    "--seed", default=0, show_default=True, help="For training. Splits do not depend on it."
)


def on_a_corpus(command: Callable[..., None]) -> Callable[..., None]:
    window = click.option(
        "--window", type=float, help="For slip: seconds read from each clip.  [default: shortest]"
    )
    objects = click.option("--objects", help="Use only these objects, with commas between.  [default: all]")
    return click.argument("task")(click.argument("corpus", type=PATH)(objects(window(command))))


def find_models_here(model: str | None) -> None:
    """An installed command, unlike ``python``, does not look for modules in the current folder."""
    if model and ":" in model:
        sys.path.append(str(Path.cwd()))


@click.command(epilog=TASKS_HELP)
@on_a_corpus
@click.option("--model", help="A built-in name or package.module:factory.  [default: features, or tracker]")
@click.option("--out", type=PATH, required=True, help="A new checkpoint file (safetensors).")
@seed_option
@workers_option
@json_option
def pretrain(as_json: bool, **arguments: Any) -> None:
    """Train a model on a whole corpus, and write a checkpoint."""
    from poseit_sim import harness
    from poseit_sim.harness.results import describe_examples

    find_models_here(arguments["model"])
    record = harness.pretrain(**arguments)
    text = f"Trained {record['model']} on {describe_examples(record)}\nWrote {arguments['out']}"
    report(as_json, record | {"checkpoint": str(arguments["out"])}, text)


@click.command(epilog=TASKS_HELP)
@on_a_corpus
@click.option("--model", help=f"{_MODELS}  [default: the checkpoint's, or features, or tracker]")
@click.option("--inputs", help="For PoseIt's models: vision, tactile or both.  [default: both]")
@click.option("--backbone", help="For PoseIt's models: a hub name or folder.  [default: microsoft/resnet-50]")
@click.option("--suite", help="paper: every cell of PoseIt's Tables II and III, or of PoseFusion's Table I.")
@click.option(
    "--estimate",
    "estimate_only",
    is_flag=True,
    help="For the papers' models and tracker: only print the cost.",
)
@protocol_option
@budget_option
@click.option(
    "--pretrained",
    type=PATH,
    help="A checkpoint, or sim for the shipped one, to fine-tune or to score in zero-shot.",
)
@click.option("--train-episodes", type=int, help="Train each fold on only this many episodes.")
@click.option("--out", type=PATH, help="A folder for result.json and predictions.csv.")
@seed_option
@workers_option
@ray_option
@json_option
def bench(as_json: bool, suite: str | None, **arguments: Any) -> None:
    """Train and score a model, beside the baselines."""
    if suite is None:
        from poseit_sim.harness import bench, describe

        find_models_here(arguments["model"])
        result = bench(**arguments)
    else:
        from poseit_sim.harness.suite import bench_suite, describe_suite

        if given := [name for name in _SET_BY_A_SUITE if arguments.pop(name) is not None]:
            raise InputError(f"A suite chooses its own runs, so it takes no --{given[0].replace('_', '-')}.")
        result = bench_suite(suite=suite, **arguments)
    if arguments["estimate_only"]:
        report(as_json, result, "Nothing was run.")
    else:
        report(as_json, result, describe(result) if suite is None else describe_suite(result))


@click.command(epilog=TASKS_HELP)
@on_a_corpus
@click.argument("predictions", type=PATH)
@click.option("--name", help="The model's name in the result.  [default: the file's]")
@protocol_option
@budget_option
@click.option("--out", type=PATH, help="A folder for result.json.")
@json_option
def score(as_json: bool, **arguments: Any) -> None:
    """Score anyone's predictions, beside the baselines.

    PREDICTIONS is a CSV with the columns id and p_stable, or for pose-selection id and pose_1 to pose_16.
    Under the paper's protocols it also has the column fold. For in-hand-pose it has a row for each frame: id,
    x, y, z, qx, qy, qz and qw.
    """
    from poseit_sim import harness

    result = harness.score(**arguments)
    report(as_json, result, harness.describe(result))


@click.command(epilog=TASKS_HELP)
@on_a_corpus
@protocol_option
@budget_option
@click.option("--out", type=PATH, required=True, help="A new CSV file.")
def splits(**arguments: Any) -> None:
    """Write the ids and folds that score expects."""
    from poseit_sim import harness

    click.echo(f"Wrote {harness.export_splits(**arguments)} ids to {arguments['out']}")


@click.command()
@click.argument("results", type=PATH)
@click.option("--out", type=PATH, required=True, help="A folder for index.html and leaderboard.md.")
@json_option
def leaderboard(as_json: bool, results: Path, out: Path) -> None:
    """Write a leaderboard of every result.json under the folder RESULTS."""
    from poseit_sim.harness.leaderboard import write_leaderboard

    written = write_leaderboard(results, out)
    report(as_json, written, "Wrote {page} and {markdown} from {results} results".format(**written))
