"""Counting the cases for each entry of a graph's tables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from credo.arrays import Array, Codes, Floats
from credo.model.directed import DirectedModel
from credo.model.factors import Scope
from credo.parallel import in_threads
from credo.tables.parts import Parts, Streamed

Weighted: TypeAlias = tuple[Codes, Floats | None]
Batches: TypeAlias = Iterable[Weighted] | Parts[Weighted]

_SHARED_ENTRIES, _ROWS_WORTH_SHARING = 4096, 16_000
_CELLS_A_BUNDLE, _ROWS_A_BATCH = 1 << 16, 1 << 17


def observed_counts(model: DirectedModel, codes: Codes, weights: Floats | None) -> list[Floats]:
    """Each table's counts, from the cases in which its whole family is observed."""
    layout = Layout(model.variables.sizes, model.scopes)
    return layout.split(layout.count(codes, weights))


def grouped(codes: Codes, weights: Floats | None) -> tuple[Codes, Floats]:
    """The distinct cases, each with its total weight."""
    from credo.inference.batch import distinct_cases

    cases, positions = distinct_cases(codes)
    return cases, np.bincount(positions, weights).astype(float)


def in_parts(batches: Batches) -> Parts[Weighted]:
    return batches if isinstance(batches, Parts) else Streamed(lambda: batches)


def in_batches(rows: int) -> list[slice]:
    """So that what is worked out for each row takes little memory."""
    return [slice(first, first + _ROWS_A_BATCH) for first in range(0, rows or 1, _ROWS_A_BATCH)]


def thinned(weights: Floats, share: Floats | float, random: np.random.Generator) -> Floats:
    """The weights after drawing that share of the cases. A share over 1 adds no evidence."""
    drawn: Floats = np.floor(weights * share + random.random(len(weights))) / np.maximum(share, 1)
    return drawn


def partial_cases(batch: Weighted) -> list[tuple[Codes, Floats]]:
    """The cases that call for EM, if any, grouped."""
    codes, weights = batch
    weights = np.ones(codes.shape[1]) if weights is None else weights
    # A row that is blank throughout has likelihood 1 under any tables.
    is_partial = (codes.min(axis=0) < 0) & (codes.max(axis=0) >= 0) & (weights > 0)
    if not is_partial.any():
        return []
    return [grouped(codes.compress(is_partial, axis=1), weights[is_partial])]


class Layout:
    """The tables of some scopes, with their entries laid end to end."""

    def __init__(self, sizes: Sequence[int], scopes: Sequence[Scope]) -> None:
        self._shapes = [[sizes[variable] for variable in scope] for scope in scopes]
        self._starts = [0, *accumulate(map(math.prod, self._shapes))]
        self.size = self._starts[-1]
        # Short scopes are padded with their last member, at a stride of 0.
        self._lengths = list(map(len, scopes))
        width = max(self._lengths)
        self._members = np.array([(*s, *s[-1:] * (width - len(s))) for s in scopes]).T
        is_member = np.arange(width)[:, None] < self._lengths
        own = np.where(is_member, np.array(sizes)[self._members], 1)
        self._strides = is_member * (own[::-1].cumprod(axis=0)[::-1] // own)

    def count(self, codes: Codes, weights: Floats | None) -> Floats:
        """From the cases in which the whole scope is observed."""

        def of_batch(batch: slice) -> Floats:
            return self._count(codes[:, batch], None if weights is None else weights[batch])

        counts: Floats = reduce(np.add, in_threads(of_batch, in_batches(codes.shape[1])))
        return counts

    def _count(self, codes: Codes, weights: Floats | None) -> Floats:
        """With few cases, many scopes go at once."""
        scopes, has_blanks = len(self._shapes), codes.min(initial=0) < 0
        step = 1 + _CELLS_A_BUNDLE // (1 + codes.shape[1]) if self.size < 1 << 31 else 1

        def count_from(first: int) -> Array:
            last = min(first + step, scopes)
            entries = self._starts[last] - self._starts[first]
            narrow: type = np.int16 if entries < 1 << 15 else np.int32
            # Entry 0 is for the cases with a blank.
            cells: Array = (np.array(self._starts[first:last]) - self._starts[first] + 1)[:, None]
            cells, lowest = cells.astype(narrow).repeat(codes.shape[1], axis=1), 0
            for place in range(max(self._lengths[first:last])):
                own = codes[self._members[place, first:last]]
                cells += own * self._strides[place, first:last, None].astype(narrow)
                lowest = lowest | own if has_blanks else 0
            if has_blanks:
                cells *= lowest >= 0
            each = None if weights is None else np.tile(weights, last - first)
            return np.bincount(cells.ravel(), each, entries + 1)[1:]

        return np.concatenate(list(map(count_from, range(0, scopes, step))), dtype=float)

    def split(self, entries: Floats) -> list[Floats]:
        ends = zip(self._starts, self._starts[1:], self._shapes, strict=False)
        return [entries[start:end].reshape(shape) for start, end, shape in ends]


class Tally:
    """The counts of complete cases, batch by batch. Small families share one pass over many."""

    def __init__(self, model: DirectedModel, families: Layout) -> None:
        self._model, self._families = model, families
        self._own: Floats = np.zeros(families.size)
        self._shared: Floats = np.zeros(1)

    def add_complete(self, codes: Codes, weights: Floats | None) -> bool:
        """Count the complete cases, and tell whether there are others."""
        if has_others := bool(codes.min(initial=0) < 0):
            is_complete = codes.min(axis=0) >= 0
            codes = codes.compress(is_complete, axis=1)
            weights = None if weights is None else weights[is_complete]
        if codes.shape[1] < _ROWS_WORTH_SHARING:
            self._own += self._families.count(codes, weights)
        else:
            self._shared = self._shared + self._groups[0].count(codes, weights)
        return has_others

    def entries(self) -> Floats:
        if not self._shared.any():
            return self._own
        shared: Floats = np.concatenate(list(self._shared_tables()), axis=None)
        return self._own + shared

    def _shared_tables(self) -> Iterator[Floats]:
        layout, groups, group_of = self._groups
        tables = layout.split(self._shared)
        for child, family in enumerate(self._model.scopes):
            group, counts = groups[group_of[child]], tables[group_of[child]]
            in_front = np.moveaxis(counts, list(map(group.index, family)), range(len(family)))
            yield in_front.sum(axis=tuple(range(len(family), len(group))))

    @cached_property
    def _groups(self) -> tuple[Layout, list[Scope], dict[int, int]]:
        sizes, scopes = self._model.variables.sizes, self._model.scopes
        groups, group_of = list[Scope](), {}
        for child in sorted(range(len(sizes)), key=scopes.__getitem__):
            union = tuple(dict.fromkeys((*groups[-1], *scopes[child]))) if groups else ()
            if union and len(union) <= 12 and math.prod(sizes[v] for v in union) <= _SHARED_ENTRIES:
                groups[-1] = union
            else:
                groups.append(scopes[child])
            group_of[child] = len(groups) - 1
        return Layout(sizes, groups), groups, group_of
