"""What cross-validation needs, wherever it is used."""

import numpy as np

from credo.arrays import Codes, Flags, Floats, Integers
from credo.inference.batch import distinct_cases, posteriors
from credo.inference.engine import Engine

_MOST_PIECES = 200_000


def split_heavy_rows(rows: Integers, weights: Floats | None) -> tuple[Integers, Floats]:
    """`rows` and a weight for each, in pieces. One for many cases belongs in many folds."""
    if weights is None:
        return rows, np.ones(len(rows))
    pieces = np.ceil(weights / max(1, weights.sum() / _MOST_PIECES)).astype(np.int32)
    return rows.repeat(pieces), (weights / np.maximum(pieces, 1)).repeat(pieces)


def fold_of_each(causes: Codes, folds: int, seed: int) -> Integers:
    """A random fold for each case, with each cause spread evenly over the folds."""
    order = np.argsort(np.random.default_rng(seed).random(len(causes)))
    order = order[np.argsort(causes[order], kind="stable")]
    fold_of = np.empty(len(causes), np.int32)
    fold_of[order] = np.arange(len(causes), dtype=np.int32) % folds
    return fold_of


def sorted_cases(codes: Codes, weights: Floats | None, rows: Integers) -> tuple[Integers, Floats]:
    """One of the `rows` for each distinct case, as np.lexsort orders them, and its total weight."""
    rows, is_new = _sorted(_keys(codes, rows), rows)
    if weights is None:
        return rows[is_new], np.diff(np.flatnonzero(is_new), append=len(rows)).astype(float)
    return rows[is_new], np.add.reduceat(weights.take(rows), np.flatnonzero(is_new))


def _keys(codes: Codes, rows: Integers) -> list[Integers]:
    """Variables of few states share a key, which spares time and memory."""
    keys, room = list[Integers](), 0
    for own, size in zip(codes, (codes.max(axis=1, initial=0) + 2).tolist(), strict=True):
        if room < size:
            keys.append(np.zeros(len(rows), np.uint16))
            room, stride = 1 << 16, 1
        keys[-1] += (own.take(rows) + 1).view(np.uint16) * stride
        room, stride = room // size, stride * size
    return keys


def _sorted(keys: list[Integers], rows: Integers) -> tuple[Integers, Flags]:
    """The rows in order, and whether each differs from the one before."""
    order, is_new = np.lexsort(keys), np.arange(len(rows)) == 0
    for key in keys:
        is_new[1:] |= np.diff(key.take(order)) != 0
    return rows.take(order), is_new


def predicted(engine: Engine, codes: Codes, target: int) -> Floats:
    """The target's posterior as [state, case], from all other variables. All 0 if impossible."""
    observed = tuple(variable for variable in range(len(codes)) if variable != target)
    distinct, positions = distinct_cases(codes[list(observed)])
    return posteriors(engine, observed, distinct, target, lambda _: None)[1][:, positions]
