"""A model's questions, by position: evidence and interventions are put in, and a method runs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from credo.errors import DataError, not_among, quoted
from credo.inference.cache import Cache
from credo.inference.engine import Engine
from credo.inference.evidence import Conditions, Likelihood, impossible
from credo.inference.findings import Findings
from credo.inference.plan import Plan
from credo.model import Model, formula
from credo.model.factors import Factors, Scope

METHODS = ("elimination", "enumeration")
SAMPLERS = ("guided", "direct", "rejection", "likelihood-weighting", "gibbs")
_VARIANT_BYTES = 16 << 20  # What the cache charges for an engine, so that it keeps eight.


class Setting(NamedTuple):
    """What stays the same between the sums that one question needs."""

    do: Mapping[int, int] = {}
    method: str = METHODS[0]
    exact: bool = False


class Solver:
    def __init__(self, model: Model, memory_limit: int) -> None:
        self.model = model
        self.engine = Engine(model.factors(), memory_limit)
        self._variants = Cache()

    def posteriors(
        self, conditions: Conditions, wanted: tuple[Scope, ...], setting: Setting
    ) -> list[Any]:
        """Each wanted scope's posterior table, flat and end to end."""
        log_total, _, probabilities = self._solve(conditions, wanted, setting, not wanted)
        if log_total == -math.inf:
            raise self.impossible(conditions, setting)
        return probabilities

    def log_weight(self, conditions: Conditions, setting: Setting) -> float:
        """The log of the sum of the tables' product, over what the conditions allow."""
        return self._solve(conditions, (), setting)[0]

    def log_probability(self, conditions: Conditions, setting: Setting) -> float:
        log_weight = self.log_weight(conditions, setting)
        if self.engine.factors.parents is not None or log_weight == -math.inf:
            return log_weight
        return log_weight - self._log_partition

    @cached_property
    def _log_partition(self) -> float:
        return self.log_weight(Conditions({}, []), Setting())

    def probability(self, event: Conditions, given: Conditions, setting: Setting) -> Any:
        """`event` must include the conditions `given`."""
        log_whole, whole, _ = self._solve(given, (), setting)
        if log_whole == -math.inf:
            raise self.impossible(given, setting)
        log_part, part, _ = self._solve(event, (), setting)
        if part is None or whole is None:
            return min(1.0, math.exp(log_part - log_whole))
        return part / whole if setting.exact else float(part / whole)

    def best_first(
        self, conditions: Conditions, variables: Scope, setting: Setting, most: int
    ) -> Iterator[tuple[float, dict[int, int]]]:
        from credo.inference.best import best_first

        engine, findings = self.prepared(conditions, setting)
        is_everything = len({*variables, *conditions.states, *setting.do}) == len(
            self.model.variables
        )
        return best_first(engine, findings, variables, engine.factors.gates * is_everything, most)

    def plans(
        self, conditions: Conditions, wanted: tuple[Scope, ...], setting: Setting
    ) -> list[Plan]:
        engine, findings = self.prepared(conditions, setting)
        return [job.plan for job in engine.jobs(findings, wanted)]

    def impossible(self, conditions: Conditions, setting: Setting) -> Exception:
        plain = Setting(setting.do)
        error = impossible(
            self.model.variables, conditions, lambda some: self.log_weight(some, plain) > -math.inf
        )
        if setting.do:
            error.args = (f"{error} That is after the intervention.",)
        return error

    def _solve(
        self,
        conditions: Conditions,
        wanted: tuple[Scope, ...],
        setting: Setting,
        needs_total: bool = True,
    ) -> tuple[float, Fraction | None, list[Any]]:
        """The total's log, the total if it was found exactly, and the posteriors."""
        if setting.method not in METHODS:
            if setting.method in SAMPLERS:
                raise DataError(f"The method {quoted(setting.method)} is for posteriors only.")
            raise DataError(not_among(setting.method, "method", METHODS))
        if setting.method == "enumeration":
            from credo.inference.enumeration import Enumeration

            total, shares = Enumeration(self.model, conditions, setting.do).solve(wanted)
        elif setting.exact:
            from credo.inference import exact

            total, shares = exact.solve(*self.prepared(conditions, setting), wanted)
        else:
            engine, findings = self.prepared(conditions, setting)
            log_total, probabilities = engine.solve(findings, wanted, needs_total)
            return log_total, None, probabilities.tolist()
        log_total = math.log(total.numerator) - math.log(total.denominator) if total else -math.inf
        return log_total, total, shares if setting.exact else list(map(float, shares))

    @cached_property
    def _exact_factors(self) -> Factors:
        return self.model.factors(exact=True)

    def prepared(self, conditions: Conditions, setting: Setting) -> tuple[Engine, Findings]:
        """An intervention changes some tables, and a formula adds gates that are seen true."""
        if not (conditions.others or setting.do or setting.exact):
            return self.engine, Findings(self.engine.factors.with_implied(conditions.states))
        likelihoods, rules = [], []
        for other in conditions.others:
            if isinstance(other, Likelihood):
                likelihoods.append((other.variable, other.weights))
            elif isinstance(other, formula.Among):
                likelihoods.append((other.variable, np.array(other.allowed, float)))
            else:
                rules.append(other)

        engine, outputs = self.variant(rules, setting)
        states = {**setting.do, **conditions.states, **dict.fromkeys(outputs, 1)}
        return engine, Findings(engine.factors.with_implied(states), likelihoods)

    def variant(
        self, rules: Sequence[formula.Formula], setting: Setting
    ) -> tuple[Engine, list[int]]:
        """The engine after the intervention, with gates for the rules, and each one's last gate."""
        if not (rules or setting.do or setting.exact):
            return self.engine, []

        def build() -> tuple[Engine, list[int]]:
            factors = self._exact_factors if setting.exact else self.engine.factors
            factors, outputs = factors.intervened(setting.do) if setting.do else factors, []
            for rule in rules:
                factors = factors.with_gates(formula.gates(rule, len(factors.sizes)))
                outputs.append(len(factors.sizes) - 1)
            return Engine(factors, self.engine.memory_limit), outputs

        key = frozenset(setting.do.items()), tuple(rules), setting.exact
        return self._variants.get(key, build, lambda _: _VARIANT_BYTES)
