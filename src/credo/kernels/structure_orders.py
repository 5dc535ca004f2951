"""The search over orders, in which each variable takes its best family among those before it.

Families are sorted by child and then best first. Rows of `parents` are padded with -1.
"""

import math

import numpy as np

from credo.arrays import Flags, Floats, Integers
from credo.kernels.policy import helper, kernel

_NEVER = 12.0
"""A loss of this many times the temperature is as good as never taken."""


@helper
def _has(parents: Integers, family: int, variable: int) -> bool:
    for place in range(parents.shape[1]):  # noqa: SIM110 (Numba has no generators)
        if parents[family, place] == variable:
            return True
    return False


@helper
def _last(parents: Integers, family: int, places: Integers) -> int:
    """The place of the family's last parent. Padding gives -1 without a branch."""
    last = -1
    for place in range(parents.shape[1]):
        parent = parents[np.uint64(family), place]
        last = max(last, places[np.uint64(max(parent, 0))] | (parent >> 31))
    return last


@helper
def _first_before(parents: Integers, first: int, end: int, places: Integers, limit: int) -> int:
    for family in range(first, end):
        if _last(parents, family, places) < limit:
            return family
    return -1


@kernel("void(i8[::1], i4[:,::1], b1[::1])")
def mark_useful(starts: Integers, parents: Integers, is_useful: Flags) -> None:
    """Mark the families whose parents do not include all those of a better one."""
    # Useful families are chained by their first parent. The last chain is for having none.
    digests, following = np.empty(len(parents), np.int64), np.empty(len(parents), np.int64)
    chains = np.empty(len(starts), np.int64)
    for child in range(len(starts) - 1):
        chains[:] = -1
        for family in range(starts[child], starts[child + 1]):
            digest = 0
            for parent in parents[family]:
                digest |= (parent >= 0) << (parent & 63)
            is_within = chains[-1] >= 0
            for first in parents[family]:
                better = chains[first]
                while better >= 0 and not is_within:
                    if not digests[better] & ~digest:
                        is_within = True
                        for parent in parents[better]:
                            is_within &= parent < 0 or _has(parents, family, parent)
                    better = following[better]
            is_useful[family] = not is_within
            if not is_within:
                first = parents[family, 0] if parents.shape[1] else -1
                digests[family], following[family] = digest, chains[first]
                chains[first] = family


@kernel(
    "void(i8[::1], i4[:,::1], f8[::1], i8[::1], u4[:,::1], f8[:,::1], f8[::1], i8[::1], i8[::1])"
)
def anneal(
    starts: Integers,
    parents: Integers,
    scores: Floats,
    use_starts: Integers,
    uses: Integers,
    chances: Floats,
    temperatures: Floats,
    places: Integers,
    chosen: Integers,
) -> None:
    """At each temperature, draw a new place for each variable, with odds that follow the score.

    `uses` lists the families in which each variable is a parent, each beside its child. `chosen`
    gets the last graph.
    """
    count = len(places)
    for child in range(count):
        first, end = starts[child], starts[child + 1]
        chosen[child] = _first_before(parents, first, end, places, places[child])
    with_it, without_it = np.empty(count, np.int64), np.empty(count, np.int64)
    own, losses, totals = np.empty(count, np.int64), np.empty(count), np.empty(count)
    for sweep, temperature in enumerate(temperatures):
        for moved in range(count):
            old = places[moved]
            for other in range(count):
                places[other] -= places[other] > old
                with_it[other] = without_it[other] = chosen[other]
                own[other], losses[other] = len(scores), 0.0

            # Each other variable has one family if the moved one comes first, and one if not.
            for use in range(np.uint64(use_starts[moved]), np.uint64(use_starts[moved + 1])):
                family, child = int(uses[np.uint64(use), 0]), uses[np.uint64(use), 1]
                if family > chosen[child]:
                    continue
                if family == chosen[child]:
                    places[moved] = count
                    end = starts[child + 1]
                    without_it[child] = _first_before(parents, family, end, places, places[child])
                elif family < with_it[child]:
                    places[moved] = -1
                    if _last(parents, family, places) < places[child]:
                        with_it[child] = family
            for child in range(count):
                if without_it[child] < 0:
                    losses[places[child] + 1] = math.inf
                elif with_it[child] != without_it[child]:
                    losses[places[child] + 1] = scores[with_it[child]] - scores[without_it[child]]
            lost = 0.0
            for place in range(old + 1):  # With .sum(), loading this kernel would import SciPy.
                lost += losses[place]
            hopeless = scores[chosen[moved]] - lost - _NEVER * temperature
            for family in range(starts[moved], starts[moved + 1]):
                if scores[family] < hopeless:
                    break
                earliest = np.uint64(_last(parents, family, places) + 1)
                own[earliest] = min(own[earliest], family)

            lost, top, best = 0.0, -math.inf, len(scores)
            for place in range(count):
                lost += losses[place]
                own[place] = best = min(best, own[place])
                totals[place] = scores[best] - lost if best < len(scores) else -math.inf
                top = max(top, totals[place])
            odds, latest, odds_there = 0.0, math.inf, 0.0
            for place in range(count):
                if totals[place] != latest:
                    latest = totals[place]
                    odds_there = math.exp((latest - top) / temperature)
                odds += odds_there
                totals[place] = odds
            new = 0
            while totals[new] <= odds * chances[sweep, moved] and totals[new] < odds:
                new += 1

            for other in range(count):
                is_after = places[other] >= new
                chosen[other] = with_it[other] if is_after else without_it[other]
                places[other] += is_after
            places[moved], chosen[moved] = new, own[new]
