"""What the commands of poseit-sim and real2sim share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from poseit_sim.errors import PoseItError

PATH = click.Path(path_type=Path)
_FAILURES_SHOWN = 10

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
workers_option = click.option("--workers", type=int, help="How many cores to use.  [default: all]")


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
    lines = [f"{summary['path']}: {summary['episodes']} {summary['origin']} episodes", "Labels"]
    for phase, counts in summary["labels"].items():
        lines.append(f"  {phase:<8} " + ", ".join(f"{count} {label}" for label, count in counts.items()))
    lines.append("Streams of the first episode")
    for name, layout in summary["streams"].items():
        shape = "x".join(map(str, layout["shape"])) or "1"
        lines.append(f"  {name:<20} {layout['length']:>5} of {shape} {layout['dtype']}, {layout['encoding']}")
    lines.append(f"Digest {summary['digest']}")
    if failures := summary["failures"]:
        lines.append(f"Failed and left out: {len(failures)}")
        lines += [f"  index {each['index']}: {each['reason']}" for each in failures[:_FAILURES_SHOWN]]
        if len(failures) > _FAILURES_SHOWN:
            lines.append("  `poseit-sim info --json` lists the rest.")
    if summary.get("verified"):
        lines.append("Every shard is intact.")
    report(as_json, summary, "\n".join(lines))
