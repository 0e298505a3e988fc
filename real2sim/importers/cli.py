"""real2sim import."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, json_option, report_corpus, workers_option

_lossless_option = click.option("--lossless", is_flag=True, help="Store frames as PNG instead of JPEG.")


@click.group("import")
def import_() -> None:
    """Write recordings into a corpus. The same command resumes an interrupted import."""


@import_.command()
@click.argument("source", type=PATH)
@click.argument("out", type=PATH)
@click.option(
    "--fps", default=30.0, show_default=True, help="The rate of frame folders. Videos carry theirs."
)
@_lossless_option
@workers_option
@json_option
def clips(source: Path, out: Path, fps: float, lossless: bool, workers: int | None, as_json: bool) -> None:
    """Import labelled GelSight clips.

    SOURCE is an index.csv, or its folder, with the columns path, object and label. A path is a video or a
    folder of numbered frames. A label is stable or slip.
    """
    from real2sim.importers.clips import import_clips

    report_corpus(as_json, import_clips(source, out, fps=fps, lossless=lossless, workers=workers).summary())


@import_.command()
@click.argument("source", type=PATH)
@click.argument("out", type=PATH)
@click.option(
    "--frames", default=20, show_default=True, help="Frames of each camera before the shake, and again after."
)
@click.option(
    "--without",
    multiple=True,
    metavar="ENTRY",
    help="Do not read rgb, depth, side_cam, top_cam, gripper.csv or robot.csv. May be repeated.",
)
@_lossless_option
@click.option("--workers", type=int, help="How many cores to use.  [default: all, up to 12]")
@json_option
def poseit(
    source: Path,
    out: Path,
    frames: int,
    without: tuple[str, ...],
    lossless: bool,
    workers: int | None,
    as_json: bool,
) -> None:
    """Import the PoseIt release, or part of it.

    SOURCE is gelsight.zip, which is read in place even if its download was cut short, or a folder with
    episodes at any depth. This importer has not yet been run on the release's own files.
    """
    from real2sim.importers.poseit import compare_with_release, describe_comparison, import_poseit

    corpus = import_poseit(source, out, frames=frames, without=without, lossless=lossless, workers=workers)
    comparison = compare_with_release(corpus)
    report_corpus(as_json, corpus.summary() | {"release": comparison})
    if not as_json:
        click.echo(describe_comparison(comparison))
