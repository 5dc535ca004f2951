"""The families that have been scored so far, and that some order could choose."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from credo import progress
from credo.arrays import Floats, Integers
from credo.kernels.structure_orders import anneal, mark_useful
from credo.learning.structure.options import Search
from credo.learning.structure.scores import Scorer
from credo.model.factors import Scope
from credo.parallel import in_threads

TASK = "Searching for the graph"
_WORK_A_BATCH, _SCORES_A_BATCH = 10_000_000, 200_000
_WORK_A_KEPT_FAMILY = 2000
_BEST_ADDITIONS = 16


class Graph(NamedTuple):
    """`places` is each variable's place in an order that the arcs follow."""

    parents: list[list[int]]
    scores: Floats
    places: Integers


class _Found(NamedTuple):
    children: Integers
    parents: Integers
    scores: Floats


class Families:
    """`work` counts operations, so that effort is bounded without a clock and results repeat."""

    def __init__(self, scorer: Scorer, search: Search) -> None:
        self._scorer, self._count = scorer, len(scorer.sizes)
        self._limit = self._count if search.max_parents is None else search.max_parents
        self._required = search.required_parents(self._count)
        self._needs = np.array([len(own) for own in self._required])
        # 1 for a required arc, and very low for a forbidden one. The last column is for padding.
        self._rules = np.zeros((self._count, self._count + 1), np.int8)
        for arcs, rule in ((search.required, 1), (search.forbidden, -128)):
            for parent, child in arcs:
                self._rules[child, parent] = rule
        self._seen: set[Scope] = set()
        self.work = 0

        # A required family that is too large to score has no rival, so any score will do.
        self._kept = _joined(
            _Found(np.array([child]), np.array([own], np.int32), np.zeros(1))
            for child, own in enumerate(self._required)
            if scorer.cells((*own, child)) > scorer.most_cells
        )

    def explore(self, sets: Iterable[Scope], places: Integers) -> bool:
        """Score the families around each of the sorted sets. Says whether any set was new."""
        new = sorted(set(sets) - self._seen, key=lambda members: (len(members), members))
        self._seen.update(new)
        batches = list(self._batches(new))
        if not batches:
            return False
        found = [self._kept]
        for more in in_threads(lambda batch: self._around(batch, places), batches):
            found.append(more)
            progress.report(TASK)
        self._keep(_joined(found))
        return True

    def annealed(
        self, places: Integers, temperatures: Floats, random: np.random.Generator
    ) -> Graph:
        places, chosen = places.copy(), np.empty(self._count, np.int64)
        _, parents, scores = self._kept
        sweep = 8 * (parents.size + self._count**2)
        self.work += sweep * len(temperatures)
        step = 1 + _WORK_A_BATCH // sweep
        for first in range(0, len(temperatures), step):
            part = temperatures[first : first + step]
            chances = random.random((len(part), self._count))
            anneal(
                *(self._starts, parents, scores, self._use_starts, self._uses),
                *(chances, part, places, chosen),
            )
            progress.report(TASK)
        graph = [[parent for parent in own if parent >= 0] for own in parents[chosen].tolist()]
        return Graph(graph, scores[chosen], places)

    def _batches(self, sets: list[Scope]) -> Iterator[Integers]:
        scorer = self._scorer
        for length, alike in groupby(sets, len):
            batch, work = [], 0
            for members in alike:
                if 0 < length <= self._limit + 1 and scorer.cells(members) <= scorer.most_cells:
                    batch.append(members)
                    work += (more := scorer.work(members))
                    self.work += more
                if work > _WORK_A_BATCH or len(batch) * self._count > _SCORES_A_BATCH:
                    yield np.array(batch)
                    batch, work = [], 0
            if batch:
                yield np.array(batch)

    def _around(self, sets: Integers, places: Integers) -> _Found:
        scores, length = self._scorer.around(sets), sets.shape[1]
        additions = scores[:, :, :length].transpose(0, 2, 1)
        additions[self._rules[sets, :-1] < 0] = -np.inf
        if length > 1 and self._count > 2 * _BEST_ADDITIONS:
            # The best may all be descendants, so the best that come earlier are kept too.
            earlier = np.where(places < places[sets][..., None], additions, -np.inf)
            additions[(additions < _bar(additions)) & (earlier < _bar(earlier))] = -np.inf

        index, other, place = np.nonzero(scores > -np.inf)
        members = np.column_stack([sets[index], other]).astype(np.int32)
        children = members[np.arange(len(members)), place].astype(np.int64)
        members[members == children[:, None]] = -1
        parents = -np.sort(-members, axis=1)[:, :length]
        is_allowed = self._rules[children[:, None], parents].sum(axis=1) == self._needs[children]
        is_allowed &= (parents >= 0).sum(axis=1) <= self._limit
        return _Found(
            children[is_allowed], parents[is_allowed], scores[index, other, place][is_allowed]
        )

    def _keep(self, found: _Found) -> None:
        self.work += _WORK_A_KEPT_FAMILY * len(found.scores)
        lengths = np.einsum("ij->i", found.parents >= 0, dtype=int)
        # Rounding errors must not let a parent in that adds nothing.
        order = np.argsort(_narrow(found.children), kind="stable")
        variables = np.arange(self._count + 1)
        starts = found.children[order].searchsorted(variables)
        losses = lengths * self._scorer.tolerance - found.scores
        for own in np.split(order, starts[1:-1]):  # Each is nearly sorted already.
            own[:] = own[np.argsort(losses[own], kind="stable")]
        is_useful = np.empty(len(order), bool)
        mark_useful(starts, found.parents.take(order, axis=0), is_useful)
        kept = order[is_useful]
        parents = np.ascontiguousarray(found.parents.take(kept, axis=0)[:, : lengths[kept].max()])
        self._kept = _Found(found.children[kept], parents, found.scores[kept])
        self._starts = self._kept.children.searchsorted(variables)
        families, parent = np.nonzero(parents >= 0)[0], parents[parents >= 0]
        by_parent = np.argsort(_narrow(parent), kind="stable")
        uses = np.column_stack([families, self._kept.children[families]])
        self._uses = uses.astype(np.uint32).take(by_parent, axis=0)
        self._use_starts = parent[by_parent].searchsorted(variables)


def _narrow(variables: Integers) -> Integers:
    """NumPy sorts small integers by radix."""
    return variables.astype(np.min_scalar_type(variables.max(initial=0)))


def _bar(scores: Floats) -> Floats:
    """The lowest score that is among the best few."""
    bar: Floats = np.partition(scores, -_BEST_ADDITIONS)[..., -_BEST_ADDITIONS, None]
    return np.maximum(bar, np.finfo(float).min)


def _joined(parts: Iterable[_Found]) -> _Found:
    found = [_Found(np.empty(0, np.int64), np.empty((0, 0), np.int32), np.empty(0)), *parts]
    children = np.concatenate([part.children for part in found])
    parents = np.full((len(children), max(part.parents.shape[1] for part in found)), -1, np.int32)
    first = 0
    for part in found:
        parents[first : first + len(part.parents), : part.parents.shape[1]] = part.parents
        first += len(part.parents)
    return _Found(children, parents, np.concatenate([part.scores for part in found]))
