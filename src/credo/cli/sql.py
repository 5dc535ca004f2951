"""Write a model as SQL that scores a table, or as tables and a query over them."""

from argparse import ArgumentParser, Namespace
from typing import Any

from credo.cli import findings, models, stakes
from credo.errors import DataError, notice

USAGE = "MODEL (--target VARIABLE [--table NAME] | --export | --posterior VARIABLE ...)"

_SCORING = ("target", "table", "columns", "like", "utilities", "costs", "hand_over")


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file")
    add("--dialect", help="duckdb, sqlite, postgres or spark; default: as --like, or duckdb")
    add("-o", "--output", metavar="FILE", help="default: standard output")

    names: dict[str, Any] = {"nargs": "+", "action": "extend"}
    group = parser.add_argument_group("scoring a table")
    add = group.add_argument
    add("--target", metavar="VARIABLE", help="the variable to diagnose in each row")
    add("--table", metavar="NAME", help="such as cases (the default) or sales.cases")
    either = group.add_mutually_exclusive_group().add_argument
    either("--like", metavar="CASES", help="read its columns from this database, or from an export")
    either("--columns", **names, metavar="NAME", help="all of its columns; default: the variables")
    stakes.declare_amounts(group)

    add = parser.add_argument_group("the network as tables").add_argument
    add("--export", action="store_true", help="create one table for each variable")
    add("--posterior", **names, metavar="VARIABLE", help="a query that joins those tables")
    add("-e", "--evidence", metavar="NAME=STATE", action="append", help="a finding for --posterior")


def run(options: Namespace) -> None:
    import json

    from credo import files

    is_relational = options.export or options.posterior
    for name in _SCORING if is_relational else ():
        if getattr(options, name) is not None:
            raise DataError(f"--{name.replace('_', '-')} does not go with --export or --posterior.")
    if not (is_relational or options.target):
        raise DataError("Give --target, --export or --posterior. See: credo sql --help")
    if options.evidence and not options.posterior:
        raise DataError("--evidence goes only with --posterior.")
    files.protect_inputs(
        options.output, options.model, options.like, options.utilities, options.costs
    )

    statements = _statements(models.network(options.model, options), options)
    if options.json:
        text = json.dumps({"statements": statements}, indent=2)
    else:  # A lone SELECT has no semicolon, so that it can be a view or a dbt model.
        text = ";\n\n".join(statements) + ";" * options.export
    if options.output:
        with files.writing(options.output) as file:
            file.write(f"{text}\n".encode())
    else:
        print(text)


def _scoring(net: Any, options: Namespace) -> str:
    from credo.tables.opening import names_database, open_table

    names = (*_SCORING, "dialect")
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    like = given.pop("like", None)
    if like is not None and names_database(like):
        from credo.tables.databases.table import database

        table = given["columns"] = database(like, given.get("table", "cases"))
        own = table.address.session.dialect
        if given.setdefault("dialect", own) == own:  # The name as the database spells it.
            given["table"] = f"{table.relation.args['db']}.{table.relation.this}"
    elif like is not None:
        given["columns"] = open_table(like, net.variables)
    query: str = net.to_sql(**given)
    if "columns" not in given:
        notice(
            "The table is taken to have a column for each variable, spelled as in the model, and "
            "none named diagnosis, status or action. To go by its real columns, add --like."
        )
    return query


def _statements(net: Any, options: Namespace) -> list[str]:
    if options.target:
        return [_scoring(net, options)]
    dialect = options.dialect or "duckdb"
    statements = net.to_sql_tables(dialect=dialect) if options.export else []
    if options.posterior:
        evidence = [findings.finding(net, text) for text in options.evidence or ()]
        statements.append(net.to_sql_query(options.posterior, evidence, dialect=dialect))
    return statements
