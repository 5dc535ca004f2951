"""Reasons to doubt what was learned."""

import math
from typing import Any

import numpy as np

from credo.arrays import Integers
from credo.errors import notice, printable, quoted
from credo.learning.counting import Batches, in_batches, in_parts, observed_counts
from credo.learning.recipe import Learned
from credo.learning.survey import Cases, Survey
from credo.model.directed import DirectedModel
from credo.tables.parts import total

_FALSE_ALARMS = 0.001
_SMALLEST_SHIFT = 0.1  # In total variation. With many rows, far less would be significant.


def facts(survey: Survey, learned: Learned) -> dict[str, Any]:
    """The choices that were made on the way, as plain data."""
    return {
        "merged": survey.merged,
        "binned": {v.name: v.cuts for v in learned.model.columns if v.cuts},
        "set_aside": survey.set_aside,
        "open_weight": learned.open_weight,
    }


def thin_rows(
    model: DirectedModel, batches: Batches, fewer_than: float
) -> list[tuple[str, dict[str, str], float]]:
    """Each table row that few cases show in full: its variable, parents' states and count."""
    variables, rows = model.variables, []
    tables = total(in_parts(batches), lambda batch: tuple(observed_counts(model, *batch)))
    for child, counts in enumerate(tables):
        totals, parents = counts.sum(axis=-1), variables.at(model.parents[child])
        is_thin = totals < fewer_than
        for row, count in zip(np.argwhere(is_thin).tolist(), totals[is_thin].tolist(), strict=True):
            given = {parent.name: parent.states[s] for parent, s in zip(parents, row, strict=True)}
            rows.append((variables.names[child], given, count))
    return sorted(rows, key=lambda row: row[2])


def report_shift(survey: Survey, cases: Cases) -> None:
    """Give notice if the rows with a known target differ from the open ones."""
    if survey.target is None or (is_open := cases.codes[0] < 0).all() or not is_open.any():
        return
    shifts = []
    for variable, codes in list(zip(cases.variables, cases.codes, strict=True))[1:]:
        width = variable.size + 1
        cells = is_open * np.int32(width) + (codes + 1)
        counts = sum(np.bincount(cells[b], minlength=2 * width) for b in in_batches(len(cells)))
        counts = np.reshape(counts, (2, width))
        known, opened = counts / counts.sum(axis=1, keepdims=True)
        gap = np.abs(known - opened)
        if gap.sum() / 2 >= _SMALLEST_SHIFT and _p_value(counts) * len(cases.codes) < _FALSE_ALARMS:
            worst = int(gap.round(9).argmax())
            state = printable(variable.states[worst - 1]) if worst else "blank"
            shares = f"{known[worst]:.0%} against {opened[worst]:.0%}"
            shifts.append((-gap.sum(), f"{printable(variable.name)} is {state} in {shares}"))
    if shifts:
        notice(
            f"{survey.source.name}: rows with a known {quoted(survey.target)} differ from the open "
            f"ones: {'; '.join(text for _, text in sorted(shifts)[:3])}. What holds for them may "
            "not hold for the open cases."
        )


def _p_value(counts: Integers) -> float:
    """Pearson's test of two rows of counts, with Wilson and Hilferty's normal approximation."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    is_usable = expected.min(axis=0) >= 2  # Rarer states would raise false alarms.
    statistic = ((counts - expected)[:, is_usable] ** 2 / expected[:, is_usable]).sum()
    freedom = max(int(is_usable.sum()) - 1, 1)
    spread = 2 / (9 * freedom)
    return math.erfc(((statistic / freedom) ** (1 / 3) - 1 + spread) / math.sqrt(2 * spread)) / 2
