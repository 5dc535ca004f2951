"""The mutual information of every pair of findings given the cause, with blanks left out by pair.

A finding has a mark for each state, and one for being seen at all. A pair's gain is the sum of
n log n over the counts of its pairs of marks, negative where just one of the two is "seen".
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from credo.arrays import Array, Codes, Flags, Floats, Integers
from credo.parallel import in_threads

_MARKS_A_BLOCK, _WORDS_A_CHUNK, _CELLS_A_CHUNK = 256, 1 << 16, 1 << 18
_LOST_IN_ROUNDING, _MOST_REPEATS = 1e-12, 4
_MANY_WORDS, _WORDS_WORTH_THREADS = 24, 40_000_000


def gains_given_cause(
    codes: Codes, weights: Floats | None, sizes: Integers, findings: Integers, rows: Integers
) -> tuple[Floats, Floats]:
    """For each pair, the log likelihood that an arc would gain, and the free entries that it adds.

    The cause is variable 0, and is known in all the `rows`.
    """
    if weights is not None and _are_few_repeats(own := weights[rows]):
        rows, weights = rows.repeat(own.astype(int)), None
    groups = list(_by_cause(codes[0].take(rows), rows))
    marks = sizes[findings] + 1
    threads = 1 + int(marks.sum()) ** 2 * (len(rows) // 64 + len(groups)) // _WORDS_WORTH_THREADS
    threads = threads if weights is None else 1  # Products of matrices have threads of their own.
    cuts = np.flatnonzero(np.diff((np.cumsum(marks) - 1) // _MARKS_A_BLOCK)) + 1
    places = np.split(np.arange(len(findings)), cuts)
    has_blanks = codes.min(axis=1)[findings] < 0
    blocks = [_Block(findings[own], marks[own], has_blanks[own]) for own in places]
    for block in blocks:
        block.bits = list(in_threads(partial(block.packed, codes), groups, threads))
    terms = times_log(np.arange(max(map(len, groups), default=0) + 1.0) if weights is None else 0.0)

    def between(pair: tuple[int, int]) -> Floats:
        one, other = blocks[pair[0]], blocks[pair[1]]

        def count(cause: int) -> Array:
            if weights is None:
                return _shared_bits(one, other, cause)
            return _shared_weight(one, other, cause, weights[groups[cause]])

        sums = np.zeros((len(one.signs), len(other.signs)))
        freedom = np.zeros((len(one.starts), len(other.starts)))
        for counts in in_threads(count, range(len(groups)), threads if len(blocks) == 1 else 1):
            sums += terms.take(counts) if weights is None else times_log(counts)
            freedom += one.spare(counts[:, other.starts]) * other.spare(counts[one.starts].T).T
        return np.stack([other.signed_sums(one.signed_sums(sums).T).T, freedom])

    found = np.zeros((2, len(findings), len(findings)))
    pairs = list(combinations_with_replacement(range(len(blocks)), 2))
    for (first, second), part in zip(pairs, in_threads(between, pairs, threads), strict=True):
        down, across = (slice(places[k][0], places[k][-1] + 1) for k in (first, second))
        found[:, down, across], found[:, across, down] = part, part.transpose(0, 2, 1)
    # Rounding must not break ties, or another processor could give another tree.
    return found[0].round(6), found[1]


def times_log(counts: Floats | float) -> Floats:
    result: Floats = counts * np.log(np.maximum(counts, 1e-300))
    return result


def _are_few_repeats(weights: Floats) -> bool:
    return bool(weights.sum() <= _MOST_REPEATS * len(weights) and not (weights % 1).any())


def _by_cause(causes: Codes, rows: Integers) -> Iterator[Integers]:
    order = np.argsort(causes, kind="stable")
    ends = np.cumsum(np.bincount(causes))
    return (own for own in np.split(rows.take(order), ends) if len(own))


class _Block:
    """Few enough findings that their counts with another block stay in the processor's cache."""

    def __init__(self, findings: Integers, marks: Integers, has_blanks: Flags) -> None:
        self._findings, self.starts = findings, np.cumsum(marks) - marks
        self._owners = np.repeat(np.arange(len(marks)), marks)
        states = np.arange(marks.sum()) - self.starts[self._owners] - 1
        self._states = states.astype(np.min_scalar_type(-marks.max()))
        self.signs = np.where(self._states < 0, -1.0, 1.0)
        self.bits: list[Array] = []
        # Findings without blanks share their "seen", and state 0 is what the other states leave.
        twins, complete = np.arange(len(self._states)), self.starts[~has_blanks]
        twins[complete] = complete[:1]
        twins[self.starts + 1] = twins[self.starts]
        self.needed, self._twins = np.unique(twins, return_inverse=True)

    def packed(self, codes: Codes, rows: Integers) -> Array:
        """As [mark, word], with a bit for each of the rows. A finding's first mark is "seen"."""
        bits = np.zeros((len(self._states), -(-len(rows) // 64) * 8), np.uint8)
        length = 8 * (1 + _CELLS_A_CHUNK // len(bits))
        for first in range(0, len(rows), length):
            chunk = rows[first : first + length]
            own = np.array([codes[v].take(chunk) for v in self._findings], self._states.dtype)
            is_marked = own.take(self._owners, axis=0) == self._states[:, None]
            is_marked[self.starts] ^= True
            packed = np.packbits(is_marked, axis=1)
            bits[:, first // 8 :][:, : packed.shape[1]] = packed
        return bits.view(np.uint64)

    def completed(self, counts: Array) -> Array:
        """A row for every mark, from those for the `needed` ones."""
        counts = counts.take(self._twins, axis=0)
        counts[self.starts + 1] = 0
        counts[self.starts + 1] = 2 * counts[self.starts] - np.add.reduceat(counts, self.starts)
        return counts

    def signed_sums(self, terms: Floats) -> Floats:
        return np.add.reduceat(terms * self.signs[:, None], self.starts)

    def spare(self, counts: Array) -> Integers:
        """One less than the states that have a count, for each finding and column."""
        marks = np.add.reduceat(counts > 0, self.starts, dtype=np.int32)
        spare: Integers = np.maximum(marks - 2, 0)
        return spare


def _shared_bits(one: _Block, other: _Block, cause: int) -> Integers:
    """For each pair of marks, the bits that both have. NumPy is quick only along a long axis."""
    left, right = one.bits[cause], other.bits[cause]
    if left.shape[1] < _MANY_WORDS:
        counts = np.zeros((len(left), len(right)), np.uint16)
        for down, across in zip(left.T, np.ascontiguousarray(right.T), strict=True):
            counts += np.bitwise_count(down[:, None] & across)
        return counts
    left, right = left[one.needed], right[other.needed]
    found, length = np.zeros((len(left), len(right)), int), 1 + _WORDS_A_CHUNK // left.shape[1]
    for row, own in enumerate(left):
        for first in range(row if one is other else 0, len(right), length):
            shared = np.bitwise_count(own & right[first : first + length])
            found[row, first : first + length] = shared.sum(axis=1, dtype=np.uint32)
    found = np.maximum(found, found.T) if one is other else found
    return other.completed(one.completed(found).T).T


def _shared_weight(one: _Block, other: _Block, cause: int, weights: Floats) -> Floats:
    left, right = one.bits[cause][one.needed], other.bits[cause][other.needed]
    found, words = np.zeros((len(left), len(right))), 4 + _CELLS_A_CHUNK // 16 // len(left)
    for first in range(0, left.shape[1], words):
        own = weights[64 * first : 64 * (first + words)]
        down, across = (
            np.unpackbits(bits[:, first : first + words].view(np.uint8), 1, len(own)).astype(float)
            for bits in (left, right)
        )
        down *= own
        found += down @ across.T
    counts = other.completed(one.completed(found).T).T
    return np.where(counts > _LOST_IN_ROUNDING * weights.sum(), counts, 0)
