"""poseit-sim demo."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, json_option, report, workers_option


@click.command()
@click.option("--out", type=PATH, default="demo", show_default=True, help="A new or empty folder.")
@click.option("--episodes", type=click.IntRange(min=40), default=400, show_default=True)
@workers_option
@json_option
def demo(out: Path, episodes: int, workers: int | None, as_json: bool) -> None:
    """Generate a corpus, train, score on unseen objects, and write an HTML report."""
    from poseit_sim.demo import REPORT, run_demo
    from poseit_sim.harness import describe

    result = run_demo(out, episodes, workers)
    report(as_json, result | {"report": str(out / REPORT)}, f"{describe(result)}\n\nOpen {out / REPORT}")
