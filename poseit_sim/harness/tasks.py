"""Tasks: which episodes count, what a model may read of each, and what it must predict."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from poseit_sim.corpus import Corpus, Episode, Stream
from poseit_sim.corpus.episode import TRUTH_PREFIX
from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.errors import InputError, require_within, unknown_choice
from poseit_sim.harness import metrics
from poseit_sim.models import Readings
from poseit_sim.models.registry import IN_HAND

POSES = range(1, 17)
_GONE = ("drop", "not_present")
# Keeps a frame that lies on the window's edge, whatever the rounding.
_EDGE_SECONDS = 1e-6
_SENSED_IN_HAND = ("rgb", "depth", "electrodes", "fingertips", "camera_T_hand")


@dataclass(frozen=True)
class Example:
    """One episode, or one ``frame`` of it. A model reads the times from ``start`` to just before ``stop``."""

    episode: Episode
    target: float | list[float]
    start: float
    stop: float
    frame: int | None = None

    @property
    def id(self) -> str:
        return self.episode.name + ("" if self.frame is None else f"/{self.frame}")

    @property
    def object(self) -> str:
        return str(self.episode.meta["object"])

    @property
    def grasp(self) -> str:
        return str(self.episode.meta.get("grasp", self.id))

    @property
    def pose_target(self) -> float:
        """1 if the grasp held in the pose phase; NaN where that phase has no label."""
        return float(self.episode.labels["pose"] == "pass") if "pose" in self.episode.labels else np.nan


@dataclass(frozen=True)
class Task:
    """A question to ask of a corpus.

    Attributes:
        name: As on the command line.
        needs: What an episode must have, for messages.
        select: Episodes and a window in seconds -> the examples.
        columns: The prediction file's columns after ``id``.
        measure: Targets, predictions and their weights -> each metric's terms.
        meta: The keys of an episode's meta that a model may read.
        streams: The streams that a model may read; by default all but the simulator's truth.
    """

    name: str
    needs: str
    select: Callable[[list[Episode], float | None], list[Example]]
    columns: tuple[str, ...] = ("p_stable",)
    measure: Callable[[np.ndarray, np.ndarray, np.ndarray], dict[str, metrics.Terms]] = metrics.classification
    meta: tuple[str, ...] = ()
    streams: tuple[str, ...] = ()

    def examples(
        self, corpus: Corpus, window: float | None = None, objects: str | Sequence[str] | None = None
    ) -> list[Example]:
        if window is not None and self.name != "slip":
            raise InputError(f"A window is for the slip task. The {self.name} task takes none.")
        examples = self.select(list(corpus) if objects is None else _holding(corpus, objects), window)
        if not examples:
            raise InputError(
                f"No episode of {corpus.path} suits the {self.name} task, which needs {self.needs}."
            )
        name, count = Counter(example.id for example in examples).most_common(1)[0]
        if count > 1:
            raise InputError(f"{corpus.path} has {count} episodes named {name!r}. Names must be unique.")
        if nameless := [example.id for example in examples if "object" not in example.episode.meta]:
            raise InputError(f"Episode {nameless[0]!r} has no object in its meta, which splits need.")
        return examples

    def readings(self, example: Example) -> Readings:
        episode = example.episode
        allowed = self.streams or [name for name in episode.streams if not name.startswith(TRUTH_PREFIX)]
        return Readings(
            streams=_CutStreams(example, [name for name in allowed if name in episode]),
            meta={key: episode.meta[key] for key in self.meta if key in episode.meta},
            phases={
                phase: max(start - example.start, 0.0)
                for phase, start in episode.phases.items()
                if start < example.stop
            },
        )


@dataclass(frozen=True, eq=False)
class _CutStreams(Mapping[str, Stream]):
    _example: Example
    _names: list[str]

    def __getitem__(self, name: str) -> Stream:
        if name not in self._names:
            raise KeyError(f"No stream {name!r} here. The task gives: {', '.join(self._names)}")
        return self._example.episode[name].between(self._example.start, self._example.stop)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _holding(corpus: Corpus, objects: str | Sequence[str]) -> list[Episode]:
    names = [name.strip() for name in objects.split(",")] if isinstance(objects, str) else objects
    episodes = list(corpus)
    known = {str(episode.meta.get("object")) for episode in episodes}
    wanted = [name if name in known else PAPER_OBJECTS.get(name, name) for name in names]
    if unknown := [name for name in wanted if name not in known]:
        raise unknown_choice("object", unknown[0], sorted(known))
    return [episode for episode in episodes if str(episode.meta.get("object")) in wanted]


def _still_held(episode: Episode, *phases: str) -> bool:
    return all(phase in episode.phases and episode.labels.get(phase) not in _GONE for phase in phases)


def _stability(episodes: list[Episode], window: float | None) -> list[Example]:
    return [
        Example(episode, float(episode.labels["shake"] == "pass"), 0.0, episode.phases["shake"])
        for episode in episodes
        if _still_held(episode, "grasp", "pose") and episode.labels.get("shake") in ("pass", "slip", "drop")
    ]


def _pose_selection(episodes: list[Episode], window: float | None) -> list[Example]:
    return [
        Example(
            episode,
            [float(episode.branches[pose]["shake"] == "pass") for pose in POSES],
            *episode.span("grasp"),
        )
        for episode in episodes
        if _still_held(episode, "grasp") and set(episode.branches) == set(POSES)
    ]


def _slip(episodes: list[Episode], window: float | None) -> list[Example]:
    """A window of one duration from every clip, since a clip's length can give its label away."""
    clips = [clip for clip in map(_whole_clip, episodes) if clip and _frames_in(clip) > 1]
    if not clips:
        return []
    shortest = min(clip.stop - clip.start for clip in clips)
    if window is not None:
        require_within("The window, which every clip must fill,", window, 0.001, shortest, "s")
    duration = min(window + _EDGE_SECONDS, shortest) if window else shortest
    windows = (replace(clip, stop=min(clip.start + duration, clip.stop)) for clip in clips)
    return [example for example in windows if _frames_in(example) > 1]


