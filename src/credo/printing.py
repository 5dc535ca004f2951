"""Numbers and columns as plain text. Every command imports this, so it imports little."""

import sys
from collections.abc import Sequence
from typing import Any

from credo.errors import printable

_BAR_CELLS = 24
_EIGHTHS = "▏▎▍▌▋▊▉█"


def aligned(rows: Sequence[Sequence[str]], texts: int = 1) -> list[str]:
    """Indented lines, with the first `texts` columns to the left and the others to the right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(_cells, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, text: str) -> str:
        gap = " " * (widths[column] - _cells(text))
        return f"  {text}{gap}" if column < texts else f"  {gap}{text}"

    return ["".join(map(padded, range(len(row)), row)) for row in cells]


def share(p: Any) -> str:
    """Only what is impossible or certain may look it."""
    if not isinstance(p, float):
        return f"{p} = {share(float(p))}" if p.denominator > 1 else str(p)
    if 0 < p < 0.001:
        return f"{p:.2e}"
    return short_of_one(p, ".4f")


def short_of_one(p: Any, style: str) -> str:
    """In a `style` of four digits, which would round what is nearly certain up to 1."""
    return ">0.9999" if 0.99995 <= p < 1 else format(float(p), style)


def percent(share: float) -> str:
    """Only what is certain shows as 0% or 100%."""
    if share <= 0 or share >= 1:
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def amount(number: float) -> str:
    return f"{number + 0:,.2f}" if abs(number) >= 1 or not number else f"{number:.3g}"


def with_bars(rows: Sequence[Sequence[str]], shares: Sequence[Any]) -> list[str]:
    """Aligned lines that end in bars, in characters that standard output can write."""
    steps = _EIGHTHS if _writable(_EIGHTHS) == _EIGHTHS else "#"
    lines = aligned([[_writable(label), *figures] for label, *figures in rows])

    def bar(p: Any) -> str:
        whole, part = divmod(round(p * _BAR_CELLS * len(steps)), len(steps))
        return steps[-1] * int(whole) + steps[:part][-1:]

    return [f"{line}  {bar(p)}".rstrip() for line, p in zip(lines, shares, strict=True)]


def _writable(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _cells(text: str) -> int:
    """The width in a terminal."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(2 if east_asian_width(c) in "WF" else not combining(c) for c in text)
