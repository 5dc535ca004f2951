"""Columns that are filled in only once the cause is known.

Such a column looks perfect in training, and says nothing about an open case.
"""

import re
from collections.abc import Mapping

import numpy as np

from credo.arrays import Codes, Flags, Integers
from credo.learning.binning import find_cuts
from credo.model.labels import folded
from credo.tables.choosing import Categories, Reading

_ENOUGH_OPEN_CASES = 8
_RARELY, _BY_CHANCE, _TELLING = 0.05, 0.01, 0.9
_PLACEHOLDER = re.compile(r"\W*|0|-1|none|open|pending|unknown|unresolved|tb[cd]|in progress")


def filled_afterwards(readings: Mapping[str, Reading], causes: Codes) -> list[str]:
    is_known = causes >= 0
    if is_known.all():
        return []
    is_open = np.zeros(len(causes), bool)
    for reading in readings.values():  # A row with no finding at all shows nothing.
        is_open |= _is_filled(reading)
    is_open &= ~is_known
    if not is_open.any():
        return []
    return [
        name
        for name, reading in readings.items()
        if _is_filled_afterwards(reading, _is_filled(reading), causes, is_known, is_open)
    ]


def _is_filled(reading: Reading) -> Flags:
    return reading.codes >= 0 if isinstance(reading, Categories) else ~np.isnan(reading.numbers)


def _is_filled_afterwards(
    reading: Reading, is_filled: Flags, causes: Codes, is_known: Flags, is_open: Flags
) -> bool:
    open_cases = int(is_open.sum())
    is_enough = open_cases >= _ENOUGH_OPEN_CASES
    is_filled = is_filled & ~_holds_placeholder(reading, is_filled & is_open, is_known, is_enough)
    in_known = np.count_nonzero(is_filled & is_known) / np.count_nonzero(is_known)
    in_open = np.count_nonzero(is_filled & is_open) / open_cases
    if in_open > _RARELY * in_known or (1 - in_known) ** open_cases > _BY_CHANCE:
        return False
    # A few open cases may just lack a test. Then the column must also give the cause away.
    rows = is_filled & is_known
    return bool(is_enough and not in_open) or _gives_away(
        _codes(reading, causes)[rows], causes[rows]
    )


def _holds_placeholder(reading: Reading, among: Flags, is_known: Flags, is_enough: bool) -> Flags:
    """The rows with the usual value of the open cases, if that stands for "not yet"."""
    values = reading.codes if isinstance(reading, Categories) else reading.numbers
    rows = np.flatnonzero(among)
    if not len(rows):
        return among
    distinct, counts = np.unique(values[rows[:: 1 + len(rows) // 1000]], return_counts=True)
    usual = distinct[counts.argmax()]
    is_usual: Flags = values == usual
    label = reading.found.states[usual] if isinstance(reading, Categories) else f"{usual:g}"
    is_named = _PLACEHOLDER.fullmatch(folded(label)) is not None
    share = np.count_nonzero(is_usual & is_known) / np.count_nonzero(is_known)
    # Open cases may well share a real finding, as in an outage, and a measurement may be new.
    if is_enough:
        return is_usual & (share <= (_RARELY if is_named else 0))
    return is_usual & (not share and (is_named or isinstance(reading, Categories)))


def _codes(reading: Reading, causes: Codes) -> Integers:
    if isinstance(reading, Categories):
        return reading.codes
    return np.searchsorted(find_cuts(reading.numbers, causes, None), reading.numbers, side="right")


def _gives_away(values: Integers, causes: Codes) -> bool:
    """Whether knowing either removes nearly all errors in guessing the other."""
    counts = np.zeros((int(values.max()) + 1, int(causes.max()) + 1))
    np.add.at(counts, (values, causes), 1)
    for table in (counts, counts.T):
        blind_errors = table.sum() - table.sum(axis=0).max()
        errors = table.sum() - table.max(axis=1).sum()
        if blind_errors >= _ENOUGH_OPEN_CASES and errors <= (1 - _TELLING) * blind_errors:
            return True
    return False
