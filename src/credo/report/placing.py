"""A graph's boxes where its author put them, spread out until none overlaps."""

import math
from collections.abc import Sequence

import numpy as np

from credo.arrays import Floats
from credo.report.layout import MARGIN, Layout, Point
from credo.report.rows import Arc

_GAP = 28  # Room for an arrow between two boxes.
_BEND = 50
_MOST_BOXES = 1000
_MOST_SPRAWL = 12  # Times the boxes' own area.
_STRETCHES = (1, 1.5, 2, 3, 2 / 3)  # Of height against width. Cards are taller than most nodes.


def as_placed(
    centres: Sequence[Point | None], sizes: Sequence[Point], arcs: Sequence[Arc]
) -> Layout | None:
    """None if a box has no place, or if two lie so close that the picture would sprawl."""
    if None in centres or not 1 < len(centres) <= _MOST_BOXES:
        return None
    points, halves = np.array(centres, float), np.array(sizes, float) / 2
    first, second = np.triu_indices(len(points), 1)
    # How far apart each pair is, in each direction, as a share of what would part them.
    apart = abs(points[first] - points[second]) / (halves[first] + halves[second] + _GAP)
    if apart.max(axis=1).min() < 1e-6:
        return None

    def spread(stretch: float) -> tuple[float, Floats, Floats]:
        moved = points * (1, stretch) / (apart * (1, stretch)).max(axis=1).min()
        moved += MARGIN - (moved - halves).min(axis=0)
        extent = (moved + halves).max(axis=0) + MARGIN
        return extent.prod(), moved, extent

    area, points, extent = min(map(spread, _STRETCHES), key=lambda option: option[0])
    if area > _MOST_SPRAWL * (2 * halves + _GAP).prod(axis=1).sum():
        return None

    corners: list[Point] = [(round(x), round(y)) for x, y in (points - halves).tolist()]
    routes = [_route(points, halves, *arc) for arc in arcs]
    return Layout(corners, routes, math.ceil(extent[0]), math.ceil(extent[1]))


def _route(points: Floats, halves: Floats, source: int, target: int) -> str:
    """Straight, unless it would lie along the arcs of a box between its ends."""
    way, others = points[target] - points[source], points - points[source]
    across = np.array([-way[1], way[0]]) / np.hypot(*way)
    along = others @ way / (way @ way)
    is_in_line = (abs(others @ across) < _GAP / 2) & (along > 0) & (along < 1)
    is_in_line[target] = False
    middle = points[source] + way / 2 + across * _BEND * is_in_line.any()

    def edge(box: int) -> Floats:
        outward = middle - points[box]
        return np.asarray(points[box] + outward / (abs(outward) / halves[box]).max())

    start, end = edge(source), edge(target)
    bend = middle if is_in_line.any() else (start + end) / 2
    return "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(*start, *bend, *end)
