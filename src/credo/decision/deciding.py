"""The decision for one case, and what else could be asked about it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from credo import notebook
from credo.arrays import Codes, Flags, Floats
from credo.decision.asking import (
    AskCosts,
    information_gain,
    read_ask_costs,
    value_of_information,
    values_in_sequence,
    worth_asking,
)
from credo.decision.case import read_case
from credo.decision.choice import Choice, Utilities, choose
from credo.decision.reading import MAX_ENTRIES, read_utilities
from credo.decision.stability import Stability, stability
from credo.errors import TooLarge, quoted
from credo.inference import numpy_runner
from credo.inference.evidence import Conditions, Evidence, read_evidence
from credo.inference.findings import Findings, Sliced
from credo.inference.semirings import LOGS
from credo.inference.solver import Setting, Solver
from credo.model.factors import Scope
from credo.model.variable import Variables

_QUESTIONS_AHEAD, _ENTRIES_AHEAD = 8, 1 << 20


class LookAhead(NamedTuple):
    """The finding to begin with, and the net value of the questioning that it begins."""

    first: str
    value: float


def naming_the_state(variables: Variables, target: int) -> Utilities:
    """Where there are no utilities: each state is an action, worth 1 if it is the true one."""
    variable = variables[target]
    if variable.size**2 > MAX_ENTRIES:
        raise TooLarge(f"{quoted(variable.name)} has too many states to decide among.")
    return Utilities((target,), variable.states, np.eye(variable.size)[None])


class Situation:
    """One case with its utilities, by position. With `in_bits`, information ranks the questions."""

    def __init__(
        self,
        solver: Solver,
        conditions: Conditions,
        setting: Setting,
        utilities: Utilities,
        numbers: list[float],
        ask_costs: Floats,
        in_bits: bool,
    ) -> None:
        self.utilities, self.numbers, self.in_bits = utilities, numbers, in_bits
        self.scope, self.table = utilities.scope, utilities.table(numbers)
        self.probabilities = np.array(solver.posteriors(conditions, (self.scope,), setting))
        self.engine, (states, likelihoods) = solver.prepared(conditions, setting)
        self.findings = Findings(states, [(v, (w / w.max()).astype(float)) for v, w in likelihoods])
        self.variables, self._question = solver.model.variables, (solver, conditions, setting)
        self.questions = tuple(
            variable
            for variable in np.flatnonzero(np.isfinite(ask_costs)).tolist()
            if variable not in self.findings.states and variable != self.scope[0]
        )
        self.ask_costs = ask_costs[list(self.questions)]
        self._sizes = np.array([self.variables.sizes[v] for v in self.questions], int)
        self._shape = [self.variables.sizes[variable] for variable in self.scope]

    @cached_property
    def is_possible(self) -> Flags:
        """For each outcome. A probability that merely underflowed to 0 is still possible."""
        if self.probabilities.all():
            return self.probabilities > 0
        sliced = Sliced(self.engine.factors, self.findings, self.scope)
        logs = numpy_runner.run(self.engine.plan(sliced, (self.scope,)), sliced.logs(), LOGS)[1]
        return sliced.whole((self.scope,), [logs > -np.inf], bool)

    def joint(self, question: int) -> Floats:
        """P(outcome, answer) for the question at this position."""
        start = self._sizes[:question].sum()
        return self._joints[:, start : start + self._sizes[question]]

    def draw(self, count: int) -> Iterable[Codes]:
        from credo.sampling.cases import Cases

        solver, conditions, setting = self._question
        return Cases(solver, count, conditions, setting, blanks=0, seed=0).batches()

    @cached_property
    def _joints(self) -> Floats:
        """As [outcome, the questions' states end to end]."""
        outcomes = np.flatnonzero(self.probabilities)
        joints = np.zeros((len(self.probabilities), self._sizes.sum()))
        if len(outcomes) > len(self.questions):
            return np.hstack([joints[:, :0], *map(self._joint_with, self.questions)])
        states, likelihoods = self.findings
        cases = [
            Findings({**states, **dict(zip(self.scope, outcome, strict=True))}, likelihoods)
            for outcome in np.transpose(np.unravel_index(outcomes, self._shape)).tolist()
        ]
        joints[outcomes] = self.engine.solve_each(cases, tuple(zip(self.questions)))
        joints *= self.probabilities[:, None]
        return joints

    def _measured(self, measure: Callable[[Floats], Floats]) -> Floats:
        """Questions of one size are measured together, as [outcome, answer, question]."""
        values, starts = np.empty(len(self.questions)), self._sizes.cumsum() - self._sizes
        for size in set(self._sizes.tolist()):
            alike = self._sizes == size
            values[alike] = measure(self._joints[:, starts[alike] + np.arange(size)[:, None]])
        return values

    def _joint_with(self, *asked: int) -> Floats:
        """With an axis of outcomes, and one for each variable."""
        others = [variable for variable in asked if variable not in self.scope]
        sizes = self.variables.sizes
        joint = self.engine.solve(self.findings, ((*self.scope, *others),))[1]
        joint = joint.reshape(-1, *(sizes[v] if v in others else 1 for v in asked))
        for axis, variable in enumerate(asked):
            if variable in self.scope:
                states = np.indices(self._shape)[self.scope.index(variable)].reshape(-1, 1)
                is_it = states == np.arange(sizes[variable])
                joint = joint * np.expand_dims(
                    is_it, [k + 1 for k in range(len(asked)) if k != axis]
                )
        return joint

    def look_ahead(self) -> LookAhead | None:
        """Among as many of the most informative questions as fit in a small table."""
        bits = self._measured(information_gain)
        at_most = (self.table.max(axis=0) @ self.probabilities) - max(
            self.table @ self.probabilities
        )
        chosen: list[int] = []
        entries = max(self.table.shape)
        for question in np.argsort(-bits.round(12), kind="stable").tolist():
            more = entries * (self.variables.sizes[self.questions[question]] + 1)
            if self.ask_costs[question] < at_most and more <= _ENTRIES_AHEAD:
                chosen, entries = [*chosen, question], more
            if len(chosen) == _QUESTIONS_AHEAD:
                break
        if not chosen:
            return None
        joint = self._joint_with(*(self.questions[question] for question in chosen))
        values = values_in_sequence(self.table, joint, self.ask_costs[chosen])
        (best,) = worth_asking(values[:, None], np.zeros(len(chosen)))
        name = self.variables.names[self.questions[chosen[best]]]
        return None if best < 0 else LookAhead(name, float(values[best]))

    @cached_property
    def values(self) -> Floats:
        return self._measured(partial(value_of_information, self.table))

    @cached_property
    def gains(self) -> Floats:
        """In bits, about the target alone."""
        return self._measured(
            lambda j: information_gain(j.reshape(self._shape[0], -1, *j.shape[1:]).sum(axis=1))
        )

    def by_question(self, values: Floats) -> dict[str, float]:
        """The highest first."""
        order = np.argsort(-values.round(12), kind="stable").tolist()
        names, figures = self.variables.names, values.tolist()
        return {names[self.questions[k]]: figures[k] for k in order}


@dataclass(frozen=True)
class Decision(Choice):
    """The best action for one case. The figures that are not fields are found when first read."""

    _situation: Situation = field(repr=False, compare=False)

    _repr_html_ = notebook.html

    @classmethod
    def _of(cls, case: Situation) -> "Decision":
        return cls(**vars(case.utilities.decide(case.probabilities, case.numbers)), _situation=case)

    @cached_property
    def worst_utilities(self) -> dict[str, float]:
        """Each action's lowest utility, over the outcomes that are still possible."""
        return self._by_action(self._still_possible().min(axis=1))

    @cached_property
    def worst_regrets(self) -> dict[str, float]:
        """The most by which each action can fall short of the best one in hindsight."""
        table = self._still_possible()
        return self._by_action((table.max(axis=0) - table).max(axis=1))

    @cached_property
    def maximin(self) -> str:
        """The action whose worst case is best."""
        return _first_highest(self.worst_utilities)

    @cached_property
    def minimax_regret(self) -> str:
        """The action whose worst regret is least."""
        return _first_highest({action: -regret for action, regret in self.worst_regrets.items()})

    @cached_property
    def value_of_information(self) -> dict[str, float]:
        """What learning each unobserved finding first would add, net of the cost of asking."""
        case = self._situation
        return case.by_question(case.values - (0 if case.in_bits else case.ask_costs))

    @cached_property
    def value_of_perfect_information(self) -> float:
        """What learning the outcome itself would add. No set of findings is worth more."""
        case = self._situation
        regrets = case.table.max(axis=0) - case.table[self._position]
        return float(regrets @ case.probabilities)

    @cached_property
    def information_gain(self) -> dict[str, float]:
        """How many bits each unobserved finding is expected to tell about the target."""
        return self._situation.by_question(self._situation.gains)

    @cached_property
    def ask_next(self) -> str | None:
        """The finding that is worth most beyond its cost, or None if none is."""
        case = self._situation
        if not case.questions:
            return None
        (best,) = worth_asking(
            (case.gains if case.in_bits else case.values)[:, None], case.ask_costs
        )
        return None if best < 0 else case.variables.names[case.questions[best]]

    @cached_property
    def look_ahead(self) -> LookAhead | None:
        """The best way to ask for several findings in turn, which may pay where no one does."""
        case = self._situation
        return None if case.in_bits or not case.questions else case.look_ahead()

    @cached_property
    def stability(self) -> Stability:
        """The probability that the action is still best after seeing all that can be asked."""
        case = self._situation
        if self.value_of_perfect_information == 0:
            return Stability(1.0)
        return stability(
            case.engine,
            case.findings,
            case.questions,
            case.scope,
            case.table,
            self._position,
            case.draw,
        )

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds every figure, and not the model."""
        lazy = [name for name, kind in vars(Decision).items() if isinstance(kind, cached_property)]
        return {**vars(self), **{name: getattr(self, name) for name in lazy}, "_situation": None}

    @property
    def _position(self) -> int:
        return list(self.expected_utilities).index(self.action)

    def _still_possible(self) -> Floats:
        return self._situation.table[:, self._situation.is_possible]

    def _by_action(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.expected_utilities, values.tolist(), strict=True))


def decide(
    solver: Solver,
    stakes: tuple[Any, Any, object],
    target: Scope,
    evidence: Evidence,
    setting: Setting,
    ask_costs: AskCosts,
) -> Decision:
    """`stakes` are the utilities, the costs and the cost of handing over. Each may be None."""
    variables, (utilities, costs, hand_over) = solver.model.variables, stakes
    in_bits = len(target) == 1 and all(stake is None for stake in stakes)
    if in_bits:
        payoffs = naming_the_state(variables, target[0])
    else:
        payoffs = read_utilities(utilities, variables, target, costs, hand_over)
    evidence, numbers = read_case(payoffs, variables, evidence)
    conditions, prices = read_evidence(variables, evidence), read_ask_costs(variables, ask_costs)[0]
    return Decision._of(Situation(solver, conditions, setting, payoffs, numbers, prices, in_bits))


def _first_highest(values: Mapping[str, float]) -> str:
    return list(values)[choose(np.array([[value] for value in values.values()]), np.ones(1))[0]]
