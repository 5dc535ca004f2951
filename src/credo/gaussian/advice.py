"""The columns `because` and `ask_next`, where findings are independent given the target."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credo.arrays import Floats, Integers, likeliest
from credo.decision.asking import AskCosts, read_ask_costs, worth_asking
from credo.decision.choice import Utilities
from credo.decision.rows import Questions
from credo.errors import notice
from credo.explanation.because import joined, strongest
from credo.gaussian import sums
from credo.gaussian.conditioning import Block
from credo.gaussian.mixture import shares_within
from credo.gaussian.reading import Table
from credo.gaussian.scoring import HybridOutcomes, HybridScorer
from credo.inference.scoring import Outcomes
from credo.tables.added import BASE_RATE

_BINS = 64
_ENTRIES_AT_ONCE = 1 << 20
_DECISIVE = 1e200  # Stands for an infinite weight.


class NaiveAdvisor:
    """A measurement's worth is found as if it were read in about 64 bins."""

    def __init__(
        self, scorer: HybridScorer, utilities: Utilities | None, ask_costs: AskCosts
    ) -> None:
        self._solver, self._model, self._target = scorer.solver, scorer.solver.model, scorer.target
        model, target = self._model, self._target
        if utilities and len(utilities.scope) > 1:
            raise model.refusal("A table of utilities over several variables")
        costs, named = read_ask_costs(model.columns, ask_costs)
        extra = {v for v in named if costs[v] < np.inf} - {target, *scorer.observed}
        self._findings = [*scorer.observed, *sorted(extra)]
        self._questions = Questions(utilities, costs[self._findings])
        self._is_naive = model.families[target] == (target,) and all(
            model.families[v][:-1] in ((), (target,)) for v in self._findings
        )
        self._has_said_so = False

    def reasons_and_questions(
        self, outcomes: Outcomes, numbers: Floats
    ) -> list[tuple[pa.Array, Integers]]:
        """Each column as its values, and each row's position among them."""
        assert isinstance(outcomes, HybridOutcomes)
        is_open = (outcomes.statuses == 0)[outcomes.of_row] & self._is_naive
        if not (self._is_naive or self._has_said_so):
            self._has_said_so = True
            notice(
                "The columns because and ask_next are left empty. With continuous variables, they "
                "need a naive Bayes network: the target has no parent, and is the findings' "
                "only one."
            )
        rows, names = np.flatnonzero(is_open), self._model.columns.names
        reasons, asked = [pa.nulls(1, pa.string())], np.zeros(len(is_open), np.int32)
        likelihoods = list(map(self._likelihoods, self._findings)) if len(rows) else []
        width = sum(table.size for table in likelihoods) or 1
        length = max(64, 8 * _ENTRIES_AT_ONCE // width)
        for start in range(0, len(rows), length):
            some = rows[start : start + length]
            table, probabilities = outcomes.table.take(some), outcomes.probabilities[:, some]
            reasons.append(self._because(table, probabilities, likelihoods))
            if likelihoods:
                asked[some] = 1 + self._ask(table, probabilities, likelihoods, numbers[:, some])
        questions = pa.array([None, *(names[v] for v in self._findings)], pa.string())
        return [(pa.concat_arrays(reasons), is_open.cumsum() * is_open), (questions, asked)]

    def _likelihoods(self, finding: int) -> Floats:
        """[cause, state or bin]."""
        model, causes = self._model, self._model.columns.sizes[self._target]
        if finding < model.first_normal:
            assert model.discrete
            table = model.discrete.tables[finding]
            return np.broadcast_to(table, (causes, table.shape[-1]))
        normal = model.normals[finding - model.first_normal]
        means, sds = (np.resize(a, (causes, 1)) for a in (normal.intercepts, normal.variances**0.5))
        count = max(4, _BINS // causes)
        # Evenly spaced out to the far tails, where a measurement can overturn a near certainty.
        cuts = np.unique(means + sds * np.linspace(-1, 1, count) * min(5, count / 3))
        cuts = np.unique([-np.inf, *cuts, *np.nextafter(means[sds == 0], np.inf), np.inf])
        return shares_within(means, sds, cuts[:-1], np.nextafter(cuts[1:], -np.inf))

    def _ask(
        self, table: Table, probabilities: Floats, likelihoods: list[Floats], numbers: Floats
    ) -> Integers:
        is_blank = np.vstack([table.codes < 0, np.isnan(table.values)])[self._findings]
        is_blank &= ~np.isnan(numbers).any(axis=0)
        values = np.zeros(is_blank.shape)
        for k in np.flatnonzero(np.isfinite(self._questions.costs) & is_blank.any(axis=1)):
            rows = np.flatnonzero(is_blank[k])
            joint = likelihoods[k][..., None] * probabilities[:, None, rows]
            values[k, rows] = self._questions.values(joint, numbers[:, rows])
        return worth_asking(values, self._questions.costs)

    def _because(self, table: Table, probabilities: Floats, likelihoods: list[Floats]) -> pa.Array:
        model, cases = self._model, np.arange(probabilities.shape[1])
        assert model.discrete
        logs = np.zeros((len(self._findings), *probabilities.shape), complex)
        for k, finding in enumerate(self._findings):
            if (v := finding - model.first_normal) < 0:
                logs[k] = sums.at_codes(sums.log(likelihoods[k]), table.codes[finding])
            else:
                block, is_seen = (
                    Block((v,), (v,), model.normals[v].switches),
                    ~np.isnan(table.values[v]),
                )
                weights = self._solver.conditioning(block, {}).weigh(table.values[v, is_seen][None])
                logs[k][:, is_seen] = weights.logs
        # In logs, since the runner-up's probability may be too small for a float.
        prior = model.discrete.tables[self._target][:, None]
        scores = np.maximum(logs.real, -_DECISIVE).sum(axis=0) + np.maximum(
            sums.log(prior), -_DECISIVE
        )
        standing = np.where(
            probabilities > 0, probabilities, scores - scores.max(axis=0) - 2 + prior
        )
        leading = likeliest(probabilities)
        standing[leading, cases] = -np.inf
        rival = likeliest(standing)
        ours, theirs = (logs[:, cause, cases] for cause in (leading, rival))
        evidence = np.minimum(ours.real - theirs.real, _DECISIVE)
        evidence += _DECISIVE * (ours.imag - theirs.imag) * (theirs.real > -np.inf)

        named = strongest(evidence) if self._findings else np.full((1, len(cases)), -1)
        first, *others = (self._phrases(table, row) for row in named)
        rivals = pa.array([f" (vs {state})" for state in model.columns.states[self._target]])
        rivals = rivals.take(pa.array(rival, mask=rival == leading))
        return joined([first.fill_null(BASE_RATE), *others], rivals)

    def _phrases(self, table: Table, named: Integers) -> pa.Array:
        """Such as "pressure=3.5" for each case's named finding, or a null."""
        model = self._model
        parts, places = [pa.nulls(1, pa.string())], np.zeros(len(named), np.intp)
        for k in np.unique(named[named >= 0]).tolist():
            finding, rows = self._findings[k], np.flatnonzero(named == k)
            if (v := finding - model.first_normal) < 0:
                cells, unit = (
                    pa.array(model.columns.states[finding]).take(table.codes[finding, rows]),
                    "",
                )
            else:
                cells, unit = (
                    pa.array(table.values[v, rows]).cast(pa.string()),
                    model.normals[v].notation.unit,
                )
            places[rows] = sum(map(len, parts)) + np.arange(len(rows))
            parts.append(
                pc.binary_join_element_wise(f"{model.columns.names[finding]}=", cells, unit, "")
            )
        return pa.concat_arrays(parts).take(places)
