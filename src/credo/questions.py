"""The questions that Bayesian and Markov networks both answer: a thin face over `inference`.

What only some questions need is imported when they are asked, so a query starts quickly.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product, repeat
from math import prod
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, overload

from credo.arguments import whole_number
from credo.errors import DataError, TooLarge, quoted
from credo.face import Face
from credo.inference.answers import Assignment, Distribution, Marginals, Verdict
from credo.inference.evidence import (
    Conditions,
    Evidence,
    Likelihood,
    read_evidence,
    read_intervention,
)
from credo.inference.planner import or_estimate
from credo.inference.solver import METHODS, Setting, Solver
from credo.model.directed import DirectedModel
from credo.model.factors import Scope
from credo.model.undirected import UndirectedModel
from credo.model.variable import repeated

if TYPE_CHECKING:
    from credo.inference.describing import PlanSummary

Kind = TypeVar("Kind", DirectedModel, UndirectedModel)
Names: TypeAlias = str | Iterable[str]
Intervention: TypeAlias = Mapping[str, Any] | None

MAX_JOINT_STATES = 4_000_000
MAX_ASSIGNMENTS, MAX_LISTED_STATES = 100_000, 4_000_000
_PLAIN = Setting()


def _are_several(names: object) -> bool:
    return not isinstance(names, str) and isinstance(names, Iterable)


def has_no_normal(name: str) -> DataError:
    return DataError(f"{quoted(name)} is discrete, so it has a table instead.")


class Questions(Face[Kind]):
    """`evidence` is a mapping from variables to findings, a formula, or a list of those.

    A finding is a state, a set of states, or a mapping from each state to its likelihood. `do` sets
    variables by intervention. `exact` gives Fractions. `method` may be "enumeration" or, for
    posteriors, a sampler such as "guided", which gives `Estimate`s. It stops at a count of
    `samples`, a 95% interval's half-width (`precision`) or `seconds`, whichever comes first."""

    __slots__ = ("_everything", "_solver")
    _everything: tuple[Scope, ...]
    _solver: Solver

    def _helpers(self) -> dict[str, object]:
        everything = tuple(zip(range(len(self.variables))))
        return {"_solver": Solver(self._model, self.memory_limit), "_everything": everything}

    def markov_blanket(self, variable: str) -> tuple[str, ...]:
        """The variables that, once known, make `variable` independent of all others."""
        model, position = self._model, self._position(variable)
        around = {v for family in model.families if position in family for v in family}
        names = {model.columns.names[v] for v in around - {position}}
        return tuple(name for name in self.variables if name in names)

    def query(
        self,
        variable: Names,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        method: str = METHODS[0],
        exact: bool = False,
        samples: int | None = None,
        precision: float | None = None,
        seconds: float | None = None,
        seed: int | None = None,
    ) -> Distribution:
        """The posterior of one variable, or the joint posterior of a list of them."""
        variables, are_several = self._model.variables, _are_several(variable)
        scope, setting = self._scope(variable), self._setting(do, method, exact)
        self._check_joint(scope)
        if method not in METHODS or not (samples is precision is seconds is seed is None):
            sampling = samples, precision, seconds, seed
            return self._estimates(evidence, (scope,), setting, are_several, *sampling)[0]
        conditions = read_evidence(variables, evidence)
        try:
            probabilities = self._solver.posteriors(conditions, (scope,), setting)
        except TooLarge as error:
            raise or_estimate(error) from None
        states = variables.states
        keys = product(*(states[v] for v in scope)) if are_several else states[scope[0]]
        return Distribution(zip(keys, probabilities, strict=True))

    def marginals(
        self,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        method: str = METHODS[0],
        exact: bool = False,
        samples: int | None = None,
        precision: float | None = None,
        seconds: float | None = None,
        seed: int | None = None,
    ) -> dict[str, Distribution]:
        """The posterior of every variable, from one forward and one backward pass."""
        variables, setting = self._model.variables, self._setting(do, method, exact)
        if method not in METHODS or not (samples is precision is seconds is seed is None):
            sampling = samples, precision, seconds, seed
            estimates = self._estimates(evidence, self._everything, setting, False, *sampling)
            return Marginals(zip(variables.names, estimates, strict=True))
        conditions = read_evidence(variables, evidence)
        try:
            flat = self._solver.posteriors(conditions, self._everything, setting)
        except TooLarge as error:
            raise or_estimate(error) from None
        # Building these is most of a small network's time, so no loop is left to the interpreter.
        distributions = map(Distribution, map(zip, variables.states, repeat(iter(flat))))
        return Marginals(zip(variables.names, distributions))  # noqa: B905

    @overload
    def probability(
        self,
        event: Evidence,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        method: str = ...,
        exact: Literal[False] = False,
    ) -> float: ...

    @overload
    def probability(
        self,
        event: Evidence,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        method: str = ...,
        exact: bool,
    ) -> float | Fraction: ...

    def probability(
        self,
        event: Evidence,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        method: str = METHODS[0],
        exact: bool = False,
    ) -> Any:
        """The probability of a formula, such as "delay=yes and not cause=stale_stock"."""
        both = read_evidence(self._model.variables, event, is_event=True)
        given = self._conditions(evidence)
        if any(isinstance(condition, Likelihood) for condition in both.others):
            raise DataError("A soft finding is not an event, so it has no probability.")
        both.include(self._model.variables, given)
        return self._solver.probability(both, given, self._setting(do, method, exact))

    def log_probability(self, evidence: Evidence, *, do: Intervention = None) -> float:
        """The natural log of P(evidence), which is -inf if the evidence is impossible."""
        return self._solver.log_probability(self._conditions(evidence), self._setting(do))

    def most_probable(
        self, evidence: Evidence = None, *, variables: Names | None = None, do: Intervention = None
    ) -> Assignment:
        """The likeliest states of all variables together, or of `variables` summed over others."""
        return self.k_most_probable(1, evidence, variables=variables, do=do)[0]

    def k_most_probable(
        self,
        k: int,
        evidence: Evidence = None,
        *,
        variables: Names | None = None,
        do: Intervention = None,
    ) -> list[Assignment]:
        """The `k` likeliest assignments, best first. There are fewer if fewer are possible."""
        k = whole_number("k", k, 1)
        conditions, setting = self._conditions(evidence), self._setting(do)
        scope = tuple(range(len(self.variables))) if variables is None else self._scope(variables)
        if k > (most := max(1, min(MAX_ASSIGNMENTS, MAX_LISTED_STATES // len(scope)))):
            raise TooLarge(
                f"At most {most:,} assignments of these variables are listed, not {k:,}."
            )
        names, labels = self.variables, self._model.variables.states
        log_total = cache(lambda: self._solver.log_weight(conditions, setting))
        found = [
            Assignment([(names[v], labels[v][states[v]]) for v in scope], log_weight, log_total)
            for log_weight, states in self._solver.best_first(conditions, scope, setting, k)
        ]
        if not found:
            raise self._solver.impossible(conditions, setting)
        return found

    def independent(self, first: Names, second: Names, *, given: Names = ()) -> Verdict:
        """Whether the numbers make them independent, for every state of the `given` variables."""
        from credo.inference.independence import independence

        a, b, c = self._groups(first, second, given)
        self._check_joint(c + a + b)
        joint = self._solver.posteriors(self._conditions(None), (c + a + b,), _PLAIN)
        return independence(self._model.variables, a, b, c, joint)

    def working(
        self, variable: Names, evidence: Evidence = None, *, do: Intervention = None
    ) -> str:
        """A query by enumeration, written out term by term."""
        from credo.inference.enumeration import Enumeration

        conditions, setting, scope = (
            self._conditions(evidence),
            self._setting(do),
            self._scope(variable),
        )
        self._solver.posteriors(conditions, (), setting)  # Refuses impossible evidence.
        return "\n".join(Enumeration(self._model, conditions, setting.do).working(scope))

    def plan(
        self, variable: Names | None = None, evidence: Evidence = None, *, do: Intervention = None
    ) -> "PlanSummary":
        """How `query` would be answered, or `marginals` if no variable is named. Nothing is run."""
        from credo.inference.describing import PlanSummary

        wanted = self._everything if variable is None else (self._scope(variable),)
        plans = self._solver.plans(self._conditions(evidence), wanted, self._setting(do))
        return PlanSummary(plans, self.variables)

    def _groups(self, *groups: Names) -> list[Scope]:
        if any(isinstance(names, Mapping) for names in groups):
            raise DataError("Give just the names of the variables here, without their states.")
        scopes = [
            tuple(map(self._position, names if _are_several(names) else [names]))
            for names in groups
        ]
        named = [self._model.columns.names[v] for scope in scopes for v in scope]
        if (twice := repeated(named)) is not None:
            raise DataError(f"{quoted(twice)} is named twice.")
        if not all(scopes[:2]):
            raise DataError("The list of variables is empty.")
        return scopes

    def _scope(self, names: Names) -> Scope:
        if isinstance(names, set | frozenset):
            raise DataError("Give the variables as a list, since their order is the answer's.")
        return (self._position(names),) if isinstance(names, str) else self._groups(names)[0]

    def _conditions(self, evidence: Evidence) -> Conditions:
        return read_evidence(self._model.variables, evidence)

    def _setting(self, do: Intervention, method: str = METHODS[0], exact: bool = False) -> Setting:
        if do is None and method is METHODS[0] and not exact:
            return _PLAIN
        states = {} if do is None else read_intervention(self._model.variables, do)
        if states and isinstance(self._model, UndirectedModel):
            raise DataError("An intervention needs arrows, and a Markov network has none.")
        return Setting(states, method, exact)

    def _estimates(
        self,
        evidence: Evidence,
        wanted: tuple[Scope, ...],
        setting: Setting,
        by_tuples: bool,
        *sampling: Any,
    ) -> Sequence[Distribution]:
        from credo.sampling.estimating import estimates

        conditions = self._conditions(evidence)
        return estimates(self._solver, conditions, wanted, setting, by_tuples, *sampling)

    def _check_joint(self, scope: Scope) -> None:
        if len(scope) > 1 and prod(self._model.columns.sizes[v] for v in scope) > MAX_JOINT_STATES:
            raise TooLarge(
                f"These variables have over {MAX_JOINT_STATES:,} combinations of states. "
                "Ask about fewer, or for the most probable combinations."
            )
