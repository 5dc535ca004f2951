"""Sums for one case at a time. The engine chooses the plan and the runner."""

import math
import sys
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from credo.arrays import Array, Floats
from credo.errors import TooLarge
from credo.inference import numpy_runner
from credo.inference.cache import Cache
from credo.inference.findings import Findings, Sliced
from credo.inference.plan import Plan
from credo.inference.planner import make_plan, too_large
from credo.inference.semirings import LOGS, PLAIN
from credo.inference.splitting import WORTH_SPLITTING, groups
from credo.model.factors import Factors, Scope

if TYPE_CHECKING:
    from credo.inference.warm import Warm

MEMORY_LIMIT = 2_000_000_000
SAFE_TOTAL = 1e-200  # Below this, terms that matter may have underflowed.

# Loading the kernels takes a good part of a second, so it waits until questions keep coming.
COLD_CALLS, COLD_STEPS = 3, 2000
_STEPS_A_CALL, _TABLES_WHILE_LOADING = 30, 15_000


class Job(NamedTuple):
    wanted: tuple[Scope, ...]
    sliced: Sliced
    plan: Plan


class Engine:
    def __init__(
        self, factors: Factors, memory_limit: int = MEMORY_LIMIT, cache: Cache | None = None
    ) -> None:
        self.factors = factors
        self.memory_limit = memory_limit
        self.cache = cache or Cache()
        self._calls = self._steps = 0
        self._warm: Warm | None = None

    def __reduce__(self) -> tuple[object, ...]:
        """For another process, which makes its own plans."""
        return Engine, (self.factors, self.memory_limit)

    def solve(
        self, findings: Findings, wanted: tuple[Scope, ...], needs_total: bool = True
    ) -> tuple[float, Floats]:
        """The log of the total weight of the findings, and the posterior table of each wanted
        scope, flat and end to end. Impossible findings give -inf and zeros.

        Unless it `needs_total`, the log tells no more than whether the findings are possible."""
        log_scale = self.factors.log_scale
        if findings.likelihoods:
            scaled = [(v, weights.astype(float)) for v, weights in findings.likelihoods]
            log_scale += sum(math.log(weights.max() or 1) for _, weights in scaled)
            findings = Findings(findings.states, [(v, w / (w.max() or 1)) for v, w in scaled])
        warm = self._warm or self._warm_up()
        answer = warm and warm.by_general_plan(findings, wanted, needs_total, in_logs=False)
        if answer and answer[0] >= SAFE_TOTAL:
            return math.log(answer[0]) + log_scale, answer[1]
        again = answer and warm and warm.by_general_plan(findings, wanted, needs_total, True)
        if again and again[0] == -math.inf:
            return -math.inf, np.zeros_like(again[1])
        log_total, posteriors = again or self._for_this_case(findings, wanted, is_tiny=bool(answer))
        return log_total + log_scale, posteriors

    def solve_each(self, cases: Sequence[Findings], wanted: tuple[Scope, ...]) -> list[Floats]:
        """The posteriors of cases that make up one question, and so count as one call if few."""
        if len(cases) * len(self.factors.tables) < _TABLES_WHILE_LOADING:
            self._calls -= len(cases)
        return [self.solve(findings, wanted)[1] for findings in cases]

    def best(self, findings: Findings) -> tuple[float, list[int]] | None:
        """The best assignment of all variables with its log weight, if there is a quick way."""
        warm = self._warm or self._warm_up()
        self._steps += len(self.factors.tables)
        answer = warm.best(findings.states) if warm and not findings.likelihoods else None
        if answer and answer[0] > -math.inf:
            return answer[0] + self.factors.log_scale, answer[1].tolist()
        return None

    def plan(
        self, sliced: Sliced, wanted: tuple[Scope, ...], maximised: frozenset[int] = frozenset()
    ) -> Plan:
        """A plan for just these observed variables."""

        def planned() -> Plan:
            answer_bytes = 8 * sum(map(self.factors.entries, wanted))
            if answer_bytes > self.memory_limit:
                raise too_large(answer_bytes, self.memory_limit)
            scopes, open_scopes = sliced.scopes(), list(map(sliced.open_part, wanted))
            runs = int(self._warm is not None)
            return make_plan(
                self.factors.sizes, scopes, open_scopes, self.memory_limit, runs, maximised
            )

        key = wanted, sliced.findings.pattern, maximised, len(sliced.tables)
        return self.cache.get(key, planned, lambda plan: 400 * len(plan.scopes))

    def jobs(self, findings: Findings, wanted: tuple[Scope, ...]) -> list[Job]:
        """One plan for all that is wanted, or one for each group where that is far cheaper."""

        def job(some: tuple[Scope, ...]) -> Job:
            sliced = Sliced(self.factors, findings, chain(*some))
            return Job(some, sliced, self.plan(sliced, some))

        apart = map(job, groups(self.factors, findings, wanted, self.memory_limit))
        try:
            whole = job(wanted)
        except TooLarge:
            if jobs := list(apart):
                return jobs
            raise
        return (list(apart) if whole.plan.cost > WORTH_SPLITTING else []) or [whole]

    def _warm_up(self) -> "Warm | None":
        self._calls += 1
        is_loaded = "credo.kernels.single" in sys.modules
        if self._calls > COLD_CALLS and (is_loaded or self._steps > COLD_STEPS):
            from credo.inference.warm import Warm

            self._warm = Warm(self.factors, self.memory_limit)
        return self._warm

    def _for_this_case(
        self, findings: Findings, wanted: tuple[Scope, ...], is_tiny: bool
    ) -> tuple[float, Floats]:
        jobs = self.jobs(findings, wanted)
        if jobs[0].wanted == wanted:
            return self._run(*jobs[0], is_tiny)
        parts: dict[Scope, Floats] = {}
        for job in jobs:
            log_total, flat = self._run(*job, is_tiny)
            ends = np.cumsum(list(map(self.factors.entries, job.wanted)))
            parts.update(zip(job.wanted, np.split(flat, ends[:-1]), strict=True))
        return log_total, np.concatenate([parts[scope] for scope in wanted])

    def _run(
        self, wanted: tuple[Scope, ...], sliced: Sliced, plan: Plan, is_tiny: bool
    ) -> tuple[float, Floats]:
        self._steps += len(plan.steps) + _STEPS_A_CALL
        answer = None if is_tiny or not self._warm else self._warm.by_own_plan(plan, sliced, wanted)
        if answer and answer[0] >= SAFE_TOTAL:
            return math.log(answer[0]), answer[1]
        if not (is_tiny or answer):
            total, *parts = numpy_runner.run(plan, sliced.inputs(), PLAIN)
            if total >= SAFE_TOTAL:
                return math.log(total), sliced.whole(wanted, _normalised(parts))
            del parts
        total, *parts = numpy_runner.run(plan, sliced.logs(), LOGS)
        parts = [np.exp(part - total) for part in parts if total > -math.inf]
        return float(total), sliced.whole(wanted, _normalised(parts))


def _normalised(parts: Sequence[Array]) -> list[Array]:
    return [part / part.sum() for part in parts]
