"""Parts of a model that are independent given some kept variables, each with its own plans.

Given the kept variables, the model's product falls apart, and so does the work on the subsets of
the findings: a thousand symptoms of one cause need no more than two subsets each.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from credo.arrays import Floats, Integers, floor_of
from credo.errors import TooLarge
from credo.explanation.case import Clue
from credo.inference import numpy_runner
from credo.inference.engine import SAFE_TOTAL, Engine
from credo.inference.ordering import elimination_order
from credo.inference.plan import Plan, Step
from credo.inference.planner import make_plan
from credo.inference.semirings import LOGS, PLAIN
from credo.model.factors import Factors, Scope

MOST_SWITCHES = 16
_PACKED_FINDINGS = 8  # Small parts share a plan, since each run has its overhead.
_MOST_TERMS = 100_000_000  # For every subset at once.
_MOST_TERMS_A_VARIATION = 5_000_000  # Beyond this it pays to slice each variation's findings out.
_HEAVY_TERMS = 20_000
_TERMS_A_RUN = 4_000_000


class Pack:
    """Some tables, and the findings on them as positions in the case: its `members`.

    It depends on which variables were observed, but not on their states.
    """

    def __init__(
        self, engine: Engine, kept: Scope, tables: list[int], members: list[int], observed: Scope
    ) -> None:
        self.members = members
        factors = engine.factors
        self._observed = [observed[member] for member in members]
        self._sizes, self._kept, self._limit = factors.sizes, kept, engine.memory_limit
        self._scopes = [factors.scopes[table] for table in tables]
        self._tables = [factors.tables[table] for table in tables]

    def every_subset(self, clues: Sequence[Clue]) -> Floats | None:
        """Log weights as [subset, kept states], where a subset's bit i is member i.

        Each finding gets a switch, a variable that turns it on, and one plan keeps all switches.
        """
        if self._switched is None:
            return None
        switches = [np.ones((2, len(clues[member].weights))) for member in self.members]
        for switch, member in zip(switches, self.members, strict=True):
            switch[1] = clues[member].weights
        return self._run(self._switched, switches).reshape(1 << len(switches), -1)

    def vary(self, clues: Sequence[Clue], codes: Integers) -> Floats:
        """Log weights as [variation, kept states]. The variations are one more axis of a plan."""
        results = []
        for start in range(0, len(codes), self._widest):
            chunk = codes[start : start + self._widest]
            inputs = [clues[m].weights_for(c) for m, c in zip(self.members, chunk.T, strict=True)]
            plan = _resized(self._stacked, len(self._sizes), len(chunk))
            results.append(self._run(plan, inputs).reshape(len(chunk), -1))
        return np.concatenate(results)

    @cached_property
    def terms(self) -> int:
        """About the work of one variation."""
        scopes = [*self._scopes, *zip(self._observed), self._kept]
        return elimination_order(self._sizes, scopes, self._kept)[1]

    @property
    def is_affordable(self) -> bool:
        most = min(_MOST_TERMS_A_VARIATION, self._limit // 256)
        if self._switched is not None and self._switched.cost <= most:
            return True
        return self.terms <= most

    @property
    def is_heavy(self) -> bool:
        return self._switched is None and self.terms > _HEAVY_TERMS

    @property
    def _widest(self) -> int:
        return max(1, min(_TERMS_A_RUN, self._limit // 256) // max(self.terms, 1000))

    @cached_property
    def _stacked(self) -> Plan:
        return self._planned([self._widest], [len(self._sizes)] * len(self.members))

    @cached_property
    def _switched(self) -> Plan | None:
        count = len(self.members)
        if count > MOST_SWITCHES:
            return None
        switches = range(len(self._sizes), len(self._sizes) + count)
        if count > _PACKED_FINDINGS:  # A greedy order is a cheap way to see that it is hopeless.
            scopes = [*self._scopes, *zip(switches, self._observed, strict=True), self._kept]
            sizes, last = [*self._sizes, *[2] * count], [*switches, *self._kept]
            if elimination_order(sizes, scopes, last)[1] > _MOST_TERMS:
                return None
        try:
            return self._planned([2] * count, switches)
        except TooLarge:
            return None

    def _planned(self, new_sizes: list[int], axes: Sequence[int]) -> Plan:
        sizes = [*self._sizes, *new_sizes]
        wanted = (*reversed(range(len(self._sizes), len(sizes))), *self._kept)
        scopes = [*self._scopes, *zip(axes, self._observed, strict=True)]
        return make_plan(sizes, scopes, [wanted], self._limit)

    def _run(self, plan: Plan, findings: list[Floats]) -> Floats:
        inputs = [*self._tables, *findings]
        result = numpy_runner.run(plan, inputs, PLAIN)[1]
        if result.min() >= SAFE_TOTAL:
            return np.log(result)
        with np.errstate(divide="ignore"):
            if self._log_least + _log_least(findings) >= math.log(SAFE_TOTAL):
                return np.log(result)  # No product can have underflowed, so the zeros are true.
            logs = [np.asarray(np.log(table)) for table in inputs]
        return numpy_runner.run(plan, logs, LOGS)[1]

    @cached_property
    def _log_least(self) -> float:
        return _log_least(self._tables)


def _resized(plan: Plan, axis: int, size: int) -> Plan:
    """The same steps, where the last variable has another number of states."""
    if (old := plan.sizes[axis]) == size:
        return plan
    steps = [
        Step(left, right, terms // old * size if axis in plan.scopes[table] else terms)
        for table, (left, right, terms) in enumerate(plan.steps, plan.first_result)
    ]
    sizes = [*plan.sizes[:axis], size]
    return Plan(sizes, plan.scopes, plan.input_count, steps, plan.outputs, plan.maximised)


def _log_least(tables: Sequence[Floats]) -> float:
    return sum(map(floor_of, tables))


def packs_for(engine: Engine, kept: Scope, observed: Scope) -> list[Pack]:
    """The packs, or none at all if some part is too costly without slicing its findings out."""

    def packed() -> list[Pack]:
        groups: list[tuple[list[int], list[int]]] = [([], [])]
        for tables, members in _parts(engine.factors, kept, observed):
            if groups[-1][1] and len(groups[-1][1]) + len(members) > _PACKED_FINDINGS:
                groups.append(([], []))
            groups[-1][0].extend(tables)
            groups[-1][1].extend(members)
        packs = [Pack(engine, kept, tables, members, observed) for tables, members in groups]
        return packs if all(pack.is_affordable for pack in packs) else []

    weight = 2000 * (len(engine.factors.tables) + len(observed))
    return engine.cache.get(("packs", kept, observed), packed, lambda _: weight)


def _parts(factors: Factors, kept: Scope, observed: Scope) -> list[tuple[list[int], list[int]]]:
    """The tables and findings of each connected part, once the kept variables are taken out."""
    tables = factors.bearing_on([*kept, *observed])
    scopes = [*(factors.scopes[table] for table in tables), *zip(observed)]
    holders: dict[int, list[int]] = {}
    for position, scope in enumerate(scopes):
        for variable in set(scope).difference(kept):
            holders.setdefault(variable, []).append(position)
    parts, seen = [], set[int]()
    for start in range(len(scopes)):
        if start in seen:
            continue
        part, waiting = {start}, [start]
        while waiting:
            for variable in scopes[waiting.pop()]:
                linked = set(holders.pop(variable, ())) - part
                part |= linked
                waiting += linked
        seen |= part
        inside = sorted(part)
        parts.append(
            (
                [tables[position] for position in inside if position < len(tables)],
                [position - len(tables) for position in inside if position >= len(tables)],
            )
        )
    return sorted(parts, key=lambda part: len(part[1]))
