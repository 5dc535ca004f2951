"""Exact answers for one case (Lauritzen, 1992).

Given the discrete states, each block of continuous variables is jointly normal. The density of its
findings is a table over its discrete parents, which joins the discrete network's own tables.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from credo.arrays import Array, Floats
from credo.errors import DataError, TooLarge, listing
from credo.gaussian import sums
from credo.gaussian.banded import Banded
from credo.gaussian.blocks import Links
from credo.gaussian.conditioning import FARTHEST, LOWEST_LOG, Block, Conditioning, check_size
from credo.gaussian.evidence import Case, Reader
from credo.gaussian.joint import MOST_VARIABLES, Joint
from credo.gaussian.mixture import Mixture, Parts
from credo.inference.cache import Cache
from credo.inference.evidence import Conditions, impossible
from credo.inference.findings import Sliced
from credo.inference.planner import make_plan, too_large
from credo.inference.solver import Setting, Solver
from credo.model.factors import Factor, Scope
from credo.model.hybrid import HybridModel
from credo.model.variable import Variable, Variables


class Answer(NamedTuple):
    """A flat table for each wanted discrete scope, and a mixture for each asked variable."""

    tables: list[Floats]
    mixtures: list[Mixture]


class _Densities(NamedTuple):
    """The numeric findings as tables of logs, and the log that was taken out of them."""

    factors: list[Factor]
    offset: float


class HybridSolver:
    """`do` is an intervention, which is read like a case."""

    def __init__(self, model: HybridModel, memory_limit: int) -> None:
        self.model, self.memory_limit, self.reader = model, memory_limit, Reader(model)
        self._discrete = Solver(model.discrete, memory_limit) if model.discrete else None
        self._cache = Cache()

    def __reduce__(self) -> tuple[object, ...]:
        return HybridSolver, (self.model, self.memory_limit)

    def posteriors(self, case: Case, do: Case, wanted: Sequence[Scope], asked: Scope) -> Answer:
        if found := self._by_joint(case, do):
            means, variances = found[1].tolist(), found[2].tolist()
            return Answer([], [Mixture(means[v], variances[v]) for v in asked])
        known, fixed = case.known(self.model, do), case.fixed(do)
        _, answering = self.blocks(case, do, asked)
        scopes = list(dict.fromkeys(block.scope for block in answering if block.scope))
        densities = self._densities(case, do)
        total, tables = self._sum(case.conditions, do, densities, (*wanted, *scopes))
        self._check(total, case, do)
        weights = dict(zip(scopes, tables[len(wanted) :], strict=True))
        mixtures = {v: Mixture(value, 0.0) for v, value in known.items()}
        for block, some in answering.items():
            conditioning, values = self.conditioning(block, fixed), block.values(known)
            means = conditioning.means(values, conditioning.weigh(values).errors)[..., 0]
            rows = {v: row for row, v in enumerate(conditioning.hidden)}
            for v in some:
                mean, variance = means[:, rows[v]], conditioning.variances[:, rows[v]]
                if block.scope:
                    switches = self.model.columns.at(block.scope)
                    parts = Parts(switches, weights[block.scope], mean.copy(), variance.copy())
                    mixtures[v] = Mixture._of(parts)
                else:
                    mixtures[v] = Mixture(mean.item(), variance.item())
        return Answer(tables[: len(wanted)], [mixtures[v] for v in asked])

    def log_density(self, case: Case, do: Case) -> float:
        if found := self._by_joint(case, do):
            return found[0]
        if any(do.values.get(v, value) != value for v, value in case.values.items()):
            return -math.inf
        densities = self._densities(case, do)
        return self._sum(case.conditions, do, densities, ())[0].real + densities.offset

    def probability(self, event: Conditions, case: Case, do: Case) -> float:
        """`event` must include the case's conditions."""
        densities = self._densities(case, do)
        whole, _ = self._sum(case.conditions, do, densities, ())
        self._check(whole, case, do)
        part, _ = self._sum(event, do, densities, ())
        return math.exp(min(0.0, (part - whole).real)) if part.imag == whole.imag else 0.0

    def weights_for_sampling(self, case: Case, do: Case) -> list[Factor]:
        """The findings' tables of logs, with -inf for what has no probability given them all."""
        densities = self._densities(case, do)
        factors = [factor for factor in densities.factors if factor[0]]
        scopes = tuple(dict.fromkeys(scope for scope, _ in factors))
        total, tables = self._sum(case.conditions, do, densities, scopes)
        self._check(total, case, do)
        posteriors = dict(zip(scopes, tables, strict=True))
        return [
            (scope, np.where(posteriors[scope].reshape(logs.shape) > 0, logs, -np.inf))
            for scope, logs in factors
        ]

    def conditioning(self, block: Block, fixed: Mapping[int, int]) -> Conditioning:
        normals = self.model.normals
        states = tuple([fixed.get(v) for m in block.members for v in normals[m].switches])
        return self._cache.get(
            (block, states),
            lambda: self._conditioned(block, fixed),
            lambda _: check_size(self.model, block, self.memory_limit) // 2,
        )

    def _conditioned(self, block: Block, fixed: Mapping[int, int]) -> Conditioning:
        check_size(self.model, block, self.memory_limit)
        return Conditioning(self.model, block, fixed)

    @cached_property
    def _joint(self) -> Joint | Banded | None:
        shortcut = Joint if len(self.model.normals) <= MOST_VARIABLES else Banded
        return shortcut.of(self.model, self.memory_limit)

    def _by_joint(self, case: Case, do: Case) -> tuple[float, Floats, Floats] | None:
        return self._joint.given(case.values) if self._joint and not do.values else None

    def blocks(self, case: Case, do: Case, asked: Scope) -> tuple[list[Block], dict[Block, Scope]]:
        """Those of the findings, and those that answer for the `asked` variables."""
        findings = frozenset(case.values.keys() - do.values.keys())
        known, fixed = findings.union(do.values), frozenset(case.fixed(do))

        def found() -> tuple[list[Block], dict[Block, Scope]]:
            links = Links(self.model, known, fixed)
            groups = links.groups(findings)
            # The largest comes last, so that the cache still holds it for the answer.
            weighing = list(map(links.block, sorted(groups, key=len)))
            answering = links.answering([v for v in asked if v not in known], groups)
            for block in chain(weighing, answering):
                check_size(self.model, block, self.memory_limit)
            entries = [self.model.combinations(b.scope) for b in answering]
            memory = 24 * sum(n * len(v) for n, v in zip(entries, answering.values(), strict=True))
            if memory > self.memory_limit:
                raise too_large(memory, self.memory_limit)
            return weighing, answering

        key = findings, known, fixed, asked
        return self._cache.get(key, found, lambda _: 500 * len(self.model.normals))

    def _densities(self, case: Case, do: Case) -> _Densities:
        known, fixed = case.known(self.model, do), case.fixed(do)
        factors, offset = list[Factor](), 0.0
        for block in self.blocks(case, do, ())[0]:
            conditioning = self.conditioning(block, fixed)
            weights = conditioning.weigh(block.values(known))
            shape = [self.model.columns.sizes[v] for v in block.scope]
            factors.append((block.scope, weights.logs.reshape(shape)))
            offset += weights.offsets.item()
            if weights.offsets.item() < LOWEST_LOG:
                raise self._too_far(conditioning.findings)
        return _Densities(factors, offset)

    def _too_far(self, findings: Iterable[int]) -> DataError:
        return DataError(
            f"A finding for {listing((self.model.normal_names[v] for v in findings), 5)} is over "
            f"{FARTHEST:g} standard deviations from what the model expects, which is too far out "
            "to compute with."
        )

    def _check(self, total: complex, case: Case, do: Case) -> None:
        if total.real == -math.inf:
            raise self._impossible(case, do)
        if total.real < LOWEST_LOG:
            raise self._too_far(case.values)

    def _sum(
        self, conditions: Conditions, do: Case, densities: _Densities, wanted: tuple[Scope, ...]
    ) -> tuple[complex, list[Floats]]:
        """The log of the total weight, and the posterior of each wanted scope."""
        constant = complex(sum(table.item() for scope, table in densities.factors if not scope))
        factors = [factor for factor in densities.factors if factor[0]]
        if self._discrete is None:
            return constant, []
        engine, findings = self._discrete.prepared(conditions, Setting(do.conditions.states))
        memory = 8 * sum(map(engine.factors.entries, wanted))
        if memory > self.memory_limit:
            raise too_large(memory, self.memory_limit)
        if not factors and (len(wanted) < 2 or all(len(scope) == 1 for scope in wanted)):
            log_total, flat = engine.solve(findings, wanted)
            ends = np.cumsum([engine.factors.entries(scope) for scope in wanted], dtype=int)
            return constant + log_total, np.split(flat, ends)[:-1]

        def solved(some: tuple[Scope, ...]) -> tuple[complex, list[Floats]]:
            sliced = Sliced(engine.factors, findings, chain(*some, *(s for s, _ in factors)))
            # Each of several wanted scopes must lie within one table.
            ones = [(s, np.zeros([engine.factors.sizes[v] for v in s])) for s in some if len(s) > 1]
            more = [_sliced(factor, sliced.fixed) for factor in (*factors, *ones)]
            scopes = (*sliced.scopes(), *(scope for scope, _ in more))
            opened, sizes = tuple(map(sliced.open_part, some)), tuple(engine.factors.sizes)
            plan = self._cache.get(
                ("plan", sizes, scopes, opened),
                lambda: make_plan(sizes, scopes, opened, self.memory_limit),
                lambda plan: 400 * len(plan.scopes),
            )
            logs = [*map(sums.log, sliced.inputs()), *(table for _, table in more)]
            total, parts = sums.run(plan, [table[..., None] for table in logs], 1)
            tables = [sliced.whole([s], [p[..., 0]]) for s, p in zip(some, parts, strict=True)]
            return constant + total.item(), tables

        try:
            return solved(wanted)
        except TooLarge:
            if len(wanted) < 2:
                raise
        apart = [solved((scope,)) for scope in wanted]
        return apart[0][0], [tables[0] for _, tables in apart]

    def _impossible(self, case: Case, do: Case) -> Exception:
        """Each value stands in as the one state of a variable, to find the findings that clash."""
        first, names = self.model.first_normal, self.model.normal_names
        values = (Variable(n, [f"{case.values.get(v, 0):.15g}"]) for v, n in enumerate(names))
        states = case.conditions.states | {first + v: 0 for v in case.values}

        def is_possible(some: Conditions) -> bool:
            discrete = {v: state for v, state in some.states.items() if v < first}
            numbers = {v - first: case.values[v - first] for v in some.states if v >= first}
            return (
                self.log_density(Case(Conditions(discrete, some.others), numbers), do) > -math.inf
            )

        variables = Variables([*self.model.columns.at(range(first)), *values])
        error = impossible(variables, Conditions(states, case.conditions.others), is_possible)
        if do.values or do.conditions.states:
            error.args = (f"{error} That is after the intervention.",)
        return error


def _sliced(factor: Factor, fixed: Mapping[int, int]) -> tuple[Scope, Array]:
    scope, table = factor
    cut: Iterable[int | slice] = (fixed.get(v, slice(None)) for v in scope)
    return tuple(v for v in scope if v not in fixed), np.asarray(table[tuple(cut)])
