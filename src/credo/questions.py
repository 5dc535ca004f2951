"""The questions that Bayesian and Markov networks both answer: a thin face over `inference`.

Whatever needs Arrow, pandas or Numba is imported when it is called, so a query starts quickly.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product, repeat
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
    from credo.decision.deciding import Decision
    from credo.explanation.result import Explanation
    from credo.inference.describing import PlanSummary

Kind = TypeVar("Kind", DirectedModel, UndirectedModel)
Names: TypeAlias = str | Iterable[str]
Intervention: TypeAlias = Mapping[str, Any] | None

MAX_JOINT_STATES = 4_000_000
MAX_ASSIGNMENTS, MAX_LISTED_STATES = 100_000, 4_000_000
_PLAIN = Setting()


def _are_several(names: object) -> bool:
    return not isinstance(names, str) and isinstance(names, Iterable)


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
        position = self._position(variable)
        around = {other for scope in self._model.scopes if position in scope for other in scope}
        return tuple(self.variables[other] for other in sorted(around - {position}))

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
        return Marginals(zip(variables.names, distributions, strict=True))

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

    def predict_proba(self, table: Any, target: str, *, unknown: str = "flag") -> Any:
        """A frame with `p_<state>` for each state of `target`, and `status`, for each row.

        The target's own column is never read. A path gives a pandas frame. A row with a value that
        the model does not know is flagged and gets no answer, unless `unknown` is "blank".
        """
        from credo.inference.scoring import predict
        from credo.tables.opening import open_table

        position = self._position(target)
        source = open_table(table, self.variables)
        return predict(self._solver.engine, self._model.variables, source, position, unknown)

    def decide(
        self,
        utilities: Any = None,
        evidence: Evidence = None,
        *,
        costs: Any = None,
        target: Names | None = None,
        hand_over: float | None = None,
        ask_costs: Mapping[str, Any] | float | None = None,
        do: Intervention = None,
    ) -> "Decision":
        """The action with the highest expected utility, and what is worth finding out first.

        `utilities` or `costs` is a table, or a mapping from action to state to amount. Name the
        `target` where several variables have those states, or where there are no amounts. Numbers
        that the amounts depend on are part of the `evidence`. `hand_over` is what it costs to let
        a person find the outcome and act on it. `ask_costs` maps findings to a cost or "never".
        """
        from credo.decision.deciding import decide

        stakes, scope = (utilities, costs, hand_over), () if target is None else self._scope(target)
        return decide(self._solver, stakes, scope, evidence, self._setting(do), ask_costs)

    def explain(
        self,
        target: str,
        evidence: Evidence = None,
        *,
        against: object = None,
        utilities: Any = None,
        costs: Any = None,
        hand_over: float | None = None,
        do: Intervention = None,
        seed: int = 0,
    ) -> "Explanation":
        """Why the likeliest state of `target` leads the runner-up, or the state `against`.

        With `utilities` or `costs`, as for `decide`, it explains the best action too.
        """
        from credo.explanation.request import read_request
        from credo.explanation.result import Explanation

        stakes, setting = (utilities, costs, hand_over), self._setting(do)
        request = read_request(self._model, target, evidence, against, stakes, setting.do, seed)
        return Explanation(self._solver, request)

    def to_sql(
        self,
        target: str,
        table: str = "cases",
        dialect: str = "duckdb",
        *,
        columns: Iterable[str] | None = None,
        utilities: Any = None,
        costs: Any = None,
        hand_over: float | None = None,
    ) -> str:
        """A SELECT of the table's columns, with `diagnosis`, `p_<state>` and `status`.

        `dialect` is duckdb, sqlite, postgres or spark. Unless all the table's `columns` are listed,
        it must have one for each variable but the target. Amounts, as for `decide`, add the action.
        """
        from credo.decision.reading import read_utilities
        from credo.sql.scoring import scoring_sql

        position, stakes = self._position(target), None
        if any(given is not None for given in (utilities, costs, hand_over)):
            stakes = read_utilities(utilities, self._model.variables, position, costs, hand_over)
        return scoring_sql(self._model, position, table, dialect, columns, stakes)

    def to_sql_tables(self, dialect: str = "duckdb") -> list[str]:
        """Statements that each create one variable's table of probabilities."""
        from credo.sql.relational import Relations

        return Relations(self._model, dialect).statements()

    def to_sql_query(
        self, variable: Names, evidence: Evidence = None, dialect: str = "duckdb"
    ) -> str:
        """`query` as joins and sums over the tables of `to_sql_tables`."""
        from credo.sql.joins import query_sql

        return query_sql(self._model, self._scope(variable), self._conditions(evidence), dialect)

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
        if len(scope) > 1 and self._solver.engine.factors.entries(scope) > MAX_JOINT_STATES:
            raise TooLarge(
                f"These variables have over {MAX_JOINT_STATES:,} combinations of states. "
                "Ask about fewer, or for the most probable combinations."
            )
