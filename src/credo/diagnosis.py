"""The main job: a diagnosis, and an action, for every row of a table."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from credo.advice import Actions, Advisor, Column, for_hybrid
from credo.arrays import BLANK, UNKNOWN, Codes, Floats, Integers, likeliest
from credo.decision.asking import AskCosts
from credo.decision.choice import Utilities
from credo.decision.rows import CaseNumbers
from credo.inference.engine import Engine
from credo.inference.scoring import Outcomes, Scorer, reporter, result_names
from credo.model import Model
from credo.model.hybrid import HybridModel
from credo.tables import added
from credo.tables.codebook import check_unknown, encode, match_columns, report_missing
from credo.tables.frames import Frame
from credo.tables.source import Batch, Source

_STATUSES_KEPT = 1000
_SHARE_OF_SCORING = 0.15  # Of a batch's time, beside its reasons and questions.


@dataclass
class Tally:
    """How many open cases got each label, and the sum of a number over them."""

    cases: Counter[str] = field(default_factory=Counter)
    sums: dict[str, float] = field(default_factory=dict)

    def add(self, labels: list[str], choices: Integers, cases: Integers, numbers: Floats) -> None:
        counts = np.bincount(choices, cases, len(labels))
        sums = np.bincount(choices, np.where(cases > 0, cases * numbers, 0), len(labels))
        for label, count, total in zip(labels, counts.tolist(), sums.tolist(), strict=True):
            if count:
                self.cases[label] += int(count)
                self.sums[label] = self.sums.get(label, 0) + total


@dataclass
class Summary:
    rows: int = 0
    empty_rows: int = 0
    known: int = 0
    unanswered: int = 0
    blanked: int = 0
    without_action: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    diagnoses: Tally = field(default_factory=Tally)
    actions: Tally = field(default_factory=Tally)
    questions: Counter[str] = field(default_factory=Counter)


class Scored(NamedTuple):
    """One batch's results. `predicted` has each row's outcome as if its cause were open."""

    batch: Batch
    outcomes: Outcomes
    predicted: Integers
    causes: Codes
    numbers: Floats
    actions: Actions | None


class Diagnosis:
    """Making one checks the columns. Then `batches` streams the rows.

    A `brief` one has no reasons and questions. A `listener` is shown each batch's results.
    """

    def __init__(
        self,
        source: Source,
        model: Model | HybridModel,
        target: int,
        utilities: Utilities | None,
        unknown: str,
        ask_costs: AskCosts,
        brief: bool,
        memory_limit: int,
    ) -> None:
        self.source, self.model, variables = source, model, model.columns
        self.memory_limit = memory_limit
        self.target, self.utilities, self._brief = variables[target], utilities, brief
        normals = model.normals if isinstance(model, HybridModel) else ()
        self._numbers = CaseNumbers(source, variables, utilities, normals) if utilities else None

        self.column_of = match_columns(source, variables)
        self.not_in_table = report_missing(source, variables, self.column_of, target)
        used = {*self.column_of.values(), *(self._numbers.positions if self._numbers else ())}
        self.unused = [
            name for k, name in enumerate(source.columns) if k not in used and name.strip()
        ]
        self._target_column = self.column_of.pop(target, None)
        self.findings = [source.columns[column] for column in sorted(self.column_of.values())]
        question = variables, target, tuple(self.column_of), check_unknown(unknown, "flag")
        self._scorer: Scorer
        self._advisor: Advisor
        if isinstance(model, HybridModel):
            self._scorer, self._advisor = for_hybrid(
                source, model, question, utilities, ask_costs, memory_limit
            )
        else:
            self._scorer = Scorer(Engine(model.factors(), memory_limit), *question)
            self._advisor = Advisor(self._scorer, utilities, ask_costs)

        wanted = ["diagnosis", *result_names(self.target)]
        wanted += [] if brief else ["because", "ask_next"]
        wanted += ["action", "expected_utility"] if self.utilities else []
        # A variable's name is taken too, or a second run would read our column as a finding.
        names = added.fresh_names(wanted, [*self.source.columns, *variables.names])
        self.renamed = {old: new for old, new in zip(wanted, names, strict=True) if old != new}
        self.names = [*self.source.columns, *names]
        self.summary = Summary()
        self.listener: Callable[[Scored], None] | None = None

    @property
    def ask_costs(self) -> dict[int, float]:
        return self._advisor.ask_costs

    def batches(self, copy: Source | None = None) -> Iterator[list[pa.Array]]:
        """The input's columns as they were typed, and then ours. Fills in the summary.

        A `copy` of the source is read in its place.
        """
        before = 0.0
        for whole in (copy or self.source).batches(range(len(self.source.columns))):
            # A frame's rows must stay in line with its index.
            batch = whole if isinstance(self.source, Frame) else whole.without_empty_rows()
            self.summary.empty_rows += whole.row_count - batch.row_count
            if not batch.row_count:
                continue
            ours = self._results(batch, reporter("Diagnosing", before, batch))
            yield [
                *(array.combine_chunks() for array in batch.arrays),
                *(pa.DictionaryArray.from_arrays(of_row, c, safe=False) for c, of_row in ours),
            ]
            before = batch.share_done
        if not self.summary.rows:
            raise self.source.no_rows()

    def _results(self, batch: Batch, advance: Callable[[float], None]) -> list[Column]:
        findings = [batch.arrays[column] for column in self.column_of.values()]
        share = 1 if self._brief else _SHARE_OF_SCORING
        outcomes = self._scorer.score(findings, batch.row_count, lambda s: advance(share * s))
        predicted = outcomes.of_row.copy()
        causes = self._keep_known(outcomes, batch)
        numbers = self._numbers.read(batch) if self._numbers else np.empty((0, batch.row_count))
        columns = self._diagnoses(outcomes)
        if not self._brief:
            because, ask_next = self._advisor.reasons_and_questions(
                outcomes, numbers, lambda s: advance(share + (1 - share) * s)
            )
            asked = np.bincount(ask_next.of_row, minlength=len(ask_next.values)).tolist()
            for name, count in zip(ask_next.values.to_pylist(), asked, strict=True):
                if name and count:
                    self.summary.questions[name] += count
            columns += [because, ask_next]
        actions = None
        if self.utilities:
            actions = self._advisor.actions(outcomes, outcomes.case_of_row, causes, numbers)
            columns += self._actions(list(self.utilities.actions), actions, outcomes)
        if self.listener:
            self.listener(Scored(batch, outcomes, predicted, causes, numbers, actions))
        return columns

    def _keep_known(self, outcomes: Outcomes, batch: Batch) -> Codes:
        """Gives the target's codes."""
        if self._target_column is None:
            return np.full(batch.row_count, BLANK, np.int16)
        coded, unknown = encode([self.target], [batch.arrays[self._target_column]], batch.row_count)
        codes: Codes = coded[0]
        size, is_known = self.target.size, codes > BLANK
        present, choices = np.unique(codes[is_known], return_inverse=True)
        certain = (np.arange(size)[:, None] == present).astype(float)
        outcomes.override(is_known, choices, certain, [added.KNOWN] * len(present))
        if unknown:
            outcomes.mark_unknown(self.target, unknown[0], codes == UNKNOWN)
        return codes

    def _diagnoses(self, outcomes: Outcomes) -> list[Column]:
        probabilities = outcomes.probabilities
        cases = np.bincount(outcomes.of_row, minlength=len(outcomes.statuses))
        self._count_statuses(outcomes, cases)
        states, leading = list(self.target.states), likeliest(probabilities)
        open_cases = cases * (outcomes.statuses == 0)
        self.summary.diagnoses.add(states, leading, open_cases, probabilities.max(axis=0))
        diagnoses = pa.array(states).take(pa.array(leading, mask=np.isnan(probabilities[0])))
        return [Column(values, outcomes.of_row) for values in (diagnoses, *outcomes.columns())]

    def _actions(self, names: list[str], actions: Actions, outcomes: Outcomes) -> list[Column]:
        best, utility, of_row, *_ = actions
        has_none = np.isnan(utility)
        if has_none.any():
            has_answer = ~np.isnan(outcomes.probabilities[0])
            self.summary.without_action += int(
                (has_none[of_row] & has_answer[outcomes.of_row]).sum()
            )
        open_rows = of_row[(outcomes.statuses == 0)[outcomes.of_row]]
        open_cases = np.bincount(open_rows, minlength=len(best)) * ~has_none
        self.summary.actions.add(names, best, open_cases, utility)
        return [
            Column(pa.array([*names, None]), np.where(has_none, len(names), best)[of_row]),
            Column(pa.array(utility, mask=has_none), of_row),
        ]

    def _count_statuses(self, outcomes: Outcomes, cases: Integers) -> None:
        summary = self.summary
        summary.blanked += outcomes.blanked_rows
        counts = np.bincount(outcomes.statuses, cases, len(outcomes.status_texts))
        for status, count in zip(outcomes.status_texts, map(int, counts), strict=True):
            summary.rows += count
            if status == added.KNOWN:
                summary.known += count
            elif status != added.OK and count:
                summary.unanswered += count
                if status in summary.reasons or len(summary.reasons) < _STATUSES_KEPT:
                    summary.reasons[status] += count
