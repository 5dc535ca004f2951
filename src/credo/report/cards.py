"""A network as cards: one for each variable, with a row for each state."""

from collections.abc import Sequence
from itertools import combinations, islice
from typing import NamedTuple
from unicodedata import east_asian_width

from credo.errors import TooLarge, printable
from credo.model import Model
from credo.model.hybrid import HybridModel
from credo.model.undirected import UndirectedModel
from credo.model.variable import Variable
from credo.report.layout import Layout, Point, lay_out
from credo.report.placing import as_placed
from credo.report.rows import Arc

HEADER, ROW, FOOT = 30, 24, 5
MOST_ROWS = 24
TITLE_LETTER, STATE_LETTER = 8.8, 7.2  # Generous widths, since the reader's font is unknown.
TITLE_PADDING, STATE_PADDING = 26, 94
_NARROWEST, _WIDEST = 140, 270
_MOST_ARCS = 50_000


class Drawing(NamedTuple):
    variables: Sequence[Variable]
    sizes: list[Point]
    arcs: list[Arc]
    is_directed: bool
    layout: Layout


def drawing_of(model: Model | HybridModel, with_states: bool = True) -> Drawing:
    variables, families = model.columns, model.families
    is_directed = not isinstance(model, UndirectedModel)
    if is_directed:
        pairs = ((parent, family[-1]) for family in families for parent in family[:-1])
    else:
        pairs = (pair for scope in families for pair in combinations(sorted(scope), 2))
    arcs = list(islice(pairs, _MOST_ARCS + 1))
    if len(arcs) > _MOST_ARCS:
        raise TooLarge(f"The graph is too large to draw: over {_MOST_ARCS:,} arcs.")
    arcs = list(dict.fromkeys(arcs))
    sizes = [_size(title_of(v), v.states if with_states else ()) for v in variables]
    # Each submodel is a canvas of its own.
    is_one_canvas = len({variable.appearance.submodel for variable in variables}) == 1
    centres = [variable.appearance.position for variable in variables]
    placed = as_placed(centres, sizes, arcs) if is_one_canvas else None
    return Drawing(variables, sizes, arcs, is_directed, placed or lay_out(sizes, arcs))


def title_of(variable: Variable) -> str:
    return " ".join(variable.appearance.title.split()) or variable.name


def shortened(text: str, room: float, letter: float) -> str:
    """On one line, and cut to fit `room` pixels."""
    shown = printable(text)
    if letters(shown) * letter <= room:
        return shown
    while shown and (letters(shown) + 1) * letter > room:
        shown = shown[:-1]
    return f"{shown}\N{HORIZONTAL ELLIPSIS}"


def letters(text: str) -> float:
    return sum(map(_letter, text[:100]))


def _letter(c: str) -> float:
    if c in "MW@%" or east_asian_width(c) in "WF":
        return 1.8
    return 1.5 if c in "mw" else 1.2 if c.isupper() else 1


def _size(title: str, states: Sequence[str]) -> Point:
    widths = [letters(state) * STATE_LETTER + STATE_PADDING for state in states]
    width = max(letters(title) * TITLE_LETTER + TITLE_PADDING, *widths, _NARROWEST * bool(states))
    rows = min(len(states), MOST_ROWS + 0.5)  # Half a row shows that there are more to scroll to.
    return min(int(width) + 1, _WIDEST), HEADER + int(rows * ROW) + FOOT * bool(rows)
