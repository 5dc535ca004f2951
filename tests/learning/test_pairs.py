import itertools

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import mutual_info_score

from credo.learning.pairs import gains_given_cause
from credo.learning.validation import sorted_cases


def random_codes(random, sizes, rows):
    codes = np.array([random.integers(-1, size, rows) for size in sizes], np.int16)
    codes[2] = np.where(random.random(rows) < 0.5, np.minimum(codes[1], sizes[2] - 1), codes[2])
    return codes


@pytest.mark.parametrize("unit", [None, 1.0, 0.1])
@pytest.mark.parametrize(
    ("sizes", "rows"),
    [
        ([3, 2, 4, 1, 5], 5),
        ([2, 3, 3, 1, 2], 20_000),
        *(([3, 150, 300, 2, 90], n) for n in (700, 9000)),
    ],
)
def test_gains_are_the_mutual_information_of_the_cases_that_show_both(sizes, rows, unit):
    random = np.random.default_rng(rows)
    codes, findings = random_codes(random, sizes, rows), np.arange(1, len(sizes))[::-1]
    codes[3:] = np.maximum(codes[3:], 0)
    repeats = random.integers(0, 4, rows) if unit else np.ones(rows, int)
    weights, known = repeats * unit if unit else None, np.flatnonzero(codes[0] >= 0)
    gains, freedom = gains_given_cause(codes, weights, np.array(sizes), findings, known)

    codes = codes.repeat(repeats, axis=1)
    for (i, a), (j, b) in itertools.permutations(enumerate(findings), 2):
        gain = free = 0
        for cause in range(sizes[0]):
            x, y = codes[[a, b]][:, (codes[0] == cause) & (codes[a] >= 0) & (codes[b] >= 0)]
            if len(x):
                gain += (unit or 1) * len(x) * mutual_info_score(x, y)
                free += (len(set(x)) - 1) * (len(set(y)) - 1)
        assert (gains[i, j], freedom[i, j]) == (approx(gain, abs=1e-5), free)


@pytest.mark.parametrize("sizes", [[2] * 40, [3, 1, 4000, 255, 255, 2], [32_000, 2, 2]])
def test_shared_keys_sort_and_group_as_single_ones_do(sizes):
    random = np.random.default_rng(1)
    codes = random_codes(random, sizes, 1000)[:, random.integers(0, 1000, 3000)]
    rows, totals = sorted_cases(codes, None, np.arange(0, 3000, 2))
    distinct, counts = np.unique(codes[::-1, ::2], axis=1, return_counts=True)
    assert (codes[::-1, rows].tolist(), totals.tolist()) == (distinct.tolist(), counts.tolist())
