"""What the commands of poseit-sim and real2sim share."""

import json
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import click

from poseit_sim.errors import PoseItError

PATH = click.Path(path_type=Path)
_FAILURES_SHOWN = 10

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
workers_option = click.option("--workers", type=int, help="How many cores to use.  [default: all]")


def ray_option(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that has ``workers_option``, which then gives the size of a local cluster."""

    @click.option("--ray", metavar="ADDRESS", help="Work on a Ray cluster: HOST:PORT, auto, or local.")
    @wraps(command)
    def run(ray: str | None, **options: Any) -> None:
        if ray is not None:
            from poseit_sim.corpus import ray_cluster

            click.get_current_context().with_resource(ray_cluster(ray, options["workers"]))
        command(**options)

    return run


class Program(click.Group):
    """A group that prints the project's own errors, and files that cannot be opened, as one message."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PoseItError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}.") from error


def report(as_json: bool, result: Mapping[str, Any], text: str) -> None:
    click.echo(json.dumps(result) if as_json else text)


def report_corpus(as_json: bool, summary: Mapping[str, Any]) -> None:
    """Print a ``Corpus.summary()``, with the episodes that failed."""
    lines = [f"{summary['path']}: {summary['episodes']} {summary['origin']} episodes"]
    if part := summary["part"]:
        lines.append("Part {number}/{count} of {episodes} episodes, for `poseit-sim join`".format(**part))
    lines += ["Labels"] if summary["labels"] else []
    for phase, counts in summary["labels"].items():
        lines.append(f"  {phase:<8} " + ", ".join(f"{count} {label}" for label, count in counts.items()))
    lines.append("Streams of the first episode")
    for name, layout in summary["streams"].items():
        shape = "x".join(map(str, layout["shape"])) or "1"
        lines.append(f"  {name:<20} {layout['length']:>5} of {shape} {layout['dtype']}, {layout['encoding']}")
    lines.append(f"Digest {summary['digest']}")
    if failures := summary["failures"]:
        lines.append(f"Failed and left out: {len(failures)}")
        for each in failures[:_FAILURES_SHOWN]:
            seed = "" if each["seed"] is None else f"seed {each['seed']}, "
            lines.append(f"  {seed}index {each['index']}: {each['reason']}")
        if len(failures) > _FAILURES_SHOWN:
            lines.append("  `poseit-sim info --json` lists the rest.")
    if summary.get("verified"):
        lines.append("Every shard is intact.")
    report(as_json, summary, "\n".join(lines))
