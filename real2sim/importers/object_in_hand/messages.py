"""Topics of a ROS 1 bag, decoded with the definitions that the bag itself holds."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.rosbag1 import Reader, ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore


class Bag:
    """Only the definitions of the wanted topics are parsed, so an odd one on another topic does no harm."""

    def __init__(self, reader: Reader, topics: Collection[str]) -> None:
        self._reader = reader
        self._connections = [each for each in reader.connections if _absolute(each.topic) in topics]
        self._types = {_absolute(each.topic): each.msgtype for each in self._connections}
        self._store = get_typestore(Stores.EMPTY)
        for msgtype, text in {each.msgtype: each.msgdef.data for each in self._connections}.items():
            self._store.register(get_types_from_msg(text, msgtype))

    def messages(
        self, topics: Collection[str], start: int | None = None, stop: int | None = None
    ) -> Iterator[tuple[str, int, bytes]]:
        """Each message's topic, its time in the bag in nanoseconds, and its bytes."""
        if connections := [each for each in self._connections if _absolute(each.topic) in topics]:
            for connection, time, data in self._reader.messages(connections, start, stop):
                yield _absolute(connection.topic), time, data

    def decode(self, topic: str, data: bytes) -> Any:
        return self._store.deserialize_ros1(data, self._types[topic])


@contextmanager
def open_bag(path: Path, topics: Collection[str]) -> Iterator[Bag]:
    """A damaged bag raises ``ValueError``, whether on opening or later."""
    try:
        with Reader(path) as reader:
            yield Bag(reader, topics)
    except (ReaderError, SerdeError, TypesysError, AssertionError, RuntimeError, UnicodeError) as error:
        raise ValueError(f"{path.name} is damaged or cut short: {error}") from error


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")
