"""Scoring families on a table of cases that has no blanks."""

import math
from collections.abc import Sequence

import numpy as np

from credo.arrays import Codes, Floats, Integers
from credo.inference.batch import distinct_cases
from credo.kernels import structure_scores as kernels
from credo.learning.pairs import times_log

_CELLS_A_CASE, _WORK_A_SET = 4, 10_000
_MARKS_A_WORD = 4  # Counting a word of bits takes as long as this many listed marks.
_FEW_CELLS, _MANY_CELLS, _MOST_CELLS = 256, 1 << 16, 1 << 20


def bic_penalty(total: float) -> float:
    """The price of a parameter. It stays above 0 even if the weights sum to 1 or less."""
    return math.log(max(total, 2)) / 2


class Scorer:
    """No family is scored whose table has over `most_cells`."""

    def __init__(self, sizes: Sequence[int], codes: Codes, weights: Floats | None, score: str):
        self.sizes = np.array(sizes, np.int64)
        codes, numbers = distinct_cases(codes)
        weights = np.bincount(numbers, weights).astype(float)
        codes = _commonest_first(codes)
        # With cases of one length together, the processor foresees where each one's loop ends.
        lengths = (codes > 0).sum(axis=0, dtype=np.uint16 if len(sizes) < 1 << 15 else int)
        # Those of the usual weight come first, and are counted as bits if that is quicker.
        is_packed = weights == np.median(weights[:: 1 + len(weights) // 1000])
        words = -(-int(self.sizes.sum() - len(sizes)) // 64)
        is_packed &= lengths.mean() > _MARKS_A_WORD * words
        order = np.argsort(np.where(is_packed, 0, lengths + 1), kind="stable")
        self._codes, self._weights = codes.take(order, axis=1), weights[order]
        self._starts = np.concatenate([[0], np.cumsum(lengths[order], dtype=np.int64)])
        self._offsets = np.concatenate([[0], np.cumsum(self.sizes - 1)])
        self._marks = np.empty(self._starts[-1] + 1, np.uint32)
        self._sums = np.zeros(self._offsets[-1] + 1)
        kernels.list_marks(
            self._codes, self._weights, self._offsets, self._starts.copy(), self._marks, self._sums
        )

        self._bits = np.zeros((words, np.count_nonzero(is_packed)), np.uint64)
        kernels.pack_marks(self._starts, self._marks, self._bits[..., None].view(np.uint8))

        self.total = float(self._sums[-1])
        self.tolerance = 1e-11 * (self.total + 100)
        self._penalty = bic_penalty(self.total) if score == "bic" else kernels.BDEU
        self._known = times_log(np.arange(min(self.total, _MANY_CELLS) + 1.0))
        states = max(2, *sizes)
        if score == "bic":
            # Past this, the penalty is more than a perfect prediction could gain.
            gain = self.total * math.log(states)
            most = states + gain / self._penalty * states / (states - 1)
        else:
            most = _CELLS_A_CASE * self.total
        most = min(most, max(_CELLS_A_CASE * len(weights), _MANY_CELLS), _MOST_CELLS)
        self.most_cells = max(int(most), _FEW_CELLS, states)

    def cells(self, members: Sequence[int]) -> int:
        return math.prod(self.sizes[list(members)].tolist())

    def work(self, members: Sequence[int]) -> int:
        """Roughly the operations that it takes to score around a set."""
        cells = self.cells(members)
        columns = int(self.sizes[self.sizes <= self.most_cells // cells].sum())
        counting = len(self._marks) + len(self._weights) * len(members)
        return _WORK_A_SET + counting + 4 * cells * columns * (len(members) + 1)

    def around(self, sets: Integers) -> Floats:
        """The scores of families made of a set and one more variable: see `score_sets`."""
        scores = np.full((len(sets), len(self.sizes), sets.shape[1] + 1), -np.inf)
        kernels.score_sets(
            *(sets, self.sizes, self._codes, self._weights, self._starts, self._marks, self._bits),
            *(self._sums, self._offsets, self._penalty, self.most_cells, self.tolerance),
            *(self._known, scores),
        )
        return scores

    def first_needs_last(self) -> bool:
        """Whether the last variable improves the first one's family of all the others."""
        count = len(self.sizes)
        if self.cells(range(count)) > self.most_cells:
            return False
        return bool(self.around(np.arange(count - 1)[None])[0, -1, 0] > -np.inf)


def _commonest_first(codes: Codes) -> Codes:
    """Swap state 0 with the commonest. A sample will do, as only the speed depends on it."""
    swapped = np.empty_like(codes)
    for own, new in zip(codes, swapped, strict=True):
        commonest = np.int16(np.bincount(own[:: 1 + len(own) // 1000]).argmax())
        np.bitwise_xor(own, commonest * ((own == 0) | (own == commonest)), out=new)
    return swapped
