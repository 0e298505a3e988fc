"""The stretch of each episode's images that is compared."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from poseit_sim.corpus import Episode

PICTURES = ("tactile", "rgb", "side_rgb", "top_rgb")


def with_windows(episodes: Sequence[Episode], shared: Collection[str]) -> tuple[list[Episode], str]:
    """Copies whose pictures are cut to a window, and that window in words.

    Clips get one duration, since their lengths differ between corpora whatever they show.
    """
    episodes = [
        replace(each, streams={name: stream for name, stream in each.streams.items() if len(stream)})
        for each in episodes
    ]
    if all("shake" in episode.phases for episode in episodes):
        spans = [(0.0, episode.phases["shake"]) for episode in episodes]
        about = "from the start to the shake"
    elif "tactile" in shared:
        times = [episode["tactile"].times if "tactile" in episode else [0] for episode in episodes]
        starts = [each.meta.get("grip_time", own[0]) for each, own in zip(episodes, times, strict=True)]
        ends = [own[-1] for own in times]
        seconds = min(
            (end - start for start, end in zip(starts, ends, strict=True) if end > start), default=0
        )
        spans = [(start, np.nextafter(start + seconds, np.inf)) for start in starts]
        about = f"for {seconds:.2f} s, from the start of a clip or from the closing of a cycle's jaws"
    else:
        spans, about = [(0.0, np.inf)] * len(episodes), "over the whole episode"
    return [_windowed(episode, *span) for episode, span in zip(episodes, spans, strict=True)], about


def _windowed(episode: Episode, start: float, stop: float) -> Episode:
    streams = dict(episode.streams)
    for name in filter(streams.__contains__, PICTURES):
        stream = streams[name]
        # With sparse frames, the latest one before the start may be from before contact.
        first = min(int(np.searchsorted(stream.times, start)), len(stream) - 1)
        last = max(int(np.searchsorted(stream.times, stop)) - 1, first)
        streams[name] = stream.between(stream.times[first], np.nextafter(stream.times[last], np.inf))
    return replace(episode, streams=streams)
