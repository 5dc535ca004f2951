"""Independent cases from a network's posterior, in batches or as a frame."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from credo import progress
from credo.arguments import whole_number
from credo.arrays import BLANK, Codes, Integers
from credo.errors import TooLarge
from credo.inference.evidence import Conditions
from credo.inference.planner import byte_size
from credo.inference.solver import Setting, Solver
from credo.model.directed import DirectedModel
from credo.parallel import in_threads
from credo.sampling.budget import MOST_SAMPLES, entropy_of, share_of_blanks
from credo.sampling.direct import Direct, Stream
from credo.sampling.problem import Problem

_MOST_ROWS, _CELLS_A_BATCH = 1 << 16, 1 << 24
BLANKS = -1  # The part of a variable's name that seeds its blanks.


class Cases:
    """A case depends on the seed and on its number alone, so a longer run extends a shorter one."""

    def __init__(
        self,
        solver: Solver,
        count: int,
        conditions: Conditions,
        setting: Setting,
        blanks: float,
        seed: int | None,
    ) -> None:
        self._count = whole_number("The number of cases", count, 0, MOST_SAMPLES)
        model, entropy = solver.model, entropy_of(seed)
        self.seed = entropy
        self._variables, self._share = model.variables, share_of_blanks(blanks)
        self._problem = problem = Problem(solver, conditions, setting)
        self._blanks = [Stream(entropy, name, BLANKS) for name in model.variables.names if blanks]
        self._core = self._direct = None
        if problem.core:
            from credo.sampling.posterior import core_sampler

            self._core = core_sampler(problem, np.random.SeedSequence(entropy))
        if isinstance(model, DirectedModel):
            self._direct = Direct(model, entropy, {*problem.fixed, *problem.core_variables})

    def batches(self) -> Iterator[Codes]:
        """The cases as [variable, case]. There is always a batch, even if it is empty."""
        size = min(_MOST_ROWS, max(1, _CELLS_A_BATCH // len(self._problem.sizes)))

        def batch(first: int) -> Codes:
            codes = self._problem.started(min(size, self._count - first))
            if self._core:
                self._core(codes, first)
            if self._direct:
                self._direct.fill(codes, first)
            for states, stream in zip(codes, self._blanks, strict=False):
                np.putmask(states, stream.chances(first, len(states)) < self._share, BLANK)
            return codes[: len(self._variables)]

        for number, codes in enumerate(in_threads(batch, range(0, self._count or 1, size), 8), 1):
            progress.report("Sampling", min(1, number * size / (self._count or 1)))
            yield codes

    def columns(self) -> Iterator[list[Any]]:
        """Each batch as Arrow arrays, for the table writers."""
        import pyarrow as pa

        labels = [pa.array(states) for states in self._variables.states]
        for codes in self.batches():
            yield [
                pa.DictionaryArray.from_arrays(pa.array(row, mask=row == BLANK), own, safe=False)
                for row, own in zip(codes, labels, strict=True)
            ]

    def frames(self) -> Iterator[Any]:
        first = 0
        for codes in self.batches():
            yield self._frame(list(codes), first)
            first += codes.shape[1]

    def frame(self) -> Any:
        # These are the types that pandas keeps codes in, so it makes no copy.
        kinds = [np.dtype(np.int8 if size < 127 else np.int16) for size in self._variables.sizes]
        memory = self._count * sum(kind.itemsize for kind in kinds)
        if memory > (limit := self._problem.engine.memory_limit):
            raise TooLarge(
                f"{self._count:,} cases need about {byte_size(memory)} of memory, and the limit is "
                f"{byte_size(limit)}. Stream them with sample_batches or credo sample."
            )
        columns, first = [np.empty(self._count, kind) for kind in kinds], 0
        for codes in self.batches():
            for column, states in zip(columns, codes, strict=True):
                column[first : first + len(states)] = states
            first += codes.shape[1]
        return self._frame(columns, 0)

    def _frame(self, columns: Sequence[Integers], first: int) -> Any:
        import pandas as pd

        kinds = {states: pd.CategoricalDtype(states) for states in set(self._variables.states)}
        categories = {
            variable.name: pd.Categorical.from_codes(
                codes, dtype=kinds[variable.states], validate=False
            )
            for variable, codes in zip(self._variables, columns, strict=True)
        }
        return pd.DataFrame(categories, pd.RangeIndex(first, first + len(columns[0])), copy=False)