def _whole_clip(episode: Episode) -> Example | None:
    """The first phase. A simulated one is read from the closing of the jaws, as recorded clips are."""
    phase = min(episode.phases, key=episode.phases.__getitem__, default="")
    label = episode.labels.get(phase, "not_present")
    if label == "not_present" or "tactile" not in episode or not len(episode["tactile"]):
        return None
    start, stop = episode.span(phase)
    if np.isinf(stop):
        stop = episode["tactile"].times[-1] + _EDGE_SECONDS
    return Example(episode, float(label == "pass"), episode.meta.get("grip_time", start), float(stop))


def _frames_in(example: Example) -> int:
    return len(example.episode["tactile"].between(example.start, example.stop))


def _in_hand_frames(episodes: list[Episode], window: float | None) -> list[Example]:
    examples = []
    for episode in (each for each in episodes if "hand_T_object" in each):
        truth = episode["hand_T_object"]
        lengths = dict.fromkeys(_SENSED_IN_HAND, len(truth)) | {"object_points": 1}
        for name, length in lengths.items():
            if name not in episode or len(episode[name]) != length:
                raise InputError(f"Episode {episode.name!r} needs {length} samples of the stream {name}.")
        frames = enumerate(zip(truth[:].tolist(), truth.times.tolist(), strict=True))
        examples += [Example(episode, pose, 0.0, time + _EDGE_SECONDS, at) for at, (pose, time) in frames]
    return examples


TASKS = {
    task.name: task
    for task in (
        Task(
            "stability",
            needs="a labelled shake, with the object still held when it starts",
            select=_stability,
            meta=("grip_force", "grip_time", "pose"),
        ),
        Task(
            "slip",
            needs="a labelled clip or lift with two or more tactile frames",
            select=_slip,
            streams=("tactile",),
        ),
        Task(
            "pose-selection",
            needs="a lifted grasp that was branched into all 16 poses",
            select=_pose_selection,
            columns=tuple(f"pose_{pose}" for pose in POSES),
            measure=metrics.first_choice,
            meta=("grip_force", "grip_time"),
        ),
        Task(
            IN_HAND,
            needs="the object's pose in the hand, as from `poseit-sim generate in-hand`",
            select=_in_hand_frames,
            columns=("x", "y", "z", "qx", "qy", "qz", "qw"),
            measure=metrics.pose_errors,
            meta=("object",),
            streams=(*_SENSED_IN_HAND, "touching", "pressure", "joints", "object_points"),
        ),
    )
}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise unknown_choice("task", name, TASKS)
    return TASKS[name]
