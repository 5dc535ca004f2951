"""The data of a Bayesian network."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from credo.arrays import Floats
from credo.errors import ModelError, Place, counted, located, notice, quoted
from credo.model.conditionals import Conditional, Logical, NoisyMax, Table
from credo.model.factors import Factor, Factors, Scope
from credo.model.graph import parents_first
from credo.model.table import table_shape
from credo.model.variable import Variables, repeated


class DirectedModel:
    """Variables, their parents and their tables. `places` says where each table was written."""

    kind = "network"

    def __init__(
        self,
        variables: Variables,
        parents: Sequence[Sequence[int]],
        conditionals: Sequence[Conditional],
        places: Sequence[Place] = (),
    ) -> None:
        self.variables = self.columns = variables
        self.parents = tuple(map(tuple, parents))
        self.scopes = self.families = tuple(
            (*given, child) for child, given in enumerate(self.parents)
        )
        self.order = parents_first(self.parents, variables.names, places)
        self.conditionals = tuple(conditionals)
        if rescaled := [
            conditional.rescaled for conditional in conditionals if conditional.rescaled
        ]:
            notice(
                f"Rows in {counted(len(rescaled), 'table')} were rescaled to sum to 1, "
                f"such as {rescaled[0]}."
            )

    @classmethod
    def of_tables(
        cls, variables: Variables, parents: Sequence[Sequence[int]], tables: Sequence[Floats]
    ) -> "DirectedModel":
        families = (variables.at((*given, child)) for child, given in enumerate(parents))
        return cls(variables, parents, list(map(Table, families, tables)))

    @classmethod
    def uniform(cls, variables: Variables, parents: Sequence[Sequence[int]]) -> "DirectedModel":
        shapes = (table_shape(variables.at((*given, child))) for child, given in enumerate(parents))
        return cls.of_tables(variables, parents, [np.full(s, 1 / s[-1]) for s in shapes])

    @property
    def size(self) -> str:
        arcs = sum(map(len, self.parents))
        return f"{counted(len(self.variables), 'variable')} and {counted(arcs, 'arc')}"

    @cached_property
    def tables(self) -> tuple[Floats, ...]:
        """Every table in full, which for a compact rule may be too large."""
        return tuple(conditional.table(False) for conditional in self.conditionals)

    def exact_entry(self, table: int, states: Sequence[int]) -> Fraction:
        return self.conditionals[table].row(states[:-1])[states[-1]]

    def expansions(self, exact: bool = False) -> list[list[Factor]]:
        """For each variable, its helpers' factors and last its own."""
        expansions, first_helper = [], len(self.variables)
        for family, conditional in zip(self.scopes, self.conditionals, strict=True):
            expansions.append(conditional.factors(family, first_helper, exact))
            first_helper += len(expansions[-1]) - 1
        return expansions

    def factors(self, exact: bool = False) -> Factors:
        own: list[Factor] = []
        helpers: list[Factor] = []
        gates: list[int] = []
        implied: dict[tuple[int, int], dict[int, int]] = {}
        for conditional, (*more, last) in zip(
            self.conditionals, self.expansions(exact), strict=True
        ):
            if isinstance(conditional, NoisyMax):
                lowest = conditional.lowest
                implied[len(own), lowest] = {scope[-1]: lowest for scope, _ in more}
            own.append(last)
            helpers += more
            gates += [scope[-1] for scope, _ in more if isinstance(conditional, Logical)]
        scopes, tables = zip(*own, *helpers, strict=True)
        sizes = [table.shape[-1] for table in tables]
        parents = [scope[:-1] for scope in scopes]
        return Factors(sizes, scopes, tables, parents, gates=tuple(gates), implied=implied)


def distinct_positions(variables: Variables, names: Sequence[object], what: str) -> Scope:
    with located(what):
        positions = tuple([variables.position(name, ModelError) for name in names])
        if (twice := repeated([variables.names[p] for p in positions])) is not None:
            raise ModelError(f"{quoted(twice)} is named twice.")
    return positions
