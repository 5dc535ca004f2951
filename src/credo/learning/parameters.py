"""Fitting the tables of a given graph: by counting, and by EM where cells are blank."""

from collections.abc import Iterable
from numbers import Real
from typing import NamedTuple

import numpy as np

from credo.arguments import whole_number
from credo.arrays import Codes, Flags, Floats
from credo.errors import DataError, listing, notice
from credo.inference.engine import MEMORY_LIMIT, Engine
from credo.learning.climbing import climb
from credo.learning.counting import (
    Batches,
    Layout,
    Tally,
    Weighted,
    grouped,
    partial_cases,
)
from credo.model.conditionals import Table
from credo.model.directed import DirectedModel
from credo.tables.parts import Parts, Streamed, total


class Fitted(NamedTuple):
    model: DirectedModel
    iterations: int


def check_settings(
    smoothing: float | None = None, prior: float = 0, max_iterations: int | None = None
) -> None:
    for name, count in (("Smoothing", smoothing or 0), ("The prior", prior)):
        if not (isinstance(count, Real) and 0 <= count < 1e100):
            raise DataError(f"{name} is a count of cases, 0 or more, and not {count!r}.")
    if max_iterations is not None:
        whole_number("max_iterations", max_iterations, 1)


def imagined_counts(
    model: DirectedModel, smoothing: float | None, prior: float = 0
) -> list[Floats]:
    """The counts that are added to the cases'. Each row of the model is worth `prior` cases.

    With no prior, the default smoothing is one case a row, spread over its states.
    """
    check_settings(smoothing, prior)
    if smoothing is None and not prior:
        return [np.full(table.shape, 1 / table.shape[-1]) for table in model.tables]
    return [prior * table + (smoothing or 0) for table in model.tables]


def fit(
    model: DirectedModel,
    batches: Batches,
    imagined: list[Floats],
    max_iterations: int | None = None,
    memory_limit: int = MEMORY_LIMIT,
) -> Fitted:
    check_settings(max_iterations=max_iterations)
    rules = zip(model.variables.names, model.conditionals, strict=True)
    if compact := [name for name, conditional in rules if not isinstance(conditional, Table)]:
        notice(f"The rules of {listing(compact)} give way to full tables, learned from the cases.")
        model = DirectedModel.of_tables(model.variables, model.parents, model.tables)
    entries = _Entries(model)
    complete, is_seen, partial = _sorted_out(model, entries.layout, batches)
    counts = np.concatenate(imagined, axis=None) + complete
    found = total(partial, lambda part: (len(part[1]), entries.layout.count(*part)))
    if found is None:
        return Fitted(entries.model_with(entries.normalised(counts)), 0)

    from credo.inference.batch import ExpectedCounts

    case_count, in_part = found
    expected = ExpectedCounts(Engine(model.factors(), memory_limit), case_count)

    def step(parameters: Floats) -> tuple[float, Floats]:
        log_likelihood, more = total(partial, lambda part: expected(parameters, *part))
        with np.errstate(divide="ignore"):
            logs = np.log(parameters, where=counts > 0, out=np.zeros(entries.size))
        return log_likelihood + float((counts * logs).sum()), entries.normalised(counts + more)

    start = entries.normalised(counts + in_part + _first_guess(model, is_seen))
    parameters, iterations = climb(step, start, np.asarray, entries.landing, max_iterations)
    return Fitted(entries.model_with(parameters), iterations)


def _sorted_out(
    model: DirectedModel, layout: Layout, batches: Batches
) -> tuple[Floats, Flags, Parts[tuple[Codes, Floats]]]:
    """The counts of the complete cases, which variables are ever seen, and the other cases."""

    def count(
        run: Iterable[Weighted], others: list[tuple[Codes, Floats]] | None = None
    ) -> tuple[Floats, Flags]:
        complete, is_seen = Tally(model, layout), np.zeros(len(model.variables), bool)
        for codes, weights in run:
            is_seen |= codes.max(axis=1) >= 0
            if complete.add_complete(codes, weights) and others is not None:
                others += partial_cases((codes, weights))
        return complete.entries(), is_seen

    if isinstance(batches, Parts):
        return *batches.summed(count), batches.mapped(partial_cases).kept()
    others: list[tuple[Codes, Floats]] = []
    counts, is_seen = count(batches, others)
    merged = others and [grouped(*map(np.hstack, zip(*others, strict=True)))]
    return counts, is_seen, Streamed(lambda: merged)


class _Entries:
    """All tables' entries laid end to end, so that EM works on one vector."""

    def __init__(self, model: DirectedModel) -> None:
        self.model, self.layout = model, Layout(model.variables.sizes, model.scopes)
        lengths = np.repeat(model.variables.sizes, [t.size // t.shape[-1] for t in model.tables])
        self._lengths, self._starts = lengths, np.cumsum(lengths) - lengths
        self.row_lengths = np.repeat(lengths, lengths)
        self.size = len(self.row_lengths)

    def normalised(self, counts: Floats) -> Floats:
        """A row that no case reaches becomes uniform."""
        sums = np.repeat(np.add.reduceat(counts, self._starts), self._lengths)
        parameters: Floats = np.divide(counts, sums, where=sums > 0, out=1 / self.row_lengths)
        return parameters

    def landing(self, jump: Floats, near: Floats) -> Floats:
        return self.normalised(np.maximum(jump, near / 10))

    def model_with(self, parameters: Floats) -> DirectedModel:
        model = self.model
        return DirectedModel.of_tables(
            model.variables, model.parents, self.layout.split(parameters)
        )


def _first_guess(model: DirectedModel, is_seen: Flags) -> Floats:
    """One imagined case a row, so that no entry starts at 0, where EM would leave it.

    A family with a hidden variable has no counts to start from. It starts from the table that it
    has, which keeps what an expert meant by each state, and seeded noise breaks any symmetry.
    """
    hidden = set(np.flatnonzero(~is_seen).tolist())
    guesses = []
    for family, table in zip(model.scopes, model.tables, strict=True):
        guess = np.full(table.shape, 1 / table.shape[-1])
        if hidden.intersection(family):
            random = np.random.default_rng(list(model.variables.names[family[-1]].encode()))
            guess = table + 0.2 * guess * random.uniform(0.1, 1, table.shape)
        guesses.append(guess)
    return np.concatenate(guesses, axis=None)
