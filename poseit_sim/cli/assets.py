"""The commands that download optional data."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, json_option, report
from poseit_sim.errors import unknown_choice

_YCB_URL = "https://ycb-benchmarks.s3.amazonaws.com/data/google"


@click.group()
def assets() -> None:
    """Download optional data."""


@assets.command()
@click.argument("names", nargs=-1)
@click.option("--out", type=PATH, help="The folder to fill.  [default: the user's cache]")
@click.option("--url", default=_YCB_URL, show_default=True, help="Where the archives are served.")
@json_option
def fetch(names: tuple[str, ...], out: Path | None, url: str, as_json: bool) -> None:
    """Download the textured YCB scans NAMES, or all of them (Calli et al. 2015, CC BY 4.0).

    Scans that are already there are kept, so an interrupted run can be repeated.
    """
    from tqdm import tqdm

    from poseit_sim.objects import ycb
    from poseit_sim.objects.fetch import fetch_scan

    for name in names:
        if name not in ycb.catalogue():
            raise unknown_choice("YCB object", name, ycb.catalogue())
    wanted, folder = list(dict.fromkeys(names or ycb.catalogue())), out or ycb.fetched_folder()
    downloaded = [name for name in tqdm(wanted, unit="scan", disable=None) if fetch_scan(name, folder, url)]
    report(
        as_json,
        {"folder": str(folder), "objects": wanted, "downloaded": downloaded},
        f"{folder}: {len(downloaded)} downloaded, {len(wanted) - len(downloaded)} already there. "
        f'To use them, set ycb_textures to "{out or "fetched"}".',
    )
