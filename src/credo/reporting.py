"""The analyst's report on a diagnosis. It listens to the batches, and keeps only totals and a few
cases. Of the table's cells, nothing but identifiers and the model's own states gets into it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlencode

import numpy as np

from credo.arrays import UNKNOWN, Codes, Floats, Integers, likeliest
from credo.decision.rows import stakes_of
from credo.diagnosis import Diagnosis, Scored
from credo.errors import Error, listing, notice
from credo.files import Path
from credo.learning.evaluation import FOLDS, Evaluation, cross_validated, from_sums, sums_of
from credo.learning.recipe import Recipe
from credo.learning.survey import Survey
from credo.model.directed import DirectedModel
from credo.model.hybrid import HybridModel
from credo.report.export import Setup
from credo.report.identifiers import Identifiers
from credo.report.page import page_of, save
from credo.report.shortlist import Shortlist
from credo.report.withholding import relabelled, stand_ins
from credo.tables.added import IMPOSSIBLE, KNOWN, OK
from credo.tables.codebook import encode
from credo.tables.kinds import DATES

Learning: TypeAlias = tuple[Recipe, Survey]

_CELLS_VALIDATED, _FEWEST_VALIDATED, _MOST_VALIDATED = 1_000_000, 2_000, 20_000
_MOST_UNSETTLED = 10


class Answer(NamedTuple):
    diagnosis: str
    probability: float
    action: str | None


class Unsettled(NamedTuple):
    """A row with no diagnosis, or with no action."""

    name: str
    why: str
    codes: list[int]
    numbers: list[float]


class Report:
    """Make it before the job runs. `facts` say what was set aside, merged and binned."""

    def __init__(
        self,
        job: Diagnosis,
        title: str,
        facts: Mapping[str, Any],
        learning: Learning | None,
        id_column: str | None,
    ) -> None:
        if isinstance(job.model, HybridModel):
            raise job.model.refusal("--report")
        self._job, self._model, self._title, self._facts = job, job.model, title, facts
        self._variables = job.model.variables
        self._target = self._variables.position(job.target.name)
        spare = {n for n, why in facts["set_aside"].items() if why not in (*Survey.ASKED, DATES)}
        spare = spare.intersection(job.unused)
        excluded = {name for name in job.source.columns if name not in spare}
        self._identifiers = Identifiers(job.source, id_column, excluded)
        self._shortlist, self._unsettled = Shortlist(), list[Unsettled]()
        self._action_totals = np.zeros(len(job.utilities.actions) if job.utilities else 0)

        self._is_learned, self._sums = learning is not None, list[Floats]()
        self._evaluation: Evaluation | None = None
        self._is_sampled = False
        self._withheld: dict[str, str] = {}
        if learning:
            self._cross_validate(*learning)
            self._withheld = stand_ins(learning[1].seen_once(), self._variables)
        if self._withheld:
            assert isinstance(self._model, DirectedModel)
            self._model = relabelled(self._model, self._withheld)
        job.listener = self._hear

    @property
    def id_name(self) -> str | None:
        return self._identifiers.name

    def _cross_validate(self, recipe: Recipe, survey: Survey) -> None:
        """On a bounded sample, since each fold learns anew."""
        assert survey.causes is not None
        most = _CELLS_VALIDATED // len(self._variables)
        most = min(max(most, _FEWEST_VALIDATED), _MOST_VALIDATED)
        random, is_known = np.random.default_rng(0), survey.causes >= 0
        known, opened = (
            rows if len(rows) <= most else random.choice(rows, most, replace=False)
            for rows in map(np.flatnonzero, (is_known, ~is_known))
        )
        self._is_sampled = len(known) < is_known.sum() or survey.whole is not None
        # Even the rarest cause keeps a case.
        missed = np.setdiff1d(np.arange(self._job.target.size), survey.causes[known])
        rare = [(survey.causes == cause).argmax() for cause in missed]
        sample = survey.of_rows(np.unique(np.concatenate([known, opened, rare]).astype(int)))
        try:
            folds = min(FOLDS, len(known))
            self._evaluation = cross_validated(recipe, sample, folds, 0, self._job.memory_limit)
        except Error as error:
            notice(f"The report has no accuracy. {error}")

    def _hear(self, scored: Scored) -> None:
        batch, outcomes, _, _, numbers, actions = scored
        self._identifiers.begin(batch)
        statuses, utilities = outcomes.statuses[outcomes.of_row], self._job.utilities
        is_settled = ~np.isnan(outcomes.probabilities[0])[outcomes.of_row]
        if utilities and actions:
            is_settled &= ~np.isnan(actions.utility)[actions.of_row]
            of_open = actions.of_row[is_settled & (statuses == 0)]
            counts = np.bincount(of_open, minlength=len(actions.best))
            items, needs = np.flatnonzero(counts), np.zeros(len(counts))
            own_numbers = numbers[:, items] if len(numbers) else numbers
            totals, needs[items] = stakes_of(
                utilities, actions.probabilities, actions.cases[items], own_numbers, counts[items]
            )
            self._action_totals += totals
            needs = needs[actions.of_row]
        else:
            needs = (1 - outcomes.probabilities.max(axis=0))[outcomes.of_row]
        self._shortlist.add(
            np.where(is_settled & (statuses == 0), needs, 0),
            lambda rows: (outcomes.cases.take(outcomes.of_row[rows], axis=1), numbers[:, rows]),
            lambda row: self._answer(scored, row),
            lambda rows: self._identifiers.of(batch, rows),
        )
        self._note_unsettled(scored, np.flatnonzero(~is_settled))
        if not self._is_learned:
            self._score_known_cases(scored)

    def _answer(self, scored: Scored, row: int) -> Answer:
        posterior = scored.outcomes.probabilities[:, scored.outcomes.of_row[row]]
        action, utilities = None, self._job.utilities
        if utilities and scored.actions:
            action = utilities.actions[scored.actions.best[scored.actions.of_row[row]]]
        return Answer(self._job.target.states[likeliest(posterior)], float(posterior.max()), action)

    def _note_unsettled(self, scored: Scored, rows: Integers) -> None:
        """A status quotes the unknown value, which may be free text, so the reason is told anew."""
        rows, batch, job = rows[: _MOST_UNSETTLED - len(self._unsettled)], scored.batch, self._job
        if not len(rows):
            return
        findings = self._variables.at(job.column_of)
        arrays = [batch.arrays[column] for column in job.column_of.values()]
        codes: Codes = encode(findings, arrays, batch.row_count).codes[:, rows]
        for row, name, own in zip(rows, self._identifiers.of(batch, rows), codes.T, strict=True):
            numbers = scored.numbers[:, row].tolist()
            unknown = [v.name for v, code in zip(findings, own, strict=True) if code == UNKNOWN]
            unknown += [job.target.name] * int(scored.causes[row] == UNKNOWN)
            columns = job.utilities.columns if job.utilities else ()
            lacking = [c for c, number in zip(columns, numbers, strict=True) if math.isnan(number)]
            outcome = scored.outcomes.of_row[row]
            status = scored.outcomes.status_texts[scored.outcomes.statuses[outcome]]
            if lacking and status in (OK, KNOWN):
                why = f"No number in {listing(lacking, 3)}"
            elif unknown and status != IMPOSSIBLE:
                why = f"An unknown value in {listing(unknown, 3)}"
            else:
                why = "Impossible findings"
            self._unsettled.append(Unsettled(name, why, own.tolist(), numbers))

    def _score_known_cases(self, scored: Scored) -> None:
        is_known, size = scored.causes >= 0, self._job.target.size
        pairs = scored.predicted[is_known] * size + scored.causes[is_known]
        pairs, counts = np.unique(pairs, return_counts=True)
        probabilities = scored.outcomes.probabilities.take(pairs // size, axis=1)
        if (has_answer := ~np.isnan(probabilities[0])).any():
            causes = (pairs % size).astype(np.int16)[has_answer]
            sums = sums_of(probabilities[:, has_answer], causes, counts[has_answer].astype(float))
            self._sums = list(map(np.add, self._sums, sums) if self._sums else sums)

    def _findings(self, codes: Sequence[int], numbers: Sequence[float]) -> dict[str, str]:
        """By name, as the page's address has them."""
        variables, utilities = self._model.variables, self._job.utilities
        pairs = zip(variables.at(self._job.column_of), codes, strict=True)
        findings = {variable.name: variable.states[code] for variable, code in pairs if code >= 0}
        for column, number in zip(utilities.columns if utilities else (), numbers, strict=True):
            position = variables.lookup.find(column)
            if not math.isnan(number):
                name = column if position is None else variables.names[position]
                findings[name] = repr(number).removesuffix(".0")
        return findings

    def write(self, path: Path) -> None:
        job, evaluation = self._job, self._evaluation
        if self._sums:
            evaluation = from_sums(job.target.states, tuple(self._sums), 0)
        actions = job.utilities.actions if job.utilities else ()
        text, why_still = page_of(
            "report.html",
            self._model,
            Setup(self._target, job.utilities, job.ask_costs),
            title=self._title,
            job=job,
            facts=self._facts,
            withheld=self._withheld,
            shown=lambda state: self._withheld.get(state, state),
            is_learned=self._is_learned,
            is_sampled=self._is_sampled,
            evaluation=evaluation,
            mistakes=_mistakes(evaluation) if evaluation else [],
            if_always=dict(zip(actions, self._action_totals.tolist(), strict=True)),
            listed=self._shortlist.cases,
            unsettled=self._unsettled,
            id_name=self.id_name,
            findings_of=lambda case: self._findings(case.codes, case.numbers),
            link_to=lambda findings: f"#{urlencode(findings) or '='}",
        )
        save(text, path)
        if why_still:
            notice(f"{path}: its network is a still picture. {why_still}")


def _mistakes(evaluation: Evaluation) -> list[tuple[float, str, str]]:
    """The commonest first."""
    rows = evaluation.confusion.items()
    cells = ((cases, cause, named) for cause, row in rows for named, cases in row.items())
    return sorted((cell for cell in cells if cell[0] and cell[1] != cell[2]), reverse=True)
