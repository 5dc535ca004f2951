"""What differs between the engines: limits, names, numbers and types."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp

from credo.errors import DataError, TooLarge, not_among, quoted
from credo.sql.syntax import (
    Operand,
    Sql,
    among,
    any_of,
    call,
    case,
    cast,
    equal,
    in_runs,
    like,
    literal,
    pick,
    plus,
    replaced,
    switch,
)
from credo.tables.added import fresh_names

NEVER = (
    -1e30
)  # Stands for the log of 0. Infinities are not portable, and their differences are NaN.
SMALLEST_LOG = -650.0  # Above this, a double has full precision and PostgreSQL sees no underflow.

_LONGEST_PLAIN_IN = 4
_PART = r'"(?:[^"]|"")+"|[^.]+'
_DBT_TABLE = re.compile(r"""\{\{ *(ref|source)\((['"])[\w.-]+\2(, *(['"])[\w.-]+\4)?\) *\}\}""")
_NUMBER_TYPES = {
    "duckdb": (
        *("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "FLOAT", "DOUBLE"),
        *("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT"),
    ),
    "sqlite": ("integer", "real"),
    "postgres": ("smallint", "integer", "bigint", "real", "double precision", "numeric"),
    "spark": ("tinyint", "smallint", "int", "bigint", "float", "double"),
}


class Dialect(NamedTuple):
    """The limits on columns and names are the engine's. The others keep its planner quick.

    A value that depends on several findings is looked up if its table fits in `longest_array`.
    """

    key: str
    title: str
    most_columns: int
    most_layers: int
    most_terms: int
    longest_array: int = 0
    longest_name: int = 1 << 20

    @property
    def runs_by_row(self) -> bool:
        """Whether a subquery is run for each row. Otherwise it would become a join."""
        return self.key in ("sqlite", "postgres")

    def write(self, query: Sql, pretty: bool = False) -> str:
        if self.key == "duckdb" and not pretty:  # It would make a join of each long IN.
            for test in list(query.find_all(exp.In)):
                if len(test.expressions) > _LONGEST_PLAIN_IN:
                    choices = _array(test.expressions)
                    test.replace(call("LIST_CONTAINS", choices, test.this))
        return query.sql(self.key, copy=False, pretty=pretty)

    def check(self, needed: int, most: int, what: str) -> None:
        if needed > most:
            raise self.too_large(f"{needed:,} {what}", most)

    def too_large(self, needed: str, most: int) -> TooLarge:
        return TooLarge(
            f"The SQL would need {needed}, and the limit for {self.title} is {most:,}. "
            "Read fewer variables, or answer with predict_proba or credo diagnose."
        )

    def name(self, text: str) -> exp.Identifier:
        if "\0" in text or (self.key == "spark" and "${" in text):
            raise DataError(f"{self.title} cannot quote the name {quoted(text)}. Rename it.")
        return exp.Identifier(this=text, quoted=True)

    def shortened(self, name: str) -> str:
        return name.encode()[: self.longest_name].decode(errors="ignore")

    def as_compared(self, name: str) -> str:
        """Only PostgreSQL minds the letter case of a quoted name."""
        return name if self.key == "postgres" else name.lower()

    def fresh_names(self, wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
        return fresh_names(wanted, map(self.shortened, taken), self.longest_name)

    def table(self, name: str) -> exp.Table:
        """Dots part a schema from a table, except within double quotes."""
        if not isinstance(name, str) or not re.fullmatch(rf"({_PART})(\.({_PART})){{0,2}}", name):
            raise DataError(f"A table is named as in cases or sales.cases, not {quoted(name)}.")
        if _DBT_TABLE.fullmatch(name):
            return exp.Table(this=exp.Var(this=name))
        parts = [
            part[1:-1].replace('""', '"') if re.fullmatch('".+"', part, re.DOTALL) else part
            for part in re.findall(rf"({_PART})(?:\.|\Z)", name)
        ]
        names = map(self.name, reversed(parts))
        return exp.Table(**dict(zip(("this", "db", "catalog"), names, strict=False)))

    def double(self, number: float) -> Sql:
        """A bare 0.1 is a decimal. An exponent makes it a double, except in PostgreSQL."""
        digits = repr(float(number))
        if self.key == "postgres":
            return cast(exp.Literal(this=digits, is_string=False), "double")
        return exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)

    def greatest(self, *numbers: Sql) -> Sql:
        return in_runs(
            numbers, lambda run: call("MAX" if self.key == "sqlite" else "GREATEST", *run)
        )

    def log(self, number: Sql) -> Sql:
        is_positive = exp.GT(this=number, expression=self.double(0))
        return case([(is_positive, call("LN", number))], self.double(NEVER))

    def exp(self, log: Sql) -> Sql:
        """PostgreSQL raises an error where others round to 0."""
        is_in_range = exp.GT(this=log, expression=self.double(SMALLEST_LOG))
        return case([(is_in_range, call("EXP", log))], self.double(0))

    def element(self, numbers: Sequence[float], position: Sql) -> Sql:
        """The double at that position, counted from 1."""
        if self.key == "sqlite":
            commonest = max(numbers, key=numbers.count)
            others = {k: self.double(n) for k, n in enumerate(numbers, 1) if n != commonest}
            return switch(position, others, self.double(commonest))
        if self.key == "postgres":
            return self.item(
                cast(literal(f"{{{','.join(map(repr, numbers))}}}"), "double[]"), position
            )
        if self.key == "duckdb":  # One text is quicker to plan than many numbers.
            return self.item(cast(literal(str(list(numbers))), "double[]"), position)
        return self.item(_array(map(self.double, numbers)), position)

    def text_at(self, position: Sql, texts: Sequence[Operand]) -> Sql:
        """Counted from 0. PostgreSQL would expect to pay for each branch of a CASE in each row."""
        if self.key == "postgres":
            return self.item(_array(texts), plus(position, 1))
        return pick(position, texts)

    def look_up(self, key: Sql, values: Mapping[str, int], otherwise: Operand) -> Sql:
        """As a CASE, but `key` is worked out only once. DuckDB and Spark would copy it."""
        if self.key == "sqlite":
            return switch(key, values, otherwise)
        keys, choices = _array(values), _array(values.values())
        if self.key == "spark":
            found = call("TRY_ELEMENT_AT", call("MAP_FROM_ARRAYS", keys, choices), key)
        else:
            found = self.item(choices, call("ARRAY_POSITION", keys, key))
        return call("COALESCE", found, otherwise)

    def item(self, array: Sql, position: Sql) -> Sql:
        if self.key == "postgres":
            return exp.Bracket(this=exp.Paren(this=array), expressions=[position], offset=1)
        return call("ELEMENT_AT" if self.key == "spark" else "LIST_EXTRACT", array, position)

    def text(self, cell: Sql) -> Sql:
        """A cell of any type as text that is compared letter by letter, whatever its collation."""
        text = cast(cell, "text")
        if self.key == "sqlite":  # Its cast keeps only 15 digits.
            return case([(equal(call("TYPEOF", cell), "real"), call("QUOTE", cell))], text)
        return text if self.key == "spark" else exp.Collate(this=text, expression=self.name("C"))

    def is_number(self, cell: Sql) -> Sql:
        kind = self._type(cell)
        is_listed = among(kind, _NUMBER_TYPES[self.key])
        decimal = {"duckdb": "DECIMAL(%)", "spark": "decimal(%)"}.get(self.key)
        return any_of(is_listed, like(kind, decimal)) if decimal else is_listed

    def is_boolean(self, cell: Sql) -> Sql:
        return among(self._type(cell), ("BOOLEAN", "boolean"))

    def _type(self, cell: Sql) -> Sql:
        if self.key == "postgres":
            return cast(call("PG_TYPEOF", cell), "text")
        return call("TYPEOF", cell)

    def translated(self, text: Sql, characters: Sequence[str], to: str) -> Sql:
        if self.key == "sqlite":
            return replaced(text, dict.fromkeys(characters, to))
        return call("TRANSLATE", text, "".join(characters), to * len(characters))


def _array(items: Iterable[Operand]) -> Sql:
    return exp.Array(expressions=list(map(literal, items)))


DIALECTS = {
    dialect.key: dialect
    for dialect in (
        Dialect("duckdb", "DuckDB", 10_000, 200, 50_000, 64),
        Dialect("sqlite", "SQLite", 2_000, 200, 50_000, 32),
        Dialect("postgres", "PostgreSQL", 1_664, 120, 50_000, 64, longest_name=63),
        Dialect("spark", "Spark", 10_000, 80, 50_000),  # Its analyser stops after 100 rounds.
    )
}


def find_dialect(name: str) -> Dialect:
    key = str(name).lower().replace("postgresql", "postgres")
    if key not in DIALECTS:
        raise DataError(not_among(name, "dialect", list(DIALECTS)))
    return DIALECTS[key]
