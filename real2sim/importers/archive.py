"""Read single members of a ZIP archive of any size, also one whose download was cut short.

``zipfile`` holds every member's record in memory, in every process, and needs the archive's end. Here the
records are streamed, and a caller keeps only the positions of those that it will want again.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

MAX_MEMBERS = 100_000_000
_LOCAL, _CENTRAL, _END, _END_64_LOCATOR = b"PK\3\4", b"PK\1\2", b"PK\5\6", b"PK\6\7"
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_CENTRAL_HEADER = struct.Struct("<4s4xHH4xIIIHHH8xI")
_END_RECORD = struct.Struct("<12xII2x")
_END_64_RECORD = struct.Struct("<32xQQQ")
_LOCATOR = struct.Struct("<4s4xQ4x")
_TRAILER = b"PK\7\x08"
# With 32-bit and 64-bit sizes, and with the signature of the next record.
_TRAILER_LAYOUTS = (struct.Struct("<4xIII4s"), struct.Struct("<4xIQQ4s"))
_TRAILER_REACH = _TRAILER_LAYOUTS[-1].size
_SEARCH_BYTES = 2**16
_LONGEST_COMMENT = 2**16
_IN_ZIP64_FIELD = 0xFFFFFFFF
_ENCRYPTED, _SIZES_FOLLOW_DATA = 1, 8
_STORED, _DEFLATED = 0, 8


class ArchiveError(ValueError):
    """The archive, or one member of it, cannot be read."""


class Member(NamedTuple):
    """``records(file, start, stop)`` finds it again. Its local header is at ``offset``."""

    name: str
    start: int
    stop: int
    flags: int
    method: int
    crc: int
    size: int
    packed_size: int
    offset: int


def directory_span(file: BinaryIO) -> tuple[int, int] | None:
    """Where the central directory starts and stops; ``None`` if the archive's end is missing."""
    length = file.seek(0, os.SEEK_END)
    file.seek(max(length - _LONGEST_COMMENT - _END_RECORD.size - _LOCATOR.size, 0))
    tail = file.read()
    end = tail.rfind(_END)
    if end < 0 or end + _END_RECORD.size > len(tail):
        return None
    size, start = _END_RECORD.unpack_from(tail, end)
    if end >= _LOCATOR.size and tail.startswith(_END_64_LOCATOR, end - _LOCATOR.size):
        position = _LOCATOR.unpack_from(tail, end - _LOCATOR.size)[1]
        if position + _END_64_RECORD.size > length:
            return None
        file.seek(position)
        members, size, start = _END_64_RECORD.unpack(file.read(_END_64_RECORD.size))
        if members > MAX_MEMBERS:
            raise ArchiveError(f"it states {members:,} members, and the limit is {MAX_MEMBERS:,}")
    file.seek(min(start, length))
    return (start, start + size) if file.read(4) in (_CENTRAL, _END) else None


def records(file: BinaryIO, start: int, stop: int) -> Iterator[Member]:
    """The members between two positions, of the central directory or of the archive's body.

    In the body they end without an error at the first member that is not whole.
    """
    file.seek(start)
    signature = file.read(4)
    if signature not in (_LOCAL, _CENTRAL, _END):
        raise ArchiveError("it is not a ZIP archive. A download over its quota saves a web page instead")
    file.seek(start)
    return (_local_records if signature == _LOCAL else _central_records)(file, start, stop)


def body_ends_at(file: BinaryIO, position: int) -> bool:
    """Whether the central directory starts here, so that no member is missing."""
    file.seek(position)
    return file.read(4) == _CENTRAL


