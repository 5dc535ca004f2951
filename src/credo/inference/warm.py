"""What an engine compiles once questions keep coming: plans that serve any findings."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from credo.arrays import Codes
from credo.errors import TooLarge
from credo.inference.cache import Cache
from credo.inference.circuit import MAX_TERMS, Circuit, flatten
from credo.inference.findings import Findings, Sliced
from credo.inference.plan import Plan
from credo.inference.planner import make_plan
from credo.inference.single_runner import Answer, Program, SingleRunner, planning_terms
from credo.model.factors import Factors, Scope

REPEATS_BEFORE_COMPILING = 5  # Of one joint query.
_EXPECTED_RUNS = 300
_GENERAL_BYTES = 8 << 20  # What the cache charges for a joint query, so that it keeps sixteen.

_TERMS_A_STEP = 600  # What a step's overhead in the table kernel is worth.


class Warm:
    """Each method gives the total (or its log) and the posteriors, or None to go another way."""

    def __init__(self, factors: Factors, memory_limit: int) -> None:
        self._factors = factors
        self._runner = SingleRunner(factors, memory_limit)
        self._every = _General(self._runner, tuple(zip(range(len(factors.sizes)))))
        self._joints = Cache()
        self._starts = np.cumsum([0, *factors.sizes]).tolist()
        self._known_prefix: tuple[Scope, ...] = ()

    def by_general_plan(
        self, findings: Findings, wanted: tuple[Scope, ...], needs_total: bool, in_logs: bool
    ) -> Answer:
        if len(wanted) == 1 and len(wanted[0]) > 1:
            joint = self._joints.get(
                wanted, lambda: _General(self._runner, wanted), lambda _: _GENERAL_BYTES
            )
            joint.requests += 1
            is_due = joint.requests > REPEATS_BEFORE_COMPILING
            return joint.answer(findings, in_logs) if is_due else None
        if len(wanted) <= 1 and (program := self._every.to_narrow(findings, in_logs)):
            target = wanted[0][0] if wanted else None
            return self._runner.run_narrowed(program, findings.states, in_logs, target, needs_total)
        if (entries := self._entries(wanted)) is None:
            return None
        answer = self._every.answer(findings, in_logs)
        return answer and (answer[0], answer[1][entries])

    def _entries(self, wanted: tuple[Scope, ...]) -> slice | list[int] | None:
        """Where these posteriors lie among all the marginals, if they do."""
        starts = self._starts
        if len(wanted) == 1:
            return slice(starts[wanted[0][0]], starts[wanted[0][0] + 1])
        if wanted is self._known_prefix or wanted == self._every.wanted[: len(wanted)]:
            self._known_prefix = wanted
            return slice(starts[len(wanted)])
        if any(len(scope) != 1 for scope in wanted):
            return None
        return [entry for (v,) in wanted for entry in range(starts[v], starts[v + 1])]

    def by_own_plan(self, plan: Plan, sliced: Sliced, wanted: tuple[Scope, ...]) -> Answer:
        if sliced.findings.likelihoods:
            return None
        program = self._runner.program(plan, sliced.tables, wanted)
        return self._runner.run(program, sliced.findings.states, in_logs=False)

    def best(self, states: Mapping[int, int]) -> tuple[float, Codes] | None:
        """The log weight of the best assignment of all variables, and that assignment."""
        program = self._every.program
        return self._runner.best(program, states) if program else None


class _General:
    """The plan for some wanted scopes under any findings, as a circuit if that runs faster."""

    def __init__(self, runner: SingleRunner, wanted: tuple[Scope, ...]) -> None:
        self._runner, self._factors, self.wanted = runner, runner.factors, wanted
        self._ends = np.cumsum(list(map(runner.factors.entries, wanted)), dtype=np.int64)
        self.requests = 0

    def answer(self, findings: Findings, in_logs: bool) -> Answer:
        if not in_logs and (circuit := self._circuit):
            return self._runner.run_circuit(circuit, self._ends, findings)
        if findings.likelihoods or not self.program:
            return None
        most_terms = planning_terms(len(self.program.graph[0]))
        if len(self.wanted) == 1:  # A plan of its own would be for the ancestors only.
            relevant = self._factors.bearing_on([*findings.states, *self.wanted[0]])
            most_terms *= len(relevant) / len(self._factors.tables)
        return self._runner.run(self.program, findings.states, in_logs, most_terms)

    def to_narrow(self, findings: Findings, in_logs: bool) -> Program | None:
        """The program, if part of it is the quickest way to one posterior."""
        if (self._circuit and not in_logs) or findings.likelihoods or self._factors.parents is None:
            return None
        return self.program

    @cached_property
    def program(self) -> Program | None:
        tables = range(len(self._factors.tables))
        return self._runner.program(self._plan, tables, self.wanted) if self._plan else None

    @cached_property
    def _plan(self) -> Plan | None:
        return self._planned(self._factors.scopes)

    @cached_property
    def _circuit(self) -> Circuit | None:
        most = min(MAX_TERMS, self._runner.memory_limit // 32)
        if self._plan is None or self._plan.cost > most:
            return None
        plan = self._planned([*self._factors.scopes, *zip(range(len(self._factors.sizes)))])
        if plan is None or plan.cost > most:
            return None
        circuit = flatten(plan, self._factors.tables)
        # Findings typically slice away two thirds of the table kernel's terms.
        rival = self._plan.cost / 3 + len(self._plan.steps) * _TERMS_A_STEP
        return circuit if len(circuit.terms) < rival else None

    def _planned(self, scopes: Sequence[Scope]) -> Plan | None:
        try:
            sizes, limit = self._factors.sizes, self._runner.memory_limit
            return make_plan(sizes, scopes, self.wanted, limit, _EXPECTED_RUNS)
        except TooLarge:
            return None
