"""Evaluate a fuzzy system, for one input or for each row of a table."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from credo.cli import reading
from credo.cli.terminal import aligned, progress_bar, table_writer
from credo.errors import DataError, counted, listing, printable, quoted

if TYPE_CHECKING:
    from credo.fuzzy.model import FuzzyModel
    from credo.fuzzy_system import FuzzySystem

USAGE = "SYSTEM [TABLE | -e NAME=NUMBER...]"
_SHOWN = 10


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("system", metavar="SYSTEM", help="YAML, FCL, FIS or FLL; alone, it is described")
    add("given", metavar="TABLE", nargs="*", help="a table with a column for each input")
    add("-e", "--evidence", metavar="NAME=NUMBER", action="append", help="the value of an input")
    add("--trace", action="store_true", help="show the memberships and the rules that fired")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="for a table: .csv, .tsv, .json, .jsonl or .parquet (default: CSV on standard output)",
    )
    reading.declare_source(parser)


def _is_table(text: str) -> bool:
    """NAME=NUMBER needs no -e, unless it is also a file's name or a database's address."""
    return "=" not in text or "://" in text or os.path.exists(text)


def run(options: Namespace) -> None:
    import json

    from credo import formats
    from credo.fuzzy_system import FuzzySystem

    tables = [text for text in options.given if _is_table(text)]
    given = [*(options.evidence or ()), *(text for text in options.given if text not in tables)]
    if len(tables) > 1 or (tables and (given or options.trace)):
        raise DataError("Give one table, or else inputs as NAME=NUMBER. A table has no --trace.")
    for option in ("output", "header", "sheet", "table", "query"):
        if getattr(options, option) is not None and not tables:
            raise DataError(f"--{option} is for a table.")
    system = FuzzySystem._of(
        cast("FuzzyModel", formats.read_one_of(options.system, "fuzzy system"))
    )
    if tables:
        _run_table(system, tables[0], options)
    elif options.trace:
        trace = system.trace(read_inputs(given))
        print(json.dumps(trace.to_dict(), indent=2) if options.json else trace)
    elif given:
        answers = system.evaluate(read_inputs(given))
        lines = (f"{printable(name)} = {value:.10g}" for name, value in answers.items())
        print(json.dumps(answers, indent=2) if options.json else "\n".join(lines))
    elif options.json:
        from credo.fuzzy.definition import system_definition

        gaps = [gap._asdict() for gap in system.gaps]
        print(json.dumps(system_definition(system._model) | {"gaps": gaps}, indent=2))
    else:
        print(*_description(system), sep="\n")


def read_inputs(texts: list[str]) -> dict[str, str]:
    inputs: dict[str, str] = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        if not name:
            raise DataError(f"Write an input as in delay=60, not {quoted(text)}.")
        if name in inputs:
            raise DataError(f"{quoted(name)} is given twice.")
        inputs[name] = value
    return inputs


def _description(system: "FuzzySystem") -> Iterator[str]:
    for name, terms in system._model.vocabulary().terms.items():
        is_input = name in system.inputs
        span = (system.inputs if is_input else system.outputs)[name].range
        within = f", {span[0]:g} to {span[1]:g}" if span else ""
        kind = "Input" if is_input else "Output"
        yield f"{kind} {printable(name)}{within}: {listing(terms.labels) or 'no terms'}"
    yield counted(len(system.rules), "rule")
    yield from (f"  {n}. {printable(rule, 1000)}" for n, rule in enumerate(system.rules, 1))
    yield from (f"{gap}." for gap in system.gaps)
    if not system._coverage.is_complete:
        yield "The search for gaps stopped at its limit."
    elif not system.gaps:
        yield "Some rule fires for every input in range."


def _run_table(system: "FuzzySystem", path: str, options: Namespace) -> None:
    import json

    from credo import files
    from credo.fuzzy.batch import TableRun

    output = options.output
    files.protect_inputs(output, path, options.system)
    write = table_writer(options)
    with progress_bar(is_wanted=bool(output) or not sys.stdout.isatty()):
        source = reading.source(Namespace(**vars(options), cases=path), list(system.inputs))
        job = TableRun(system._engine, source)
        write([*source.columns, *job.added], job.batches())
    rows = job.statuses.total()
    if output and options.json:
        counts = {"output": output, "rows": rows, "empty_rows": job.empty_rows}
        print(json.dumps(counts | {"added": job.added, "statuses": job.statuses}, indent=2))
        return
    skipped = f", skipping {counted(job.empty_rows, 'empty row')}" if job.empty_rows else ""
    lines = [
        f"Read {counted(rows, 'row')} from {source.name}{skipped}, and added {listing(job.added)}.",
        *aligned([(status, f"{n:,}") for status, n in job.statuses.most_common(_SHOWN)]),
        *([f"Wrote {output}."] if output else []),
    ]
    print(*lines, sep="\n", file=sys.stdout if output else sys.stderr)
