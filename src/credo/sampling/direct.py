"""Direct sampling: each variable is drawn given its parents' draws. It loads no compiled code."""

from collections.abc import Container
from itertools import pairwise

import numpy as np

from credo.arrays import Codes, Floats
from credo.model.directed import DirectedModel

_FEW_STATES = 12  # Up to here, comparing with every bound beats a binary search.
_NOT_A_BYTE = 1000


class Stream:
    """Uniform numbers, one for each case. Any stretch of them can be had on its own.

    A stream for each name makes the draws independent of the order of declaration.
    """

    def __init__(self, entropy: int, name: str, part: int = 0) -> None:
        key = (*name.encode(errors="surrogatepass"), *[_NOT_A_BYTE + part] * bool(part))
        self._seed = np.random.SeedSequence(entropy, spawn_key=key)

    def chances(self, first: int, count: int) -> Floats:
        return self.generator(first).random(count)

    def generator(self, first: int = 0) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64(self._seed).advance(first))


class Direct:
    """Draws all variables but the `given` ones, and the helpers of their compact rules."""

    def __init__(self, model: DirectedModel, entropy: int, given: Container[int] = ()) -> None:
        expansions, names = model.expansions(), model.variables.names
        self.variable_count = sum(map(len, expansions))
        self._steps = [
            (scope, table.shape, _bounds(table), Stream(entropy, names[variable], part))
            for variable in model.order
            if variable not in given
            for part, (scope, table) in enumerate(expansions[variable])
        ]

    def fill(self, codes: Codes, first: int) -> None:
        """Complete the cases numbered from `first`. A case depends on its number alone."""
        count = codes.shape[1]
        for (*parents, child), shape, bounds, stream in self._steps:
            rows = np.zeros(count if parents else 1, np.int16 if bounds.size < 2**15 else np.intp)
            for size, parent in zip(shape, parents, strict=False):
                rows *= size
                rows += codes[parent]
            _draw(bounds, rows.astype(np.intp), stream.chances(first, count), codes[child])


def draw(model: DirectedModel, count: int, entropy: int, first: int = 0) -> Codes:
    """Independent cases from the model's joint distribution, as [variable, case]."""
    direct = Direct(model, entropy)
    codes = np.empty((direct.variable_count, count), np.int16)
    direct.fill(codes, first)
    return codes[: len(model.variables)]


def _bounds(table: Floats) -> Floats:
    """[state, row]. A last bound of exactly 1 keeps rounding from drawing an impossible state."""
    sums = table.reshape(-1, table.shape[-1]).T.copy()
    if len(sums) > sums.shape[1]:
        sums = sums.cumsum(axis=0)
    else:  # NumPy's own running sum does not work on many rows side by side.
        for before, row in pairwise(sums):
            row += before
    sums /= sums[-1].copy()
    return sums


def _draw(bounds: Floats, rows: Codes, chances: Floats, drawn: Codes) -> None:
    drawn[:] = 0
    width = len(bounds)
    if width <= _FEW_STATES:
        for bound in bounds[:-1]:
            drawn += chances >= bound.take(rows, mode="clip")
        return
    places, flat, stride = rows + np.zeros(len(drawn), np.intp), bounds.ravel(), bounds.shape[1]
    while half := width // 2:
        is_above = chances >= flat[(half - 1) * stride :].take(places, mode="clip")
        places += is_above * (half * stride)
        width -= half
    drawn[:] = places // stride
