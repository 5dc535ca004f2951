"""Values that are computed once for each row, as a chain of SELECTs with no join between them."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from credo.sql.dialects import Dialect
from credo.sql.syntax import (
    Sql,
    call,
    case,
    concatenated,
    identifier,
    literal,
    named,
    preceded,
    select,
)

ROW, _RESULT = "credo_row", "credo_result"
_MOST_NESTED = 6
_FEW_FINDINGS = 12  # Rows with so few often repeat, and PostgreSQL does well to remember them.
# DuckDB's planner follows each field of a struct through each layer, unless it is in a list.
_MOST_CELLS_TRACED = 10_000


def cell(name: exp.Identifier) -> Sql:
    """A column of the user's table, which can be read in any layer."""
    return exp.Column(this=name, table=identifier(ROW))


class Layers:
    def __init__(self, dialect: Dialect, table: exp.Table, prefix: str = "credo") -> None:
        self.dialect, self.table = dialect, table
        # A step of the same name would hide the table.
        self._prefix = prefix + "_" * table.name.lower().startswith(prefix)
        self._values: dict[str, Sql] = {}
        self._needs: dict[str, set[str]] = {}
        self._earliest: dict[str, int] = {}
        self._hurried: set[str] = set()

    def define(self, value: Sql, kind: str = "x", early: bool = False) -> Sql:
        """A column that holds `value`. It is computed as late as may be, unless `early`."""
        if isinstance(value, exp.Column) and not value.table:
            return value
        return self._add(value, _columns_in(value), kind, early)

    def only_if(
        self, test: Sql, inputs: Sequence[Sql], write: Callable[["Layers"], Sequence[Sql]]
    ) -> list[Sql]:
        """The doubles that `write` defines from `inputs`. Other rows skip them, and get NULLs."""
        inner = Layers(self.dialect, self.table, f"{self._prefix}_whole")
        results = write(inner)
        steps, last = inner._steps(list(dict.fromkeys(result.name for result in results)))
        is_json = self.dialect.key == "sqlite"
        listed = _json(results, "[", "]") if is_json else exp.Array(expressions=list(results))
        value = case([(test, exp.Subquery(this=preceded(select([listed], last), steps)))])
        column = self._add(value, {each.name for each in inputs}, "whole", early=True)
        if is_json:
            return [call("JSON_EXTRACT", column, f"$[{k}]") for k in range(len(results))]
        return [self.dialect.item(column, literal(k + 1)) for k in range(len(results))]

    def _add(self, value: Sql, reads: set[str], kind: str, early: bool) -> Sql:
        name = f"{kind}{len(self._values)}"
        # Any other column is one of the query around this one.
        self._values[name], self._needs[name] = value, {n for n in reads if n in self._values}
        self._earliest[name] = max((self._earliest[n] + 1 for n in self._needs[name]), default=0)
        if early:
            self._hurried.add(name)
        return _column(name)

    def beside_rows(
        self, results: Sequence[Sql], findings: int = 0
    ) -> tuple[exp.Select, list[Sql]]:
        """A SELECT of the table's columns, and how more of its columns can read these numbers.

        An optimiser would copy a filter on the results down through every layer, which multiplies
        its size at each. So they pass through a table function, or come from behind an OFFSET.
        """
        names = list(dict.fromkeys(result.name for result in results))
        steps, last = self._steps(names)
        columns, alias = list(map(_column, names)), exp.TableAlias(this=identifier(_RESULT))
        reads: list[Sql] = [exp.column(result.name, _RESULT) for result in results]
        everything = [exp.Column(this=exp.Star(), table=identifier(ROW))]
        if self._carries_rows:
            if self.dialect.key == "spark":
                packed = call("EXPLODE", call("ARRAY", call("STRUCT", *columns)))
            else:
                packed = call("UNNEST", call("LIST_VALUE", call("STRUCT_PACK", *columns)))
            fence = select([_column(ROW), named(packed, identifier(_RESULT))], last)
            name = identifier(f"{self._prefix}_scored")
            return preceded(
                select(everything, exp.Table(this=name)), [*steps, (name, fence)]
            ), reads
        if self.dialect.key == "postgres":
            each_row = select(columns, last)
            if findings > _FEW_FINDINGS:
                each_row = _seeming_free(each_row)
            inner = exp.Subquery(this=each_row)
            joined: Sql = exp.Lateral(this=inner, alias=alias)
        else:  # Only a table function can read the row beside it, and only JSON has such a one.
            text = select([_json(columns, "[[", "]]")], last)
            each = call("JSON_EACH", exp.Subquery(this=preceded(text, steps)))
            joined, value = exp.Table(this=each, alias=alias), exp.column("value", _RESULT)
            reads = [call("JSON_EXTRACT", value, f"$[{names.index(r.name)}]") for r in results]
        query = select(everything, self._source())
        query.set("joins", [exp.Join(this=joined, kind="CROSS")])
        return query, reads

    def total(self, number: Sql, where: Sql) -> Sql:
        """A subquery that sums a value over the rows whose cells pass a test."""
        query, (value,) = self.beside_rows([self.define(number)])
        query.set("expressions", [call("COALESCE", call("SUM", value), 0)])
        query.set("where", exp.Where(this=where))
        return exp.Subquery(this=query)

    @property
    def _carries_rows(self) -> bool:
        """Whether each layer hands the row on as a struct. Otherwise it runs once for each row."""
        return not self.dialect.runs_by_row

    def _source(self) -> exp.Table:
        source = self.table.copy()
        source.set("alias", exp.TableAlias(this=identifier(ROW)))
        return source

    def _steps(self, results: Sequence[str]) -> tuple[list[tuple[exp.Identifier, Sql]], Sql]:
        """The named SELECTs that lead to `results`, and what to read those from."""
        layers = self._schedule(results)
        previous: Sql | None = None
        if self._carries_rows:
            layers = [[row, *layer] for row, layer in zip(self._rows(layers), layers, strict=True)]
            previous = self._source()
        names = [identifier(f"{self._prefix}_{number}") for number in range(len(layers))]
        selects = list(zip(names, map(self._select, layers), strict=True))
        if self.dialect.key == "postgres":
            return [], _in_laterals(selects)
        for name, step in selects:
            step.set("from_", previous and exp.From(this=previous))
            previous = exp.Table(this=name)
        return list(selects), exp.Table(this=names[-1])

    def _select(self, columns: list[Sql]) -> exp.Select:
        self.dialect.check(len(columns), self.dialect.most_columns, "columns in one SELECT")
        step = select(columns)
        if not self._carries_rows:  # Or else each use of a column becomes a copy of its formula.
            step.set("offset", exp.Offset(expression=literal(0)))
        if self.dialect.key == "sqlite":
            step.set("limit", exp.Limit(expression=literal(-1)))
        return step

    def _rows(self, layers: list[list[Sql]]) -> list[Sql]:
        """How each layer hands on the row. The first still reads the table's own columns."""
        if self.dialect.key == "spark":
            rows = [call("STRUCT", exp.Star())]
        else:
            rows = [call("STRUCT_PACK", exp.Columns(this=exp.Star(), unpack=True))]
        rows += [_column(ROW) for _ in layers[1:]]
        if self.dialect.key == "duckdb" and len(layers[0]) * len(layers) > _MOST_CELLS_TRACED:
            last = max(k for k, layer in enumerate(layers) if not k or any(map(_has_cell, layer)))
            if last < len(layers) - 1:
                rows[last], rows[-1] = call("LIST_VALUE", rows[last]), call("UNNEST", rows[-1])
        return [named(row, identifier(ROW)) for row in rows]

    def _schedule(self, results: Sequence[str]) -> list[list[Sql]]:
        """Each layer's columns: those that it computes, and those that it hands on."""
        count = 1 + max(self._earliest[name] for name in results)
        self.dialect.check(count, self.dialect.most_layers, "SELECTs, each on top of the last")
        layers: list[list[Sql]] = [[] for _ in range(count)]
        readers = {name: [count] for name in results}
        for name in reversed(self._values):
            if name in readers:
                level = self._earliest[name] if name in self._hurried else min(readers[name]) - 1
                layers[level].append(named(self._values[name], identifier(name)))
                for later in layers[level + 1 : max(readers[name])]:
                    later.append(_column(name))
                for needed in self._needs[name]:
                    readers.setdefault(needed, []).append(level)
        return [layer[::-1] for layer in layers]


