"""Telling dates, identifiers, free text and codes from findings, by a column's name and cells."""

import re

import numpy as np

from credo.arrays import Floats
from credo.model.measurements import parse, shapes
from credo.tables.blanks import is_blank
from credo.tables.gathering import Column
from credo.tables.states import Found

DATES, IDENTIFIER, TEXT = "dates or times", "an identifier", "an identifier or free text"
MAX_STATES = 200
_ROWS_A_STRAY_CELL = 20
_FEWEST_FOR_A_PATTERN, _MOST_SET_TIMES, _MOST_UNDOUBTED_CAUSES = 8, 24, 50

_MONTH = r"[^\W\d]{3,10}\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
    rf"|([^\W\d]+,? )?(\d\d?[- .]+{_MONTH}[- ,]+\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}}))([ T,].*)?"
)
_TIME = re.compile(r"(?i)(-?\d+ days?,? )?\d+:\d\d(:[\d.]+)? ?([ap]m)?")
_CODE_WORDS = frozenset(
    ("id", "key", "uuid", "code", "zip", "zipcode", "postcode", "sku", "type", "status", "category")
)
_SERIAL_WORDS = frozenset(("no", "nr", "num", "number", "ref", "#", "index", "row", "unnamed"))
_TIME_WORDS = frozenset(("date", "time", "timestamp", "datetime", "ts", "at", "epoch"))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def holds_dates(column: Column) -> bool:
    """A few set times of day, such as the starts of shifts, are states."""
    forms = {form.strip(): n for form, n in shapes(column.counts).items() if not is_blank(form)}
    has_many = len(column.counts) > _MOST_SET_TIMES
    dates = sum(
        count
        for form, count in forms.items()
        if _DATE.fullmatch(form) or (has_many and _TIME.fullmatch(form))
    )
    return (column.is_temporal and has_many) or dates >= 0.9 * sum(forms.values()) > 0


def is_code(name: str, numbers: Floats) -> bool:
    """Whole numbers under a name such as store_id are labels, with no order."""
    return _words(name)[-1] in _CODE_WORDS and not (numbers % 1 > 0).any()


def fault_of_numbers(name: str, numbers: Floats) -> str | None:
    """Why these are no measurements, if so. That a file is sorted by them says nothing."""
    words = _words(name)
    is_named_time = not _TIME_WORDS.isdisjoint(words)
    if not is_named_time and (numbers[:100] > np.floor(numbers[:100])).any():
        return None
    numbers = numbers[~np.isnan(numbers)]
    low, high, is_whole = numbers.min(), numbers.max(), (numbers == np.floor(numbers)).all()
    is_day_count = 36_526 <= low <= high <= 51_136 and (  # A spreadsheet's years 2000 to 2039.
        is_named_time or (is_whole and high - low <= 1100 and low > 43_000)
    )
    is_unix_time = is_named_time and any(9e8 <= low / s <= high / s <= 3e9 for s in (1, 1e3, 1e6))
    if is_day_count or is_unix_time or (is_whole and _are_compact_dates(numbers)):
        return DATES
    if not is_whole:
        return None
    count = len(numbers)
    # So many whole numbers so close together would repeat, if they were measured.
    is_dense = high - low < (2 * count if count >= 30 else count)
    is_long = low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}") and high < 2 * low
    is_named = words[-1] in _SERIAL_WORDS or words[-1] in _CODE_WORDS
    if (is_dense or is_long or is_named) and len(np.unique(numbers)) >= 0.98 * count:
        return IDENTIFIER
    return None


def _are_compact_dates(numbers: Floats) -> bool:
    """As 20260105 is."""
    if not 19_000_101 <= numbers.min() <= numbers.max() <= 21_001_231:
        return False
    month, day = numbers // 100 % 100, numbers % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def fault_of_causes(found: Found) -> str | None:
    """What a target looks like, if it is clearly no set of classes."""
    if len(found.states) <= _MOST_UNDOUBTED_CAUSES:
        return None
    if found.counts.count(1) > 0.9 * sum(found.counts):
        return TEXT
    is_measured = all(map(parse, found.states)) and any("." in state for state in found.states)
    return "a measurement" if is_measured else None


def fault_of_states(found: Found, rows: int) -> str | None:
    """Why nothing can be learned from these states, if so."""
    count, filled = len(found.states), sum(found.counts)
    if count < 2:
        return "always the same" if count else "always blank"
    once = [state for state, seen in zip(found.states, found.counts, strict=True) if seen == 1]
    if filled == count < _FEWEST_FOR_A_PATTERN and rows >= _ROWS_A_STRAY_CELL * filled:
        return "almost always blank"
    # The share of rows whose value is seen once is the chance that the next row's is new.
    is_mostly_new = len(once) > 0.6 * filled or (count > 50 and 2 * count > filled)
    are_remarks = sum(state.count(" ") >= 3 for state in once) > max(count / 2, 5)
    if count >= _FEWEST_FOR_A_PATTERN and (is_mostly_new or are_remarks):
        return TEXT
    return f"over {MAX_STATES} different values" if count > MAX_STATES else None
