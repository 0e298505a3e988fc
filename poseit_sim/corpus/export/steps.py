"""A corpus's episodes as steps with observations, actions and rewards, which both formats expect."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from gymnasium import spaces
from tqdm import tqdm

from poseit_sim.corpus.encoding import COLOUR_ENCODINGS
from poseit_sim.corpus.episode import TRUTH_PREFIX, Episode
from poseit_sim.corpus.reading import Corpus, leading_stream
from poseit_sim.corpus.recording import ACTION, OUTCOMES
from poseit_sim.corpus.spaces import described, widest_box
from poseit_sim.errors import InputError, PoseItError, require_within, unknown_choice

_COMMANDED = ("joints", "gripper_width")
_MAX_FPS = 1000


@dataclass(frozen=True)
class Steps:
    """T steps between T + 1 moments. ``actions`` has T rows, or for a rig one more, which stays in place.

    ``positions`` says which sample of each exported stream is the latest at each moment.
    """

    episode: Episode
    times: np.ndarray
    positions: dict[str, np.ndarray]
    actions: dict[str, np.ndarray]
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray

    def values(self, stream: str) -> np.ndarray:
        return self.episode[stream][self.positions[stream]]

    def files(self, stream: str) -> list[bytes]:
        """A colour stream's JPEG or PNG files as they are stored, so that nothing is lost a second time."""
        return self.episode[stream].samples.encoded(self.positions[stream])


class Table:
    """What is exported of a corpus.

    Attributes:
        layouts: The exported streams: those asked for, or all with one shape in every episode.
        left_out: The streams that some episodes lack, or have in another shape.
        policy: The settings of ``RecordCorpus``, if it made the corpus.
    """

    def __init__(self, corpus: Corpus | str | Path, streams: Sequence[str], fps: int | None) -> None:
        self.corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
        self.policy = self.corpus.manifest.settings.get("policy")
        if fps is not None:
            require_within("The frame rate", fps, 1, _MAX_FPS, "frames a second")
            if self.policy:
                raise InputError("A policy's steps are exported as they were taken. Leave out --fps.")
        self._fps = fps
        common, self.left_out = _common_layouts(self.corpus)
        self._commanded = [name for name in _COMMANDED if name in common and len(common[name]["shape"]) < 2]
        for name in (*self.policy["actions"], *OUTCOMES) if self.policy else ():
            del common[name]
        for name in streams:
            if name not in common:
                raise unknown_choice("stream", name, common)
        self.layouts = {name: common[name] for name in streams or common}
        self.observed = [name for name in self.layouts if not name.startswith(TRUTH_PREFIX)]
        if not self.observed:
            raise InputError(f"{self.corpus.path} has no sensor's stream with one shape in every episode.")
        self._leader = leading_stream({name: self.layouts[name] for name in self.observed})

    @property
    def fps(self) -> int:
        """Unless one was asked for, the whole number nearest to the first episode's rate."""
        gaps = np.diff(np.unique(self.corpus[0][self._leader].times))
        return self._fps or (max(round(1 / gaps.mean()), 1) if len(gaps) else 1)

    def is_colour(self, stream: str) -> bool:
        return self.layouts[stream]["encoding"] in COLOUR_ENCODINGS

    def space(self, stream: str) -> spaces.Space:
        if self.policy:
            return described((self.policy["observations"] | self.policy["actions"])[stream])
        return widest_box(self.layouts[stream]["shape"], self.layouts[stream]["dtype"])

    def steps(self, progress: bool) -> Iterator[Steps]:
        return map(self._steps, tqdm(self.corpus, unit="episode", disable=not progress))

    def summary(self, out: str | Path, frames: int) -> dict[str, Any]:
        about = {"path": str(out), "origin": self.corpus.origin, "episodes": len(self.corpus)}
        return about | {"steps": frames, "streams": list(self.layouts), "left_out": self.left_out}

    def _steps(self, episode: Episode) -> Steps:
        times = episode[self._leader].times
        if self._fps:
            end = max(episode[name].times[-1] for name in self.layouts)
            times = np.arange(int(max(end, 0) * self._fps + 1e-6) + 1) / self._fps
        positions = {name: episode[name].position_at(times) for name in self.layouts}
        if not self._fps:
            positions[self._leader] = np.arange(len(times))
        if self.policy:
            actions = {name: episode[name][:] for name in self.policy["actions"]}
            return Steps(episode, times, positions, actions, *(episode[name][:] for name in OUTCOMES))
        following = np.r_[times[1:], times[-1]]
        reached = [episode[name][episode[name].position_at(following)] for name in self._commanded]
        actions = {ACTION: np.column_stack(reached).astype(np.float32)} if reached else {}
        last = np.arange(1, len(times)) == len(times) - 1
        passed = set(episode.labels.values()) == {"pass"}
        return Steps(episode, times, positions, actions, last * float(passed), last, np.zeros_like(last))


@contextmanager
def new_folder(out: str | Path) -> Iterator[Path]:
    """A folder to fill, which becomes ``out`` only when it is whole."""
    out = Path(out).expanduser().resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists. Choose a new or empty folder.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-partial-") as scratch:
            (folder := Path(scratch, out.name)).mkdir()
            yield folder
            folder.replace(out)
    except OSError as error:
        raise PoseItError(f"Cannot write {out}: {error}") from error


def _common_layouts(corpus: Corpus) -> tuple[dict[str, dict[str, Any]], list[str]]:
    seen: dict[str, dict[str, Any]] = {}
    matches: dict[str, int] = {}
    for position in range(len(corpus)):
        for name, layout in corpus.layouts(position).items():
            first = seen.setdefault(name, layout)
            alike = layout["length"] > 0 and all(layout[key] == first[key] for key in ("shape", "dtype"))
            matches[name] = matches.get(name, 0) + alike
    common = {name: layout for name, layout in seen.items() if matches[name] == len(corpus)}
    return common, [name for name in seen if name not in common]
