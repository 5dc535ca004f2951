"""From a table's cells to discrete codes and the numbers of continuous variables."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from credo import progress
from credo.arrays import BLANK, UNKNOWN, Codes, Flags, Floats
from credo.errors import DataError, TooLarge, not_among, quoted
from credo.gaussian.evidence import special_numbers
from credo.inference.planner import byte_size
from credo.model.hybrid import LARGEST, HybridModel, Normal
from credo.model.labels import tidy
from credo.parallel import in_threads
from credo.tables.blanks import is_blank
from credo.tables.cells import Cells, cells_of
from credo.tables.codebook import check_unknown, encode, match_columns, report_missing, table_mark
from credo.tables.numeric import is_numeric, read_numbers
from credo.tables.remote import Remote
from credo.tables.source import Source
from credo.tables.spreadsheet import unguarded
from credo.tables.weights import all_zero, read_weights, weights_in, weights_position

_COPIES = 3
_ROWS_WORTH_THREADS = 100_000


class Table(NamedTuple):
    """Both are [variable, row]. A blank is a negative code, or NaN."""

    codes: Codes
    values: Floats

    def take(self, rows: Any) -> "Table":
        return Table(self.codes[:, rows], self.values[:, rows])


Unknown = Mapping[int, tuple[Cells, Flags]]
"""For each variable that has cells which cannot be read, its cells and those rows."""


def read_batch(
    model: HybridModel,
    observed: Sequence[int],
    arrays: list[pa.ChunkedArray],
    count: int,
    mark: str,
) -> tuple[Table, Unknown]:
    """`arrays` start with the columns of the `observed` variables. What is unknown is blank."""
    first = model.first_normal
    discrete = {v: array for v, array in zip(observed, arrays, strict=False) if v < first}
    numeric = {v: array for v, array in zip(observed, arrays, strict=False) if v >= first}
    table = Table(np.full((first, count), BLANK, np.int16), np.empty((len(model.normals), count)))
    table.values[[v for v in range(len(model.normals)) if first + v not in numeric]] = np.nan
    coded = encode(model.columns.at(discrete), list(discrete.values()), count)
    table.codes[list(discrete)] = np.maximum(coded.codes, BLANK)
    unknown = {
        list(discrete)[k]: (cells, coded.codes[k] == UNKNOWN) for k, cells in coded.unknown.items()
    }
    mark = mark or table_mark([a for a in numeric.values() if not is_numeric(a.type)])

    def read(v: int) -> None:
        values, is_unknown = _numbers(model.normals[v - first], numeric[v], mark)
        table.values[v - first] = values
        if is_unknown.any():
            table.values[v - first, is_unknown] = np.nan
            unknown[v] = cells_of(numeric[v]), is_unknown

    list(in_threads(read, numeric, 1 + count // _ROWS_WORTH_THREADS))
    return table, unknown


def _numbers(normal: Normal, array: pa.ChunkedArray, mark: str) -> tuple[Floats, Flags]:
    notation = normal.notation
    if mark and not notation.decimal:
        notation = notation.with_decimal(mark)
    values, others = read_numbers(array, notation)
    written = values
    for number, meant in special_numbers(normal).items():
        values = np.where(written == number, meant, values)

    def meaning(text: str) -> float:
        if (text := tidy(unguarded(text))) in normal.spellings:
            return normal.spellings[text]
        number = notation.read(text)
        return math.inf if math.isnan(number) and not is_blank(text) else number

    if others:
        meanings = np.array(list(map(meaning, others.texts)))
        values = np.where(np.isnan(written), meanings[others.positions], values)
    return values, (values > LARGEST) | (values < -LARGEST)


def read_cases(
    source: Source, model: HybridModel, weights: Any, unknown: str, memory_limit: int
) -> tuple[Table, Floats]:
    """Every row, with its weight."""
    as_blank, columns = check_unknown(unknown), match_columns(source, model.columns)
    report_missing(source, model.columns, columns, None)
    # Two readings of a database's table need not come in the same order.
    is_read_along = weights is not None and isinstance(source, Remote)
    positions = [*columns.values(), *([weights_position(source, weights)] if is_read_along else [])]
    tables, parts, rows = [], [], 0
    for batch in source.batches(positions):
        progress.report("Reading", batch.share_done)
        rows += batch.row_count
        if _COPIES * rows * (2 * model.first_normal + 8 * len(model.normals)) > memory_limit:
            raise TooLarge(
                f"{source.name}: fitting continuous variables holds the rows in memory, and they "
                f"need more than the limit of {byte_size(memory_limit)}. Use fewer rows, or raise "
                "the limit (with_memory_limit, or --memory-limit)."
            )
        table, strays = read_batch(
            model, list(columns), batch.arrays, batch.row_count, source.decimal_mark
        )
        if strays and not as_blank:
            row, v = min((int(flags.argmax()), v) for v, (_, flags) in strays.items())
            text, variable = strays[v][0].texts[strays[v][0].positions[row]], model.columns[v]
            fault = (
                not_among(text, "state", variable.states)
                if v < model.first_normal
                else f"{quoted(text)} is not clearly one finite number."
            )
            place = source.place(batch.first_row + row)
            raise DataError(f"{place}, column {quoted(variable.name)}: {fault}")
        tables.append(table)
        if is_read_along:
            parts.append(weights_in(batch.arrays[-1], source.name, weights))
    if not tables:
        raise source.no_rows()
    each = np.concatenate(parts) if parts else read_weights(source, weights, rows)
    if each is not None and not each.any():
        raise all_zero(source)
    whole = Table(np.hstack([t.codes for t in tables]), np.hstack([t.values for t in tables]))
    return whole, np.ones(rows) if each is None else each
