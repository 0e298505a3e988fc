"""Commands that look into a corpus."""

from pathlib import Path

import click

from poseit_sim.cli.common import PATH, json_option, report_corpus
from poseit_sim.errors import InputError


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
