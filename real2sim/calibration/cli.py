"""real2sim calibrate."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, json_option, report


@click.group()
def calibrate() -> None:
    """Fit a sensor's preset to its recordings."""


@calibrate.command()
@click.argument("source", metavar="DIR", type=PATH)
@click.option("--out", type=PATH, required=True, help="The preset file to write, such as my-sensor.npz.")
@click.option("--ball-radius-mm", type=float, help="Of the ball. Leave it out if there are no presses.")
@click.option("--mm-per-pixel", type=float, help="The images' scale on the gel. Needed with a ball.")
@click.option("--background", type=PATH, help="The no-contact frame.  [default: background.* in DIR]")
@click.option(
    "--like", default="poseit", show_default=True, help="With no ball: the preset whose lights to use."
)
@json_option
def gelsight(
    source: Path,
    out: Path,
    ball_radius_mm: float | None,
    mm_per_pixel: float | None,
    background: Path | None,
    like: str,
    as_json: bool,
) -> None:
    """Fit a GelSight to a no-contact frame and at least 5 presses of a ball.

    DIR holds background.png and the presses. It may hold annotations.csv, with the columns file,
    center_x_px, center_y_px and contact_radius_px. Without it the contacts are found in the images.

    With no ball, give the no-contact frame alone as DIR to adopt its background and markers.
    """
    from real2sim.calibration.gelsight import calibrate_gelsight, describe

    result = calibrate_gelsight(source, out, ball_radius_mm, mm_per_pixel, background, like)
    report(as_json, result, describe(result))


@calibrate.command()
@click.argument("source", metavar="CSV", type=PATH)
@click.option("--out", type=PATH, required=True, help="The preset file to write, such as my-biotac.json.")
@click.option(
    "--test", metavar="CSV", type=PATH, help="Another run to score on.  [default: held-out presses]"
)
@click.option("--credit", help="Whose recording it is, to be kept in the preset.")
@json_option
def biotac(source: Path, out: Path, test: Path | None, credit: str | None, as_json: bool) -> None:
    """Fit a BioTac to at least 5 presses of a plate or a probe.

    For a plate, CSV has the columns pdc, e1 to e19, dir_x, dir_y and dir_z, and starts with 200 untouched
    rows. For a probe, it has the columns of the recording of Ruppel et al. (2018).
    """
    from real2sim.calibration.biotac import calibrate_biotac, describe

    result = calibrate_biotac(source, out, test, credit)
    report(as_json, result, describe(result))
