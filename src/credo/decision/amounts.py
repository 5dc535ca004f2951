"""Cells such as `-5 - 0.2 * order_value`: a number, plus multiples of the case's numbers.

A pattern takes them apart. Nothing is ever evaluated.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from credo.arrays import Floats
from credo.errors import DataError, TooLarge, quoted
from credo.model.labels import folded, tidy
from credo.model.measurements import parse
from credo.tables.blanks import is_blank
from credo.tables.small import Small
from credo.tables.spreadsheet import unguarded

MAX_COLUMNS = 16
_LONGEST = 1000
_NUMBER = r"[$€£¥₹]?[\d.,]+(?:[eE][+-]?\d+|/\d+)?(?: ?[%$€£¥₹])?"
_NAME = r"[^\W\d]\w*(?: \w+)*|\[[^\]]+\]"
_TERM = re.compile(
    rf"(?P<sign>[+-]?) ?(?:(?:(?P<before>{_NUMBER}) ?\* ?)?(?P<name>{_NAME})"
    rf"(?(before)|(?: ?\* ?(?P<after>{_NUMBER}))?)|(?P<alone>{_NUMBER})) ?(?=[+-]|\Z)"
)
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{MULTIPLICATION SIGN}", "--*")


class Amounts(NamedTuple):
    """`values` is [term, row, cell]. Term k + 1 multiplies `columns[k]`, named at `places[k]`."""

    values: Floats
    columns: tuple[str, ...]
    places: tuple[str, ...]


def read_amounts(written: Small, cells: Sequence[int]) -> Amounts:
    """The amounts in the columns `cells` of each row."""
    named: dict[str, tuple[str, str]] = {}
    split = []
    for row, texts in enumerate(written.rows):
        split.append([_terms(texts[cell], written.place(row, cell)) for cell in cells])
        for cell, terms in zip(cells, split[-1], strict=True):
            for name in filter(None, terms):
                named.setdefault(folded(name), (name, written.place(row, cell)))
    if len(named) > MAX_COLUMNS:
        raise TooLarge(f"{written.name}: names {len(named)} columns. The limit is {MAX_COLUMNS}.")

    # Each term gets a cell of its own, so that all numbers are read in one notation.
    keys = ["", *named]
    by_key = [[{folded(n): text for n, text in terms.items()} for terms in row] for row in split]
    plain = written.rewritten(
        [written.names[cell] for _ in keys for cell in cells] + [""],
        [[terms.get(key, "0") for key in keys for terms in row] + ["kept"] for row in by_key],
    )
    count = len(keys) * len(cells)
    values = [[plain.number(row, cell) for cell in range(count)] for row in range(len(split))]
    return Amounts(
        np.array(values, float).reshape(len(split), len(keys), len(cells)).swapaxes(0, 1),
        tuple(name for name, _ in named.values()),
        tuple(place for _, place in named.values()),
    )


def _terms(cell: str, place: str) -> dict[str, str]:
    """The factor of each column that the cell names, as text. The plain number is under ""."""
    text = tidy(unguarded(cell)).translate(_SIGNS)
    is_word = is_blank(text) or text.lower().lstrip("+-") in ("inf", "infinity")
    if is_word or parse(cell) or not any(map(str.isalpha, text)):
        return {"": cell}
    terms: dict[str, str] = {}
    start = 0
    while start < len(text):
        term = _TERM.match(text, start) if len(text) <= _LONGEST else None
        name = term["name"].strip("[]").strip() if term and term["name"] else ""
        if term is None or folded(name) in map(folded, terms):
            raise DataError(
                f"{place}: {quoted(cell)} is not a number, or a sum such as "
                "-5 - 0.2 * order_value that names each column once."
            )
        terms[name] = term["sign"] + (term["before"] or term["after"] or term["alone"] or "1")
        start = term.end()
    return terms
