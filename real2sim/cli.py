"""The entry point of real2sim."""

import click

from poseit_sim.cli.common import Program
from real2sim.calibration.cli import calibrate
from real2sim.importers.cli import import_


@click.group(
    cls=Program, commands=[import_, calibrate], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="poseit-sim")
def main() -> None:
    """Bring real recordings into poseit-sim: import corpora and calibrate sensors."""
