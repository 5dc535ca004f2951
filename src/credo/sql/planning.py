"""The circuit for a query. Each SELECT costs an engine's planner time, so it must be shallow."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from credo.arrays import Floats
from credo.errors import TooLarge
from credo.inference.circuit import Circuit, flatten
from credo.inference.plan import Plan, Step
from credo.inference.planner import make_plan
from credo.inference.tree import Tree
from credo.model.factors import Factors, Scope
from credo.sql.dialects import SMALLEST_LOG, Dialect
from credo.sql.rescaling import Rescaling, floors, with_rescalings

_ROWS_EXPECTED = 100_000
_MOST_PLANNED = 40  # Times the limit on terms: zeros and constants may yet shrink a plan that much.
_SHALLOW = 24
_OTHER_LAYERS = 20  # For reading the cells, and for the probabilities and the action.
_WORK = "multiplications a row"


class Planned(NamedTuple):
    """The circuit's inputs are the findings and then the rescaled tables. Its outputs are those
    tables before rescaling, and then the outcomes' weights."""

    circuit: Circuit
    observed: list[int]
    rescalings: list[Rescaling]
    is_deep: bool


def planned(
    factors: Factors, relevant: Sequence[int], found: Iterable[int], scope: Scope, dialect: Dialect
) -> Planned:
    """For the product of the `relevant` tables and the findings, summed down to `scope`."""
    tables = [factors.tables[table] for table in relevant]
    scopes = [factors.scopes[table] for table in relevant]
    held = set(scope).union(*scopes)
    observed = [variable for variable in found if variable in held]
    scopes += [(variable,) for variable in observed]
    most = _MOST_PLANNED * dialect.most_terms
    try:
        plan = make_plan(factors.sizes, scopes, [scope], 8 * most, _ROWS_EXPECTED)
    except TooLarge:
        raise dialect.too_large(f"millions of {_WORK}", dialect.most_terms) from None
    if plan.cost > most:
        raise dialect.too_large(f"{plan.cost:,} {_WORK}", dialect.most_terms)
    depths = _depths(plan, tables)
    is_deep = depths[-1] > _SHALLOW
    if is_deep:
        plan = _shallower(plan, tables, depths, dialect)
    plan, rescalings = with_rescalings(plan, tables)
    circuit = flatten(plan, tables)
    dialect.check(len(circuit.terms), dialect.most_terms, _WORK)
    return Planned(circuit, observed, rescalings, is_deep)


def _shallower(plan: Plan, tables: Sequence[Floats], depths: list[float], dialect: Dialect) -> Plan:
    """The best trade between depth and work, within the limits if any is."""
    room = dialect.most_layers - _OTHER_LAYERS

    def price(rival: Plan) -> tuple[bool, bool, float]:
        depth = _depths(rival, tables)[-1]
        is_too_long = rival.cost > max(plan.cost, dialect.most_terms)
        return depth > room, is_too_long, rival.cost * (1 + depth / room)

    rivals, pieces = [plan], 2
    while pieces**2 < 2 * depths[-1]:
        rivals.append(_in_pieces(plan, depths, math.ceil(depths[-1] / pieces)))
        pieces += 1 + pieces // 3
    most = _MOST_PLANNED * dialect.most_terms
    return min((rival for rival in rivals if rival.cost <= most), key=price)


def _depths(plan: Plan, tables: Sequence[Floats]) -> list[float]:
    """About how many SELECTs lead to each table."""
    bounds, rescaled = floors(plan, tables)
    depths = [0.0] * plan.first_result
    for table, (left, right, terms) in enumerate(plan.steps, plan.first_result):
        is_sum = terms > plan.entries[table]
        # Entries that are read twice need columns. Others join the formula that reads them.
        depth = max(depths[t] + (terms > plan.entries[t] or is_sum / 4) for t in (left, right))
        in_logs = is_sum and bounds[table] < SMALLEST_LOG
        depths.append(depth + 2 * in_logs + 2 * (table in rescaled))
    return depths


def _in_pieces(plan: Plan, depths: list[float], most_depth: int) -> Plan:
    """Each deep chain of steps is cut into pieces, which are worked out side by side.

    The two outer pieces start from the chain's ends. One between them must carry the variables
    that it shares with the piece before it, which multiplies its work by their states.
    """
    first, wanted = plan.first_result, plan.scopes[plan.outputs[-1]]
    tree = Tree(plan.sizes, plan.scopes[:first], wanted)

    def rebuilt(top: int) -> int:
        table, links = top, []
        while table >= first:
            side, table = sorted(plan.steps[table - first][:2], key=lambda t: (depths[t], t))
            links.append(rebuilt(side))
        links = [table, *reversed(links)]
        count = min(max(math.ceil(depths[top] / most_depth), 1), len(links))
        ends = [len(links) * k // count for k in range(count + 1)]
        pieces = [links[start:end] for start, end in pairwise(ends)]
        if count > 1:
            pieces[-1].reverse()
        return reduce(tree.join, [reduce(tree.join, piece) for piece in pieces])

    root = rebuilt(plan.outputs[-1])
    steps = [Step(*pair, terms) for pair, terms in zip(tree.pairs, tree.terms, strict=True)]
    scopes = [*tree.leaves, *(tuple(sorted(scope)) for scope in tree.scopes[first:-1]), wanted]
    return Plan(plan.sizes, scopes, plan.input_count, steps, [root], plan.maximised)
