"""Commands that look into a corpus."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, json_option, report_corpus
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
        raise InputError(f"{corpus} is damaged: {faults}.")
    report_corpus(as_json, opened.summary() | {"verified": verify})


@click.command()
@click.argument("corpus", type=PATH)
@click.option("--episode", default="0", show_default=True, help="A position, counted from 0, or a name.")
@click.option("--out", type=PATH, required=True, help="A new .png (contact sheet) or .mp4 (film).")
def view(corpus: Path, episode: str, out: Path) -> None:
    """Draw one episode as a contact sheet or a film."""
    from poseit_sim.corpus import Corpus, viewing
    from poseit_sim.corpus.files import require_new_file, write_atomically

    if out.suffix.lower() not in (".png", ".mp4"):
        raise unknown_choice("file type", out.suffix, (".png", ".mp4"))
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
    if out.suffix.lower() == ".mp4":
        write_atomically(out, viewing.film(chosen, opened.origin))
    else:
        write_atomically(out, viewing.png(viewing.contact_sheet(chosen, opened.origin)))
    click.echo(f"Wrote {opened.origin} episode {chosen.name} to {out}")