def read_member(file: BinaryIO, member: Member, limit: int) -> bytes:
    """Up to ``limit`` bytes of a member. A member that fits is checked against its CRC."""
    if member.flags & _ENCRYPTED or member.method not in (_STORED, _DEFLATED):
        raise ArchiveError("it is encrypted or not compressed with deflate; import an unpacked copy")
    file.seek(min(member.offset, os.fstat(file.fileno()).st_size))
    header = file.read(_LOCAL_HEADER.size)
    if len(header) < _LOCAL_HEADER.size or not header.startswith(_LOCAL):
        raise ArchiveError("it is not where the archive's directory says")
    file.seek(sum(_LOCAL_HEADER.unpack(header)[-2:]), os.SEEK_CUR)
    data = file.read(min(member.packed_size, 2 * limit))
    if member.method == _DEFLATED:
        try:
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, limit)
        except zlib.error as error:
            raise ArchiveError("it is damaged in the archive") from error
    if member.size <= limit and zlib.crc32(data) != member.crc:
        raise ArchiveError("it is damaged in the archive")
    return data[:limit]


def _central_records(file: BinaryIO, start: int, stop: int) -> Iterator[Member]:
    while start < stop:
        header = file.read(_CENTRAL_HEADER.size)
        if len(header) < _CENTRAL_HEADER.size or not header.startswith(_CENTRAL):
            raise ArchiveError(f"its directory is damaged at byte {start}")
        _, flags, method, crc, packed, size, name, extra, comment, offset = _CENTRAL_HEADER.unpack(header)
        rest = file.read(name + extra + comment)
        end = start + len(header) + len(rest)
        places = _widened([size, packed, offset], rest[name : name + extra])
        yield Member(rest[:name].decode(errors="replace"), start, end, flags, method, crc, *places)
        start = end


def _local_records(file: BinaryIO, start: int, stop: int) -> Iterator[Member]:
    while start + _LOCAL_HEADER.size <= stop:
        file.seek(start)
        signature, flags, method, crc, packed, size, name, extra = _LOCAL_HEADER.unpack(
            file.read(_LOCAL_HEADER.size)
        )
        if signature != _LOCAL or start + _LOCAL_HEADER.size + name + extra > stop:
            return
        rest = file.read(name + extra)
        if not flags & _SIZES_FOLLOW_DATA:
            size, packed = _widened([size, packed], rest[name:])
            end = file.tell() + packed
        elif trailer := _find_trailer(file):
            crc, packed, size, end = trailer
        else:
            return
        if end > stop:
            return
        text = rest[:name].decode(errors="replace")
        yield Member(text, start, end, flags, method, crc, size, packed, start)
        start = end


def _find_trailer(file: BinaryIO) -> tuple[int, int, int, int] | None:
    """The CRC, packed size, size and end of a member that was written to a pipe, and states them last.

    Data can hold the trailer's signature by chance, but not followed by its own distance from the start.
    """
    start = position = file.tell()
    while len(chunk := file.read(_SEARCH_BYTES)) >= _TRAILER_REACH:
        searched = len(chunk) - _TRAILER_REACH + 1
        found = -1
        while 0 <= (found := chunk.find(_TRAILER, found + 1)) < searched:
            for layout in _TRAILER_LAYOUTS:
                crc, packed, size, following = layout.unpack_from(chunk, found)
                if packed == position + found - start and following in (_LOCAL, _CENTRAL):
                    return crc, packed, size, position + found + layout.size - len(following)
        position = file.seek(position + searched)
    return None


def _widened(values: list[int], extra: bytes) -> list[int]:
    """Values too large for their fields are in the ZIP64 block of ``extra``, in the same order."""
    if _IN_ZIP64_FIELD not in values:
        return values
    try:
        position = 0
        while not extra.startswith(b"\1\0", position):
            position += 4 + struct.unpack_from("<H", extra, position + 2)[0]
        wide = iter(struct.unpack_from(f"<{values.count(_IN_ZIP64_FIELD)}Q", extra, position + 4))
    except struct.error as error:
        raise ArchiveError("a ZIP64 record is damaged") from error
    return [next(wide) if value == _IN_ZIP64_FIELD else value for value in values]
