"""Give each open case of a table its probable cause, and the best action."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from credo.cli import reading, stakes
from credo.cli.terminal import aligned, progress_bar, protect_inputs, table_writer
from credo.errors import DataError, counted, listing, located, printable

if TYPE_CHECKING:
    from credo.diagnosing import Terms
    from credo.diagnosis import Diagnosis, Tally
    from credo.reporting import Learning, Report

USAGE = "(CASES --target COLUMN | --interactive --model MODEL)"
_LINES_SHOWN = 10
# The job, facts about its columns, the same in words, and what it was learned from.
_Prepared: TypeAlias = tuple["Diagnosis", dict[str, Any], list[str], "Learning | None"]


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
    stakes.declare(parser)
    reading.declare(parser, nargs="?")
    parser.set_defaults(refuse=parser.error)


def run(options: Namespace) -> None:
    if not options.interactive:
        if options.cases is None or options.target is None:
            options.refuse("name the table of CASES and its --target, or use --interactive")
        if options.into is not None and options.output:
            options.refuse("choose between --into and --output")
        if options.replace and options.into is None:
            options.refuse("--replace goes with --into")
        if options.id is not None and options.report is None:
            options.refuse("--id goes with --report")
        _for_a_table(options)
        return
    if options.model is None:
        options.refuse("--interactive needs a --model, which credo learn can write")
    if any(getattr(options, name) for name in ("cases", "output", "into", "brief", "report", "id")):
        options.refuse("--interactive reads no table of cases and writes none")
    reading.refuse_with_model(options, "smoothing", "weights", "header", "sheet", "table", "query")
    from credo.cli import consultation

    consultation.run(options)


def _for_a_table(options: Namespace) -> None:
    import json

    output = options.output
    for written in (output, options.report):
        protect_inputs(written, options.cases, options.model, options.utilities, options.costs)
    if options.report is not None:
        _check_report(options)
    write = table_writer(options)
    table = reading.new_table(options)
    place = table.name if table else output
    with progress_bar(is_wanted=bool(place) or not sys.stdout.isatty()):
        job, facts, account, learning = (_given if options.model else _learned)(options)
        report = _report(options, job, facts, learning) if options.report else None
        del learning  # It holds the table.
        if table:
            job.renamed |= table.write(job.names, job.batches)
        else:
            batches = job.batches()
            try:
                write(job.names, batches)
            except BrokenPipeError:
                if report:  # The reader of the rows has seen enough, but the report is wanted.
                    deque(batches, maxlen=0)
                    report.write(options.report)
                raise
        if report:
            report.write(options.report)
            facts |= {"report": options.report, "id": report.id_name}
    if place and options.json:
        print(json.dumps(_facts(job) | facts | {"output": place}, indent=2))
        return
    lines = list(_summary(job, account, place))
    if report:
        named = "row number" if report.id_name is None else printable(report.id_name)
        lines += [""] * (not place) + [f"Wrote {options.report}, which names cases by {named}."]
    print(*lines, sep="\n", file=sys.stdout if place else sys.stderr)


def _check_report(options: Namespace) -> None:
    from credo.diagnosing import check_report

    path = options.report
    check_report(path)
    if options.output and os.path.realpath(path) == os.path.realpath(options.output):
        raise DataError(f"{path}: is also the output. Write the report to another file.")


def _report(
    options: Namespace, job: "Diagnosis", facts: dict[str, Any], learning: "Learning | None"
) -> "Report":
    from credo.reporting import Report

    # A path, an address or a query may say more than the report's readers should see.
    is_file = os.path.exists(options.cases)
    title = options.table or (os.path.basename(options.cases) if is_file else "a query")
    return Report(job, title, facts, learning, options.id)


def _given(options: Namespace) -> _Prepared:
    from credo import formats
    from credo.diagnosing import target_in, with_model

    reading.refuse_with_model(options, "smoothing", "weights")
    model: Any = formats.read(options.model)
    with located(options.model):
        target = target_in(model, options.target)
    source = reading.source(options, model.columns.names)
    job, facts = with_model(source, model, target, _terms(options))
    account = [
        f"  {label}: {listing(names, _LINES_SHOWN)}"
        for label, names in (
            ("Not in the model", job.unused),
            ("In the model but not in the table", job.not_in_table),
        )
        if names
    ]
    account.append(f"Used the network of {model.size} in {options.model}.")
    return job, facts, account, None


def _learned(options: Namespace) -> _Prepared:
    from credo.diagnosing import with_learning
    from credo.learning.checks import facts

    recipe = reading.recipe(options)
    survey = recipe.survey(reading.source(options, recipe.expected_columns()))
    job, learned = with_learning(recipe, survey, _terms(options))
    return job, facts(survey, learned), list(reading.account(survey, learned)), (recipe, survey)


def _terms(options: Namespace) -> "Terms":
    from credo.diagnosing import Terms

    amounts = options.utilities, options.costs, options.hand_over
    return Terms(*amounts, stakes.ask_costs(options), options.unknown, options.brief)


def _facts(job: "Diagnosis") -> dict[str, Any]:
    summary = job.summary
    return {
        "rows": summary.rows,
        "empty_rows": summary.empty_rows,
        "known": summary.known,
        "diagnosed": summary.diagnoses.cases.total(),
        "unanswered": summary.unanswered,
        "unknown_as_blank": summary.blanked,
        "reasons": summary.reasons,
        "findings": job.findings,
        "not_in_table": job.not_in_table,
        "renamed": job.renamed,
        "diagnoses": summary.diagnoses.cases,
        "actions": summary.actions.cases,
        "without_action": summary.without_action,
        "questions": summary.questions,
    }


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
