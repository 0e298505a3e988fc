"""CSV files as people and spreadsheets save them."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from poseit_sim.errors import InputError

MAX_BYTES = 512 * 2**20
_HEADER_WITHIN_LINES = 50
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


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
    text = charset_normalizer.from_path(
        path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    lines = io.StringIO(str(text or ""), newline=None).readlines()
    try:
        header_line, delimiter, header = _find_header(path, lines, columns)
        reader = csv.reader(lines[header_line + 1 :], delimiter=delimiter, skipinitialspace=True)
        table = [(header_line + 1 + reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from error
    rows = []
    for line, cells in table:
        if not any(cells) or _names(cells) == header:
            continue
        where = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise InputError(f"{where} has more cells than the header. Quote any cell with {delimiter!r}.")
        named = dict(zip(header, cells, strict=False))
        if empty := [column for column in columns if not named.get(column)]:
            raise InputError(f"{where} has no {empty[0]}: {lines[line - 1].strip()[:200]!r}.")
        rows.append(Row(where, {column: named[column] for column in columns}))
    return rows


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


def _find_header(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for delimiter in ",;\t|":
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if set(columns) <= set(names):
                if repeated := [column for column in columns if names.count(column) > 1]:
                    raise InputError(f"{path} has more than one column named {repeated[0]!r}.")
                return number, delimiter, names
    found = f"It starts with {lines[0].strip()[:100]!r}" if lines else "It is empty, or is not text"
    raise InputError(f"{path} needs a header row with the columns {', '.join(columns)}. {found}.")


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.casefold().replace("-", " ").split()) for cell in cells]
