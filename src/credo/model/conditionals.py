"""The ways to give a variable's distribution given its parents: in full, or by a compact rule."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import compress
from typing import Any, Protocol

import numpy as np

from credo.arrays import Array
from credo.model import formula
from credo.model.factors import Factor, Scope
from credo.model.numbers import fractions, has_ratios, summing_to_one
from credo.model.table import nested, normalised, table_shape
from credo.model.variable import Variable


class Conditional(Protocol):
    """`exact` asks for Fractions in place of floats."""

    rescaled: str | None

    @property
    def free_parameters(self) -> int: ...

    def table(self, exact: bool) -> Array: ...

    def row(self, given: Sequence[int]) -> Sequence[Fraction]:
        """The exact distribution for these states of the parents, without the full table."""

    def factors(self, family: Scope, first_helper: int, exact: bool) -> list[Factor]:
        """A small table for each helper variable that it needs, and last the variable's own."""

    def definition(self) -> dict[str, Any]: ...


class Table:
    def __init__(self, family: Sequence[Variable], written: Array) -> None:
        self._family = family
        self._floats, self.rescaled = normalised(family, written.astype(float, copy=False))
        self._written = written

    @property
    def free_parameters(self) -> int:
        return self._floats.size - math.prod(self._floats.shape[:-1])

    @property
    def has_ratios(self) -> bool:
        return has_ratios(self._written)

    @property
    def is_in_floats(self) -> bool:
        return self._written.dtype != object or bool(self.rescaled)

    def table(self, exact: bool) -> Array:
        if not exact:
            return self._floats
        rows = fractions(self._written).reshape(-1, self._written.shape[-1])
        rows[...] = [summing_to_one(row) for row in rows.tolist()]
        return rows.reshape(self._written.shape)

    def row(self, given: Sequence[int]) -> Sequence[Fraction]:
        return summing_to_one(fractions(self._written[tuple(given)]).tolist())

    def factors(self, family: Scope, first_helper: int, exact: bool) -> list[Factor]:
        return [(family, self.table(exact))]

    def definition(self) -> dict[str, Any]:
        return {"table": nested(self._family, self._floats if self.is_in_floats else self._written)}


class NoisyMax:
    """Each parent, and a leak, pushes the variable to some level. The highest level wins.

    `levels` ranks the states. `effects[i]` is the level that parent i brings about on its own.
    """

    def __init__(
        self,
        family: Sequence[Variable],
        levels: Sequence[int],
        leak: Table,
        effects: Sequence[Table],
        written: dict[str, Any],
    ) -> None:
        self._family, self.levels, self._leak, self._effects = family, levels, leak, effects
        self.lowest = list(levels).index(0)
        self._written = written
        self.rescaled = next((part.rescaled for part in (leak, *effects) if part.rescaled), None)

    @property
    def free_parameters(self) -> int:
        rows = np.vstack([part.table(False) for part in (self._leak, *self._effects)])
        return int(np.count_nonzero(rows[:, self.lowest] < 1)) * (len(self.levels) - 1)

    @property
    def has_ratios(self) -> bool:
        return any(part.has_ratios for part in (self._leak, *self._effects))

    def table(self, exact: bool) -> Array:
        table_shape(self._family)
        table = self._leak.table(exact)
        for link in self._links(exact):
            table = np.tensordot(table, link, 1)
        return table

    def row(self, given: Sequence[int]) -> Sequence[Fraction]:
        causes = [self._leak.row(())]
        causes += [effect.row([state]) for effect, state in zip(self._effects, given, strict=True)]

        def all_below(level: int) -> Fraction:
            is_below = [own < level for own in self.levels]
            return Fraction(math.prod(sum(compress(cause, is_below)) for cause in causes))

        return [all_below(level + 1) - all_below(level) for level in self.levels]

    def factors(self, family: Scope, first_helper: int, exact: bool) -> list[Factor]:
        """A chain of running maxima (Heckerman, 1993). It has no negative numbers to cancel."""
        *parents, variable = family
        chain = [*range(first_helper, first_helper + len(parents)), variable]
        scopes = zip(chain, parents, chain[1:], strict=False)
        return [
            ((chain[0],), self._leak.table(exact)),
            *zip(scopes, self._links(exact), strict=True),
        ]

    def definition(self) -> dict[str, Any]:
        return self._written

    def parameters(self) -> tuple[list[Array], Array]:
        """Each parent's effects, with a row for each of its states, and the leak."""
        return [effect.table(False) for effect in self._effects], self._leak.table(False)

    def _links(self, exact: bool) -> list[Array]:
        """For each parent, [level so far, its state, level after it]."""
        levels, states = np.array(self.levels), np.arange(len(self.levels))
        links = []
        for effect in (effect.table(exact) for effect in self._effects):
            link = np.where((levels[:, None] < levels)[:, None], effect, 0)
            for state in states:
                link[state, :, state] = effect[:, levels <= levels[state]].sum(axis=1)
            links.append(link)
        return links


class Logical:
    """A yes/no variable that is yes exactly when a formula over its parents holds."""

    rescaled: str | None = None
    free_parameters = 0

    def __init__(self, family: Sequence[Variable], rule: formula.Formula, text: str) -> None:
        self._family, self._rule, self._text = family, rule, text
        self._from_truth = np.eye(2) if family[-1].yes else np.eye(2)[::-1].copy()

    def table(self, exact: bool) -> Array:
        axes = np.indices(table_shape(self._family)[:-1], sparse=True)
        states = dict(zip(formula.mentioned(self._rule), axes, strict=True))
        table: Array = self._from_truth[formula.holds(self._rule, states).astype(int)]
        return fractions(table) if exact else table

    def row(self, given: Sequence[int]) -> Sequence[Fraction]:
        states = dict(zip(formula.mentioned(self._rule), given, strict=True))
        return list(map(Fraction, self._from_truth[int(formula.holds(self._rule, states))]))

    def factors(self, family: Scope, first_helper: int, exact: bool) -> list[Factor]:
        gates = formula.gates(self._rule, first_helper)
        return [*gates, ((first_helper + len(gates) - 1, family[-1]), self._from_truth)]

    def definition(self) -> dict[str, Any]:
        return {"formula": self._text}
