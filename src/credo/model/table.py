"""Conditional probability tables: one axis for each parent, then the variable's own."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from credo.arrays import Array, Floats
from credo.errors import ModelError, TooLarge, counted, printable, quoted
from credo.model.numbers import plain
from credo.model.variable import Variable

MAX_ENTRIES = 1 << 26
MAX_PARENTS = 60  # An array has at most 64 axes.
SILENT_ERROR = 1e-6
LARGEST_ERROR = 0.01
_SLACK = 1e-12  # Lets a row of .33, .33, .33 count as off by exactly .01.


def table_shape(family: Sequence[Variable]) -> tuple[int, ...]:
    """The shape for `family`, the parents and then the variable, if it may be allocated."""
    shape = tuple(member.size for member in family)
    if len(shape) - 1 > MAX_PARENTS or math.prod(shape) > MAX_ENTRIES:
        raise TooLarge(
            f"The table of {quoted(family[-1].name)}, with {counted(len(shape) - 1, 'parent')}, "
            f"would have about 10^{sum(map(math.log10, shape)):.0f} entries. The limits are "
            f"{MAX_ENTRIES:,} entries and {MAX_PARENTS} parents. Give it fewer parents."
        )
    return shape


def row_name(family: Sequence[Variable], row: Sequence[Any]) -> str:
    given = ", ".join(
        printable(f"{parent.name}={parent.states[state]}")
        for parent, state in zip(family, row, strict=False)
    )
    return f"the row of {quoted(family[-1].name)}" + (f" for {given}" if given else "")


def row_error(family: Sequence[Variable], row: Sequence[Any], fault: str) -> ModelError:
    error = ModelError(f"In the table, {row_name(family, row)} {fault}")
    given = (parent.states[state] for parent, state in zip(family, row, strict=False))
    error._row = (family[-1].name, *given)
    return error


def nested(family: Sequence[Variable], table: Array) -> Any:
    """Mappings by each parent's state in turn, down to rows as lists."""
    if len(family) == 2 and table.dtype != object:
        return dict(zip(family[0].states, table.tolist(), strict=True))
    if len(family) > 1:
        parts = zip(family[0].states, table, strict=True)
        return {state: nested(family[1:], part) for state, part in parts}
    if table.dtype != object:
        return table.tolist()
    return list(map(plain, table)) if family else plain(table.item())


def normalised(family: Sequence[Variable], table: Floats) -> tuple[Floats, str | None]:
    """A read-only table whose rows sum to 1, and the name of a row that was noticeably off."""
    rows = np.ascontiguousarray(table).reshape(-1, table.shape[-1])
    sums = np.einsum("ij->i", rows)  # Unlike sum, it is quick on short rows and never warns.
    errors = np.abs(sums - 1)
    worst = errors.max()
    if not (worst <= LARGEST_ERROR + _SLACK and rows.min() >= 0):
        row = ((rows >= 0).all(axis=1) & (errors <= LARGEST_ERROR + _SLACK)).argmin()
        raise row_error(family, np.unravel_index(row, table.shape[:-1]), f"{_fault(rows[row])}.")
    # Rows that are off by rounding alone stay as they are, so that saving and loading is exact.
    rounding = (rows.shape[1] + 2) * 2.0**-52
    if worst > rounding:
        rows = rows / np.where(errors > rounding, sums, 1.0)[:, None]
    result = rows.reshape(table.shape)
    result.flags.writeable = False
    if worst <= SILENT_ERROR + _SLACK:
        return result, None
    name = row_name(family, np.unravel_index(errors.argmax(), table.shape[:-1]))
    return result, f"{name}, which summed to {sums[errors.argmax()]:.8g}"


def _fault(row: Floats) -> str:
    if not np.isfinite(row).all():
        return "holds a value that is not a finite number"
    if row.min() < 0:
        return f"holds the negative number {row.min():g}"
    return f"sums to {sum(row.tolist()):.8g}, not 1"
