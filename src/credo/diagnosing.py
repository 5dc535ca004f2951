"""Setting up the main job, for the command and for Python alike."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from credo import files
from credo.decision.asking import AskCosts, read_ask_costs
from credo.decision.choice import Utilities
from credo.decision.reading import read_utilities
from credo.decision.rows import CaseNumbers
from credo.diagnosis import Diagnosis
from credo.errors import DataError
from credo.from_tables import given_network, surveyed
from credo.gaussian.naive import cases_for, learn_any
from credo.learning.checks import facts
from credo.learning.recipe import Learned, Recipe
from credo.learning.survey import Survey
from credo.model.hybrid import HybridModel
from credo.model.variable import Variables
from credo.network import MarkovNetwork, Network
from credo.tables.frames import Frame
from credo.tables.opening import open_table
from credo.tables.source import Source
from credo.tables.writing import plain


class Terms(NamedTuple):
    """What a diagnosis takes beside its table and its model."""

    utilities: Any
    costs: Any
    hand_over: object
    ask_costs: AskCosts
    unknown: str
    brief: bool

    def stakes(self, variables: Variables, target: int) -> Utilities | None:
        if self.utilities is self.costs is self.hand_over is None:
            return None
        return read_utilities(self.utilities, variables, target, self.costs, self.hand_over)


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
    report: files.Path | None = None,
    **options: Any,
) -> Any:
    """Every row of `table`, with the columns that the command `credo diagnose` adds.

    Without a `model`, one is learned with the `options` of `learn`. Amounts are as for `decide`.
    `report` names a page to write. A frame gives its own kind of frame, and anything else pandas.
    """
    terms, learning = Terms(utilities, costs, hand_over, ask_costs, unknown, brief), None
    if report is not None:
        check_report(report)
    if model is None:
        recipe = Recipe.of(target, options)
        survey = surveyed(table, recipe)
        job, learned = with_learning(recipe, survey, terms)
        found, learning = facts(survey, learned), (recipe, survey)
    else:
        held = given_network(model, options)._model
        source = open_table(table, held.columns.names)
        job, found = with_model(source, held, target_in(held, target), terms)
    if report is None:
        return _rows(job)
    from credo.reporting import Report

    # A path or an address may say more than the report's readers should see.
    title = os.path.basename(table) if isinstance(table, str | os.PathLike) else "a table"
    page = Report(job, title, found, learning, None)
    rows = _rows(job)
    page.write(report)
    return rows


def _rows(job: Diagnosis) -> Any:
    parts = (pa.table(list(map(plain, columns)), names=job.names) for columns in job.batches())
    rows = pa.concat_tables(parts)
    if isinstance(job.source, Frame):
        return job.source.extended(rows.select(range(len(job.source.columns), len(job.names))))
    return rows.to_pandas()


def check_report(path: files.Path) -> None:
    """Before the long part."""
    if files.extension(path) not in (".html", ".htm"):
        raise DataError(f"{path}: a report's name must end in .html.")
    if os.path.isdir(path) or not os.access(os.path.dirname(path) or ".", os.W_OK):
        raise DataError(
            f"{path}: cannot be written. Name a file in a folder that you can write to."
        )


def target_in(model: Any, name: str) -> int:
    if isinstance(model, HybridModel):
        model.discrete_position(name, "A diagnosis")
    return int(model.columns.position(name))


def with_model(
    source: Source, model: Any, target: int, terms: Terms
) -> tuple[Diagnosis, dict[str, Any]]:
    """The job, and the facts about its columns."""
    # An amount may depend on a continuous variable's column, as on any column of numbers.
    stakes = terms.stakes(getattr(model, "discrete", model).variables, target)
    job = Diagnosis(source, model, target, stakes, terms.unknown, terms.ask_costs, terms.brief)
    return job, {"set_aside": dict.fromkeys(job.unused, "not in the model")}


def with_learning(recipe: Recipe, survey: Survey, terms: Terms) -> tuple[Diagnosis, Learned]:
    cases, source = cases_for(recipe, survey), survey.source
    if recipe.structure == "gaussian":  # It is quick, and has more variables than the cases.
        learned = learn_any(recipe, survey, cases)
        return with_model(source, learned.model, 0, terms)[0], learned
    # Any fault shows before the long part.
    read_ask_costs(cases.variables, terms.ask_costs)
    if stakes := terms.stakes(cases.variables, 0):
        CaseNumbers(source, cases.variables, stakes)
    learned = learn_any(recipe, survey, cases)
    job = Diagnosis(source, learned.model, 0, stakes, terms.unknown, terms.ask_costs, terms.brief)
    return job, learned
