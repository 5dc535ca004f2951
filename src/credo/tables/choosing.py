"""How one column is to be learned from: as states, as numbers, or not at all."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from credo.arrays import Integers
from credo.errors import DataError, listing, not_among, quoted
from credo.model.labels import folded, tidy
from credo.model.measurements import parse
from credo.tables import kinds
from credo.tables.gathering import MAX_SPELLINGS, Column
from credo.tables.measuring import Measured, holds_numbers, measure
from credo.tables.states import Found, states_of

KINDS = ("ignore", "number", "point", "comma", "category", "exact")
MAX_CAUSES = 1000
_MARKS = {"number": "", "point": ".", "comma": ","}
_MOST_NUMBERS_AS_STATES, _FEWEST_AS_NUMBERS = 10, 5
_NO_CAUSE_YET = re.compile(
    r"[-\N{EN DASH}\N{EM DASH}]+|\?+|pending|tb[cd]|to be (determined|confirmed)"
)


class Override(NamedTuple):
    """What the user said of a column. With no `kind`, it is still chosen from the cells."""

    kind: str = ""
    cuts: tuple[float, ...] = ()
    spellings: Mapping[str, str] = {}


class Categories(NamedTuple):
    found: Found
    codes: Integers


Reading = Categories | Measured


def read_override(how: Any) -> Override:
    if isinstance(how, str):
        if how not in KINDS:
            raise DataError(not_among(how, "kind", KINDS))
        return Override(how)
    if isinstance(how, Mapping):
        meant = {tidy(str(a)): "?" if b is None else tidy(str(b)) for a, b in how.items()}
        return Override(spellings=meant)
    try:
        cuts = sorted({float(cut) for cut in how})
    except (TypeError, ValueError):
        cuts = []
    if not cuts or not all(map(math.isfinite, cuts)):
        raise DataError(
            f"takes one of {listing(KINDS)}, a list of cuts, or a mapping of spellings."
        )
    return Override("number", tuple(cuts))


def read_target(column: Column, override: Override) -> Categories:
    if override.kind in _MARKS:
        raise DataError("a target is not binned. Give it named classes first.")
    too_many = DataError(f"a target may have at most {MAX_CAUSES:,} different values.")
    if column.totals is None:
        raise too_many
    declared, is_exact = dict(override.spellings), override.kind == "exact"
    found = states_of(column.totals, declared, is_exact, may_hold_na=False)
    waiting = [s for s in found.states if _NO_CAUSE_YET.fullmatch(folded(s))]
    is_graded = any("+" in state for state in found.states)  # Then - is a result.
    if waiting and not (override.kind or is_graded) and len(found.states) - len(waiting) > 1:
        declared = dict.fromkeys(set(waiting) - set(declared.values()), "?") | declared
        found = states_of(column.totals, declared, may_hold_na=False)
    if len(found.states) > MAX_CAUSES:
        raise too_many
    if not found.states:
        raise DataError("every cell is blank, so there is no known case to learn from.")
    if len(found.states) == 1:
        raise DataError(
            f"the only known value is {quoted(found.states[0])}. Learning needs two or more."
        )
    if not override.kind and (kind := kinds.fault_of_causes(found)):
        raise DataError(
            f"has {len(found.states):,} different values, and looks like {kind}. A target needs "
            "classes that recur. To learn these as they are, use --column NAME=category, or "
            'columns={NAME: "category"}.'
        )
    return Categories(found, column.coded(found.codes))


def read_column(
    name: str, column: Column, override: Override, table_mark: Callable[[], str]
) -> Reading | str:
    """The column's states or numbers, or the reason to set it aside."""
    kind, _, declared = override
    if kind in _MARKS:
        return measure(column, declared, _MARKS[kind], table_mark)
    if kind:
        if column.totals is None:
            raise DataError(f"has over {MAX_SPELLINGS:,} different values, too many for states.")
        found = states_of(column.totals, is_exact=kind == "exact")
        return Categories(found, column.coded(found.codes)) if found.states else "always blank"

    if not column.is_typed and kinds.holds_dates(column):
        return kinds.DATES
    if len(column.counts) >= _FEWEST_AS_NUMBERS and holds_numbers(column, declared):
        measured = _measurements(column, declared, table_mark)
        if measured and (fault := kinds.fault_of_numbers(name, measured.numbers)):
            return fault
        if measured and not kinds.is_code(name, measured.numbers):
            return measured
    if column.totals is None:
        return kinds.TEXT
    found = states_of(column.totals, declared)
    fault = kinds.fault_of_states(found, sum(column.totals.values()))
    return fault or Categories(found, column.coded(found.codes))


def _measurements(
    column: Column, declared: Mapping[str, str], table_mark: Callable[[], str]
) -> Measured | None:
    """None for a few numbers that keep recurring, such as grades."""
    has_many = len(column.counts) > 4 * _MOST_NUMBERS_AS_STATES
    if not has_many:
        rows = [count for text, count in column.counts.items() if parse(text)]
        if len(rows) < _FEWEST_AS_NUMBERS or (
            len(rows) <= _MOST_NUMBERS_AS_STATES and 2 * len(rows) <= sum(rows)
        ):
            return None
    measured = measure(column, declared, "", table_mark)
    if has_many:
        return measured
    numbers = measured.numbers[~np.isnan(measured.numbers)]
    distinct = len(np.unique(numbers))  # Fewer than the texts, if 2 is also written 2.0.
    return measured if distinct > _MOST_NUMBERS_AS_STATES or 2 * distinct > len(numbers) else None
