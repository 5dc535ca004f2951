"""A question as the samplers see it."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain

import numpy as np

from credo.arrays import Codes, log_of
from credo.inference.evidence import Conditions
from credo.inference.findings import Findings, Sliced
from credo.inference.solver import Setting, Solver
from credo.model.directed import DirectedModel
from credo.model.factors import Factor, Scope
from credo.model.graph import parents_first


class Problem:
    """The findings bear on their ancestors, the `core`. All else follows from its parents.

    In a Markov network the core is everything. Variables include the helpers of compact rules.
    """

    def __init__(self, solver: Solver, conditions: Conditions, setting: Setting) -> None:
        self._solver, self._conditions, self._setting = solver, conditions, setting
        self.engine, (states, soft) = solver.prepared(conditions, setting)
        self.factors, self.sizes = self.engine.factors, self.engine.factors.sizes
        scaled = [(v, (weights / (weights.max() or 1)).astype(float)) for v, weights in soft]
        self.sliced = Sliced(self.factors, Findings(states, scaled), ())
        self.fixed = self.sliced.fixed

    @cached_property
    def core(self) -> list[Factor]:
        """Tables of logs without their observed axes, whose product is the core's posterior."""
        tables = list(zip(self.sliced.scopes(), self.sliced.logs(), strict=True))
        if any(table == -np.inf for scope, table in tables if not scope):
            raise self.impossible()
        return [(scope, table) for scope, table in tables if scope]

    @cached_property
    def core_variables(self) -> set[int]:
        return set(chain(*self.sliced.scopes()))

    @cached_property
    def soft_findings(self) -> list[Factor]:
        return [((v,), log_of(weights)) for v, weights in self.sliced.findings.likelihoods]

    @cached_property
    def parents_first(self) -> Scope:
        model = self._solver.model
        if isinstance(model, DirectedModel) and len(model.order) == len(self.sizes):
            return model.order
        return parents_first(self.factors.parents or (), (), ())

    def families(self, variables: Iterable[int]) -> list[Factor]:
        """These variables' tables as logs, parents first."""
        chosen, factors = set(variables), self.factors
        return [
            (factors.scopes[variable], log_of(factors.tables[variable]))
            for variable in self.parents_first
            if variable in chosen
        ]

    def needed_for(self, wanted: Iterable[Scope]) -> set[int]:
        """The variables that must have a state before the wanted ones do."""
        if self.factors.parents is None:
            return set(range(len(self.sizes)))
        return set(self.factors.bearing_on(chain(*wanted, *self.sliced.findings.pattern)))

    def beyond_core(self, wanted: Iterable[Scope]) -> list[Factor]:
        return self.families(self.needed_for(wanted) - self.core_variables - self.fixed.keys())

    def started(self, count: int) -> Codes:
        """Cases in which only the observed variables have their states."""
        codes = np.zeros((len(self.sizes), count), np.int16)
        codes[list(self.fixed)] = np.array(list(self.fixed.values()), np.int16)[:, None]
        return codes

    def impossible(self) -> Exception:
        return self._solver.impossible(self._conditions, self._setting)
