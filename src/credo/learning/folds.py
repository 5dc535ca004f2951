"""The cases of a tree-augmented network, split so that all folds are learned and scored at once.

Counts and tables have a version for each fold, made without that fold, and a last one made of all.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from credo.arrays import Codes, Flags, Floats, Integers
from credo.kernels.held_out import add_entries, add_shares, option_totals
from credo.learning.counting import Weighted, in_batches
from credo.learning.survey import Cases
from credo.learning.validation import fold_of_each, sorted_cases, split_heavy_rows
from credo.tables.parts import plus

FOLDS = 10
_MOST_SCORED, _FEWEST_SCORED, _SCORING_BUDGET = 30_000, 500, 10_000_000
_OPEN_BUDGET = 4_000_000
_WHOLE_CASE_SHARE = 0.02

Stacked: TypeAlias = tuple[Integers, Floats]
"""Variables, and their tables as [cause, parent's state or blank, own state, variable, version]."""


class Families(NamedTuple):
    """`parents` gives some findings a second parent. Blanks take the last place along an axis."""

    sizes: Sequence[int]
    parents: Mapping[int, int]

    def shape(self, variable: int) -> tuple[int, int]:
        parent = self.parents.get(variable)
        parent_states = self.sizes[parent] if parent else 0
        return parent_states + 1, (self.sizes[variable] if variable else 1) + 1

    def cells(self, variable: int, codes: Codes) -> Integers:
        if not variable:
            return np.zeros(codes.shape[1], np.int32)
        rows, width = self.shape(variable)
        cells = _blanks_last(codes[variable], width)
        if parent := self.parents.get(variable):
            cells += width * _blanks_last(codes[parent], rows)
        return cells

    def counts(self, known: Weighted, fold_of: Integers, folds: int) -> tuple[Floats, ...]:
        """Each variable's [fold, cause, parent's state or blank, own state]. The target's own
        axis has one state."""
        codes, weights = known
        groups, tables = fold_of.astype(np.int64) * self.sizes[0] + codes[0], []
        for variable in range(len(self.sizes)):
            shape = folds, self.sizes[0], *self.shape(variable)
            cells = groups * (shape[2] * shape[3])
            cells += self.cells(variable, codes)
            counts = np.bincount(cells, weights, math.prod(shape))
            tables.append(counts.reshape(shape)[..., :-1].astype(float))
        return tuple(tables)

    def known_counts(self, part: tuple[Codes, Floats]) -> tuple[Floats, ...]:
        """Of every variable, with the cases that have a cause in a single fold."""
        is_known = part[0][0] >= 0
        known = part[0].compress(is_known, axis=1), part[1][is_known]
        return self.counts(known, np.zeros(len(known[1]), np.int64), 1)


class Folds:
    def __init__(self, cases: Cases, parents: Mapping[int, int]) -> None:
        self.families = Families(cases.variables.sizes, parents)
        self.causes = cases.variables.sizes[0]
        work = self.causes * len(cases.variables)
        self._codes = cases.codes
        rows, weights = _single_cases(cases, cases.codes[0] < 0)
        used = _sample(len(weights), max(_OPEN_BUDGET // work, _FEWEST_SCORED))
        self._open, self._open_weights = self._cells(rows[used]), weights[used]
        self.has_open_cases = bool(len(used))
        del rows, weights  # Of a long table they are large.

        rows, weights = _single_cases(cases, cases.codes[0] >= 0)
        self._known, self._weights = rows, weights
        causes = cases.codes[0].take(rows)
        self._folds = fold_of_each(causes, FOLDS, 0)
        most = min(max(_SCORING_BUDGET // work, _FEWEST_SCORED), _MOST_SCORED)
        scored = _sample(len(self._folds), most)
        self._scored, self._scored_folds = (
            self._cells(rows[scored]),
            self._folds[scored].astype(np.int64),
        )
        self._true, self.weights = causes[scored].astype(np.int64), weights[scored]

    def counts(self) -> Iterator[Floats]:
        """Each variable's [version, cause, parent's state or blank, own state]."""

        def of_batch(batch: slice) -> tuple[Floats, ...]:
            known = self._codes.take(self._known[batch], axis=1), self._weights[batch]
            return self.families.counts(known, self._folds[batch], FOLDS)

        for each in reduce(plus, map(of_batch, in_batches(len(self._known)))):
            total = each.sum(axis=0, keepdims=True)
            yield np.concatenate([np.maximum(total - each, 0), total])

    def scores(self, logs: Iterable[Stacked]) -> Floats:
        """Each scored case's log joint with each cause, by the version without it."""
        scores = np.zeros((len(self.weights), self.causes))
        for variables, tables in logs:
            add_entries(scores, by_cell(tables), self._scored, variables, self._scored_folds)
        return scores

    def add(self, scores: Floats, finding: int, logs: Floats) -> None:
        """One finding's part, from its logs as [cell, version, cause]."""
        add_entries(scores, logs[None], self._scored, np.array([finding]), self._scored_folds)

    def losses(self, scores: Floats) -> Floats:
        """Each scored case's log loss."""
        scores = np.ascontiguousarray(scores.T)
        scores = scores - scores.max(axis=0)
        losses: Floats = np.log(np.exp(scores).sum(axis=0)) - self._at_true_cause(scores.T)
        return losses

    def loss(self, scores: Floats) -> float:
        """The causes' log loss. A little of the whole cases' keeps the tables true to the
        frequencies, where that costs the diagnosis nothing."""
        losses = self.losses(scores) - _WHOLE_CASE_SHARE * self._at_true_cause(scores)
        return float((losses * self.weights).sum())

    def losses_with(self, scores: Floats, finding: int, options: Floats) -> Floats:
        """`loss` but for a constant, with each of a finding's [option, cell, version, cause]."""
        odds = np.ascontiguousarray(scores.T)
        odds = np.exp(odds - odds.max(axis=0))
        totals, own = np.empty((2, len(options), len(scores)))
        cells = self._scored[finding]
        option_totals(options, odds, cells, self._scored_folds, self._true, totals, own)
        losses = np.log(totals) - (1 + _WHOLE_CASE_SHARE) * np.log(own)
        sums: Floats = np.einsum("ij,j->i", losses, self.weights)
        return sums

    def open_counts(self, logs: Sequence[Stacked]) -> Iterator[Floats]:
        """For each stack, the open cases' counts, shared among the causes as `logs` say."""
        cases, width = len(self._open_weights), (FOLDS + 1) * self.causes
        scores, all_versions = np.zeros((cases, width)), np.zeros(cases, np.int64)
        for variables, tables in logs:
            entries = by_cell(tables).reshape(len(variables), -1, 1, width)
            add_entries(scores, entries, self._open, variables, all_versions)
        joints = np.ascontiguousarray(scores.reshape(-1, self.causes).T)
        shares = np.exp(joints - joints.max(axis=0))
        shares *= self._open_weights.repeat(FOLDS + 1) / shares.sum(axis=0)
        shares = np.ascontiguousarray(shares.T).reshape(cases, width)
        for variables, tables in logs:
            sums = np.zeros((len(variables), *tables.shape[1:3], FOLDS + 1, self.causes))
            add_shares(sums.reshape(len(variables), -1, width), shares, self._open, variables)
            yield np.ascontiguousarray(sums[:, :, :-1].transpose(4, 1, 2, 0, 3))

    def _at_true_cause(self, scores: Floats) -> Floats:
        own: Floats = scores[np.arange(len(scores)), self._true]
        return own

    def _cells(self, rows: Integers) -> Integers:
        codes = self._codes.take(rows, axis=1)
        return np.array([self.families.cells(variable, codes) for variable in range(len(codes))])


def by_cell(tables: Floats) -> Floats:
    """From a stack to [variable, cell, version, cause]."""
    cells = tables.reshape(len(tables), -1, *tables.shape[3:])
    return np.ascontiguousarray(cells.transpose(2, 1, 3, 0))


def _blanks_last(codes: Codes, length: int) -> Integers:
    places: Integers = np.minimum(codes.view(np.uint16), length - 1).astype(np.int32)
    return places


def _single_cases(cases: Cases, is_wanted: Flags) -> tuple[Integers, Floats]:
    """Grouped and sorted, so that it has no effect how the rows were ordered or counted."""
    return split_heavy_rows(*sorted_cases(cases.codes, cases.weights, np.flatnonzero(is_wanted)))


def _sample(count: int, most: int) -> Integers:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
