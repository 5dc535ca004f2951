"""What `diagnose` adds to a posterior: the reason, the next question and the action."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from credo.arrays import BLANK, UNKNOWN, Codes, Flags, Floats, Integers
from credo.decision.asking import AskCosts, read_ask_costs
from credo.decision.choice import Utilities
from credo.decision.rows import Questions, actions_for
from credo.errors import TooLarge, notice
from credo.explanation.because import NAMED, Reasons
from credo.inference.batch import Posteriors, distinct_cases
from credo.inference.scoring import Outcomes, Scorer
from credo.inference.what_ifs import Block, WhatIfs
from credo.model.hybrid import HybridModel
from credo.model.variable import Variables
from credo.tables.added import BASE_RATE
from credo.tables.source import Source


class Column(NamedTuple):
    """Row i holds `values[of_row[i]]`."""

    values: pa.Array
    of_row: Integers


class Actions(NamedTuple):
    """Row i has the action and the utility at `of_row[i]`. With no action, the utility is NaN.

    Action k was chosen for the outcomes' `probabilities[:, cases[k]]`.
    """

    best: Integers
    utility: Floats
    of_row: Integers
    probabilities: Floats
    cases: Integers


class Advisor:
    """Findings can be asked for if the table has their column, or if they were given a cost."""

    def __init__(self, scorer: Scorer, utilities: Utilities | None, ask_costs: AskCosts) -> None:
        self._scorer, self._utilities = scorer, utilities
        costs, named = read_ask_costs(scorer.variables, ask_costs)
        extra = {v for v in named if costs[v] < np.inf} - {scorer.target, *scorer.observed}
        self._findings = (*scorer.observed, *sorted(extra))
        self._questions = Questions(utilities, costs[list(self._findings)])
        self._scope = utilities.scope if utilities else (scorer.target,)
        self._tools: tuple[WhatIfs, Reasons] | None = None
        self._is_too_large = False

    @property
    def ask_costs(self) -> dict[int, float]:
        """Of the findings that can be asked for, in the order that settles ties."""
        pairs = zip(self._findings, self._questions.costs.tolist(), strict=True)
        return {variable: cost for variable, cost in pairs if cost < np.inf}

    def reasons_and_questions(
        self, outcomes: Outcomes, numbers: Floats, advance: Callable[[float], None]
    ) -> tuple[Column, Column]:
        """The columns `because` and `ask_next`. `numbers` is [column, row]."""
        count, of_row = len(outcomes.statuses), outcomes.of_row
        is_open = (outcomes.statuses == 0) & (np.bincount(of_row, minlength=count) > 0)
        if not self._findings:
            because = pa.array([BASE_RATE] * count, mask=~is_open)
            return Column(because, of_row), Column(pa.nulls(count, pa.string()), of_row)

        # Rows with the same findings share their question, unless their numbers differ.
        cases = np.flatnonzero(is_open)
        items, item_cases = cases, np.arange(len(cases))
        if len(numbers):
            items = np.flatnonzero(is_open[of_row] & ~np.isnan(numbers).any(axis=0))
            items = items[np.argsort(of_row[items])]
            item_cases, numbers = (is_open.cumsum() - 1)[of_row[items]], numbers[:, items]
        reasons = np.full((NAMED + 1, count), -1, np.int32)
        questions = np.full(len(of_row) if len(numbers) else count, -1, np.int32)
        if len(cases) and not self._is_too_large:
            try:
                found = self._found(outcomes, cases, item_cases, numbers, advance)
                reasons[:, cases], questions[items] = found
            except TooLarge as error:
                self._is_too_large = True
                notice(f"The columns because and ask_next are left empty from here on. {error}")

        because = self._tools[1].texts(reasons) if self._tools else pa.nulls(count, pa.string())
        names = pa.array([None, *(self._scorer.variables.names[v] for v in self._findings)])
        return Column(because, of_row), Column(
            names, 1 + (questions if len(numbers) else questions[of_row])
        )

    def _found(
        self,
        outcomes: Outcomes,
        cases: Integers,
        item_cases: Integers,
        numbers: Floats,
        advance: Callable[[float], None],
    ) -> tuple[Integers, Integers]:
        what_ifs, reasons = self._tools = self._tools or self._prepare(outcomes.cases.shape[1])
        codes = np.full((len(self._findings), len(cases)), BLANK, np.int16)
        codes[: len(outcomes.cases)] = outcomes.cases.take(cases, axis=1)

        def work(cut: slice, blocks: list[Block]) -> tuple[int, Integers, Integers]:
            some, items = codes[:, cut], slice(*np.searchsorted(item_cases, (cut.start, cut.stop)))
            return (
                cut.stop,
                reasons.find(some, outcomes.probabilities.take(cases[cut], axis=1), blocks),
                self._questions.best(
                    blocks, some < 0, item_cases[items] - cut.start, numbers[:, items]
                ),
            )

        found, questions = [], []
        for done, phrases, asked in what_ifs.map(work, codes):
            found.append(phrases)
            questions.append(asked)
            advance(done / len(cases))
        return np.hstack(found), np.hstack(questions)

    def _prepare(self, cases: int) -> tuple[WhatIfs, Reasons]:
        engine, variables, target, *_ = self._scorer
        what_ifs = WhatIfs(engine, self._findings, self._scope, cases)
        if not what_ifs.is_one_pass:
            notice(
                "In a model of this size, because and ask_next take many runs of each case. "
                "--brief leaves them out."
            )
        nothing = np.full((len(self._findings), 1), BLANK, np.int16)
        (alone,) = what_ifs.map(lambda _, b: b, nothing, engine.factors.entries(self._scope))
        return what_ifs, Reasons(variables[target], variables.at(self._findings), alone)

    def actions(
        self, outcomes: Outcomes, case_of_row: Integers, causes: Codes, numbers: Floats
    ) -> Actions:
        """`case_of_row` points into the outcomes' cases. `causes` has the target's codes."""
        assert self._utilities is not None
        probabilities, of_row = outcomes.probabilities, outcomes.of_row
        if len(self._scope) > 1:
            has_answer = ~np.isnan(probabilities[0])[of_row]
            codes = np.vstack([outcomes.cases.take(case_of_row, axis=1), causes])
            probabilities, of_row = self._outcomes(codes, has_answer)
        if len(numbers):
            best, utility = actions_for(self._utilities, probabilities, of_row, numbers)
            return Actions(best, utility, np.arange(len(of_row)), probabilities, of_row)
        every = np.arange(probabilities.shape[1])
        best, utility = actions_for(self._utilities, probabilities, every, numbers)
        return Actions(best, utility, of_row, probabilities, every)

    def _outcomes(self, codes: Codes, has_answer: Flags) -> tuple[Floats, Integers]:
        """The posterior of all that the utilities depend on, given the findings and any cause."""
        engine, variables, target, observed, unknown_as_blank = self._scorer
        observed = (*observed, target)
        cases, of_row = distinct_cases(codes)
        log_totals, joint = Posteriors(engine, observed, (self._scope,), cases.shape[1])(cases)
        is_doubtful = (cases == UNKNOWN).any(axis=0) & (not unknown_as_blank)
        joint[:, is_doubtful | (log_totals == -np.inf)] = np.nan
        if set(self._scope) <= set(observed):  # A known outcome stands, whatever the findings.
            states = cases[list(map(observed.index, self._scope))]
            known = np.flatnonzero((states >= 0).all(axis=0))
            shape = [variables.sizes[variable] for variable in self._scope]
            joint[:, known] = 0
            joint[np.ravel_multi_index(tuple(states[:, known]), shape), known] = 1
        nothing = np.full((len(joint), 1), np.nan)
        return np.hstack([joint, nothing]), np.where(has_answer, of_row, cases.shape[1])


class _HybridAdvisor(Advisor):
    """With continuous variables, reasons and questions are found another way."""

    def __init__(self, scorer: Any, utilities: Utilities | None, ask_costs: AskCosts) -> None:
        from credo.gaussian.advice import NaiveAdvisor

        super().__init__(scorer, utilities, ask_costs)
        self._naive = NaiveAdvisor(scorer, utilities, ask_costs)

    def reasons_and_questions(
        self, outcomes: Outcomes, numbers: Floats, advance: Callable[[float], None]
    ) -> tuple[Column, Column]:
        because, ask_next = self._naive.reasons_and_questions(outcomes, numbers)
        return Column(*because), Column(*ask_next)


def for_hybrid(
    source: Source,
    model: HybridModel,
    question: tuple[Variables, int, tuple[int, ...], bool],
    utilities: Utilities | None,
    ask_costs: AskCosts,
    memory_limit: int,
) -> tuple[Any, Advisor]:
    """A scorer and an advisor. `question` is what a `Scorer` takes after its engine."""
    from credo.gaussian.scoring import HybridScorer
    from credo.gaussian.solver import HybridSolver

    scorer = HybridScorer(source.decimal_mark, HybridSolver(model, memory_limit), *question)
    return scorer, _HybridAdvisor(scorer, utilities, ask_costs)
