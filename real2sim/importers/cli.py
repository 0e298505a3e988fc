"""real2sim import."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, json_option, report_corpus, workers_option


@click.group("import")
def import_() -> None:
    """Write recordings into a corpus. The same command resumes an interrupted import."""


@import_.command()
@click.argument("source", type=PATH)
@click.argument("out", type=PATH)
@click.option(
    "--fps", default=30.0, show_default=True, help="The rate of frame folders. Videos carry theirs."
)
@click.option("--lossless", is_flag=True, help="Store frames as PNG instead of JPEG.")
@workers_option
@json_option
def clips(source: Path, out: Path, fps: float, lossless: bool, workers: int | None, as_json: bool) -> None:
    """Import labelled GelSight clips.

    SOURCE is an index.csv, or its folder, with the columns path, object and label. A path is a video or a
    folder of numbered frames. A label is stable or slip.
    """
    from real2sim.importers.clips import import_clips

    report_corpus(as_json, import_clips(source, out, fps=fps, lossless=lossless, workers=workers).summary())
