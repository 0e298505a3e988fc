"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from poseit_sim.errors import InputError

MAX_BYTES = 512 * 2**20
_HEADER_WITHIN_LINES = 50
_FORMULA_STARTS = ("=", "+", "-", "@", "'")
_DELIMITERS = ",;\t|"
_LINE = re.compile(r".*\n|.+")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)


class _Layout(NamedTuple):
    lines_above: int
    delimiter: str
    header: list[str]


@dataclass(frozen=True)
class Row:
    """The asked-for cells of one line, trimmed and not empty. ``where`` names the line in messages."""

    where: str
    cells: dict[str, str]

    def text(self, column: str) -> str:
        cell = self.cells[column]
        return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell

    def number(self, column: str) -> float:
        """A number with a decimal point or comma, or a percentage. Thousands are not separated."""
        cell = self.cells[column].replace(",", ".").replace("\N{MINUS SIGN}", "-")
        try:
            return float(cell[:-1]) / 100 if cell.endswith("%") else float(cell)
        except ValueError:
            raise InputError(f"{self.where}: {column} is {self.cells[column]!r}, not a number.") from None


def read_table(path: Path, columns: Sequence[str]) -> list[Row]:
    """Columns may come in any order and letter case, among others, and below a title."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. It should have the columns {', '.join(columns)}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    return list(parse_table(path.read_bytes(), str(path), columns))


def parse_table(data: bytes, file: str, columns: Sequence[str], numeric: bool = False) -> Iterator[Row]:
    """``read_table`` for a file's content. ``file`` names it in messages.

    A ``numeric`` table may lack its header or have other names in it, if it has just these columns, in order.
    """
    lines = _lines(data)
    layout = _find_header(file, lines, columns) or (numeric and _find_numbers(file, lines, columns))
    if not layout:
        found = f"It starts with {lines[0].strip()[:100]!r}" if lines else "It is empty, or is not text"
        raise InputError(f"{file} needs a header row with the columns {', '.join(columns)}. {found}.")
    skipped, delimiter, header = layout
    for line, cells in _cells(file, lines[skipped:], delimiter):
        if not any(cells) or (_names(cells[:1]) == header[:1] and _names(cells) == header):
            continue
        where = f"{file}, line {skipped + line}"
        if any(cells[len(header) :]):
            raise InputError(f"{where} has more cells than the header. Quote any cell with {delimiter!r}.")
        named = dict(zip(header, cells, strict=False))
        if empty := [column for column in columns if not named.get(column)]:
            raise InputError(f"{where} has no {empty[0]}: {lines[skipped + line - 1].strip()[:200]!r}.")
        yield Row(where, {column: named[column] for column in columns})


def parse_pairs(data: bytes, file: str, keys: Sequence[str]) -> dict[str, Row]:
    """A table with one of ``keys`` and its value on each line. Other lines, such as a header, are ignored.

    Each key that is present maps to a row whose one cell has the key's name.
    """
    lines = _lines(data)
    return max((_pairs(file, lines, delimiter, keys) for delimiter in _DELIMITERS), key=len)


def table_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which ``Row.text`` drops."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row
        )
    return text.getvalue().encode()


def _lines(data: bytes) -> list[str]:
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    return _LINE.findall(str(text or "").replace("\r\n", "\n").replace("\r", "\n"))


def _cells(file: str, lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{file} is not a CSV file: {error}.") from error


def _opening_rows(file: str, lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each of the first lines, split by each delimiter."""
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for delimiter in _DELIMITERS:
            for _, cells in _cells(file, [line], delimiter):
                yield number, delimiter, cells


def _find_header(file: str, lines: list[str], columns: Sequence[str]) -> _Layout | None:
    for number, delimiter, cells in _opening_rows(file, lines):
        if set(columns) <= set(names := _names(cells)):
            if repeated := [column for column in columns if names.count(column) > 1]:
                raise InputError(f"{file} has more than one column named {repeated[0]!r}.")
            return _Layout(number + 1, delimiter, names)
    return None


def _find_numbers(file: str, lines: list[str], columns: Sequence[str]) -> _Layout | None:
    """The first line of numbers, unless a line above it names the columns in another order."""
    for number, delimiter, cells in _opening_rows(file, lines):
        names = [re.split(r"[\W_]", name)[0] for name in _names(cells)]
        if len(names) >= len(columns) and any(
            name in columns and columns.index(name) != place for place, name in enumerate(names)
        ):
            return None
        if len(cells) >= len(columns) and all(map(_NUMBER.fullmatch, cells[: len(columns)])):
            return _Layout(number, delimiter, list(columns))
    return None


def _pairs(file: str, lines: list[str], delimiter: str, keys: Sequence[str]) -> dict[str, Row]:
    pairs: dict[str, Row] = {}
    for line, cells in _cells(file, lines, delimiter):
        filled = list(filter(None, cells))
        place = next((place for place, name in enumerate(_names(filled)) if name in keys), None)
        if place is None or len(cells) < 2:
            continue
        where, key = f"{file}, line {line}", _names(filled)[place]
        if len(filled) < 2:
            raise InputError(f"{where} has no value for {key}.")
        row = Row(where, {key: filled[place + 1 if place + 1 < len(filled) else place - 1]})
        if pairs.setdefault(key, row).cells != row.cells:
            raise InputError(f"{where} gives {key} a second, different value.")
    return pairs


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.casefold().replace("-", " ").split()) for cell in cells]
