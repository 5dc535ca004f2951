"""Which spellings mean the same label. Labels match by meaning, never by position."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from functools import cached_property

TRUTH = dict.fromkeys(("yes", "y", "true", "t", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0"), False
)
# "01" is a code, and "1,234" could be two different numbers.
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d+|,(\d{1,2}|\d{4,}))?([eE][+-]?\d{1,4})?", re.ASCII)
# Terminal colours, padding, and marks of no width that come along with pasted text.
_UNSEEN = re.compile(r"\x1b\[[0-9;]*m|[\x00\u200b\ufeff]")


def tidy(text: str) -> str:
    """`text` without stray spaces, and with one encoding of each accent."""
    if not text.isprintable():
        text = _UNSEEN.sub("", text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def phrase(name: str, state: str) -> str:
    """A finding as people read it. `age=<7` would look like "at most 7"."""
    return name + state if state.startswith(("<", ">")) else f"{name}={state}"


def number(text: str) -> Decimal | None:
    text = text.strip()
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def folded(text: str) -> str:
    """What is left of a spelling without its letter case, spacing and full stop."""
    plain = tidy(unicodedata.normalize("NFKC", text).replace("_", " ")).casefold()
    return plain[:-1] if plain[-2:-1].isalpha() and plain[-1] == "." else plain


def meaning(text: str) -> Hashable:
    value = number(text)
    return folded(text) if value is None else value


def truth(text: str) -> bool | None:
    value = number(text)
    if value is not None:
        return bool(value) if value in (0, 1) else None
    return TRUTH.get(folded(text))


class Labels:
    """Distinct labels in order. Finds the one that a spelling means."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = tuple(labels)
        self.positions = {label: position for position, label in enumerate(labels)}

    def find(self, value: object) -> int | None:
        text = str(value)
        position = self.positions.get(text)
        if position is not None:
            return position
        for key, positions in self._readings:
            if matches := positions.get(key(text)):
                return matches[0] if len(matches) == 1 else None
        return None

    @cached_property
    def _readings(self) -> list[tuple[Callable[[str], Hashable], dict[Hashable, list[int]]]]:
        """Ever looser ways to read a spelling, each with the labels that it gives."""
        readings = []
        for key in self._keys():
            positions: dict[Hashable, list[int]] = {}
            for position, label in enumerate(self.labels):
                positions.setdefault(key(label), []).append(position)
            positions.pop(None, None)
            readings.append((key, positions))
        return readings

    def _keys(self) -> list[Callable[[str], Hashable]]:
        return [tidy, meaning]


class States(Labels):
    """Labels among which yes, Y, TRUE and 1 are the same, if they hold a yes and a no."""

    def _keys(self) -> list[Callable[[str], Hashable]]:
        if None not in map(truth, self.labels):
            return [tidy, meaning, truth]
        # Beside a third state, 0 and 1 could be counts or positions.
        if {True, False} <= set(map(_truth_in_words, self.labels)):
            return [tidy, meaning, _truth_in_words]
        return [tidy, meaning]


def _truth_in_words(text: str) -> bool | None:
    return truth(text) if number(text) is None else None
