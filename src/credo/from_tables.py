"""The public functions that start from a table."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from credo.errors import DataError, notice, quoted
from credo.files import Path
from credo.gaussian.naive import cases_for, learn_any
from credo.inference.engine import MEMORY_LIMIT
from credo.inference.planner import read_byte_size
from credo.learning.recipe import Recipe
from credo.learning.survey import Survey, describe
from credo.network import MarkovNetwork, Network, load
from credo.tables.opening import open_table

if TYPE_CHECKING:
    from credo.learning.evaluation import Evaluation


def learn(
    table: Any,
    *,
    target: str | None = None,
    structure: str | None = None,
    smoothing: float | None = None,
    columns: Mapping[str, Any] | None = None,
    weights: Any = None,
    score: str | None = None,
    require: Sequence[tuple[str, str]] = (),
    forbid: Sequence[tuple[str, str]] = (),
    max_parents: int | None = None,
) -> Network:
    """Learn a graph and its tables from a table with blanks.

    With a `target` the network is made to diagnose it, and `structure` may fix it as "naive", "tan"
    or "gaussian" (naive, with numbers left continuous). Without one it is a general network, found
    by a search that `score`, `require`, `forbid` and `max_parents` steer. `columns` overrides
    how columns are read.
    """
    recipe = Recipe(
        target, structure, smoothing, columns, weights, score, require, forbid, max_parents
    )
    survey = surveyed(table, recipe)
    return Network._of(learn_any(recipe, survey, cases_for(recipe, survey)).model)


def evaluate(
    table: Any,
    *,
    target: str,
    model: Network | MarkovNetwork | Path | None = None,
    unknown: str | None = None,
    folds: int | None = None,
    seed: int | None = None,
    memory_limit: int | str | None = None,
    **options: Any,
) -> "Evaluation":
    """How well `model` diagnoses `target`, or else `learn` with its `options`, cross-validated.

    With a model, a value that it does not know is refused, unless `unknown` is "blank". Without
    one, there are 5 `folds` and the `seed` is 0.
    """
    from credo.learning import evaluation

    if model is not None:
        _refuse_with_model({"folds": folds, "seed": seed})
        net = given_network(model, options, memory_limit)
        engine, source = net._solver.engine, open_table(table, net.variables)
        unknown = "refuse" if unknown is None else unknown
        return evaluation.of_model(engine, net._model.variables, source, target, unknown)
    if unknown is not None:
        raise DataError("The option unknown goes with model.")
    recipe, limit = Recipe.of(target, options), limit_of(memory_limit)
    folds, seed = evaluation.FOLDS if folds is None else folds, 0 if seed is None else seed
    return evaluation.cross_validated(recipe, surveyed(table, recipe), folds, seed, limit)


def arc_confidence(
    table: Any,
    *,
    bootstrap: int = 100,
    seed: int = 0,
    target: str | None = None,
    columns: Mapping[str, Any] | None = None,
    weights: Any = None,
    score: str | None = None,
    require: Sequence[tuple[str, str]] = (),
    forbid: Sequence[tuple[str, str]] = (),
    max_parents: int | None = None,
) -> Any:
    """A pandas frame of arcs, by how often `bootstrap` searches on resampled rows find them.

    `strength` is the share of graphs that join the two, and `direction` the share of those that
    point from `parent` to `child`. The other options are those of `learn`.
    """
    import pandas as pd

    recipe = Recipe(target, "general", None, columns, weights, score, require, forbid, max_parents)
    survey = surveyed(table, recipe)
    if survey.whole:
        notice(f"{survey.sampling()} to resample.")
    rows = recipe.arc_confidence(survey.cases(), bootstrap, seed)
    return pd.DataFrame(rows, columns=["parent", "child", "strength", "direction"])


def read_table(path: Path, *, header: bool | None = None, sheet: str | None = None) -> Any:
    """A file as a pandas frame, with text as it was typed. Every function takes paths too.

    Use this to choose a workbook's `sheet`, or to say whether there is a `header`. Without one, the
    columns are named column1, column2 and so on.
    """
    source = open_table(path, [], header, sheet)
    named = [position for position, name in enumerate(source.columns) if name.strip()]
    names = [source.columns[position] for position in named]
    parts = [pa.table(batch.arrays, names=names) for batch in source.batches(named)]
    if not parts:
        raise source.no_rows()
    return pa.concat_tables(parts).to_pandas()


def given_network(
    model: object, learning: Mapping[str, Any], memory_limit: int | str | None
) -> Network | MarkovNetwork:
    """From a network or its file. With one, no option of `learning` may be given."""
    net = load(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(net, Network | MarkovNetwork):
        raise DataError(f"The model must be a network, not {quoted(net)}.")
    Recipe.of(None, learning)  # A misspelt name is told as that.
    _refuse_with_model(learning)
    return net if memory_limit is None else net.with_memory_limit(memory_limit)


def _refuse_with_model(learning: Mapping[str, Any]) -> None:
    for name, value in learning.items():
        if value is not None:
            raise DataError(f"A given model is not learned, so {name} cannot apply.")


def limit_of(memory_limit: int | str | None) -> int:
    return MEMORY_LIMIT if memory_limit is None else read_byte_size(memory_limit)


def surveyed(table: Any, recipe: Recipe) -> Survey:
    survey = recipe.survey(open_table(table, recipe.expected_columns()))
    unasked = {name: why for name, why in survey.set_aside.items() if why not in Survey.ASKED}
    if unasked:
        notice(f"{survey.source.name}: did not learn from {describe(unasked)}.")
    return survey
