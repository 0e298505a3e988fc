"""All that a fit may read. The estimators get these copies, never the corpus."""

import numpy as np

from poseit_sim.corpus import Corpus, Episode
from poseit_sim.corpus.files import FORMAT_VERSION
from poseit_sim.corpus.fitted import Fitted
from poseit_sim.errors import InputError

SHAKE_WRENCH = "shake_wrench"
_HAND_STREAMS = ("depth", "electrodes", "pressure", "touching", "joints", "fingertips", "camera_T_hand")
_HAND_OUTCOMES = ("hand_T_object", "object_points")
_CYCLE_STREAMS = ("wrench", "gripper_width")


def is_in_hand(episode: Episode) -> bool:
    return "camera_T_hand" in episode and "fingertips" in episode


def is_cycle(episode: Episode) -> bool:
    return "shake" in episode.phases and "wrench" in episode


def open_episodes(corpus: Corpus, protocol: str | None) -> tuple[list[Episode], Fitted]:
    """With a protocol, its training side. With none, every episode, without the objects' true poses."""
    about = (FORMAT_VERSION, corpus.path.name, corpus.digest, corpus.origin)
    if protocol is None:
        episodes, record = list(corpus), Fitted(*about, "no labels", len(corpus))
    else:
        episodes, named, hashes = _training_side(corpus, protocol)
        record = Fitted(*about, "training episodes only", len(episodes), named, hashes)
    return [_unlabelled(episode, training=protocol is not None) for episode in episodes], record


def _training_side(corpus: Corpus, protocol: str) -> tuple[list[Episode], str, tuple[str, ...]]:
    """Of the first fold, or for the hand of each object's one fold."""
    from poseit_sim.harness.checkpoints import episode_hashes
    from poseit_sim.harness.splits import split
    from poseit_sim.harness.tasks import IN_HAND, task_named

    task = IN_HAND if is_in_hand(corpus[0]) else "stability" if is_cycle(corpus[0]) else "slip"
    examples = task_named(task).examples(corpus)
    used = split(task, examples, protocol, "quick")
    scored = {examples[at].episode.name for at in used.scored}
    training = (examples[at] for fold in used.folds for at in fold.train)
    kept = list({each.episode.name: each for each in training if each.episode.name not in scored}.values())
    if not kept:
        raise InputError(
            f"The protocol {protocol} scores every episode, so it leaves none to fit to. "
            "Choose another, or leave out --training."
        )
    hashes = tuple(f"{each:016x}" for each in episode_hashes(kept))
    return [each.episode for each in kept], f"{task}, {protocol}", hashes


def _unlabelled(episode: Episode, training: bool) -> Episode:
    """A clip keeps its first frame. A cycle ends at the shake, whose wrench is set apart for `fit_shake`."""
    names = _HAND_STREAMS + _HAND_OUTCOMES * training if is_in_hand(episode) else ()
    streams, phases = {name: episode[name] for name in names if name in episode}, {}
    for name in ("tactile_reference", "tactile"):
        if name in episode and len(frames := episode[name]):
            streams[name] = frames.between(frames.times[0], np.nextafter(frames.times[0], np.inf))
    if is_cycle(episode):
        phases["shake"] = shake = episode.phases["shake"]
        streams |= {name: episode[name].between(0, shake) for name in _CYCLE_STREAMS if name in episode}
        streams[SHAKE_WRENCH] = episode["wrench"].between(*episode.span("shake"))
    return Episode(episode.name, episode.meta, {}, phases, streams)
