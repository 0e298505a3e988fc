"""real2sim import."""

from pathlib import Path
from typing import Any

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


@import_.command("object-in-hand")
@click.argument("source", type=PATH)
@click.argument("out", type=PATH)
@click.option(
    "--repository",
    type=PATH,
    required=True,
    help="Your copy of github.com/elevenjiang1/ObjectInHand-Dataset, for its meshes, splits and calibration.",
)
@click.option("--objects", default="", metavar="A,B,...", help="Such as pear,sugar.  [default: all found]")
@click.option(
    "--frame",
    "frames",
    multiple=True,
    metavar="OBJECT=CANDIDATE",
    help="Take an object's poses to be in the mesh, transform_pose or sensor frame. May be repeated.",
)
@click.option(
    "--fps", default=30.0, show_default=True, help="The rate of extracted frames. Bags carry theirs."
)
@click.option(
    "--ycb-textures",
    metavar="FOLDER",
    help="Textured YCB scans, or 'fetched', to tell the front of the mustard bottle from its back.",
)
@_lossless_option
@click.option("--workers", type=int, help="How many cores to use.  [default: all, up to 8]")
@json_option
def object_in_hand(
    source: Path, out: Path, objects: str, frames: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Import ObjectInHand: its finetune or extracted folders, or its raw bags.

    SOURCE holds the objects' folders, such as pear, or is one of them. Pictures of each object's mesh over
    its frames go into OUT-overlays. This importer has not yet been run on the release's own files.
    """
    from real2sim.importers.object_in_hand import describe_objects, import_object_in_hand

    names = objects.lower().replace(",", " ").split()
    forced = dict(frame.lower().partition("=")[::2] for frame in frames)
    corpus, found = import_object_in_hand(source, out, objects=names, frames=forced, **options)
    report_corpus(as_json, corpus.summary() | {"objects": found})
    if not as_json:
        click.echo(describe_objects(found))
