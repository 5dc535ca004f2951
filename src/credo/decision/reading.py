"""Reading utilities or costs: a row for each action, and a column for each state of the target.

Other columns may name further variables. A single column `utility` or `cost` may stand for the
target's columns, and then every variable has a column of its own.
"""

import math
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from credo.arrays import Floats, Integers
from credo.decision.amounts import read_amounts
from credo.decision.case import LARGEST
from credo.decision.choice import HAND_OVER, Utilities
from credo.decision.columns import is_state, read_columns, refuse_transposed
from credo.errors import DataError, TooLarge, listing, located, not_among, notice, quoted
from credo.model.factors import Scope
from credo.model.labels import folded, tidy
from credo.model.measurements import PLAIN, parse
from credo.model.variable import Variable, Variables
from credo.tables.small import Small, read_small
from credo.tables.spreadsheet import unguarded

MAX_ENTRIES = 1_000_000
_ANY = ("", "*", "any")


def given_utilities(
    variables: Variables, target: int | None, utilities: Any, costs: Any, hand_over: object
) -> Utilities | None:
    """For a job that needs none."""
    if utilities is costs is hand_over is None:
        return None
    return read_utilities(utilities, variables, target, costs, hand_over)


def read_utilities(
    utilities: Any,
    variables: Variables,
    target: int | Scope | None,
    costs: Any = None,
    hand_over: object = None,
) -> Utilities:
    """Give `utilities` or `costs`. Without a target, it is the variable with the states named."""
    if (utilities is None) == (costs is None):
        raise DataError("Give either utilities (higher is better) or costs (lower is better).")
    given = costs if utilities is None else utilities
    named = () if target is None else (target,) if isinstance(target, int) else target
    written = (
        _from_mapping(given, variables.at(named), "costs" if utilities is None else "utilities")
        if isinstance(given, Mapping)
        else _from_table(given, variables)
    )
    with located(written.name):
        scope, conditions, cells, stated, spare = read_columns(written, variables, named)
    actions = tuple(dict.fromkeys(_actions(written)))
    if scope[0] in conditions:
        written, spare = _without_spare_rows(written, conditions[scope[0]], variables[scope[0]])
    names = _actions(written)
    values, columns, places = read_amounts(written, cells)
    sizes = [variables.sizes[variable] for variable in scope]
    if len(values) * len(actions) * math.prod(sizes) > MAX_ENTRIES:
        raise TooLarge(f"{written.name}: would hold over {MAX_ENTRIES:,} utilities.")
    if abs(values).max() > LARGEST:
        raise DataError(f"{written.name}: holds a number beyond {LARGEST:g}.")

    rows = _rows(written, actions, names, variables.at(scope), list(map(conditions.get, scope)))
    cell = np.arange(len(cells)).reshape(-1, *[1] * (len(scope) - 1))
    terms = values[:, rows, cell].reshape(len(values), len(actions), -1)
    are_costs = _are_costs(written.name, terms, utilities is None, stated)
    if hand_over is not None and folded(HAND_OVER) in map(folded, actions):
        raise DataError(f"{written.name}: has an action {quoted(HAND_OVER)} already.")
    if spare:
        notice(
            f"{written.name}: skipped {listing(spare)}, which the model does not have as a state "
            f"of {quoted(variables.names[scope[0]])}. A cause with no known case cannot be learned."
        )
    return Utilities(
        scope,
        actions if hand_over is None else (*actions, HAND_OVER),
        0 - terms if are_costs else terms,
        columns,
        places,
        None if hand_over is None else read_cost(hand_over, "handing over"),
        are_costs,
    )


def read_cost(value: object, of_what: str) -> float:
    cost = (PLAIN if isinstance(value, str) else PLAIN.with_decimal(".")).read(str(value))
    if not 0 <= cost <= LARGEST:
        raise DataError(f"The cost of {of_what} is a number of 0 or more, not {quoted(value)}.")
    return cost


def _are_costs(name: str, terms: Floats, given_as_costs: bool, stated: bool | None) -> bool:
    if given_as_costs and stated is False:
        raise DataError(f"{name}: was given as costs, but its header says that it holds utilities.")
    are_costs = given_as_costs or bool(stated)
    if are_costs and terms.max() <= 0 and terms.any():
        raise DataError(
            f"{name}: no cost is above 0, so these look like utilities. "
            + (
                'Name the column "utility", '
                if stated
                else "Type --utilities in place of --costs (in Python, utilities= for costs=), "
            )
            + "or write each cost as a positive number."
        )
    looks_like_costs = re.search(r"(?i)cost|loss", os.path.basename(name)) and terms.min() >= 0
    if stated is None and not are_costs and looks_like_costs:
        notice(
            f"{name}: is read as utilities, so the highest number wins. "
            "If it holds costs, give it as costs (--costs, or costs=)."
        )
    return are_costs


