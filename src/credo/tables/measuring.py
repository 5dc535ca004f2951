"""Whether a column holds measurements, how it writes them, and what they are."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from credo.arrays import Floats
from credo.errors import DataError, not_among, quoted
from credo.model.labels import folded, tidy
from credo.model.measurements import PLAIN, Notation, decimal_marks, parse, shapes
from credo.tables.blanks import is_blank
from credo.tables.gathering import Column
from credo.tables.numeric import Numbers

_MOST_STRAYS, _MOST_WORDS, _TOO_OFTEN_FOR_A_SLIP = 0.1, 3, 5
_NO_NUMBER = re.compile(
    r"[-\N{EN DASH}\N{EM DASH}.?*/]*|none|unknown|missing|pending|tb[cd]|n\.?[ad]"
    r"|not (known|measured|recorded|available|applicable)"
)


class Measured(NamedTuple):
    """`meant` gives texts a number, or NaN for a blank. `strays` are the others that are none."""

    numbers: Floats
    notation: Notation
    meant: dict[str, float]
    strays: Counter[str]


def holds_numbers(column: Column, declared: Mapping[str, str]) -> bool:
    """Whether its texts are numbers in one unit, but for a few words or slips."""
    if column.is_typed:
        return True
    texts = [text for text in column.counts if text not in declared] if declared else column.counts
    forms = {form: count for form, count in shapes(texts).items() if not is_blank(form)}
    # A leading zero marks a code, such as a postcode.
    if not any(map(parse, forms)) or any(re.fullmatch(r"0\d+", form.strip()) for form in forms):
        return False
    units = ("", _unit(column))
    strays = [form for form in forms if (parse(form) or "?")[-1] not in units]
    others = sum(forms[form] for form in strays)
    if len(strays) <= _MOST_WORDS and not re.search(r"\d", "".join(strays)):
        return others < len(column.counts) - others
    return others <= max(_MOST_STRAYS * sum(forms.values()), min(_MOST_WORDS, len(texts) / 4))


def measure(
    column: Column, declared: Mapping[str, str], decimal: str, table_mark: Callable[[], str]
) -> Measured:
    """Unless `decimal` is given, the column's own cells tell its mark, or else the table's do."""
    notation = PLAIN if column.is_typed else _notation(column, decimal, table_mark)
    meant = {text: _meaning(state) for text, state in declared.items()}
    parts, strays = list(column.numbers(notation)), Counter[str]()
    for cells in filter(None, (part.others for part in parts)):
        for text, count in zip(map(tidy, cells.texts), cells.counts().tolist(), strict=True):
            strays[text] += count
    seen = set(strays)
    strays = Counter({t: n for t, n in strays.items() if n and t not in meant and not is_blank(t)})
    for text in list(strays):
        if (number := _implied(text, strays[text], notation)) is not None:
            meant[text] = number
            del strays[text]
    pieces = [_completed(part, meant) for part in parts]
    as_written = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
    numbers = as_written.copy() if declared else as_written
    for text in declared:
        is_it = as_written == notation.read(text)
        if text not in seen and not is_it.any():
            raise DataError(not_among(text, "value", [*sorted(seen - {""}), *column.counts]))
        numbers[is_it] = meant[text]
    if np.isnan(numbers[0]) and np.isnan(numbers).all():
        raise DataError("does not hold numbers.")
    return Measured(numbers, notation, meant, strays)


def _implied(text: str, count: int, notation: Notation) -> float | None:
    """What a text among numbers stands for: a limit such as <5 or 65+, or a blank."""
    bare = text.removesuffix("+") if text.endswith("+") else text.lstrip("<>=≤≥")
    limit = notation.read(bare)
    if not math.isnan(limit):
        is_below = text.startswith("<") and "=" not in text
        return limit - 1e-9 * (abs(limit) or 1) if is_below else limit
    is_usual_word = count >= _TOO_OFTEN_FOR_A_SLIP and not re.search(r"\d", text)
    return math.nan if is_usual_word or _NO_NUMBER.fullmatch(folded(text)) else None


def _completed(part: Numbers, meant: Mapping[str, float]) -> Floats:
    if part.others is None:
        return part.values
    given = np.array([meant.get(tidy(text), math.nan) for text in part.others.texts])
    return np.where(np.isnan(part.values), given[part.others.positions], part.values)


def _meaning(state: str) -> float:
    number = PLAIN.read(state)
    if math.isnan(number) and state not in ("", "?"):
        raise DataError(f"holds numbers, so a value can mean a number or ?, not {quoted(state)}.")
    return number


def _unit(column: Column) -> str:
    """The unit of at least a tenth of the numbers, if there is one. A bare number is in it too."""
    units: Counter[str] = Counter()
    for form, count in shapes(column.counts).items():
        if written := parse(form):
            units[written.unit] += count
    common = [unit for unit in units if unit and units[unit] >= _MOST_STRAYS * units.total()]
    return max(sorted(common), key=units.__getitem__, default="")


def _notation(column: Column, decimal: str, table_mark: Callable[[], str]) -> Notation:
    forms = {form: written for form in shapes(column.counts) if (written := parse(form))}
    marks = decimal_marks(forms)
    if not decimal and len(marks) == 1:
        (decimal,) = marks
    elif not decimal and any(written.is_ambiguous for written in forms.values()):
        decimal = "" if marks else _guess_mark(column, table_mark())
    notation = Notation(unit=_unit(column))
    if not decimal:
        return notation
    # Only what the column shows is stored, so that a later 1.234 is not taken for thousands.
    notation = notation.with_decimal(decimal)
    if any(notation.thousands in form for form in forms):
        return notation
    is_evident = decimal == "." and marks == {"."}
    return notation._replace(decimal="" if is_evident else decimal, thousands="")


def _guess_mark(column: Column, of_table: str) -> str:
    """For a column in which every mark has three digits after it."""
    if of_table:
        return of_table
    forms = {text: written for text in column.counts if (written := parse(text))}
    doubtful = next(text for text, written in forms.items() if written.is_ambiguous)
    has_hundreds = any(re.fullmatch(r"-?\d{3}", str(written.point)) for written in forms.values())
    if "," not in doubtful and not has_hundreds:  # Beside 850, 7.319 may well be thousands.
        return "."
    raise DataError(
        f"{quoted(doubtful)} could have a decimal mark or a thousands separator. Name the decimal "
        'mark with --column NAME=point or NAME=comma, or with columns={NAME: "point"}.'
    )
