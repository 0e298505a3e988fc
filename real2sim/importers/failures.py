"""Which errors cost one episode, and which stop an import."""

from collections.abc import Iterator
from contextlib import contextmanager

from poseit_sim.errors import InputError, PoseItError


class BrokenEpisode(PoseItError):
    """Left out of the corpus, and listed among its failures."""


@contextmanager
def listed_if_broken(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BrokenEpisode(f"{name}: {error}") from error
    except OSError as error:
        # A disk that went away says nothing about the episode, and a failure would never be tried again.
        raise InputError(f"Cannot read {name}: {error}. The same command resumes from here.") from error
