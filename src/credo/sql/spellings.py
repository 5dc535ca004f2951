"""Which state a cell's text names.

SQL does not repeat the rules of `Labels`. It looks the text up among likely spellings, and Python's
own reader has said what each of those means. Any other text is unknown.
"""

import math
import string
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import count, product

from credo.arrays import UNKNOWN
from credo.model.labels import TRUTH, folded, number, tidy
from credo.model.variable import Variable
from credo.sql.arithmetic import slot
from credo.sql.dialects import Dialect
from credo.sql.syntax import (
    Sql,
    all_of,
    among,
    call,
    case,
    concatenated,
    like,
    replaced,
    switch,
    trimmed,
)
from credo.tables.blanks import BLANKS
from credo.tables.codebook import code_of

_PADDING = " \t\r\n\N{NO-BREAK SPACE}"
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_DOTTED_I = "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}"  # Some engines lower it to a plain i.
_MOST_DIGITS, _MOST_COMPARED = 40, 12


def unpadded(text: Sql) -> Sql:
    return trimmed(text, _PADDING)


def label_slot(dialect: Dialect, variable: Variable, text: Sql) -> Sql:
    """The slot of the text. Only what is not spelled as the model spells it costs any tidying."""
    labels = [*variable.states, *variable.spellings]
    declared = dict.fromkeys(map(tidy, labels))
    decomposed = (unicodedata.normalize("NFD", label) for label in labels)
    exact = {form: form for form in (*labels, *decomposed, "true", "false", "1", "0")}
    keys = dict.fromkeys(_keys([*declared, *TRUTH]))
    # These two map a tidied form to a text that Python reads as it does all that have the form.
    loose = {key: _in_any_case(key, declared) for key in keys}
    stems = filter(None, map(_stem, [*declared, "0", "1"]))
    padded = {stem: _with_zeros(stem, declared) for stem in stems}
    # Labels such as NA and 1.10, which do not mean what na and 1.100 do.
    particular = {
        label: label
        for label in declared
        for alike in (loose.get(label.lower(), label), padded.get(_stem(label), label))
        if alike is None or code_of(variable, alike) != code_of(variable, label)
    }
    exact_slots, particular_slots, loose_slots, stem_slots = (
        _slots(variable, texts) for texts in (exact, particular, loose, padded)
    )

    bare = replaced(unpadded(text), {"  ": " "})
    stem = trimmed(bare, "0", "TRAILING")
    mark = "~" * (1 + max(label.count("~") for label in labels))  # Keeps the kinds of key apart.
    forms = [(among(bare, particular_slots), bare)] if particular_slots else []
    if stem_slots:
        is_padded = all_of(like(bare, "%0"), among(stem, stem_slots))
        forms.append((is_padded, concatenated(stem, mark + "0")))
    lowered = call("LOWER", replaced(bare, {_DOTTED_I: _DOTTED_I.lower()}))
    others = particular_slots | {form + mark: k for form, k in loose_slots.items()}
    others |= {form + mark + "0": k for form, k in stem_slots.items()}
    tidied = dialect.look_up(case(forms, concatenated(lowered, mark)), others, slot(UNKNOWN))
    if len(exact_slots) > _MOST_COMPARED or dialect.key == "spark":  # It compiles each WHEN.
        return dialect.look_up(text, exact_slots, tidied)
    return switch(text, exact_slots, tidied)


def depends_on_printing(variable: Variable) -> bool:
    """Whether a float or a boolean could mean one thing as Python prints it, and another as an
    engine does. That takes labels such as 1 and 1.0, or a spelling that overrules 1 but not 1.0."""
    numerals = map(_numerals, [*variable.states, *variable.spellings, "0", "1"])
    prints = [("true", "True"), ("false", "False"), ("nan", "NaN"), *filter(None, numerals)]
    return not variable.cuts and any(
        len({code_of(variable, form) for form in forms if "," not in form}) > 1 for forms in prints
    )


def _slots(variable: Variable, texts: Mapping[str, str | None]) -> dict[str, int]:
    codes = {
        form: code_of(variable, text)
        for form, text in texts.items()
        if text is not None and "\0" not in form and not _is_measurement(variable, text)
    }
    return {form: slot(code) for form, code in codes.items() if code != UNKNOWN}


def _is_measurement(variable: Variable, text: str) -> bool:
    """These are left to the reader of numbers, also in another letter case."""
    if not variable.cuts:
        return False
    notation = variable.notation._replace(unit=variable.notation.unit.lower())
    return not math.isnan(notation.with_decimal(".").read(text.lower()))


def _keys(labels: Iterable[str]) -> Iterator[str]:
    """Spellings in lower case, by engines that know all letters and by those that know ASCII's."""
    for label in labels:
        words = tidy(label.replace("_", " "))
        for form in (label, words, words.replace(" ", "_"), folded(label), *_numerals(label)):
            for cased in (form, form.lower(), form.upper(), form.capitalize()):
                yield tidy(cased.translate(_ASCII_LOWER))
        yield label.lower() + "." if label[-1:].isalpha() else "'" + label.lower()
    yield from sorted(BLANKS)


def _in_any_case(key: str, declared: Container[str]) -> str | None:
    """The key in a letter case that no label has, if there is one."""
    cases = map("".join, product(*(dict.fromkeys((c, c.upper())) for c in key)))
    return next((form for form in cases if form not in declared), None)


def _with_zeros(stem: str, declared: Container[str]) -> str:
    return next(text for zeros in count(1) if (text := stem + "0" * zeros) not in declared)


def _numerals(label: str) -> list[str]:
    """The ways in which engines print the number, if the label is one."""
    value = number(label)
    if value is None or abs(value.adjusted()) > _MOST_DIGITS:
        return []
    plain = f"{value:f}".rstrip("0").rstrip(".") if "." in f"{value:f}" else f"{value:f}"
    digits, power = f"{value.normalize():e}".split("e")
    in_java = f"{digits}{'' if '.' in digits else '.0'}e{int(power)}"
    forms = [plain, plain.replace(".", ","), repr(float(value))]
    return [*forms, in_java] if value and not 1e-3 <= abs(value) < 1e7 else forms


def _stem(label: str) -> str:
    """What is left of the number, with a point, once the zeros at its end are gone."""
    plain = "".join(_numerals(label)[:1])
    return plain and (plain if "." in plain else plain + ".")
