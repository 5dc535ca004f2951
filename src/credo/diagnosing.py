"""Setting up and running the main job, for the command and for Python alike."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from credo import files
from credo.decision.asking import AskCosts, read_ask_costs
from credo.decision.reading import given_utilities
from credo.decision.rows import CaseNumbers
from credo.diagnosis import Diagnosis
from credo.errors import DataError
from credo.from_tables import given_network, limit_of, surveyed
from credo.gaussian.naive import cases_for, learn_any
from credo.learning.checks import facts
from credo.learning.recipe import Learned, Recipe
from credo.learning.survey import Survey
from credo.model.hybrid import HybridModel
from credo.network import MarkovNetwork, Network
from credo.tables.frames import Frame
from credo.tables.opening import open_table
from credo.tables.source import Source
from credo.tables.writing import file_writer, plain

if TYPE_CHECKING:
    from credo.reporting import Learning, Report


class Terms(NamedTuple):
    """What a diagnosis takes beside its table and its model."""

    utilities: Any
    costs: Any
    hand_over: object
    ask_costs: AskCosts
    unknown: str
    brief: bool


class Places(NamedTuple):
    """Where the rows and the report go."""

    output: files.Path | None
    into: str | None
    replace: bool
    report: files.Path | None
    id: str | None

    def check(self, *inputs: object) -> None:
        output, into, replace, report, id_column = self
        if into is not None and output:
            raise DataError("Choose between the options into and output.")
        if replace and into is None:
            raise DataError("The option replace goes with into.")
        if id_column is not None and report is None:
            raise DataError("The option id goes with report.")
        files.protect_inputs(output, *inputs)
        files.protect_inputs(report, *inputs)
        if report is None:
            return
        if files.extension(report) not in (".html", ".htm"):
            raise DataError(f"{report}: a report's name must end in .html.")
        if os.path.isdir(report) or not os.access(os.path.dirname(report) or ".", os.W_OK):
            raise DataError(
                f"{report}: cannot be written. Name a file in a folder that you can write to."
            )
        if output and os.path.realpath(report) == os.path.realpath(output):
            raise DataError(f"{report}: is also the output. Write the report to another file.")


def diagnose(
    table: Any,
    *,
    target: str,
    model: Network | MarkovNetwork | files.Path | None = None,
    utilities: Any = None,
    costs: Any = None,
    hand_over: float | None = None,
    ask_costs: Mapping[str, Any] | float | None = None,
    unknown: str = "flag",
    brief: bool = False,
    output: files.Path | None = None,
    into: str | None = None,
    replace: bool = False,
    report: files.Path | None = None,
    id: str | None = None,
    memory_limit: int | str | None = None,
    **options: Any,
) -> Any:
    """Every row of `table`, with the columns that the command `credo diagnose` adds.

    Without a `model`, one is learned with the `options` of `learn`. Amounts are as for `decide`.
    A frame gives its own kind of frame, and anything else pandas. With `output` or `into`, the rows
    stream to that file or to that new table of the same database, and their summary is returned.
    `report` names a page to write, and `id` the column that names its cases.
    """
    terms = Terms(utilities, costs, hand_over, ask_costs, unknown, brief)
    places = Places(output, into, replace, report, id)
    places.check(table, model, utilities, costs)
    # A path or an address may say more than the report's readers should see.
    title = os.path.basename(table) if isinstance(table, str | os.PathLike) else "a table"
    run = Run(partial(open_table, table), title, terms, places)
    if model is None:
        recipe, limit = Recipe.of(target, options), limit_of(memory_limit)
        run.learn(recipe, surveyed(table, recipe), limit)
    else:
        net = given_network(model, options, memory_limit)
        run.use(net, target_in(net, target))
    rows = run.finish(partial(_frame, run.job.source))
    return run.summary() if run.place else rows


def _frame(source: Source, names: list[str], batches: Iterator[list[pa.Array]]) -> Any:
    rows = pa.concat_tables(pa.table(list(map(plain, columns)), names=names) for columns in batches)
    if isinstance(source, Frame):
        return source.extended(rows.select(range(len(source.columns), len(names))))
    return rows.to_pandas()


def target_in(net: Network | MarkovNetwork, name: str) -> int:
    model: Any = net._model
    if isinstance(model, HybridModel):
        model.discrete_position(name, "A diagnosis")
    return int(model.columns.position(name))


class Run:
    """Making one checks where the rows go. Then `use` a model or `learn` one, and `finish`.

    `opened` gives the table, from the names that its header may hold.
    """

    job: Diagnosis

    def __init__(
        self, opened: Callable[[Sequence[str]], Source], title: str, terms: Terms, places: Places
    ) -> None:
        self._opened, self._title, self._terms, self._places = opened, title, terms, places
        self._write = file_writer(places.output) if places.output else None
        self._table, self.place = None, os.fspath(places.output) if places.output else None
        if places.into is not None:
            from credo.tables.databases.writing import NewTable

            self._table = NewTable(opened([]), places.into, places.replace)
            self.place = self._table.name
        self.report: Report | None = None
        self._facts: dict[str, Any] = {}

    def use(self, net: Network | MarkovNetwork, target: int) -> None:
        self._set_up(self._opened(net._model.columns.names), net._model, target, net.memory_limit)
        self._note({"set_aside": dict.fromkeys(self.job.unused, "not in the model")}, None)

    def learn(self, recipe: Recipe, survey: Survey, memory_limit: int) -> Learned:
        cases, stakes = cases_for(recipe, survey), None
        *amounts, ask_costs, _, _ = self._terms
        if recipe.structure != "gaussian":  # That is quick, and has more variables than the cases.
            # Any fault shows before the long part.
            read_ask_costs(cases.variables, ask_costs)
            if stakes := given_utilities(cases.variables, 0, *amounts):
                CaseNumbers(survey.source, cases.variables, stakes)
        learned = learn_any(recipe, survey, cases)
        self._set_up(survey.source, learned.model, 0, memory_limit, stakes)
        self._note(facts(survey, learned), (recipe, survey))
        return learned

    def _set_up(
        self, source: Source, model: Any, target: int, memory_limit: int, stakes: Any = None
    ) -> None:
        *amounts, ask_costs, unknown, brief = self._terms
        # An amount may depend on a continuous variable's column, as on any column of numbers.
        variables = getattr(model, "discrete", model).variables
        stakes = stakes or given_utilities(variables, target, *amounts)
        self.job = Diagnosis(source, model, target, stakes, unknown, ask_costs, brief, memory_limit)

    def _note(self, found: dict[str, Any], learning: "Learning | None") -> None:
        self._facts = found
        if self._places.report is not None:
            from credo.reporting import Report

            self.report = Report(self.job, self._title, found, learning, self._places.id)

    def finish(self, otherwise: Callable[[list[str], Iterator[list[pa.Array]]], Any]) -> Any:
        """Rows that have no place go to `otherwise`, whose result this gives."""
        job, batches, result = self.job, self.job.batches(), None
        try:
            if self._table:
                job.renamed |= self._table.write(job.names, job.batches)
            else:
                result = (self._write or otherwise)(job.names, batches)
        except BrokenPipeError:
            if self.report:  # The reader of the rows has seen enough, but the report is wanted.
                deque(batches, maxlen=0)
                self._write_report()
            raise
        self._write_report()
        return result

    def _write_report(self) -> None:
        if self.report and (path := self._places.report):
            self.report.write(path)
            self._facts = self._facts | {"report": os.fspath(path), "id": self.report.id_name}

    def summary(self) -> dict[str, Any]:
        job, summary = self.job, self.job.summary
        return {
            "rows": summary.rows,
            "empty_rows": summary.empty_rows,
            "known": summary.known,
            "diagnosed": summary.diagnoses.cases.total(),
            "unanswered": summary.unanswered,
            "unknown_as_blank": summary.blanked,
            "reasons": dict(summary.reasons),
            "findings": job.findings,
            "not_in_table": job.not_in_table,
            "renamed": job.renamed,
            "diagnoses": dict(summary.diagnoses.cases),
            "actions": dict(summary.actions.cases),
            "without_action": summary.without_action,
            "questions": dict(summary.questions),
            **self._facts,
            "output": self.place,
        }
