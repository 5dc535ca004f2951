"""What Credo raises and warns about, and the phrases that its messages share."""

import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from types import FrameType
from typing import TypeAlias

Place: TypeAlias = object  # Text, or something that works its text out only when it is printed.


class Error(Exception):
    """The base of every error that Credo raises on purpose."""

    def __init__(self, message: str) -> None:
        super().__init__(without_passwords(message))


class ModelError(Error):
    """A model, or the file that holds it, is not valid."""

    # If the fault lies in one row of a table: the variable, and its parents' states.
    _row: tuple[object, ...] = ()


class DataError(Error):
    """A table, a finding or an argument does not fit the model or cannot be read."""


class ImpossibleEvidence(Error):
    """The findings have probability zero. `findings` holds some that already clash."""

    def __init__(self, message: str, findings: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.findings = dict(findings or {})


class TooLarge(Error):
    """The job would pass a stated limit. It was refused before the memory was taken."""


class Notice(UserWarning):
    """Credo adjusted or passed over something, and went on."""


def notice(message: str) -> None:
    """Warn, pointing at the caller's line and not at ours."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Notice, stacklevel=level)


class located:  # noqa: N801 (it is used as a function, like contextlib.suppress)
    """Put `place` in front of any error raised inside. A generator would slow down loading."""

    def __init__(self, place: Place) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Error):
            error.args = (without_passwords(f"{self._place}: {error}"),)


def without_passwords(message: str) -> str:
    """A database's URL may be typed where a file's name belongs, and so come into any message."""
    message = re.sub(r"(\w://?[^\s:/@]*:)\S.{0,1000}@", r"\1***@", message)
    return re.sub(r"(?i)((?:[?&;]|(?:host|user|dbname|port)=\S+ +)password=)\S+", r"\1***", message)


def quoted(text: object) -> str:
    """A user's text in quotes: short, on one line, and with no terminal control codes."""
    return f'"{printable(str(text))}"'


def printable(text: str, longest: int = 80) -> str:
    shown = text[:longest]
    if not shown.isprintable():
        shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in shown)
    return shown + "..." * (len(text) > longest)


def listing(names: Iterable[object], most: int = 40) -> str:
    everything = list(names)
    shown = ", ".join(printable(str(name)) for name in everything[:most])
    return shown + (f" and {len(everything) - most:,} more" if len(everything) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def nearest(text: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    by_case = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(text[:200].casefold(), by_case, n=1, cutoff=cutoff)
    return by_case[close[0]] if close else None


def not_among(text: object, kind: str, choices: Sequence[str], owner: str = "") -> str:
    """Say that `text` is not a `kind`, with the likeliest slip and the valid choices."""
    guess = nearest(str(text), choices)
    article = "an" if kind[0] in "aeio" else "a"
    plural = f"{kind[:-2]}es" if kind.endswith("is") else f"{kind}s"
    return (
        f"{quoted(text)} is not {article} {kind}{f' of {quoted(owner)}' if owner else ''}."
        f"{f' Did you mean {quoted(guess)}?' if guess else ''}"
        f"\n{plural.capitalize()}: {listing(choices)}"
    )
