"""A model as inference sees it: a product of tables over numbered variables."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from credo.arrays import Array
from credo.model.graph import Parents, with_ancestors

Scope: TypeAlias = tuple[int, ...]
Factor: TypeAlias = tuple[Scope, Array]


def holders_of(scopes: Sequence[Iterable[int]], tables: Iterable[int]) -> dict[int, list[int]]:
    """For each variable, those of the `tables` that hold it, in their order."""
    holders: dict[int, list[int]] = {}
    for table in tables:
        for variable in scopes[table]:
            holders.setdefault(variable, []).append(table)
    return holders


class Factors(NamedTuple):
    """The model's own variables come first, and then any helpers.

    With `parents`, table i is variable i given its parents. Float tables are scaled so that no sum
    of products exceeds 1, and the true product is exp(`log_scale`) times theirs. `gates` are the
    helpers that their parents determine. `implied` gives the helpers' states that follow from a
    variable's: a running maximum that ends at the lowest level was there all along.
    """

    sizes: Sequence[int]
    scopes: Sequence[Scope]
    tables: Sequence[Array]
    parents: Parents | None
    log_scale: float = 0.0
    gates: Scope = ()
    implied: Mapping[tuple[int, int], Mapping[int, int]] = {}

    def entries(self, scope: Iterable[int]) -> int:
        return math.prod(map(self.sizes.__getitem__, scope))

    def split(self, entries: Array) -> list[Array]:
        """Tables shaped like ours, from their entries laid end to end."""
        parts = np.split(entries, np.cumsum([table.size for table in self.tables])[:-1])
        return [part.reshape(table.shape) for part, table in zip(parts, self.tables, strict=True)]

    def bearing_on(self, variables: Iterable[int]) -> Sequence[int]:
        """The tables that matter when only `variables` are observed or asked about.

        The others sum to 1. Every finding keeps its ancestors, so impossible ones still show.
        """
        if self.parents is None:
            return range(len(self.tables))
        return sorted(with_ancestors(self.parents, variables))

    def with_implied(self, states: Mapping[int, int]) -> Mapping[int, int]:
        """These observed states, and those of the helpers that follow from them."""
        if not self.implied:
            return states
        more = dict(states)
        for finding in self.implied.keys() & states.items():
            more.update(self.implied[finding])
        return more

    def with_gates(self, gates: Sequence[Factor]) -> "Factors":
        """With a new variable for each gate: the last of its scope."""
        return self._replace(
            sizes=[*self.sizes, *(table.shape[-1] for _, table in gates)],
            scopes=[*self.scopes, *(scope for scope, _ in gates)],
            tables=[*self.tables, *(table for _, table in gates)],
            parents=self.parents and [*self.parents, *(scope[:-1] for scope, _ in gates)],
            gates=(*self.gates, *(scope[-1] for scope, _ in gates)),
        )

    def intervened(self, states: Mapping[int, int]) -> "Factors":
        """With these variables cut off from their parents and set (Pearl's do)."""
        scopes, tables = list(self.scopes), list(self.tables)
        for variable, state in states.items():
            scopes[variable] = (variable,)
            tables[variable] = (np.arange(self.sizes[variable]) == state).astype(float)
        implied = {seen: more for seen, more in self.implied.items() if seen[0] not in states}
        parents = [scope[:-1] for scope in scopes]
        return self._replace(scopes=scopes, tables=tables, parents=parents, implied=implied)
