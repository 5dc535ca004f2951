"""Assembling a table from rows that are named by their parents' states, in any order."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import chain, product
from typing import Any

import numpy as np

from credo.arrays import Array
from credo.errors import ModelError, counted, listing, quoted
from credo.model.labels import number
from credo.model.numbers import Number, read_number
from credo.model.table import row_error, table_shape
from credo.model.variable import Variable


class Rows:
    def __init__(self, family: Sequence[Variable]) -> None:
        self.family = family
        self.shape = table_shape(family)
        self.default: Sequence[Number] | None = None
        self._rows: dict[tuple[int, ...], Sequence[Number]] = {}

    def add(self, given: Sequence[object], probabilities: Sequence[Number]) -> None:
        *parents, variable = self.family
        if len(given) != len(parents):
            raise ModelError(
                f"A row of {quoted(variable.name)} is named by {counted(len(given), 'state')} "
                f"({listing(given)}), but its parents are: "
                f"{listing(parent.name for parent in parents) or 'none'}."
            )
        row = tuple(map(_named, parents, given))
        if row in self._rows:
            raise row_error(self.family, row, "is given twice.")
        self._check_length(probabilities, row)
        self._rows[row] = probabilities

    def table(self) -> Array:
        """Floats, or objects if some number is a Fraction."""
        kinds = set(map(type, chain(self.default or (), *self._rows.values())))
        table = np.empty(self.shape, object if Fraction in kinds else float)
        if self.default is not None:
            self._check_length(self.default, ())
            table[...] = self.default
        elif len(self._rows) * self.shape[-1] < table.size:
            missing = next(row for row in np.ndindex(self.shape[:-1]) if row not in self._rows)
            raise row_error(self.family, missing, "is missing.")
        for row, probabilities in self._rows.items():
            table[row] = probabilities
        return table

    def _check_length(self, probabilities: Sequence[Number], row: tuple[int, ...]) -> None:
        if len(probabilities) != self.shape[-1]:
            numbers, states = (
                counted(len(probabilities), "number"),
                counted(self.shape[-1], "state"),
            )
            is_split = len(probabilities) > self.shape[-1] and max(probabilities) > 1
            hint = " Write decimals with a point, as in 0.25." * is_split
            raise row_error(self.family, row, f"has {numbers} for {states}.{hint}")


def _named(parent: Variable, state: object) -> int:
    """A state's own name comes before a spelling, which may lead the same text to another."""
    position = parent.lookup.positions.get(str(state))
    return parent.position(state, ModelError) if position is None else position


def as_list(value: object, what: str) -> list[Any]:
    if not isinstance(value, list | tuple | range) and not (
        isinstance(value, np.ndarray) and value.ndim
    ):
        raise ModelError(f"{what} must be a list, such as [a, b].")
    return list(value)


def read_table(family: Sequence[Variable], written: object) -> Array:
    """From nested mappings or lists, tuple keys, an array, a function of states, or "uniform"."""
    rows = Rows(family)
    if isinstance(written, str) and written == "uniform":
        return np.full(rows.shape, 1 / family[-1].size)
    if (
        isinstance(written, np.ndarray)
        and written.shape == rows.shape
        and written.dtype.kind in "biuf"
    ):
        return written.astype(float)
    if callable(written):
        for given in product(*(parent.states for parent in family[:-1])):
            rows.add(given, read_row(written(*given), family[-1]))
    else:
        _add_rows(rows, (), written)
    return rows.table()


def _add_rows(rows: Rows, given: tuple[object, ...], written: object) -> None:
    *parents, variable = rows.family
    if len(given) >= len(parents):
        try:
            rows.add(given, read_row(written, variable))
        except ModelError as error:
            error._row = (variable.name, *given)
            raise
    elif isinstance(written, Mapping):
        for key, part in written.items():
            _add_rows(rows, given + (key if isinstance(key, tuple) else (key,)), part)
    else:
        parent = parents[len(given)]
        parts = as_list(written, f"The table of {quoted(variable.name)}")
        if len(parts) != parent.size:
            raise ModelError(
                f"The table of {quoted(variable.name)} needs one entry for each of the "
                f"{counted(parent.size, 'state')} of {quoted(parent.name)}, not {len(parts)}."
            )
        for state, part in zip(parent.states, parts, strict=True):
            _add_rows(rows, (*given, state), part)


def explain_levels(error: ModelError, family: Sequence[Variable], written: object) -> None:
    """After an edit to the parents or their states, the table's keys are what no longer fits."""
    *parents, variable = family
    name, keys = quoted(variable.name), list[object]()
    while isinstance(written, Mapping) and written:
        key, written = next(iter(written.items()))
        keys += key if isinstance(key, tuple) else [key]
    is_row = isinstance(written, list) and not any(
        isinstance(part, list | tuple | Mapping | np.ndarray) or str(part) in variable.states
        for part in written
    )
    if is_row and len(keys) != len(parents):
        error._row = (variable.name,)
        error.args = (
            f"{name} has {counted(len(parents), 'parent')}"
            + f" ({listing(parent.name for parent in parents)})" * bool(parents)
            + f", but its table has {counted(len(keys), 'level')} above the rows. It needs one "
            'level for each parent, in order. Or write "table: uniform", and learn every table '
            "anew with fit, or credo learn --model.",
        )
    elif any(p.lookup.find(key) is None for p, key in zip(parents, error._row[1:], strict=False)):
        error.args = (
            f"The table of {name} has a level for each parent, in the order "
            f"{listing(parent.name for parent in parents)}. There, {error}",
        )


def read_row(written: object, variable: Variable) -> list[Number]:
    """From a list, a mapping by state, or the one state that is certain."""
    holder = f"A row of {quoted(variable.name)}"
    # A bare 1 could be meant as a probability, so a number must be spelled as the state is.
    if isinstance(written, str | int):
        is_doubtful = not isinstance(written, bool) and number(str(written)) is not None
        if is_doubtful and str(written) not in variable.states:
            raise ModelError(f"{holder} needs a number for each state, or the name of one state.")
        certain = variable.position(written, ModelError)
        return [float(state == certain) for state in range(variable.size)]
    if isinstance(written, Mapping):
        row = {variable.position(state, ModelError): value for state, value in written.items()}
        if not len(row) == len(written) == variable.size:
            raise ModelError(f"{holder} must name each state once: {listing(variable.states)}.")
        written = [row[state] for state in range(variable.size)]
    return [_probability(value, holder) for value in as_list(written, holder)]


def _probability(value: object, holder: str) -> Number:
    try:
        return read_number(value, holder, ModelError)
    except ModelError as error:
        text = str(value)
        if text.endswith("%") and number(text[:-1]) is not None:
            return read_number(f"{text[:-1].strip().replace(',', '.')}e-2", holder, ModelError)
        if len(parts := text.split()) > 1 and None not in map(number, parts):
            raise ModelError(f"{error} Put commas between the numbers.") from None
        raise
