"""From a table's cells to a model's states."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from credo import progress
from credo.arrays import BLANK, UNKNOWN, Codes
from credo.errors import DataError, listing, nearest, not_among, notice, quoted
from credo.model.labels import folded, tidy
from credo.model.measurements import decimal_marks
from credo.model.variable import Variable, Variables
from credo.parallel import in_threads
from credo.tables.blanks import is_blank
from credo.tables.cells import Cells, cells_of
from credo.tables.numeric import read_numbers
from credo.tables.source import Batch, Source
from credo.tables.spreadsheet import unguarded

_CELLS_WORTH_THREADS = 200_000
_ROWS_FOR_THE_MARK = 200


class Coded(NamedTuple):
    """Codes as [variable, row], and the cells of each variable that holds an unknown value."""

    codes: Codes
    unknown: dict[int, Cells]


def code_of(variable: Variable, text: str) -> int:
    """A declared state wins over a blank, so that "NA" can be North America."""
    if (position := variable.lookup.positions.get(text)) is not None:
        return position
    text = tidy(text)
    if is_blank(text) and text not in variable.spellings:
        return variable.lookup.positions.get(text, BLANK)
    for spelling in (text, unguarded(text)):
        position = variable.lookup.find(spelling)
        if position is not None:
            return position
        if variable.spells_blank(spelling):
            return BLANK
    return UNKNOWN


def table_mark(arrays: list[pa.ChunkedArray]) -> str:
    """The decimal mark that the first rows agree on, if any."""
    cells = (cell for array in arrays for cell in array[:_ROWS_FOR_THE_MARK].to_pylist())
    marks = decimal_marks(cell for cell in cells if isinstance(cell, str))
    return marks.pop() if len(marks) == 1 else ""


def _encode_column(
    variable: Variable, array: pa.ChunkedArray, mark: str, out: Codes
) -> Cells | None:
    """Gives the cells if some value is unknown."""
    notation = variable.notation
    if mark and notation.decimal in ("", mark):
        notation = notation.with_decimal(mark)
    numbers, cells = read_numbers(array, notation) if variable.cuts else (None, cells_of(array))
    codes = [code_of(variable, text) for text in cells.texts] if cells else []
    if cells:
        cells.look_up(codes, out)
    if numbers is not None:
        np.copyto(out, variable.bins_of(numbers), where=~np.isnan(numbers) if cells else True)
    return cells if UNKNOWN in codes else None


def check_unknown(unknown: str, otherwise: str = "refuse") -> bool:
    """Whether values that the model does not know are to count as blanks."""
    if unknown not in (otherwise, "blank"):
        raise DataError(not_among(unknown, "choice", (otherwise, "blank"), "unknown"))
    return unknown == "blank"


def encode(variables: list[Variable], arrays: list[pa.ChunkedArray], row_count: int) -> Coded:
    coded = Coded(np.empty((len(variables), row_count), np.int16), {})
    mark = table_mark([a for v, a in zip(variables, arrays, strict=False) if v.cuts])

    def encode_column(column: int) -> None:
        if cells := _encode_column(variables[column], arrays[column], mark, coded.codes[column]):
            coded.unknown[column] = cells

    # Categorical columns take so little time that threads would only queue for the interpreter.
    to_hash = sum(not pa.types.is_dictionary(array.type) for array in arrays)
    threads = 1 + to_hash * row_count // _CELLS_WORTH_THREADS
    list(in_threads(encode_column, range(len(variables)), threads))
    return coded


def match_columns(source: Source, variables: Variables) -> dict[int, int]:
    """The column of each variable that has one."""
    found = source.find(variables.names)
    columns = {v: column for v, column in enumerate(found) if column is not None}
    if not columns:
        raise DataError(
            f"{source.name}: no column is a variable of the model.\n"
            f"Columns: {listing(source.columns)}\nVariables: {listing(variables.names)}"
        )
    return columns


def report_missing(
    source: Source, variables: Variables, columns: dict[int, int], target: int | None
) -> list[str]:
    """Name the variables that have no column, with any column that may be one of them misspelt."""
    missing = [name for v, name in enumerate(variables.names) if v not in columns and v != target]
    spare = sorted(set(range(len(source.columns))).difference(columns.values()))
    names = [source.columns[position] for position in spare[:50]] if missing else []
    slips = [
        (name, guess) for name in names if (guess := nearest(folded(name), missing, cutoff=0.8))
    ]
    if missing:
        hints = "".join(
            f" Is the column {quoted(a)} meant to be {quoted(b)}?" for a, b in slips[:3]
        )
        absent = listing(missing, 10)
        notice(f"{source.name}: has no column for {absent}, so that is taken as blank.{hints}")
    return missing


def read_cases(source: Source, variables: Variables, unknown: str = "refuse") -> Codes:
    return np.hstack(list(case_batches(source, variables, unknown)))


def case_batches(source: Source, variables: Variables, unknown: str) -> Iterator[Codes]:
    coder, batch = Coder.of(source, variables, unknown), None
    for batch in source.batches(list(coder.columns.values())):
        progress.report("Reading", batch.share_done)
        yield coder.codes(batch, source.place)
    if batch is None:
        raise source.no_rows()


class Coder(NamedTuple):
    """Reads batches that start with the `columns`, which are given by variable."""

    variables: Variables
    columns: dict[int, int]
    unknown_as_blank: bool

    @classmethod
    def of(cls, source: Source, variables: Variables, unknown: str) -> "Coder":
        as_blank = check_unknown(unknown)
        columns = match_columns(source, variables)
        report_missing(source, variables, columns, None)
        return cls(variables, columns, as_blank)

    def codes(self, batch: Batch, place: Callable[[int], str]) -> Codes:
        """For every variable. A value that is not a state is an error, or else a blank."""
        present = self.variables.at(self.columns)
        coded = encode(present, batch.arrays[: len(present)], batch.row_count)
        if coded.unknown and self.unknown_as_blank:
            np.maximum(coded.codes, BLANK, out=coded.codes)
        for row, column in np.argwhere(coded.codes.T == UNKNOWN)[:1] if coded.unknown else ():
            cells, variable = coded.unknown[column], present[column]
            raise DataError(
                f"{place(batch.first_row + row)}, column {quoted(variable.name)}: "
                + not_among(cells.texts[cells.positions[row]], "state", variable.states)
            )
        if len(present) == len(self.variables):
            return coded.codes
        codes = np.full((len(self.variables), batch.row_count), BLANK, np.int16)
        codes[list(self.columns)] = coded.codes
        return codes
