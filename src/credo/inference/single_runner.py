"""Runs plans natively for one case at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from credo.arrays import BLANK, Codes, Flags, Floats, Integers, log_of
from credo.inference.circuit import Circuit
from credo.inference.findings import Findings
from credo.inference.plan import Plan
from credo.kernels import single
from credo.kernels.narrowing import narrow
from credo.model.factors import Factors, Scope

MAX_WORKSPACE = 1 << 24  # Entries. Larger steps gain more from BLAS than they lose to Python.
_ONE, _PACKED = 0, -1
# What these are worth in plain terms: planning a step in Python, and one term summed in logs.
_TERMS_A_PLANNED_STEP, _TERMS_A_SUM_OF_LOGS = 20_000, 10

Answer = tuple[float, Floats] | None
Result = TypeVar("Result")


class SingleRunner:
    """Holds a model's tables in the kernels' form, and working memory that calls hand on."""

    def __init__(self, factors: Factors, memory_limit: int) -> None:
        self.factors, self.memory_limit = factors, memory_limit
        self.sizes = np.array(factors.sizes, np.int64)
        self._entries = np.concatenate([[1.0], *factors.tables], axis=None)
        self._homes = np.cumsum([1, *(table.size for table in factors.tables)]).tolist()
        self._most_entries = min(MAX_WORKSPACE, memory_limit // 8)
        self._blank = np.where(self.sizes == 1, 0, BLANK).astype(np.int16)
        self._starts = np.cumsum([0, *factors.sizes])
        self._neutral = np.ones(self._starts[-1])
        self._spare_workspaces: tuple[list[Floats], ...] = [], []  # Plain, and in logs.

    def codes(self, findings: Mapping[int, int]) -> Codes:
        codes = self._blank.copy()
        for variable, state in findings.items():
            codes[variable] = state
        return codes

    def run_circuit(
        self, circuit: Circuit, ends: Integers, findings: Findings
    ) -> tuple[float, Floats]:
        """Run a circuit that takes findings on every variable. Its posteriors stop at `ends`."""
        weights = self._neutral.copy() if findings.likelihoods else self._neutral
        for variable, likelihood in findings.likelihoods:
            weights[self._starts[variable] : self._starts[variable + 1]] *= likelihood
        results = np.empty(len(circuit.outputs) - 1)
        total = single.run_circuit(*circuit, ends, weights, self.codes(findings.states), results)
        return total, results

    def program(self, plan: Plan, tables: Sequence[int], wanted: Sequence[Scope]) -> "Program":
        """`plan`, whose inputs are these tables of the model, with or without observed axes."""
        scopes = [*map(self.factors.scopes.__getitem__, tables), *plan.scopes[len(tables) :]]
        homes = [*map(self._homes.__getitem__, tables)]
        homes += [_ONE] * (plan.first_result - len(tables)) + [_PACKED] * len(plan.steps)
        ends, end = [], 0
        for output, scope in zip(plan.outputs[1:], wanted, strict=True):
            scopes[output], homes[output] = scope, len(self._entries) + end
            end += self.factors.entries(scope)
            ends.append(end)
        return Program(plan, scopes, homes, ends)

    def run(
        self,
        program: "Program",
        findings: Mapping[int, int],
        in_logs: bool,
        most_terms: float = np.inf,
    ) -> Answer:
        """P(findings) and the wanted posteriors, or None if that takes too much work or memory."""
        mode = single.SUMS_OF_LOGS if in_logs else single.SUMS
        job = _Job(program.graph, program.homes, self.codes(findings), program.ends, program.total)
        return self._run(job, mode, most_terms, _posteriors)

    def run_narrowed(
        self,
        program: "Program",
        findings: Mapping[int, int],
        in_logs: bool,
        target: int | None,
        needs_total: bool,
    ) -> Answer:
        """As `run`, for one posterior or none out of a Bayesian network's program for them all."""
        homes, codes = program.homes.copy(), self.codes(findings)
        output, ends = program.total, program.ends[:0]
        if target is not None:
            output, ends = program.outputs[target], self.sizes[target : target + 1]
            homes[output] = len(self._entries)
        has_zero = self._has_zero[:0] if needs_total else self._has_zero
        steps = narrow(
            *program.graph, homes, codes, output, -1 if target is None else target, has_zero
        )
        job = _Job((steps, *program.graph[1:]), homes, codes, ends, -1 if len(ends) else output)
        mode = single.SUMS_OF_LOGS if in_logs else single.SUMS
        return self._run(job, mode, planning_terms(len(steps)), _posteriors)

    def best(self, program: "Program", findings: Mapping[int, int]) -> tuple[float, Codes] | None:
        """As `run`, but the best assignment with its log weight: the forward steps, with maxima."""
        from credo.kernels.walking_back import walk_back

        homes, codes = program.homes[: program.total + 1], self.codes(findings)
        job = _Job(program.forward, homes, codes, program.ends[:0], program.total)
        most_terms = planning_terms(len(program.graph[0]))
        return self._run(
            job, single.MAXIMA_OF_LOGS, most_terms, lambda tables, _: walk_back(*tables)
        )

    def _run(
        self, job: "_Job", mode: int, most_terms: float, read: Callable[[Any, Floats], Result]
    ) -> tuple[float, Result] | None:
        """`read` gets the tables as the kernels take them, and the posteriors among them."""
        first = len(self._entries)
        free = first + int(job.ends[-1] if len(job.ends) else 0)
        offsets, strides = np.empty_like(job.homes), np.empty_like(job.graph[2])
        needed, terms = single.lay_out(
            *job.graph, job.homes, self.sizes, job.codes, free, offsets, strides
        )
        terms *= _TERMS_A_SUM_OF_LOGS if mode == single.SUMS_OF_LOGS else 1
        if terms > most_terms or needed > self._most_entries:
            return None
        in_logs = mode != single.SUMS
        work = self._workspace(int(needed), in_logs)
        tables = *job.graph, self.sizes, job.codes, offsets, strides, work
        total = single.run_tables(*tables, first, job.ends, job.total, mode)
        answer = total, read(tables, work[first:free])
        self._spare_workspaces[in_logs].append(work)
        return answer

    def _workspace(self, entries: int, in_logs: bool) -> Floats:
        # Fresh memory costs more to touch than the arithmetic done in it.
        try:
            work = self._spare_workspaces[in_logs].pop()
        except IndexError:
            work = np.empty(0)
        if len(work) < entries:
            work = np.empty(2 * entries)
            work[: len(self._entries)] = log_of(self._entries) if in_logs else self._entries
        return work

    @cached_property
    def _has_zero(self) -> Flags:
        return np.logical_or.reduceat(self._entries == 0, self._homes[:-1])


class _Job(NamedTuple):
    graph: tuple[Integers, Integers, Integers]
    homes: Integers
    codes: Codes
    ends: Integers
    total: int


def _posteriors(_: object, results: Floats) -> Floats:
    return results.copy()


def planning_terms(steps: int) -> float:
    """The work in which a plan could be made for the findings at hand."""
    return steps * _TERMS_A_PLANNED_STEP


class Program:
    """A plan as index arrays."""

    def __init__(self, plan: Plan, scopes: list[Scope], homes: list[int], ends: list[int]) -> None:
        steps = np.empty((len(plan.steps), 3), np.int64)
        steps[:, 0] = [step.left for step in plan.steps]
        steps[:, 1] = [step.right for step in plan.steps]
        steps[:, 2] = np.arange(plan.first_result, len(scopes))
        scope_ends = np.cumsum([0, *map(len, scopes)], dtype=np.int64)
        self.graph = steps, scope_ends, np.fromiter(chain.from_iterable(scopes), np.int64)
        self.homes, self.ends = np.array(homes, np.int64), np.array(ends, np.int64)
        self.total, *self.outputs = plan.outputs
        self.forward = steps[: self.total - plan.first_result + 1], *self.graph[1:]
