"""The posterior of one variable for each row of a table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from credo import progress
from credo.arrays import UNKNOWN, Codes, Flags, Floats, Integers
from credo.errors import nearest, printable, quoted
from credo.inference.batch import distinct_cases, posteriors
from credo.inference.engine import Engine
from credo.model.labels import number
from credo.model.variable import Variable, Variables
from credo.tables import added
from credo.tables.cells import Cells
from credo.tables.codebook import check_unknown, encode, match_columns, report_missing
from credo.tables.remote import Remote
from credo.tables.source import Batch, Source


class Outcomes:
    """The distinct results for a batch. Row i has the result `of_row[i]`.

    The first results are those of the distinct `cases`, in their order. Whatever result a row is
    given later, `case_of_row` points to its case.
    """

    def __init__(
        self, cases: Codes, probabilities: Floats, is_impossible: Flags, of_row: Integers
    ) -> None:
        self.cases = cases
        probabilities[:, is_impossible] = np.nan
        self.probabilities = probabilities
        self.status_texts = [added.OK, added.IMPOSSIBLE]
        self.statuses = is_impossible.astype(np.int32)
        self.of_row = self.case_of_row = of_row
        self.blanked_rows = 0

    def override(
        self, rows: Flags, choices: Integers, probabilities: Floats, statuses: list[str]
    ) -> None:
        """Add results, and give each of `rows` the one that `choices` names."""
        if self.of_row is self.case_of_row:
            self.case_of_row = self.of_row.copy()
        self.of_row[rows] = len(self.statuses) + choices
        self.probabilities = np.hstack([self.probabilities, probabilities])
        first = len(self.status_texts)
        self.statuses = np.append(self.statuses, np.arange(first, first + len(statuses)))
        self.status_texts += statuses

    def mark_unknown(self, variable: Variable, cells: Cells, rows: Flags) -> None:
        # A slip of the pen can change the answer, so the row gets none.
        texts, choices = np.unique(cells.positions[rows], return_inverse=True)
        statuses = [_unknown_status(variable, cells.texts[text]) for text in texts]
        nothing = np.full((len(self.probabilities), len(texts)), np.nan)
        self.override(rows, choices, nothing, statuses)

    def settle_unknown(
        self,
        variables: Sequence[Variable],
        unknown: Mapping[int, tuple[Cells, Flags]],
        as_blank: bool,
    ) -> None:
        """Count the rows that hold an unknown value, or else mark each by its first one."""
        if as_blank:
            self.blanked_rows = int(np.any([rows for _, rows in unknown.values()], axis=0).sum())
            return
        for position in sorted(unknown, reverse=True):
            self.mark_unknown(variables[position], *unknown[position])

    def columns(self) -> list[pa.Array]:
        """Each state's probability, then the status, for each distinct result."""
        statuses = pa.array(self.status_texts).take(self.statuses)
        return [*(pa.array(row, from_pandas=True) for row in self.probabilities), statuses]


class Scorer(NamedTuple):
    """Answers batches that hold the columns of the `observed` variables."""

    engine: Engine
    variables: Variables
    target: int
    observed: tuple[int, ...]
    unknown_as_blank: bool

    def score(
        self, arrays: list[pa.ChunkedArray], row_count: int, advance: Callable[[float], None]
    ) -> Outcomes:
        variables = [self.variables[variable] for variable in self.observed]
        coded = encode(variables, arrays, row_count)
        distinct, of_row = distinct_cases(coded.codes)
        log_totals, results = posteriors(self.engine, self.observed, distinct, self.target, advance)
        outcomes = Outcomes(distinct, results, log_totals == -np.inf, of_row)
        # The runners take any negative code for a blank.
        unknown = {k: (cells, coded.codes[k] == UNKNOWN) for k, cells in coded.unknown.items()}
        outcomes.settle_unknown(variables, unknown, self.unknown_as_blank)
        return outcomes


def result_names(target: Variable) -> list[str]:
    return [*(f"p_{state}" for state in target.states), "status"]


def reporter(task: str, before: float, batch: Batch) -> Callable[[float], None]:
    """Reports progress within `batch`, given the share of the table that came before it."""
    return lambda share: progress.report(task, before + share * (batch.share_done - before))


def predict(
    engine: Any,
    variables: Variables,
    source: Source,
    target: int,
    unknown: str,
    scorer_of: Callable[..., Any] = Scorer,
) -> Any:
    columns = match_columns(source, variables)
    report_missing(source, variables, columns, target)
    columns.pop(target, None)
    scorer = scorer_of(engine, variables, target, tuple(columns), check_unknown(unknown, "flag"))
    # Rows that have no order can be matched to their answers only if they come with them.
    taken = source.columns if isinstance(source, Remote) else ()
    names = added.fresh_names(result_names(variables[target]), taken)
    types = [pa.float64()] * variables.sizes[target] + [pa.string()]
    fields = pa.schema(zip(names, types, strict=True))

    def answers(batch: Batch) -> pa.RecordBatch:
        outcomes = scorer.score(batch.arrays, batch.row_count, lambda _: None)
        part = pa.record_batch(outcomes.columns(), names)
        is_in_order = len(part) == batch.row_count and len(outcomes.status_texts) == 2
        return part if is_in_order else part.take(outcomes.of_row)

    # With no finding to read, the first column still tells the number of rows.
    positions = list(columns.values()) or [0]
    if isinstance(source, Remote):
        return source.with_columns(fields, positions, answers)
    return source.frame(pa.Table.from_batches(map(answers, source.batches(positions)), fields))


def _unknown_status(variable: Variable, text: str) -> str:
    guess = nearest(text, variable.states) if number(text) is None and not variable.cuts else None
    hint = f" (nearest: {printable(guess)})" if guess else ""
    return f"{added.UNKNOWN_VALUE} {quoted(text)} in {printable(variable.name)}{hint}"
