"""Finding the separator and the header in the first lines of a file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from credo.errors import DataError, listing, notice
from credo.model.labels import folded
from credo.model.measurements import parse
from credo.tables.blanks import is_blank

_SEPARATORS = ",;\t|"
_DIGITS = re.compile(r"\d+")
LINES_SEEN = 200
_LAST_HEADER_ROW = 50


class Header(NamedTuple):
    """`rows_above` counts the filled rows above the first case. `title_lines` are a title."""

    columns: list[str]
    rows_above: int
    title_lines: int


class Layout(NamedTuple):
    separator: str
    rows: list[list[str]]
    line_ends: list[int]


def find_layout(head: str, expected: Sequence[str]) -> Layout | None:
    """The separator that fits best, with the first filled rows and the line on which each ends."""
    lines = list(islice(io.StringIO(head, newline=""), LINES_SEEN))
    present = [s for s in _SEPARATORS if any(s in line for line in lines)] or [","]
    options = [layout for separator in present if (layout := _split(lines, separator)).rows]
    if len(options) <= 1:
        return next(iter(options), None)
    return max(options, key=lambda layout: _fit(layout.rows, set(map(folded, expected))))


def find_header(
    rows: list[list[str]], expected: Sequence[str], has_header: bool | None, source: str
) -> Header:
    """`rows` are the first filled ones. Unless `has_header` says, one must look like a header."""
    names = set(map(folded, expected))
    position = _header_position(rows, names)
    first, body = rows[position], rows[position + 1 :]
    if has_header is False:
        return Header([f"column{k}" for k in range(1, len(first) + 1)], position, position)
    if has_header is None and _is_like_a_case(first, body, names):
        raise DataError(
            f"{source}: seems to have no header, since its first row is like the others: "
            f"{listing(first, 5)}. If so, use --no-header, or read_table(path, header=False), and "
            "the columns are named column1, column2 and so on. If not, use --header."
        )
    if has_units := _are_units(body):
        units = listing((cell for cell in body[0] if cell.strip()), 5)
        notice(f"{source}: skipped the row of units below the header: {units}")
    return Header(_trimmed(first, body), position + 1 + has_units, position)


def _split(lines: list[str], separator: str) -> Layout:
    reader, layout = csv.reader(lines, delimiter=separator), Layout(separator, [], [])
    with suppress(csv.Error):
        for row in reader:
            if filled(row):
                layout.rows.append(row)
                layout.line_ends.append(reader.line_num)
    return layout


def _fit(rows: list[list[str]], names: set[str]) -> tuple[int, int, int]:
    position = _header_position(rows, names)
    width = len(_trimmed(rows[position], rows[position + 1 :]))
    agreeing = sum(len(row) == width > 1 for row in rows[position + 1 :])
    return len(names.intersection(map(folded, rows[position]))), agreeing, width


def _header_position(rows: list[list[str]], names: set[str]) -> int:
    counts = list(map(filled, rows))
    widest = max(counts)

    def likeness(position: int) -> tuple[int, bool]:
        # A title fills few cells. A header may leave some unnamed, such as an index.
        return len(names.intersection(map(folded, rows[position]))), 2 * counts[position] > widest

    # No title fills every column, so the header is never below a row that does.
    last = counts.index(widest) if widest > 1 else len(rows) - 1
    return max(range(min(last + 1, _LAST_HEADER_ROW)), key=likeness)


def _trimmed(header: list[str], body: list[list[str]]) -> list[str]:
    """A separator may end the header alone, or every line but the header."""
    width = Counter(map(len, body or [header])).most_common(1)[0][0]
    surplus = (row[min(width, len(header)) :] for row in (header, *body))
    return header if any(map(filled, surplus)) else (header + [""] * width)[:width]


def _is_like_a_case(first: list[str], body: list[list[str]], names: set[str]) -> bool:
    cells = [cell.strip() for cell in first]
    named = list(filter(None, cells))
    is_numbered = named == [str(k) for k in range(len(named))]
    if is_numbered or len(body) < 3 or len(names.intersection(map(folded, cells))) > 1:
        return False
    alike = 0
    for position, cell in enumerate(cells):
        below = {row[position].strip() for row in body if position < len(row)}
        are_numbers = parse(cell) is not None and any(map(parse, below))
        # Or it is like them but for its digits, as an identifier or a date is.
        is_patterned = _DIGITS.search(cell) and _DIGITS.sub("0", cell) in {
            _DIGITS.sub("0", text) for text in below
        }
        alike += bool(cell and (cell in below or are_numbers or is_patterned))
    return alike >= 0.75 * len(named) > 1


def _are_units(body: list[list[str]]) -> bool:
    """Whether the first row has words above columns of numbers, and nothing else."""
    marked = 0
    for top, *below in zip(*body, strict=False):
        cells = [cell for cell in below if not is_blank(cell)]
        if len(cells) < 2 or not all(map(parse, cells)):
            if top.strip() not in ("", "-"):
                return False
        elif parse(top) or (top.strip() and is_blank(top)):
            return False
        else:
            marked += bool(top.strip())
    return marked > 0


def filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))
