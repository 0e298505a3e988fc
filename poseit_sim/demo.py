"""The main job on built-in assets, ending in one self-contained page."""

from base64 import b64encode
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from poseit_sim.corpus import LABELS, Corpus, Episode
from poseit_sim.corpus.files import write_atomically
from poseit_sim.corpus.viewing import film, frame_strip, png, wrench_plot
from poseit_sim.errors import InputError
from poseit_sim.generation import PoseItEpisodes, PoseItSettings, Recording, generate_poseit
from poseit_sim.harness import bench
from poseit_sim.paths import ASSETS

REPORT = "report.html"
_CORPUS = "corpus"
_SEED = 0
_SETTINGS = PoseItSettings(objects=("poseit", "ycb"))
_FILMED = Recording(rate=15, until="retract", cameras=("front", "side"), camera_size=(480, 480))
_TEXTURED = ("flashlight", "rubikCube", "woodHouse1")
_WIDE_TURNS = (5, 6, 10, 11, 13, 14, 15)
_GENERATOR_TAG = '<meta name="generator" content="poseit-sim demo">'


def run_demo(out: Path, episodes: int, workers: int | None) -> dict[str, Any]:
    """Returns the result of `bench`. Running it again reuses the corpus."""
    _require_own_folder(out)
    corpus = generate_poseit(out / _CORPUS, episodes, _SETTINGS, _SEED, workers)
    result = bench("stability", corpus, workers=workers)
    write_atomically(out / REPORT, _page(corpus, _showpiece(corpus), result).encode())
    return result


def _require_own_folder(out: Path) -> None:
    for entry in sorted(out.iterdir()) if out.exists() else ():
        is_our_report = entry.name == REPORT and _GENERATOR_TAG.encode() in entry.read_bytes()
        if entry.name != _CORPUS and not is_our_report:
            raise InputError(
                f"{out} holds something other than a demo, such as {entry.name!r}. "
                "Choose a new or empty folder."
            )


def _showpiece(corpus: Corpus) -> Episode:
    """An episode with much to see, simulated again with its whole cycle filmed."""

    def interest(episode: Episode) -> tuple[bool, bool, bool, bool]:
        held, slipped = episode.labels["retract"] in ("pass", "slip"), episode.labels["shake"] == "slip"
        return held, episode.meta["object"] in _TEXTURED, slipped, episode.meta["pose"] in _WIDE_TURNS

    index = int(max(corpus, key=interest).name.rpartition("-")[2])
    return PoseItEpisodes(replace(_SETTINGS, recording=_FILMED), _SEED)(index)


def _page(corpus: Corpus, episode: Episode, result: dict[str, Any]) -> str:
    pages = Environment(loader=FileSystemLoader(ASSETS / "pages"), autoescape=True, undefined=StrictUndefined)
    media = {
        "film": film(episode, corpus.origin),
        "tactile": png(frame_strip(episode, "tactile", 6)),
        "wrench": png(wrench_plot(episode, corpus.origin)),
    }
    return pages.get_template("demo.html").render(
        corpus=corpus,
        episode=episode,
        result=result,
        label_names=LABELS,
        media={name: b64encode(data).decode() for name, data in media.items()},
    )
