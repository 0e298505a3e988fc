"""The entry point of poseit-sim."""

import click

from poseit_sim.cli.assets import assets
from poseit_sim.cli.common import Program
from poseit_sim.cli.corpus import export, info, join, view
from poseit_sim.cli.curve import curve
from poseit_sim.cli.demo import demo
from poseit_sim.cli.generate import generate
from poseit_sim.cli.harness import bench, leaderboard, pretrain, score, splits


@click.group(
    cls=Program,
    commands=[
        *(demo, assets, generate, join, info, view, export),
        *(pretrain, bench, curve, score, splits, leaderboard),
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="poseit-sim")
def main() -> None:
    """Simulate tactile grasps, and train and score models on simulated or recorded ones."""