def _from_mapping(given: Mapping[Any, Any], named: list[Variable], kind: str) -> Small:
    """Each action has one amount, or one for each state, or for each tuple of states."""
    keys = [key for row in given.values() if isinstance(row, Mapping) for key in row]
    if len(named) > 1 or any(isinstance(key, tuple) for key in keys):
        if not all(isinstance(key, tuple) and len(key) == len(named) for key in keys):
            raise DataError(
                f"For {kind} over several variables, list them as the target, and give tuples "
                "with a state of each."
            )
        header = [*(v.name for v in named), "cost" if kind == "costs" else "utility"]
        rows = [
            [action, *key, amount]
            for action, row in given.items()
            for key, amount in (row.items() if isinstance(row, Mapping) and row else ())
            or [([""] * len(named), row)]
        ]
    else:
        header = list(dict.fromkeys(keys)) or ["cost" if kind == "costs" else "utility"]
        rows = [
            [action, *(row.get(s, "") if isinstance(row, Mapping) else row for s in header)]
            for action, row in given.items()
        ]
    texts = [list(map(str, row)) for row in rows]
    names = ["action", *map(str, header)]
    return Small(f"The {kind}", names, texts, lambda k: f"The {kind} of {quoted(texts[k][0])}")


def _from_table(table: Any, variables: Variables) -> Small:
    """With no column `action`, the actions are a pandas frame's index, or the first column."""
    from credo.tables.opening import open_table  # Amounts in a mapping need not wait for Arrow.

    if hasattr(table, "reset_index") and table.index.inferred_type == "string":
        has_actions = "action" in (folded(str(name)) for name in getattr(table, "columns", ()))
        table = table if has_actions else table.rename_axis("action").reset_index()
    source = open_table(table, ["action"])
    (position,) = source.find(["action"])
    written = read_small(source, position or 0, may_have_notes=True)
    if position is None:
        name = written.names[0]
        own = variables.lookup.find(name)
        with located(written.name):
            refuse_transposed(written, variables if own is None else [variables[own]])
        holds_amounts = any(is_state(name, v) for v in variables) or all(
            map(parse, written.column(0))
        )
        if own is not None or holds_amounts:
            raise DataError(f"{source.name}: {not_among('action', 'column', source.columns)}")
    return written


def _actions(written: Small) -> list[str]:
    """Each row's action, in the spelling that came first."""
    spellings: dict[str, str] = {}
    typed = (tidy(unguarded(row[0])) for row in written.rows)
    names = [spellings.setdefault(folded(name), name) for name in typed]
    if not names:
        raise DataError(f"{written.name}: lists no action.")
    if "" in names:
        raise DataError(f"{written.place(names.index(''), 0)}: the action has no name.")
    return names


def _without_spare_rows(written: Small, column: int, target: Variable) -> tuple[Small, list[str]]:
    """If each state has a row, other rows are no slips, but outcomes that the model lacks."""
    texts = [tidy(unguarded(text)) for text in written.column(column)]
    if len({target.lookup.find(text) for text in texts} - {None}) < target.size:
        return written, []
    spare = [t for t in texts if t.lower() not in _ANY and target.lookup.find(t) is None]
    rows = [[] if text in spare else row for text, row in zip(texts, written.rows, strict=True)]
    return written.rewritten(written.names, rows), list(dict.fromkeys(spare))


def _rows(
    written: Small,
    listed: Sequence[str],
    names: list[str],
    scope: list[Variable],
    columns: list[int | None],
) -> Integers:
    """The row that holds for each action and outcome. One that names more states comes first."""
    actions = {name: position for position, name in enumerate(listed)}
    states = [
        [_state(written, row, *pair) for pair in zip(columns, scope, strict=True)]
        for row in range(len(names))
    ]
    named = [{k for k, state in enumerate(row) if state is not None} for row in states]
    rows = np.full([len(actions), *(variable.size for variable in scope)], -1)
    seen: set[tuple[object, ...]] = set()
    for row in sorted(range(len(names)), key=lambda row: -len(named[row])):
        cut = (slice(None) if state is None else state for state in states[row])
        part = rows[(actions[names[row]], *cut, ...)]
        key = (names[row], *states[row])
        if key in seen or any(not named[k] > named[row] for k in set(part[part >= 0].tolist())):
            where = " for the same states" if any(columns) else ""
            raise DataError(
                f"{written.place(row, 0)}: lists the action {quoted(names[row])} twice{where}."
            )
        seen.add(key)
        part[part < 0] = row
    for action, *outcome in np.argwhere(rows < 0)[:1]:
        parts = zip(scope, outcome, columns, strict=True)
        gap = listing(f"{v.name}={v.states[state]}" for v, state, column in parts if column)
        raise DataError(f"{written.name}: {quoted(listed[action])} has no row for {gap}.")
    return rows


def _state(written: Small, row: int, column: int | None, variable: Variable) -> int | None:
    """None stands for any state."""
    if column is None:
        return None
    text = tidy(unguarded(written.rows[row][column]))
    if text.lower() in _ANY and not is_state(text, variable):
        return None
    with located(written.place(row, column)):
        if variable.is_in_a_bin(text):
            raise DataError(
                f"{text} would stand for its whole bin. Name the bin: {listing(variable.states)}"
            )
        return variable.position(text)
