"""From the cells of a row to its findings."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from credo.arrays import BLANK, UNKNOWN
from credo.errors import DataError, quoted
from credo.model.variable import Variable, Variables, repeated
from credo.sql.arithmetic import slot
from credo.sql.dialects import Dialect
from credo.sql.layers import Layers
from credo.sql.spellings import depends_on_printing, label_slot
from credo.sql.syntax import (
    Sql,
    above,
    all_of,
    any_of,
    bits,
    call,
    case,
    cast,
    equal,
    is_null,
    like,
    negated,
    plus,
    times,
)
from credo.tables.codebook import match_columns, report_missing
from credo.tables.source import Source

_BITS_A_COLUMN = 62


class Header(Source):
    """A table of which only the names are known."""

    def __init__(self, name: str, columns: Sequence[str]) -> None:
        self.name, self.columns = name, columns

    def _batches(self, positions: Sequence[int]) -> Iterator[tuple[list[pa.ChunkedArray], float]]:
        return iter(())


def finding_columns(
    variables: Variables, target: int, dialect: Dialect, header: Header | None
) -> dict[int, str]:
    """Each variable that is read, with the name of its column."""
    names = list(map(dialect.shortened, variables.names))
    if header is None:
        if (twice := repeated(list(map(dialect.as_compared, names)))) is not None:
            raise DataError(
                f"{dialect.title} would read two variables from the column {quoted(twice)}. "
                "Rename one, or list the table's columns."
            )
        return {v: name for v, name in enumerate(names) if v != target}
    whole = {
        short: name
        for short, name in zip(names, variables.names, strict=True)
        if short != name and names.count(short) == 1
    }
    restored = Header(header.name, [whole.get(column, column) for column in header.columns])
    columns = match_columns(restored, variables)
    report_missing(restored, variables, columns, target)
    return {v: header.columns[column] for v, column in columns.items() if v != target}


def finding_slot(layers: Layers, variable: Variable, cell: Sql, number: Sql | None) -> Sql:
    """A column for the slot of the cell's state. A variable with bins has the cell's `number`."""
    dialect, double = layers.dialect, layers.dialect.double
    branches: list[tuple[Sql, Sql | int]] = [(is_null(cell), slot(BLANK))]
    label = label_slot(dialect, variable, dialect.text(cell))
    if number is not None:
        special = [(equal(number, double(n)), k) for n, k in variable.special_numbers.items()]
        bins = [(above(double(cut), number), k) for k, cut in enumerate(variable.cuts)]
        last = (negated(is_null(number)), variable.size - 1)
        branches += [(test, slot(code)) for test, code in (*special, *bins, last)]
    elif depends_on_printing(variable):
        printed = call("LOWER", dialect.text(cell))
        may_be_float = any_of(*(like(printed, pattern) for pattern in ("%.0", "%e%", "nan")))
        is_doubtful = any_of(
            dialect.is_boolean(cell), all_of(dialect.is_number(cell), may_be_float)
        )
        branches.append((is_doubtful, slot(UNKNOWN)))
    return layers.define(case(branches, label), "finding", early=True)


def packed(layers: Layers, slots: Sequence[Sql], most_states: int) -> list[Sql]:
    """The same slots, which wait for their turn as bits of a few columns, and not in one each."""
    width = slot(most_states - 1).bit_length()
    unpacked, most = [], _BITS_A_COLUMN // width
    for start in range(0, len(slots), most):
        some = slots[start : start + most]
        parts = (times(cast(each, "bigint"), 1 << width * k) for k, each in enumerate(some))
        column = layers.define(plus(*parts), "findings", early=True)
        unpacked += [bits(column, width * k, width) for k in range(len(some))]
    return [layers.define(each, "finding") for each in unpacked]
