"""Short ways to build SQLGlot expressions that read the same in every dialect."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import Any, TypeAlias

from sqlglot import exp

from credo.errors import DataError, quoted

Sql: TypeAlias = exp.Expr
Operand: TypeAlias = Sql | str | int

# What a server's settings, dbt's templates or Spark's variables could take for more than text.
_ACTIVE = re.compile(r"([\x01-\x1f\\]|\{(?=[{%#])|(?<=\$)\{)")
_LONGEST_RUN = 32  # Engines limit the depth of an expression and the arguments of a function.


def literal(value: Operand) -> Sql:
    if isinstance(value, int):
        return exp.Literal(this=str(value), is_string=False)
    if not isinstance(value, str):
        return value
    if "\0" in value:
        raise DataError(f"{quoted(value)} holds a NUL character, which SQL cannot.")
    parts = _ACTIVE.split(value)
    if len(parts) == 1:
        return exp.Literal(this=value, is_string=True)
    pieces = [
        exp.Chr(expressions=[literal(ord(part))]) if k % 2 else literal(part)
        for k, part in enumerate(parts)
        if part
    ]
    return exp.Paren(this=concatenated(*pieces))


def identifier(name: str) -> exp.Identifier:
    """One of our own names. A user's goes through `Dialect.name`."""
    return exp.Identifier(this=name, quoted=False)


def named(value: Sql, name: exp.Identifier) -> Sql:
    return exp.Alias(this=value, alias=name)


def call(function: str, *arguments: Operand) -> Sql:
    return exp.Anonymous(this=function, expressions=list(map(literal, arguments)))


def cast(value: Sql, kind: str) -> Sql:
    return exp.Cast(this=value, to=_data_type(kind))


@cache
def _data_type(kind: str) -> Sql:
    return exp.DataType.build(kind)


def case(branches: Iterable[tuple[Operand, Operand]], otherwise: Operand | None = None) -> Sql:
    default = None if otherwise is None else literal(otherwise)
    ifs = [exp.If(this=literal(test), true=literal(value)) for test, value in branches]
    return exp.Case(ifs=ifs, default=default) if ifs else default or exp.Null()


def switch(key: Sql, values: Mapping[Any, Operand], otherwise: Operand | None = None) -> Sql:
    choice = case(values.items(), otherwise)
    if values:
        choice.set("this", key)
    return choice


def pick(position: Sql, values: Iterable[Operand]) -> Sql:
    return switch(position, dict(enumerate(values)))


def in_runs(parts: Sequence[Sql], combine: Callable[[Sequence[Sql]], Sql]) -> Sql:
    """Combine any number of parts, a few at a time."""
    while len(parts) > 1:
        runs = [parts[k : k + _LONGEST_RUN] for k in range(0, len(parts), _LONGEST_RUN)]
        parts = [combine(run) if len(run) > 1 else run[0] for run in runs]
    return parts[0]


def _operator(kind: type[exp.Binary], *tighter: type[exp.Binary]) -> Callable[..., Sql]:
    def enclosed(part: Sql) -> Sql:
        is_loose = isinstance(part, exp.Binary) and not isinstance(part, tighter)
        return exp.Paren(this=part) if is_loose else part

    def chained(run: Sequence[Sql]) -> Sql:
        return reduce(lambda a, b: kind(this=a, expression=b), map(enclosed, run))

    return lambda *parts: in_runs(list(map(literal, parts)), chained)


_TESTS = (exp.EQ, exp.GT, exp.GTE, exp.Like, exp.Is)
plus, minus, times = _operator(exp.Add, exp.Mul), _operator(exp.Sub), _operator(exp.Mul)
equal, above, at_least = _operator(exp.EQ), _operator(exp.GT), _operator(exp.GTE)
all_of, any_of = _operator(exp.And, *_TESTS), _operator(exp.Or, *_TESTS)
concatenated, like = _operator(exp.DPipe), _operator(exp.Like)


def over(numerator: Sql, denominator: Sql) -> Sql:
    """The quotient of two doubles, neither of which is itself a sum or a product."""
    return exp.Div(this=numerator, expression=denominator, typed=True)


def bits(number: Sql, lowest: int, count: int) -> Sql:
    shifted = exp.Paren(this=exp.BitwiseRightShift(this=number, expression=literal(lowest)))
    return cast(exp.BitwiseAnd(this=shifted, expression=literal((1 << count) - 1)), "int")


def negated(test: Sql) -> Sql:
    return exp.Not(this=exp.Paren(this=test))


def is_null(value: Sql) -> Sql:
    return exp.Is(this=value, expression=exp.Null())


def among(value: Sql, choices: Iterable[Operand]) -> Sql:
    listed = list(map(literal, choices))
    return equal(value, *listed) if len(listed) == 1 else exp.In(this=value, expressions=listed)


def trimmed(text: Sql, characters: str, side: str | None = None) -> Sql:
    return exp.Trim(this=text, expression=literal(characters), position=side)


def replaced(text: Sql, replacements: dict[str, str]) -> Sql:
    for old, new in replacements.items():
        text = call("REPLACE", text, old, new)
    return text


def select(columns: Iterable[Sql], source: Sql | None = None) -> exp.Select:
    return exp.Select(expressions=list(columns), from_=source and exp.From(this=source))


def preceded(query: exp.Select, steps: Iterable[tuple[exp.Identifier, Sql]]) -> exp.Select:
    """`query`, with a WITH clause that names the steps."""
    if ctes := [exp.CTE(this=step, alias=exp.TableAlias(this=name)) for name, step in steps]:
        query.set("with_", exp.With(expressions=ctes))
    return query
