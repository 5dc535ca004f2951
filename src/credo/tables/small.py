"""A small table of labels and numbers that a person typed, such as utilities."""

import math
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from credo.errors import DataError, quoted
from credo.model.labels import tidy
from credo.model.measurements import PLAIN, Notation, Written, decimal_marks, parse
from credo.model.numbers import Number, fraction, read_number
from credo.tables.spreadsheet import unguarded

if TYPE_CHECKING:
    from credo.tables.source import Source

_NOTES = re.compile(r"(?i)(note|remark|comment|description)s?")
_WITH_A_POINT = tuple("$£¥₹")  # Where these are spent, $1,000 is a thousand.
_FRACTION = re.compile(r"[+-]?\d+/\d+", re.ASCII)


class Small:
    """Rows of text without the empty ones. `row_place` says where a row of the original stands."""

    def __init__(
        self,
        name: str,
        names: list[str],
        rows: list[list[str]],
        row_place: Callable[[int], str],
        has_semicolons: bool = False,
    ) -> None:
        self.name, self.names = name, names
        self._numbers = [number for number, row in enumerate(rows) if "".join(row).strip()]
        self.rows = [rows[number] for number in self._numbers]
        self._row_place, self._has_semicolons = row_place, has_semicolons

    def place(self, row: int, column: int) -> str:
        return f"{self._row_place(self._numbers[row])}, column {quoted(self.names[column])}"

    def rewritten(self, names: list[str], rows: list[list[str]]) -> "Small":
        """Other cells for each of our rows, which keep their places."""
        places = [self._row_place(number) for number in self._numbers]
        return Small(self.name, names, rows, places.__getitem__, self._has_semicolons)

    def column(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def number(self, row: int, column: int) -> Number:
        cell = self.rows[row][column]
        written = parse(cell)
        text = cell.strip() if _FRACTION.fullmatch(cell.strip()) else ""
        if written and written.unit in ("", self._unit):
            text = self._plain(written) or ""
            if not text:
                decimal, whole = sorted(map(str, written[:2]), key=len, reverse=True)
                raise DataError(
                    f"{self.place(row, column)}: {quoted(cell)} could be {whole} or "
                    f"{float(decimal)}. Write it as {whole} or {decimal}0."
                )
        try:
            number = read_number(text, "", DataError)
        except DataError:
            number = math.nan
        if not math.isfinite(number):
            raise DataError(
                f"{self.place(row, column)}: {quoted(cell)} is not a number. "
                "Write one such as -60 or 12.5."
            )
        return fraction(number) / 100 if written and written.unit == "%" else number

    def _plain(self, written: Written) -> str | None:
        if written.is_ambiguous and self._notation == PLAIN:
            if self._may_group_with_dots:
                return None
            if written.unit in _WITH_A_POINT:
                return written.point
        return self._notation.plain(written)

    @cached_property
    def _cells(self) -> list[str]:
        return [cell for row in self.rows for cell in row]

    @cached_property
    def _notation(self) -> Notation:
        """A slip would be a thousandfold, so only a number with both marks settles them."""
        return PLAIN.beside(cell for cell in self._cells if "." in cell and "," in cell)

    @cached_property
    def _may_group_with_dots(self) -> bool:
        return self._has_semicolons or "," in decimal_marks(self._cells)

    @cached_property
    def _unit(self) -> str:
        """The first sign of a currency or of per cent. A word, as in 5k, could be a factor."""
        units = (written.unit for written in map(parse, self._cells) if written)
        return next((unit for unit in units if len(unit) == 1 and not unit.isalpha()), "")


def read_small(source: "Source", first: int, may_have_notes: bool = False) -> Small:
    """The named columns of `source`, with the one at `first` moved to the front."""
    from credo.tables.cells import texts_of

    others = [p for p, name in enumerate(source.columns) if p != first and name.strip()]
    rows: list[list[str]] = []
    for batch in source.batches([first, *others]):
        columns = map(texts_of, batch.arrays)
        rows += map(list, zip(*columns, strict=True))
    names = [tidy(unguarded(source.columns[position])) for position in (first, *others)]
    for column in reversed(range(1, len(names))) if may_have_notes else ():
        if _NOTES.fullmatch(names[column]) and not any(parse(row[column]) for row in rows):
            for row in (names, *rows):
                del row[column]
    return Small(source.name, names, rows, source.place, source.separator == ";")
