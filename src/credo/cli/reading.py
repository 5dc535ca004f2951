"""The options for reading a table and learning from it, and the account of what was done."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from credo.errors import DataError, listing, printable, quoted

if TYPE_CHECKING:
    from credo.learning.recipe import Learned, Recipe
    from credo.learning.survey import Survey
    from credo.tables.source import Source

_SHOWN = 6
_LEARNING = ("structure", "column", "same", "score", "require", "forbid", "max_parents")


def declare_source(parser: ArgumentParser) -> Any:
    """The options that `source` reads. Gives the function that adds to their group."""
    add = parser.add_argument_group("reading").add_argument
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--table", metavar="NAME", help="the database's table or view")
    add("--query", metavar="SELECT", help="a query to read in place of a table")
    return add


def declare(parser: ArgumentParser, nargs: Any = None) -> None:
    kinds = "CSV, TSV, Parquet, xlsx, JSON Lines, DuckDB, SQLite, or a PostgreSQL URL"
    parser.add_argument("cases", metavar="CASES", nargs=nargs, help=kinds)
    add = declare_source(parser)
    add(
        "--column",
        metavar="NAME=HOW",
        action="append",
        help="ignore, category, exact, number, point or comma (decimal), or cuts such as 18,65",
    )
    add(
        "--same",
        nargs=3,
        metavar=("COLUMN", "VALUE", "STATE"),
        action="append",
        help="read the value as that state, or with ? as a blank",
    )
    add("--weights", metavar="COLUMN", help="how many cases each row stands for")
    add = parser.add_argument_group("learning").add_argument
    add(
        "--structure",
        choices=["auto", "naive", "tan", "gaussian", "general"],
        help="default: auto with a target",
    )
    add("--smoothing", metavar="COUNT", type=float, help="added to each entry: 1 is Laplace's rule")
    add("--score", choices=["bic", "bdeu"], help="for a general structure (default: bic)")
    arc: dict[str, Any] = {"nargs": 2, "metavar": ("PARENT", "CHILD"), "action": "append"}
    add("--require", **arc, help="an arc that a general structure must have")
    add("--forbid", **arc, help="an arc that it must not have")
    add("--max-parents", metavar="N", type=int, help="the most parents in a general structure")


def declare_unknown(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unknown",
        choices=["refuse", "blank"],
        help="a value that --model does not know is an error (the default), or counts as blank",
    )


def source(options: Namespace, expected: Sequence[str]) -> "Source":
    from credo.tables.opening import open_table

    if options.table is None and options.query is None:
        return open_table(options.cases, expected, options.header, options.sheet)
    if options.header is not None or options.sheet is not None:
        raise DataError("--header and --sheet do not go with a database.")
    from credo.tables.databases.table import database

    return database(options.cases, options.table, query=options.query)


def recipe(options: Namespace) -> "Recipe":
    from credo.learning.recipe import Recipe

    columns: dict[str, Any] = {}
    for text in options.column or ():
        name, _, how = text.rpartition("=")
        if not name:
            raise DataError(f"Write --column as in age=number or age=18,65, not {quoted(text)}.")
        columns[name] = how if how.isalpha() else how.split(",")
    for name, value, state in options.same or ():
        if not isinstance(columns.setdefault(name, {}), dict):
            raise DataError(f"{quoted(name)} cannot have both --column and --same.")
        columns[name][value] = state
    return Recipe(
        options.target,
        options.structure,
        options.smoothing,
        columns,
        options.weights,
        options.score,
        options.require or (),
        options.forbid or (),
        options.max_parents,
    )


def refuse_with_model(options: Namespace, *more: str) -> None:
    for name in (*_LEARNING, *more):
        if getattr(options, name) is not None:
            raise DataError(f"--{name.replace('_', '-')} does not go with --model.")


def refuse_without_model(options: Namespace, *names: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            raise DataError(f"--{name.replace('_', '-')} goes with --model.")


def account(survey: "Survey", learned: "Learned") -> Iterator[str]:
    from credo.learning.survey import describe
    from credo.model.hybrid import HybridModel

    model: Any = learned.model
    merged = [
        f"{printable(name)}: "
        + "; ".join(
            f"{listing(others, 4)} as {'blank' if state == '?' else printable(state)}"
            for state, others in list(groups.items())[:3]
        )
        for name, groups in survey.merged.items()
    ]
    binned = [
        f"{printable(v.name)}{v.notation.unit and f' ({v.notation.unit})'} at "
        + listing(f"{cut:.12g}" for cut in v.cuts)
        for v in model.columns
        if v.cuts
    ]
    for verb, lines in (("Merged", merged), ("Binned", binned)):
        yield from (f"  {verb} {line}" for line in lines[:_SHOWN])
        if len(lines) > _SHOWN:
            yield f"  {verb} {len(lines) - _SHOWN:,} more, which --json lists"
    if survey.set_aside:
        yield f"  Set aside: {describe(survey.set_aside)}"
    if merged or binned or survey.set_aside:
        yield "  (--column and --same override these choices.)"
    yield f"Learned a network of {model.size}."
    if survey.causes is not None and (survey.causes < 0).any():
        weight = (
            f"{learned.open_weight:g} of a known one" if 0 < learned.open_weight < 1 else "in full"
        )
        counted = (
            f"counted {weight}"
            if learned.open_weight
            else "were not learned from"
            if isinstance(model, HybridModel)
            else "did not help, and were not learned from"
        )
        yield f"  The open cases {counted}."
