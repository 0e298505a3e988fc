"""One corpus made in parts, such as by the tasks of a SLURM array."""

import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from poseit_sim.corpus.files import write_atomically
from poseit_sim.corpus.manifest import Part
from poseit_sim.corpus.reading import Corpus
from poseit_sim.corpus.shards import require_whole_length
from poseit_sim.corpus.writing import CorpusWriter, recipe_differences
from poseit_sim.errors import InputError


def parse_part(text: str, episodes: int) -> Part:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not match or int(match[1]) >= int(match[2]):
        raise InputError(f"A shard is I/N with I from 0 to N - 1, such as 0/4 to 3/4, not {text!r}.")
    if int(match[2]) > episodes:
        raise InputError(f"{episodes} episodes cannot be cut into {match[2]} parts. Ask for fewer parts.")
    return Part(number=int(match[1]), count=int(match[2]), episodes=episodes)


def join_parts(parts: Sequence[str | Path], out: str | Path) -> Corpus:
    """Make the corpus that one run would have made, from the folders of all its parts, in any order.

    The parts stay as they are. Their files are hard-linked where the disk allows, and otherwise copied.
    """
    ordered = _all_in_order([Corpus(part) for part in parts])
    shards = [(corpus.path, shard) for corpus in ordered for shard in corpus.manifest.shards]
    wanted = ordered[0].manifest.model_copy(update={"part": None, "shards": []})
    with closing(CorpusWriter(out, wanted)) as writer:
        joined = len(writer.manifest.shards)
        if writer.lost_shards() or writer.manifest.shards != [shard for _, shard in shards[:joined]]:
            raise InputError(
                f"{out} holds a corpus that is not of these parts. Choose a new or empty folder."
            )
        writer.claim()
        for folder, shard in shards[joined:]:
            try:
                (writer.folder / shard.file).hardlink_to(folder / shard.file)
            except OSError:
                write_atomically(writer.folder / shard.file, (folder / shard.file).read_bytes())
            writer.list_shard(shard)
    return Corpus(out)


def _all_in_order(corpora: list[Corpus]) -> list[Corpus]:
    if not corpora:
        raise InputError("There are no parts to join. Give the folder of each.")
    numbered: dict[int, Corpus] = {}
    recipes = []
    for corpus in corpora:
        manifest = corpus.manifest
        if (part := manifest.part) is None:
            raise InputError(f"{corpus.path} is a whole corpus, and not a part made with --shard.")
        recipes.append(manifest.recipe | {"shard": {"count": part.count, "episodes": part.episodes}})
        if differences := recipe_differences(recipes[0], recipes[-1]):
            raise InputError(f"{corpus.path} has other settings than {corpora[0].path}: {differences}.")
        if (other := numbered.setdefault(part.number, corpus)) is not corpus:
            raise InputError(f"{other.path} and {corpus.path} are both part {part.number}. Give one of them.")
        whole = all((corpus.path / shard.file).is_file() for shard in manifest.shards)
        if not whole or manifest.next_index != part.indices.stop:
            raise InputError(f"{corpus.path}, part {part}, is not finished. Run its command again.")
        for shard in manifest.shards:
            require_whole_length(corpus.path / shard.file)
        count = part.count
    if len(numbered) < count:
        first = next(number for number in range(count) if number not in numbered)
        raise InputError(f"Part {first}/{count} is missing. Only {len(numbered)} of {count} were given.")
    return [numbered[number] for number in range(count)]
