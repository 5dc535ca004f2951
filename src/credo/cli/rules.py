"""Ask a file of default rules what it believes and why, once or at a prompt."""

import re
from argparse import ArgumentParser, Namespace
from functools import partial

from credo.cli import findings, models
from credo.cli.rules_verbs import VERBS, Session
from credo.errors import DataError

USAGE = "FILE [ATOM ...] [--tell FACT] [--why ATOM] [-i]"


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a .rules file")
    add("atoms", metavar="ATOM", nargs="*", help="print the status of each, at the end")
    add("-i", "--interactive", action="store_true", help="go on at a prompt")
    add(
        "--facts",
        nargs=2,
        metavar=("TABLE", "PATTERN"),
        action="append",
        help="a fact for each row, as in: --facts orders.csv 'order(id, amount)'",
    )
    group = parser.add_argument_group("changes and questions, which run in the order given")
    for verb, (argument, meaning) in VERBS.items():
        add_verb = partial(group.add_argument, f"--{verb}", dest="steps", help=meaning)
        if argument:
            add_verb(metavar=argument, action="append", type=partial(_step, verb))
        else:
            add_verb(action="append_const", const=(verb, ""))
    add = parser.add_argument_group("searches").add_argument
    add("--smallest", action="store_true", help="only the smallest explanations or diagnoses")
    add("--top", type=int, default=10, metavar="K", help="the extensions to list (default: 10)")
    add("--seconds", type=float, help="the time limit of each search")
    group = parser.add_argument_group("for conditions such as P(cause=stale_stock) > 0.8")
    group.add_argument("--model", help="the network to ask")
    findings.declare_evidence(group)
    models.declare_limit(group)
    parser._negative_number_matcher = re.compile(r"-[^-].")  # -flies(pingu) is no option.


def _step(verb: str, text: str) -> tuple[str, str]:
    return verb, text


def run(options: Namespace) -> None:
    import json

    if options.top < 1:
        raise DataError(f"--top is at least 1, not {options.top}.")
    session = Session(options)
    steps = [*(options.steps or ()), *(("status", atom) for atom in options.atoms)]
    if not options.interactive and all(verb in ("tell", "retract") for verb, _ in steps):
        steps.append(("beliefs", ""))
    answers = [session.answer(verb, text) for verb, text in steps]
    if options.json and not options.interactive:
        print(json.dumps([answer.plain() for answer in answers], indent=2))
    else:
        for answer in answers:
            print(json.dumps(answer.plain()) if options.json else answer.text)
    if options.interactive:
        from credo.cli.rules_prompt import converse

        converse(session, options.json)
