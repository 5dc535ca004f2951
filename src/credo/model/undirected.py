"""The data of a Markov network: a product of tables, up to a constant."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from credo.arrays import Array
from credo.errors import ModelError, counted, listing
from credo.model.factors import Factor, Factors
from credo.model.numbers import fraction, fractions
from credo.model.variable import Variables


class UndirectedModel:
    kind = "markov network"

    def __init__(self, variables: Variables, factors: Sequence[Factor]) -> None:
        self.variables = self.columns = variables
        self.scopes = self.families = tuple(scope for scope, _ in factors)
        self.written = tuple(table for _, table in factors)
        for number, (scope, written) in enumerate(factors, 1):
            if fault := _fault(written.astype(float)):
                names = listing(variables.names[variable] for variable in scope)
                raise ModelError(f"Factor {number}, over {names or 'no variable'}, {fault}.")

    @property
    def size(self) -> str:
        return (
            f"{counted(len(self.variables), 'variable')} and {counted(len(self.scopes), 'factor')}"
        )

    def exact_entry(self, table: int, states: Sequence[int]) -> Fraction:
        return fraction(self.written[table].item(*states))

    def factors(self, exact: bool = False) -> Factors:
        sizes = self.variables.sizes
        scopes = [*self.scopes, *((variable,) for variable in range(len(sizes)))]
        if exact:
            return Factors(
                sizes, scopes, [*map(fractions, self.written), *map(np.ones, sizes)], None
            )
        # With entries of at most 1 and a uniform weight on each variable, no sum exceeds 1.
        floats = [table.astype(float) for table in self.written]
        tables = [np.asarray(table / table.max()) for table in floats]
        tables += [np.full(size, 1 / size) for size in sizes]
        log_scale = math.fsum(map(math.log, [*(table.max() for table in floats), *sizes]))
        return Factors(sizes, scopes, tables, None, log_scale)


def _fault(table: Array) -> str | None:
    if not (np.isfinite(table).all() and table.min() >= 0):
        return "holds a value that is negative or not a finite number"
    if not table.any():
        return "is 0 throughout"
    if table.min(where=table > 0, initial=np.inf) / table.max() < 1e-307:
        return "has entries more than 1e307 times apart. Split it in two"
    return None
