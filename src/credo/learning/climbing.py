"""EM, with a jump along the path after every two steps (SQUAREM: Varadhan and Roland, 2008)."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from credo import progress
from credo.arrays import Floats
from credo.errors import notice

Point = TypeVar("Point")

_TOLERANCE = 1e-8
_MOST_ITERATIONS = 2000


def climb(
    step: Callable[[Point], tuple[float, Point]],
    start: Point,
    numbers: Callable[[Point], Floats],
    landing: Callable[[Floats, Point], Point],
    max_iterations: int | None,
) -> tuple[Point, int]:
    """Where it settles, and after how many steps.

    `step` gives a point's score and the next point. A jump that lowers the score is taken back.
    `landing` makes a valid point of a jump's `numbers`, given the point that it left from.
    """
    point, path = start, [numbers(start)]
    floor, fallback, longest_jump = -math.inf, start, 4.0
    for iteration in range(1, (max_iterations or _MOST_ITERATIONS) + 1):
        score, point = step(point)
        if len(path) == 1 and not score >= floor:
            point, path = fallback, [numbers(fallback)]
            floor, longest_jump = -math.inf, max(2.0, longest_jump / 16)
            continue
        path.append(numbers(fallback := point))
        change = float(np.abs(path[-1] - path[-2]).max())
        if change < _TOLERANCE:
            return point, iteration
        progress.report("Learning", max(0, math.log(change) / math.log(_TOLERANCE)))
        if len(path) == 3:
            velocity, bend = path[1] - path[0], path[2] - 2 * path[1] + path[0]
            length = math.sqrt((velocity**2).sum() / max((bend**2).sum(), 1e-300))
            length = min(max(length, 1.0), longest_jump)
            longest_jump *= 4 if length == longest_jump else 1
            point = landing(path[0] + 2 * length * velocity + length**2 * bend, point)
            path, floor = [numbers(point)], score
    if max_iterations is None:
        notice(
            f"EM had not settled after {iteration:,} iterations. "
            "The cases say little about some variables."
        )
    return fallback, iteration
