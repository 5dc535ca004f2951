"""Give each open case of a table its probable cause, and the best action."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from credo.cli import models, reading, stakes
from credo.cli.terminal import aligned, progress_bar, table_writer
from credo.errors import counted, listing, located, printable

if TYPE_CHECKING:
    from credo.diagnosing import Run
    from credo.diagnosis import Diagnosis, Tally

USAGE = "(CASES --target COLUMN | --interactive --model MODEL)"
_LINES_SHOWN = 10


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("--target", metavar="COLUMN", help="the cause, blank in the open cases")
    parser.add_argument("--model", help="use this model, and learn nothing")
    parser.add_argument(
        "--interactive", action="store_true", help="consult on one case, question by question"
    )
    parser.add_argument("--brief", action="store_true", help="leave out because and ask_next")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help=".csv, .tsv, .json, .jsonl or .parquet (default: CSV on standard output)",
    )
    parser.add_argument("--into", metavar="TABLE", help="write a new table in the same database")
    parser.add_argument("--replace", action="store_true", help="let --into replace its table")
    parser.add_argument("--report", metavar="PAGE.html", help="also write a report to pass on")
    parser.add_argument("--id", metavar="COLUMN", help="what names a case in the report")
    parser.add_argument(
        "--unknown",
        choices=["flag", "blank"],
        default="flag",
        help="a value that the model does not know leaves its row unanswered, or counts as blank",
    )
    models.declare_limit(parser)
    stakes.declare(parser)
    reading.declare(parser, nargs="?")
    parser.set_defaults(refuse=parser.error)


def run(options: Namespace) -> None:
    if not options.interactive:
        if options.cases is None or options.target is None:
            options.refuse("name the table of CASES and its --target, or use --interactive")
        _for_a_table(options)
        return
    if options.model is None:
        options.refuse("--interactive needs a --model, which credo learn can write")
    for_tables = ("cases", "output", "into", "replace", "brief", "report", "id")
    if options.unknown != "flag" or any(getattr(options, name) for name in for_tables):
        options.refuse("--interactive reads no table of cases and writes none")
    reading.refuse_with_model(options, "smoothing", "weights", "header", "sheet", "table", "query")
    from credo.cli import consultation

    consultation.run(options)


def _for_a_table(options: Namespace) -> None:
    import json

    from credo.diagnosing import Places, Run, Terms

    places = Places(*(getattr(options, name) for name in Places._fields))
    places.check(options.cases, options.model, options.utilities, options.costs)
    amounts = options.utilities, options.costs, options.hand_over
    terms = Terms(*amounts, stakes.ask_costs(options), options.unknown, options.brief)
    # A path, an address or a query may say more than the report's readers should see.
    is_file = os.path.exists(options.cases)
    title = options.table or (os.path.basename(options.cases) if is_file else "a query")
    run = Run(partial(reading.source, options), title, terms, places)
    with progress_bar(is_wanted=bool(run.place) or not sys.stdout.isatty()):
        account = (_given if options.model else _learned)(run, options)
        run.finish(table_writer(options))
    if run.place and options.json:
        print(json.dumps(run.summary(), indent=2))
        return
    lines = list(_summary(run.job, account, run.place))
    if run.report:
        named = "row number" if run.report.id_name is None else printable(run.report.id_name)
        lines += [""] * (not run.place) + [f"Wrote {options.report}, which names cases by {named}."]
    print(*lines, sep="\n", file=sys.stdout if run.place else sys.stderr)


def _given(run: "Run", options: Namespace) -> list[str]:
    from credo.diagnosing import target_in

    reading.refuse_with_model(options, "smoothing", "weights")
    net = models.network(options.model, options)
    with located(options.model):
        target = target_in(net, options.target)
    run.use(net, target)
    account = [
        f"  {label}: {listing(names, _LINES_SHOWN)}"
        for label, names in (
            ("Not in the model", run.job.unused),
            ("In the model but not in the table", run.job.not_in_table),
        )
        if names
    ]
    return [*account, f"Used the network of {net._model.size} in {options.model}."]


def _learned(run: "Run", options: Namespace) -> list[str]:
    from credo.from_tables import limit_of

    recipe, limit = reading.recipe(options), limit_of(options.memory_limit)
    survey = recipe.survey(reading.source(options, recipe.expected_columns()))
    return list(reading.account(survey, run.learn(recipe, survey, limit)))


def _summary(job: "Diagnosis", account: list[str], place: str | None) -> Iterator[str]:
    from credo.tables.added import UNKNOWN_VALUE

    summary, target = job.summary, printable(job.target.name)
    skipped = f", skipping {counted(summary.empty_rows, 'empty row')}" if summary.empty_rows else ""
    columns = counted(len(job.source.columns), "column")
    yield f"Read {counted(summary.rows, 'row')} and {columns} from {job.source.name}{skipped}."
    if job.source.title_lines:
        yield f"  Above the header, skipped: {counted(job.source.title_lines, 'line')}"
    yield f"  Target: {target}, known in {counted(summary.known, 'row')}"
    yield f"  Findings: {listing(job.findings, _LINES_SHOWN) or 'none'}"
    yield from account

    yield f"\nDiagnosed {counted(summary.diagnoses.cases.total(), 'open case')}."
    if summary.known == summary.rows:
        yield f"  An open case is a row in which {target} is blank, and there is none."
        yield "  To see how well the known ones would be diagnosed, run credo evaluate."
    yield from _table(summary.diagnoses, "Diagnosis", "Mean probability")
    if summary.actions.cases and job.utilities and job.utilities.were_costs:
        yield from _table(summary.actions, "Action", "Mean expected cost", sign=-1)
        yield "  (The column expected_utility holds the cost with a minus sign.)"
    else:
        yield from _table(summary.actions, "Action", "Mean expected utility")
    if summary.questions:
        asked = [(name, f"{n:,}") for name, n in summary.questions.most_common(5)]
        yield ""
        yield from aligned([("Ask next", "Cases"), *asked])
    if summary.without_action and job.utilities:
        causes = [f"{printable(name)} is not clearly a number" for name in job.utilities.columns]
        causes += ["the findings are unknown values or clash"] * (len(job.utilities.scope) > 1)
        yield f"\nNo action for {counted(summary.without_action, 'row')}: {', or '.join(causes)}."
    if summary.unanswered:
        yield f"\nNo answer for {counted(summary.unanswered, 'row')}. The status says why:"
        yield from aligned([(why, f"{n:,}") for why, n in summary.reasons.most_common(5)])
        if any(why.startswith(UNKNOWN_VALUE) for why in summary.reasons):
            yield "  To read such a value as a state, add spellings: {value: state} to its variable"
            yield "  in a model file. To count it as a blank, add --unknown blank."
    if summary.blanked:
        yield f"\nUnknown values counted as blanks in {counted(summary.blanked, 'row')}."
    if job.renamed:
        renamed = listing((f"{old} is {new}" for old, new in job.renamed.items()), 3)
        yield f"\nSome names were taken, so our {renamed}."
    if place:
        yield f"\nWrote {place}."


def _table(tally: "Tally", label: str, mean: str, sign: int = 1) -> Iterator[str]:
    ranked = tally.cases.most_common()
    rows = [
        (name, f"{n:,}", f"{sign * tally.sums[name] / n + 0:,.2f}")
        for name, n in ranked[:_LINES_SHOWN]
    ]
    if rest := ranked[_LINES_SHOWN:]:
        rows.append((counted(len(rest), "other"), f"{sum(n for _, n in rest):,}", ""))
    if rows:
        yield ""
        yield from aligned([(label, "Cases", mean), *rows])
