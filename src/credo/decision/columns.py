"""What each column of a table of utilities stands for: a state of the target, or a variable."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from credo.errors import DataError, listing, nearest, not_among, quoted
from credo.model.factors import Scope
from credo.model.labels import folded
from credo.model.variable import Variable, Variables, repeated
from credo.tables.small import Small

_IS_COST = {"utility": False, "payoff": False, "cost": True, "loss": True}
_OTHER_STATES = "*"
_AN_AMOUNT = re.compile(r"\b(cost|loss|utility|utilities|payoff|price|fee|total|amount)(e?s)?\b")


class Columns(NamedTuple):
    """`conditions` has each variable's column, and `cells` the amounts' columns, by state.

    `says_cost` is None unless the header tells. `spare` are outcomes that the model does not have.
    """

    scope: Scope
    conditions: dict[int, int]
    cells: list[int]
    says_cost: bool | None
    spare: list[str]


def read_columns(written: Small, variables: Variables, named: Scope) -> Columns:
    names = {column: _bare(name, variables) for column, name in enumerate(written.names) if column}
    found = {column: variables.lookup.find(written.names[column]) for column in names}
    others = [column for column in names if found[column] is None]
    stated = _IS_COST.get(folded(names[others[0]])) if len(others) == 1 else None
    spare: list[str] = []
    if stated is not None:
        cells, first = others, named[:1]
    else:
        refuse_transposed(written, variables.at(named) or variables)
        owners = {_owner(name, variables) for name in written.names[1:]}
        stated_targets = tuple(dict.fromkeys([*named[:1], *(v for v in owners if v is not None)]))
        if len(stated_targets) > 1:
            both = listing(variables.names[v] for v in sorted(stated_targets))
            raise DataError(f"The columns of amounts must be states of one target, not of {both}.")
        first = stated_targets or (_target(names, others, variables),)
        target = variables[first[0]]
        # A state may share its name with a variable.
        states = {c: name for c, name in names.items() if c in others or is_state(name, target)}
        cells, unknown = _by_state(states, target)
        for column in unknown:
            if not _may_be_an_outcome(written, column, cells, variables):
                raise DataError(not_among(names[column], "state", target.states, target.name))
        spare = [names[column] for column in unknown]
    pairs = [(v, column) for column, v in found.items() if v is not None and column not in cells]
    used = [variables.names[v] for v in (*first * (stated is None), *(v for v, _ in pairs))]
    if (twice := repeated(used)) is not None:
        raise DataError(f"{quoted(twice)} is given twice. Keep one column, or its states' columns.")
    if not (scope := tuple(dict.fromkeys([*first, *dict(pairs)]))):
        raise DataError("The amounts depend on no variable. Add the target's states.")
    return Columns(scope, dict(pairs), cells, stated, spare)


def is_state(name: str, variable: Variable) -> bool:
    return variable.lookup.find(name) is not None and not variable.is_in_a_bin(name)


def _owner(name: str, variables: Variables) -> int | None:
    """The variable, in a header such as Survived=1."""
    owner, sign, state = name.partition("=")
    position = variables.lookup.find(owner) if sign and state.strip() else None
    return None if position is None or any(is_state(name, v) for v in variables) else position


def _bare(name: str, variables: Variables) -> str:
    return name if _owner(name, variables) is None else name.partition("=")[2].strip()


def refuse_transposed(written: Small, candidates: Sequence[Variable]) -> None:
    if any(is_state(name, variable) for variable in candidates for name in written.names[1:]):
        return
    for variable in candidates if len(written.rows) > 1 else ():
        if all(is_state(row[0], variable) for row in written.rows):
            raise DataError(
                f"has a row for each state of {quoted(variable.name)}. Swap the rows and columns: "
                "it needs a row for each action, and a column for each state."
            )


def _target(names: dict[int, str], others: Sequence[int], variables: Variables) -> int:
    hits = [sum(is_state(name, variable) for name in names.values()) for variable in variables]
    if not (most := max(hits)):
        raise DataError(
            f"No variable has the states {listing(names.values())}. Name each column of amounts "
            "after a state of the target, as the model spells it."
        )
    complete = [v for v, hit in enumerate(hits) if hit == variables.sizes[v]]
    fitting = [v for v in complete if hits[v] >= len(others)]
    if not fitting:
        has_default = _OTHER_STATES in names.values()
        fitting = [
            v for v, hit in enumerate(hits) if hit == most and (has_default or v in complete)
        ]
    if len(fitting) > 1:
        raise DataError(
            f"These are the states of {listing(variables.names[v] for v in fitting)}. "
            "Name one as the target."
        )
    return fitting[0] if fitting else hits.index(most)


def _by_state(names: dict[int, str], target: Variable) -> tuple[list[int], list[int]]:
    """The column of each of the target's states, and the columns that name none."""
    columns: dict[int | None, int] = {}
    unknown = []
    for column, name in names.items():
        position = target.lookup.find(name)
        if position is None and name != _OTHER_STATES:
            unknown.append(column)
        elif columns.setdefault(position, column) != column:
            state = name if position is None else target.states[position]
            raise DataError(f"The state {quoted(state)} has two columns.")
    missing = [state for position, state in enumerate(target.states) if position not in columns]
    # While a state has no column, an unknown name may be a slip for it.
    if missing and unknown:
        slips = (column for column in unknown if nearest(names[column], missing))
        name = names[next(slips, unknown[0])]
        raise DataError(not_among(name, "state", target.states, target.name) + _default(columns))
    if missing and None not in columns:
        raise DataError(
            f"Each state of {quoted(target.name)} needs a utility. Missing: {listing(missing)}"
            + _default(columns)
        )
    return [columns[state if state in columns else None] for state in range(target.size)], unknown


def _default(columns: dict[int | None, int]) -> str:
    return f"\nA column named {_OTHER_STATES} stands for all other states." * (None not in columns)


def _may_be_an_outcome(written: Small, column: int, cells: list[int], variables: Variables) -> bool:
    """Rather than a misspelt variable or a further amount, which must not be passed over."""
    name = written.names[column]
    if nearest(name, variables.names, 0.8) or _AN_AMOUNT.search(folded(name)):
        return False
    return all(
        any(map(str.isdigit, row[column])) or row[column] in (row[cell] for cell in cells)
        for row in written.rows
    )
