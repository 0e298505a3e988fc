"""poseit-sim generate."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from poseit_sim.cli.common import PATH, json_option, ray_option, report_corpus, workers_option

_ABOUT_OUT = "OUT is a new or empty folder. The same command resumes a corpus, and more episodes extend it."


@click.group()
def generate() -> None:
    """Simulate episodes into a corpus."""


def _rig_command(default_objects: str) -> Callable[[Callable[..., None]], click.Command]:
    """A subcommand with the options that both rigs take."""
    objects = (
        f"Sets (poseit, ycb, procedural), names and mesh paths, by commas.  [default: {default_objects}]"
    )
    decorators: list[Callable[[Any], Any]] = [
        generate.command(epilog=_ABOUT_OUT),
        click.argument("out", type=PATH),
        click.option("--episodes", type=int, required=True, help="How many the corpus has in the end."),
        click.option("--seed", type=int, default=0, show_default=True),
        workers_option,
        click.option("--shard", metavar="I/N", help="Make only part I of N, from 0, for `poseit-sim join`."),
        click.option("--objects", help=objects),
        click.option(
            "--mesh-unit", type=click.Choice(["m", "cm", "mm"]), help="The unit of your own meshes."
        ),
        click.option(
            "--ycb-textures", metavar="FOLDER", help="Textured YCB scans, or 'fetched' after `assets fetch`."
        ),
        click.option("--config", type=PATH, help="A TOML file of settings, which these options override."),
        json_option,
        ray_option,
    ]

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


@_rig_command("poseit")
@click.option("--branch", is_flag=True, default=None, help="Also store each grasp's outcome in all 16 poses.")
def poseit(**options: Any) -> None:
    """Grasp, pose, shake and retract on PoseIt's rig."""
    from poseit_sim.generation import PoseItSettings, generate_poseit

    _run(generate_poseit, PoseItSettings, **options)


@_rig_command("poseit,ycb")
def lifts(**options: Any) -> None:
    """Film one second of a lift with any make of GelSight, to pretrain the slip task."""
    from poseit_sim.generation import LiftSettings, generate_lifts

    _run(generate_lifts, LiftSettings, **options)


@_rig_command("ObjectInHand's seven")
def in_hand(**options: Any) -> None:
    """Turn objects in a Shadow hand with BioTac tips, before an RGB-D camera."""
    from poseit_sim.generation import InHandSettings, generate_in_hand

    _run(generate_in_hand, InHandSettings, **options)


def _run(
    write: Callable[..., Any],
    kind: type,
    out: Path,
    episodes: int,
    seed: int,
    workers: int | None,
    shard: str | None,
    config: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    from poseit_sim.validation import settings_from_file

    settings: Any = settings_from_file(kind, config) if config else kind()
    settings = replace(settings, **{name: value for name, value in options.items() if value is not None})
    report_corpus(as_json, write(out, episodes, settings, seed, workers, shard=shard).summary())