def _column(name: str) -> Sql:
    return exp.Column(this=identifier(name))


def _in_laterals(steps: Sequence[tuple[exp.Identifier, exp.Select]]) -> Sql:
    """PostgreSQL copies a SELECT for each one around it, so only a few are nested at a time."""
    joins: list[exp.Join] = []
    source: Sql | None = None
    for start in range(0, len(steps), _MOST_NESTED):
        for name, step in steps[start : start + _MOST_NESTED]:
            step.set("from_", source and exp.From(this=source))
            source = _aliased(step, name)
        joins.append(exp.Join(this=exp.Lateral(this=source), kind="CROSS"))
        latest = select([exp.Column(this=exp.Star(), table=name)])
        source = _aliased(latest, name)
    latest.set("from_", exp.From(this=joins[0].this.this))
    latest.set("joins", joins[1:])
    latest.set("offset", exp.Offset(expression=literal(0)))  # Or it would remember each part.
    return _aliased(latest, name)


def _aliased(query: exp.Select, name: exp.Identifier) -> Sql:
    return exp.Subquery(this=query, alias=exp.TableAlias(this=name))


def _seeming_free(row: exp.Select) -> exp.Select:
    """The same row, as the first of a million, so that PostgreSQL expects it to cost nothing.

    Or else it compiles the formulas, which can take minutes, and keeps answers that never recur.
    """
    row.append("expressions", call("GENERATE_SERIES", 1, 1_000_000))
    row.set("limit", exp.Limit(expression=literal(1)))
    return row


def _json(numbers: Sequence[Sql], opening: str, closing: str) -> Sql:
    """SQLite's own JSON_ARRAY would keep only 15 digits."""
    items = [part for number in numbers for part in (",", call("LOWER", call("QUOTE", number)))]
    return concatenated(opening, *items[1:], closing)


def _has_cell(value: Sql) -> bool:
    return any(column.table == ROW for column in value.find_all(exp.Column))


def _columns_in(value: Sql) -> set[str]:
    nodes = value.walk(prune=lambda node: isinstance(node, exp.Column | exp.Subquery))
    return {node.name for node in nodes if isinstance(node, exp.Column) and not node.table}
