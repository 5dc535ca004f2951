"""How often each arc is found in resampled cases (Friedman, Goldszmidt and Wyner, 1999)."""

from collections import Counter
from itertools import combinations
from typing import TypeAlias

import numpy as np

from credo import progress
from credo.arguments import whole_number
from credo.arrays import Codes, Floats
from credo.learning.structure.finding import searched
from credo.learning.structure.options import Search
from credo.model.graph import Parents
from credo.model.variable import Variables

Arc: TypeAlias = tuple[int, int]
_MOST_DRAWS = 1 << 53


def arc_confidence(
    variables: Variables,
    codes: Codes,
    weights: Floats | None,
    search: Search,
    replicates: int,
    seed: int,
) -> dict[Arc, tuple[float, float]]:
    """For each arc, the share of graphs that join its ends, and the share of those that agree.

    An arc that an equivalent graph has the other way round counts half for each direction.
    """
    search.check(variables)
    whole_number("The number of resamples", replicates, 1)
    whole_number("A seed", seed, 0)
    weights = np.ones(codes.shape[1]) if weights is None else weights
    total = float(weights.sum())
    # A weight is a count of cases, unless the weights add up to less than the rows.
    draws = min(max(round(total), int(np.count_nonzero(weights))), _MOST_DRAWS)
    halves: Counter[Arc] = Counter()
    for done in range(replicates):
        random = np.random.default_rng([seed, done])
        resampled = random.multinomial(draws, weights / total).astype(np.float64) * (total / draws)
        with progress.part("Resampling", done, replicates):
            parents = searched(variables, codes, resampled, search, random)
        fixed = compelled_arcs(parents, search)
        for child, own in enumerate(parents):
            for parent in own:
                halves[parent, child] += 1
                halves[(parent, child) if (parent, child) in fixed else (child, parent)] += 1
    return {
        (a, b): ((count + halves[b, a]) / (2 * replicates), count / (count + halves[b, a]))
        for (a, b), count in sorted(halves.items())
    }


def compelled_arcs(parents: Parents, search: Search) -> set[Arc]:
    """The arcs that point this way in every equivalent graph with the given arcs (Meek, 1995)."""
    arcs = {(parent, child) for child, own in enumerate(parents) for parent in own}
    joined = arcs | {(b, a) for a, b in arcs}
    fixed = arcs & {*search.required, *((b, a) for a, b in search.forbidden)}
    fixed |= {(a, b) for a, b in arcs for c in parents[b] if c != a and (a, c) not in joined}

    def follows(a: int, b: int) -> bool:
        into = [c for c in parents[b] if (c, b) in fixed and (a, c) in joined]
        return (
            any((c, a) in fixed and (c, b) not in joined for c in parents[a])
            or any((a, c) in fixed for c in into)
            or any(
                (c, d) not in joined and not {(c, a), (d, a)} <= arcs
                for c, d in combinations(into, 2)
            )
            or any(
                (d, c) in fixed and (a, d) in joined and (d, b) not in joined
                for c in into
                for d in parents[c]
            )
        )

    while more := {arc for arc in arcs - fixed if follows(*arc)}:
        fixed |= more
    return fixed
