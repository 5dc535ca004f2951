"""One SELECT that adds a diagnosis to every row of a table."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from credo.arrays import ROUNDING, UNKNOWN
from credo.decision.case import column_codebook
from credo.decision.choice import Utilities
from credo.errors import DataError, listing, notice, printable
from credo.garbage import uncollected
from credo.inference.scoring import result_names
from credo.model import Model
from credo.model.measurements import Notation
from credo.model.variable import Variable, Variables
from credo.sql.actions import best_action
from credo.sql.arithmetic import slot
from credo.sql.dialects import Dialect, find_dialect
from credo.sql.findings import Header, finding_columns, finding_slot
from credo.sql.layers import Layers, cell
from credo.sql.numbers import numbers
from credo.sql.posterior import Posterior
from credo.sql.syntax import (
    Sql,
    above,
    at_least,
    call,
    case,
    cast,
    concatenated,
    equal,
    is_null,
    named,
    pick,
    plus,
    select,
    times,
)
from credo.tables import added
from credo.tables.source import Source

_LONGEST_SHOWN = 80


@uncollected()
def scoring_sql(
    model: Model,
    target: int,
    table: str,
    dialect_name: str,
    columns: Iterable[str] | Source | None = None,
    utilities: Utilities | None = None,
) -> str:
    dialect = find_dialect(dialect_name)
    variables, layers = model.variables, Layers(dialect, dialect.table(table))
    if isinstance(columns, str):
        raise DataError("Give the table's columns as a list of names.")
    columns = columns.columns if isinstance(columns, Source) else columns
    header = None if columns is None else Header(table, list(map(str, columns)))
    found = finding_columns(variables, target, dialect, header)
    dialect.check(len(found), dialect.most_columns, "columns for its findings")
    scope = utilities.scope if utilities else (target,)
    posterior = Posterior(model.factors(), list(found), scope, dialect)

    cells = {variables[v]: cell(dialect.name(name)) for v, name in found.items()}
    amounts = _amount_cells(variables, dialect, header, utilities.columns if utilities else ())
    binned = {variable: (c, variable.notation) for variable, c in cells.items() if variable.cuts}
    read = numbers(layers, [*binned.values(), *amounts])
    measured = dict(zip(binned, read, strict=False))
    slots = [finding_slot(layers, v, c, measured.get(v)) for v, c in cells.items()]
    faults = [(equal(finding, slot(UNKNOWN)), k) for k, finding in enumerate(slots)]
    fault = layers.define(case(faults, len(slots)), "fault", early=True)

    outcomes = posterior.columns(layers, slots, is_wanted=equal(fault, len(slots)))
    each = len(outcomes) // variables.sizes[target]
    shares = [layers.define(plus(*outcomes[k : k + each])) for k in range(0, len(outcomes), each)]
    decided = []
    if utilities:
        written = zip(utilities.columns, read[len(binned) :], strict=True)
        meant = [_as_meant(dialect, n, column_codebook(variables, c).special) for c, n in written]
        decided = best_action(layers, utilities, outcomes, list(map(layers.define, meant)))
    query, (fault, likeliest, *rest) = layers.beside_rows(
        [fault, _likeliest(layers, shares), *shares, *decided], len(slots)
    )

    status = _status(dialect, cells, fault, likeliest)
    wanted = ["diagnosis", *result_names(variables[target])]
    results = [pick(likeliest, variables[target].states), *rest[: len(shares)], status]
    if utilities:
        wanted += ["action", "expected_utility"]
        results += [pick(rest[-2], utilities.actions), rest[-1]]
    taken = (
        header.columns if header else [*found.values(), *(utilities.columns if utilities else ())]
    )
    names = dialect.fresh_names(wanted, [*taken, *variables.names])
    dialect.check(len(taken) + len(names), dialect.most_columns, "columns in its result")
    if header:
        _report_renamed(header, wanted, names)
    for result, name in zip(results, names, strict=True):
        query.append("expressions", named(result, dialect.name(name)))
    if not header and dialect.key in ("duckdb", "sqlite"):
        # The table may have a column named as one of ours. These two rename ours in a subquery.
        query = select([exp.Star()], query.subquery("credo_named", copy=False))
    text = dialect.write(query)
    if layers.table.name.startswith("{{") and re.search(r"\{[{%#]", text.replace(table, "")):
        raise DataError("A column's name holds {{, {% or {#, which dbt would run. Rename it.")
    return text


def _report_renamed(header: Header, wanted: Sequence[str], names: Sequence[str]) -> None:
    """A filter on `status` or `action` would otherwise read the table's own column unawares."""
    taken = {column.lower() for column in header.columns}
    pairs = [(old, new) for old, new in zip(wanted, names, strict=True) if old.lower() in taken]
    if pairs:
        theirs, ours = map(listing, zip(*pairs, strict=True))
        notice(f"{header.name}: has {theirs} already, so the query adds {ours}.")


def _amount_cells(
    variables: Variables, dialect: Dialect, header: Header | None, names: Sequence[str]
) -> list[tuple[Sql, Notation]]:
    """The cells that utilities depend on, and how each writes its number."""
    cells = []
    for name in names:
        column = header.columns[header.position(name)] if header else name
        notation = column_codebook(variables, name).notation
        notation = notation.with_decimal(notation.decimal) if notation.decimal else notation
        cells.append((cell(dialect.name(column)), notation))
    return cells


def _as_meant(dialect: Dialect, number: Sql, special: Mapping[float, float]) -> Sql:
    branches = [
        (
            equal(number, dialect.double(code)),
            exp.Null() if math.isnan(meant) else dialect.double(meant),
        )
        for code, meant in special.items()
    ]
    return case(branches, number) if branches else number


def _likeliest(layers: Layers, shares: Sequence[Sql]) -> Sql:
    """Of states that tie but for rounding, which differs between engines, the first."""
    top = times(layers.dialect.greatest(*shares), layers.dialect.double(1 - ROUNDING))
    enough = layers.define(top, "top")
    return layers.define(case((at_least(p, enough), k) for k, p in enumerate(shares)), "best")


def _status(dialect: Dialect, cells: Mapping[Variable, Sql], fault: Sql, likeliest: Sql) -> Sql:
    """`fault` is the position of the first cell with an unknown value, or else the cells' count."""
    known = case([(is_null(likeliest), added.IMPOSSIBLE)], added.OK)
    if not cells:
        return known
    value = dialect.text_at(fault, [cast(cell, "text") for cell in cells.values()])
    name = dialect.text_at(fault, [printable(variable.name) for variable in cells])
    shown = call("SUBSTR", value, 1, _LONGEST_SHOWN)
    unknown = concatenated(f'{added.UNKNOWN_VALUE} "', shown, '" in ', name)
    return case([(above(len(cells), fault), unknown)], known)
