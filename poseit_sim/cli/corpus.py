"""Commands that look into, join and export corpora."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, json_option, report, report_corpus
from poseit_sim.errors import InputError, unknown_choice


@click.command()
@click.argument("corpus", type=PATH)
@click.option("--verify", is_flag=True, help="Read every shard, and name any that is truncated or altered.")
@json_option
def info(corpus: Path, verify: bool, as_json: bool) -> None:
    """Show a corpus's origin, labels, streams and digest."""
    from poseit_sim.corpus import Corpus

    opened = Corpus(corpus)
    if verify and (damaged := opened.damaged_shards()):
        faults = "; ".join(f"{name} is {fault}" for name, fault in damaged.items())
        raise InputError(
            f"{corpus} is damaged: {faults}. "
            "The command that generated or imported it makes a shard again once it has been moved away."
        )
    report_corpus(as_json, opened.summary() | {"verified": verify})


@click.command()
@click.argument("corpus", type=PATH)
@click.option("--episode", default="0", show_default=True, help="A position, counted from 0, or a name.")
@click.option("--out", type=PATH, required=True, help="A new .png (contact sheet), .mp4 or .webp (film).")
def view(corpus: Path, episode: str, out: Path) -> None:
    """Draw one episode as a contact sheet or a film."""
    from poseit_sim.corpus import Corpus, viewing
    from poseit_sim.corpus.files import require_new_file, write_atomically

    if (suffix := out.suffix.lower()) not in (suffixes := (".png", *viewing.FILM_FORMATS)):
        raise unknown_choice("file type", out.suffix, suffixes)
    require_new_file(out)
    opened = Corpus(corpus)
    if episode.isdecimal() and int(episode) < len(opened):
        chosen = opened[int(episode)]
    elif named := next((each for each in opened if each.name == episode), None):
        chosen = named
    else:
        raise InputError(
            f"Unknown episode {episode!r}. Give a position from 0 to {len(opened) - 1}, or a name."
        )
    if suffix in viewing.FILM_FORMATS:
        write_atomically(out, viewing.film(chosen, opened.origin, suffix))
    else:
        write_atomically(out, viewing.png(viewing.contact_sheet(chosen, opened.origin)))
    click.echo(f"Wrote {opened.origin} episode {chosen.name} to {out}")


@click.command()
@click.argument("parts", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="A new or empty folder.")
@json_option
def join(parts: tuple[Path, ...], out: Path, as_json: bool) -> None:
    """Join the folders that generate --shard made into one corpus."""
    from poseit_sim.corpus import join_parts

    report_corpus(as_json, join_parts(parts, out).summary())


@click.command()
@click.argument("kind", type=click.Choice(["lerobot", "minari"], case_sensitive=False))
@click.argument("corpus", type=PATH)
@click.argument("out", type=PATH)
@click.option("--streams", default="", metavar="A,B,...", help="[default: all that every episode has]")
@click.option("--fps", type=int, help="Resample to this rate.  [default: one step for each stored frame]")
@json_option
def export(kind: str, corpus: Path, out: Path, streams: str, fps: int | None, as_json: bool) -> None:
    """Write a corpus as a LeRobot v3 or Minari dataset, in the new folder OUT."""
    from poseit_sim.corpus.export import export_lerobot, export_minari

    write = export_lerobot if kind == "lerobot" else export_minari
    done = write(corpus, out, [name.strip() for name in streams.split(",") if name.strip()], fps)
    lines = ["Wrote {episodes} {origin} episodes, {steps} steps, to {path}".format(**done)]
    if done["left_out"]:
        lines.append(f"Left out, since episodes lack them or differ in shape: {', '.join(done['left_out'])}")
    report(as_json, done, "\n".join(lines))
