"""Where a long product is brought back into range, so that it needs no logarithms.

A table is divided by its sum, for each state of the wanted variables. That is safe only if its
entries cannot drift apart. Two entries above 0 differ at most by the product of the ranges of the
model's tables that went into them and hold a variable in which they differ.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from credo.arrays import Floats, Integers, floor_of
from credo.inference.plan import Plan, Step
from credo.sql.dialects import SMALLEST_LOG


class Rescaling(NamedTuple):
    """Each row of `groups` has the positions of entries that are divided by their sum.

    Each outcome gets back the sum of the group `of_outcome`. `floor` bounds the new entries' logs.
    """

    groups: Integers
    of_outcome: Integers
    floor: float


def floors(plan: Plan, tables: Sequence[Floats]) -> tuple[list[float], dict[int, float]]:
    """A bound on each table's logs, and for those to be rescaled, the bound after that."""
    wanted = plan.scopes[plan.outputs[-1]]
    padding = [0.0] * (plan.first_result - len(tables))
    bounds = [*map(floor_of, tables), *padding]
    ranges = [math.log(t.max()) - floor_of(t) if t.all() else math.inf for t in tables] + padding
    drifts = [dict.fromkeys(scope, r) for scope, r in zip(plan.scopes, ranges, strict=False)]
    rescaled: dict[int, float] = {}
    for table, (left, right, _) in enumerate(plan.steps, plan.first_result):
        free = [variable for variable in plan.scopes[table] if variable not in wanted]
        drifts.append({v: drifts[left].get(v, 0) + drifts[right].get(v, 0) for v in free})
        bounds.append(sum(rescaled.get(operand, bounds[operand]) for operand in (left, right)))
        floor = -sum(drifts[table].values()) - math.log(plan.entries[table])
        # The next step multiplies two tables, so each may use half of the range.
        if free and bounds[table] < SMALLEST_LOG / 2 and floor > SMALLEST_LOG / 4:
            rescaled[table] = floor
    return bounds, rescaled


def with_rescalings(plan: Plan, tables: Sequence[Floats]) -> tuple[Plan, list[Rescaling]]:
    """Each rescaled table becomes one more output, and comes back as one more input."""
    _, rescaled = floors(plan, tables)
    count, result = plan.input_count, plan.outputs[-1]
    inputs = {table: count + k for k, table in enumerate(rescaled)}

    def moved(table: int) -> int:
        return table + len(inputs) * (table >= count)

    steps = [
        Step(inputs.get(left, moved(left)), inputs.get(right, moved(right)), terms)
        for left, right, terms in plan.steps
    ]
    scopes = [*plan.scopes[:count], *(plan.scopes[t] for t in inputs), *plan.scopes[count:]]
    outputs = list(map(moved, [*inputs, result]))
    cut = Plan(plan.sizes, scopes, count + len(inputs), steps, outputs, plan.maximised)
    return cut, [_rescaling(plan, table, floor) for table, floor in rescaled.items()]


def _rescaling(plan: Plan, table: int, floor: float) -> Rescaling:
    scope, result = plan.scopes[table], plan.outputs[-1]
    axes = [scope.index(variable) for variable in plan.scopes[result] if variable in scope]
    shape = [plan.sizes[v] if v in scope else 1 for v in plan.scopes[result]]
    positions = np.arange(plan.entries[table]).reshape(plan.shape(table))
    groups = np.moveaxis(positions, axes, range(len(axes))).reshape(math.prod(shape), -1)
    of_outcome = np.broadcast_to(np.arange(len(groups)).reshape(shape), plan.shape(result))
    return Rescaling(groups, of_outcome.ravel(), floor)
