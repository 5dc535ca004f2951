"""Formulas over states, with and, or, not and implies. Negation is pushed down while parsing."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from credo.errors import Error, TooLarge, listing, quoted
from credo.model.comparisons import compared
from credo.model.factors import Factor
from credo.model.variable import Variable, Variables

MAX_DEPTH = 100
_TOKEN = re.compile(r"""[()]|[!=]?=|"[^"]*"|'[^']*'|[^\s()=!"'](?:[^\s()=!]|!(?!=))*|\S""")
_KEYWORDS = ("and", "or", "not", "implies")


class Among(NamedTuple):
    """True if the variable is in a state that is marked in `allowed`."""

    variable: int
    allowed: tuple[bool, ...]


class Junction(NamedTuple):
    needs_all: bool
    parts: tuple["Formula", ...]


Formula: TypeAlias = Among | Junction


def parse(text: str, variables: Variables, failure: type[Error]) -> Formula:
    parser = _Parser(text, variables, failure)
    formula = parser.implication(0)
    if parser.tokens:
        raise parser.expected('"and", "or" or "implies"')
    return formula


def lone_variable(text: str, variables: Variables) -> Variable | None:
    """The variable, if the formula is no more than its name."""
    tokens = _TOKEN.findall(text)
    if len(tokens) != 1 or variables.lookup.find(name := _unquoted(tokens[0])) is None:
        return None
    return variables[variables.position(name)]


def negated(formula: Formula) -> Formula:
    if isinstance(formula, Among):
        return Among(formula.variable, tuple(not allowed for allowed in formula.allowed))
    return Junction(not formula.needs_all, tuple(map(negated, formula.parts)))


def conjuncts(formula: Formula) -> list[Formula]:
    if isinstance(formula, Junction) and formula.needs_all:
        return [conjunct for part in formula.parts for conjunct in conjuncts(part)]
    return [formula]


def mentioned(formula: Formula) -> list[int]:
    if isinstance(formula, Among):
        return [formula.variable]
    return list(dict.fromkeys(variable for part in formula.parts for variable in mentioned(part)))


def holds(formula: Formula, states: Mapping[int, Any]) -> Any:
    """Whether it is true of `states`, which may be arrays that broadcast."""
    if isinstance(formula, Among):
        return np.array(formula.allowed)[states[formula.variable]]
    join = np.logical_and if formula.needs_all else np.logical_or
    return reduce(join, (holds(part, states) for part in formula.parts))


def gates(formula: Formula, first: int) -> list[Factor]:
    """Helper variables numbered from `first`, with states (false, true). The last is the formula.

    Each has at most two parents, so a long formula makes a chain and not a vast table.
    """
    made: list[Factor] = []

    def add(parents: tuple[int, ...], is_true: Any) -> int:
        made.append(
            ((*parents, first + len(made)), np.stack([~is_true, is_true], -1).astype(float))
        )
        return first + len(made) - 1

    def gate_for(part: Formula) -> int:
        if isinstance(part, Among):
            return add((part.variable,), np.array(part.allowed))
        join = np.logical_and if part.needs_all else np.logical_or
        table = join.outer([False, True], [False, True])
        return reduce(lambda a, b: add((a, b), table), map(gate_for, part.parts))

    gate_for(formula)
    return made


class _Parser:
    """Recursive descent. From loosest to tightest: implies, or, and, not."""

    def __init__(self, text: str, variables: Variables, failure: type[Error]) -> None:
        self.text, self.variables, self.failure = text, variables, failure
        self.tokens: list[str] = _TOKEN.findall(text)[::-1]
        self._numbers: list[tuple[Variable, str]] = []  # Those read so far that fall in a bin.

    def implication(self, depth: int) -> Formula:
        def conjunction() -> Formula:
            return _joined(True, self._series("and", lambda: self._operand(depth)))

        premises: list[Formula] = []
        while True:
            before = len(self._numbers)
            part = _joined(False, self._series("or", conjunction))
            if not self._take("implies"):
                return _joined(False, [*premises, part])
            premises.append(self._negated(part, before))

    def expected(self, what: str) -> Error:
        found = f"found {quoted(self.tokens[-1])}" if self.tokens else "it ends"
        return self.failure(
            f"In the formula {quoted(self.text)}, expected {what}, but {found}. "
            "Put a label that holds spaces, brackets or = in quotes."
        )

    def _negated(self, part: Formula, numbers_before: int) -> Formula:
        for variable, number in self._numbers[numbers_before:]:
            raise self.failure(
                f"In the formula {quoted(self.text)}, ruling out {number} would rule out its whole "
                f"bin of {quoted(variable.name)}. Name a bin in quotes: {listing(variable.states)}"
            )
        return negated(part)

    def _take(self, *choices: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1].lower() in choices else None

    def _series(self, keyword: str, read: Callable[[], Formula]) -> list[Formula]:
        parts = [read()]
        while self._take(keyword):
            parts.append(read())
        return parts

    def _operand(self, depth: int) -> Formula:
        if depth > MAX_DEPTH:
            raise TooLarge(
                f"The formula is nested too deeply. The limit is {MAX_DEPTH // 2} brackets, "
                'where a "not" counts as half of one.'
            )
        before = len(self._numbers)
        if self._take("not"):
            return self._negated(self._operand(depth + 1), before)
        if self._take("("):
            formula = self.implication(depth + 2)
            if not self._take(")"):
                raise self.expected('")"')
            return formula
        position = self._variable()
        variable = self.variables[position]
        if comparison := self._comparison():
            return Among(position, compared(variable, *comparison, self.failure))
        if sign := self._take("=", "==", "!="):
            label = self._state()
            state = variable.position(label, self.failure)
            if variable.is_in_a_bin(label):
                self._numbers.append((variable, label))
        elif variable.yes is not None:
            state = variable.yes
        else:
            raise self.expected(f'"=" and one of {listing(variable.states)}')
        among = Among(position, tuple(s == state for s in range(variable.size)))
        return self._negated(among, before) if sign == "!=" else among

    def _variable(self) -> int:
        """Labels may hold < and >, so they end a name only if the whole is none."""
        name = self._label("a variable", _KEYWORDS)
        if self.variables.lookup.find(name) is None and (sign := re.search("(?<=.)[<>]", name)):
            self.tokens.append(name[sign.start() :])
            name = name[: sign.start()]
        return self.variables.position(name, self.failure)

    def _comparison(self) -> tuple[str, str] | None:
        """The sign and the bound, if they come next."""
        if not (self.tokens and self.tokens[-1][0] in "<>"):
            return None
        token = self.tokens.pop()
        if token[1:]:
            return token[0], token[1:]
        return token + (self._take("=") or ""), self._label("a number", _KEYWORDS)

    def _state(self) -> str:
        label = self._label("a state", ())
        if label in ("<", ">") and self._take("="):  # As in age=>=60.
            return f"{label}={self._label('a number', _KEYWORDS)}"
        return label

    def _label(self, what: str, reserved: Sequence[str]) -> str:
        token = self.tokens[-1] if self.tokens else ")"
        if token.lower() in (*reserved, "(", ")", "=", "==", "!=", '"', "'"):
            raise self.expected(what)
        self.tokens.pop()
        return _unquoted(token)


def _unquoted(token: str) -> str:
    return token[1:-1] if token[0] in "\"'" else token


def _joined(needs_all: bool, parts: list[Formula]) -> Formula:
    return parts[0] if len(parts) == 1 else Junction(needs_all, tuple(parts))
