"""Estimates of findings' tables, each shrunk toward a coarser one.

Findings of one shape are worked on together, as [cause, parent's state, own state, finding,
version], where a version is the counts without one fold. The long axes come last, since NumPy is
slow along short ones. An axis that an estimate does not depend on has length 1.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from credo.arrays import Floats

_STRENGTHS = np.geomspace(0.03, 1000, 10).reshape(-1, 1, 1)
_USUAL_STRENGTH, _SPREAD_OF_ITS_LOG = 3.0, 2.0
_CAUSE, _PARENT, _OWN = range(3)


class Estimate(NamedTuple):
    """Multiples of the finding's own strengths, for the cause and the parent. None omits an arc."""

    cause: float | None
    parent: float | None


Blend = dict[Estimate, float]


class Estimator:
    """`counts` end with one more state of the parent, for the cases in which it is blank."""

    def __init__(self, counts: Floats, strengths: tuple[Floats, Floats] | None = None) -> None:
        self.counts, self.has_parents = counts, counts.shape[_PARENT] > 1
        self._paired, self._by_cause = counts[:, :-1], _summed(counts, _PARENT)
        self._by_parent, self._rows = _summed(self._paired, _CAUSE), _summed(self._paired, _OWN)
        # Damping large causes makes this the row of a typical cause, and not of a typical case.
        spread = _summed(self._by_cause / np.sqrt(1 + _summed(self._by_cause, _OWN)), _CAUSE)
        self._background = _shrunk(spread, 1 / counts.shape[_OWN], 1)
        self._overall = _shrunk(_summed(self._by_cause, _CAUSE), self._background, 1)
        if strengths is None:
            first = _fitting_strength(self._by_cause, self._background)
            coarser = self._additive(_shrunk(self._by_cause, self._background, first))
            strengths = first, _fitting_strength(self._paired, coarser)
        self.strengths = strengths

    def possible(self, estimate: Estimate) -> Estimate:
        return estimate if self.has_parents else estimate._replace(parent=None)

    def table(self, estimate: Estimate) -> Floats:
        cause, parent = self.possible(estimate)
        if cause is None:
            return self._overall if parent is None else _shrunk(self._by_parent, self._overall, 2)
        table = _shrunk(self._by_cause, self._background, cause * self.strengths[0])
        if parent is None:
            return table
        strength = parent * self.strengths[1]
        return (self._paired + strength * self._additive(table)) / (self._rows + strength)

    def blend(self, blends: Sequence[Blend]) -> Floats:
        """With a blend for each finding."""
        table = np.zeros(1)
        for estimate in dict.fromkeys(each for blend in blends for each in blend):
            shares = np.array([[blend.get(estimate, 0.0)] for blend in blends])
            table = table + shares.repeat(self.counts.shape[-1], axis=1) * self.table(estimate)
        return table

    def padded(self, table: Floats) -> Floats:
        """With a last row for a blank parent and a last column for a blank."""
        causes, rows, states, *stack = self.counts.shape
        padded = np.ones((causes, rows, states + 1, *stack))
        if table.shape[_PARENT] == 1:
            padded[:, :, :-1] = table
        else:
            padded[:, :-1, :-1] = table
            padded[:, -1:, :-1] = _summed(self._parent_shares * table, _PARENT)
        return padded

    @cached_property
    def _parent_shares(self) -> Floats:
        counts = self._rows.swapaxes(_PARENT, _OWN)
        overall = _shrunk(_summed(counts, _CAUSE), 1 / counts.shape[_OWN], 1)
        return _shrunk(counts, overall, 1).swapaxes(_PARENT, _OWN)

    def _additive(self, by_cause: Floats) -> Floats:
        """The table if the parent changed the odds alike under every cause."""
        expected = _summed(self._rows * by_cause, _CAUSE)
        table: Floats = by_cause * ((self._by_parent + 1) / (expected + 1))
        table /= _summed(table, _OWN)
        return table


def stacked(counts: Iterable[Floats]) -> Floats:
    """From each finding's [version, cause, parent's state, own state]."""
    return np.ascontiguousarray(np.array(list(counts)).transpose(2, 3, 4, 0, 1))


def _summed(counts: Floats, axis: int) -> Floats:
    sums: Floats = np.add.reduce(counts, axis, keepdims=True)
    return sums


def _shrunk(counts: Floats, toward: Floats | float, strength: Floats | float) -> Floats:
    """Each row's shares, after `strength` imagined cases that are spread as in `toward`."""
    shares: Floats = (counts + strength * toward) / (_summed(counts, _OWN) + strength)
    return shares


def _fitting_strength(counts: Floats, toward: Floats) -> Floats:
    """For each finding and version, about the strength that best predicts each case from others."""
    others, totals = np.maximum(counts - 1, 0), np.maximum(_summed(counts, _OWN) - 1, 0)
    logs = np.log(_STRENGTHS)
    merits = np.array(
        [
            (counts * np.log((others + a * toward) / (totals + a))).sum((_CAUSE, _PARENT, _OWN))
            for a in _STRENGTHS.flat
        ]
    )
    merits -= ((logs - np.log(_USUAL_STRENGTH)) / _SPREAD_OF_ITS_LOG) ** 2 / 2
    shares = np.exp(merits - merits.max(axis=0))
    strength: Floats = np.exp((shares * logs).sum(axis=0) / shares.sum(axis=0))
    return strength
