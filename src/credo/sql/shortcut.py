"""Findings that wall the target off from most of the network, so that a row can skip that part.

Where all of them are observed, the tables beyond them only multiply every outcome by one number.
That matters if it is 0, so those with a zero stay, and impossible findings still show.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from credo.model.factors import Factors, Scope, holders_of

_SHARE_BLANK = 0.15  # A guess, which sways only the speed.
_WORTHWHILE = 0.7
_MOST_STEPS = 30
_LARGEST_LOG = 200  # Tables that lack their neighbours can sum to more than 1.


class Shortcut(NamedTuple):
    """The tables that give the answer wherever the `wall` is observed."""

    wall: list[int]
    tables: list[int]


def shortcut(
    factors: Factors, relevant: Sequence[int], observed: Collection[int], scope: Scope
) -> Shortcut | None:
    """The one that promises the least work, going by the tables' entries, if any is worthwhile."""
    with_zeros = {table for table in relevant if not factors.tables[table].all()}
    summed = {variable for table in with_zeros for variable in factors.scopes[table]}
    if sum(math.log(factors.sizes[variable]) for variable in summed) > _LARGEST_LOG:
        return None
    whole = sum(factors.tables[table].size for table in relevant)

    def share_of_work(way: Shortcut) -> float:
        own = sum(factors.tables[table].size for table in way.tables) / whole
        return own + 1 - (1 - _SHARE_BLANK) ** len(way.wall)

    ways = [
        Shortcut(sorted(wall), sorted(within | with_zeros))
        for wall, within in _walls(factors, relevant, set(observed), scope)
    ]
    return min((w for w in ways if share_of_work(w) < _WORTHWHILE), key=share_of_work, default=None)


def _walls(
    factors: Factors, relevant: Sequence[int], observed: set[int], scope: Scope
) -> Iterator[tuple[set[int], set[int]]]:
    """Walls and the tables within them, from the Markov blanket outwards."""
    holders = holders_of(factors.scopes, relevant)
    around = {v: {u for t in own for u in factors.scopes[t]} for v, own in holders.items()}
    inside: set[int] = set()
    wall: set[int] = set()
    entering = set(scope)
    for _ in range(_MOST_STEPS):
        while entering:
            inside |= entering
            wall = wall.union(*(around.get(variable, ()) for variable in entering)) - inside
            entering = wall - observed
        if not wall:
            return
        yield wall, {table for variable in inside for table in holders.get(variable, ())}
        entering = {min(wall, key=lambda v: (len(around[v] - inside - wall), v))}
