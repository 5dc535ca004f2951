"""Ask a model a question: by default, the probabilities of its variables given some findings."""

import math
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from credo.cli import findings, models
from credo.cli.shares import described, described_joint, shown
from credo.cli.terminal import aligned, progress_bar
from credo.errors import DataError, listing, printable
from credo.printing import share

USAGE = "MODEL [VARIABLE ...] [-e NAME=STATE ...]"

Answer = tuple[Any, str]  # For --json, and for a person.

_CASE = ("evidence", "likelihood", "evidence_file", "do")
_SUMS = (*_CASE, "exact", "method")
_SAMPLING = ("samples", "precision", "seconds", "seed")
_NUMERIC = ("quantile", "above", "below")
_POSTERIORS = ("variables", *_SUMS, *_SAMPLING, *_NUMERIC)


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", nargs="?", help="a model file, or a joint table")
    parser.add_argument("variables", metavar="VARIABLE", nargs="*", help="by default, all")
    findings.declare(parser.add_argument_group("findings"))

    ask = parser.add_argument_group("other questions").add_mutually_exclusive_group().add_argument
    flag: dict[str, Any] = {"action": "store_true"}
    ask("--joint", **flag, help="the variables' joint distribution")
    ask("--probability", metavar="FORMULA", help="such as 'delay=yes and not cause=stale_stock'")
    ask("--log-probability", **flag, help="the natural log of the findings' probability")
    ask("--most-probable", **flag, help="the likeliest states of the variables together")
    ask("--working", **flag, help="a query by enumeration, term by term")
    ask("--plan", **flag, help="the steps and their cost, without running them")
    ask("--d-separated", **flag, help="whether the graph makes two variables independent")
    ask("--independent", **flag, help="whether the numbers make two variables independent")
    ask("--blanket", **flag, help="each variable's Markov blanket")
    ask("--parameters", **flag, help="the count of free parameters")
    ask(
        "--test",
        nargs=3,
        metavar=("PREVALENCE", "SENSITIVITY", "SPECIFICITY"),
        help="what a diagnostic test's result means; needs no model",
    )

    settings = parser.add_argument_group("settings")
    add = settings.add_argument
    add("--top", metavar="K", type=int, help="with --most-probable: the K likeliest")
    add("--given", metavar="VARIABLE", action="append", help="with --d-separated or --independent")
    add("--exact", **flag, help="answer in fractions")
    add("--method", help="elimination (the default), enumeration, or a sampler")
    add("--merge", metavar="MODEL", action="append", help="merge this network in first")
    models.declare_limit(settings)

    add = parser.add_argument_group("continuous variables").add_argument
    add("--quantile", metavar="SHARE", type=float, action="append", help="such as 0.9")
    add("--above", metavar="X", type=float, help="the probability of X or more")
    add("--below", metavar="X", type=float, help="of X or less; with --above, of the interval")

    samplers = "with --method guided, direct, rejection, likelihood-weighting or gibbs"
    add = parser.add_argument_group("sampling", samplers).add_argument
    add("--samples", metavar="COUNT", type=int, help="default: 100000")
    add("--precision", metavar="P", type=float, help="stop when 95%% intervals are within +/- P")
    add("--seconds", type=float, help="stop after about this long")
    add("--seed", type=int, help="fixes the estimate")


def run(options: Namespace) -> None:
    asked = next((name for name in _QUESTIONS if getattr(options, name) not in (None, False)), None)
    answer, takes = _QUESTIONS[asked] if asked else (_posteriors, _POSTERIORS)
    for name in (*_POSTERIORS, "top", "given"):
        value = getattr(options, name)
        if value is not False and value not in (None, []) and name not in takes:
            stray = "A variable" if name == "variables" else _flag(name)
            raise DataError(
                f"{stray} does not go with {_flag(asked) if asked else 'this question'}."
            )
    if bool(options.model) == bool(options.test):
        raise DataError("Name a model file, or else use --test. See: credo query --help")
    if options.exact:
        sys.set_int_max_str_digits(0)
    with progress_bar(is_wanted=options.method is not None):
        data, text = answer(None if options.test else _network(options), options)
    if options.json:
        import json

        text = json.dumps(data, indent=2, default=str)
    print(text)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _network(options: Namespace) -> Any:
    from credo.network import Network

    net = models.network(options.model, options)
    for name in ("merge", "d_separated", "parameters"):
        if getattr(options, name) and not isinstance(net, Network):
            raise DataError(f"{_flag(name)} needs arrows, and {options.model} has none.")
    others = [models.network(path, options) for path in options.merge or ()]
    return net.merge(*others) if others else net


def _sums(net: Any, options: Namespace) -> dict[str, Any]:
    given = {name: getattr(options, name) for name in ("method", *_SAMPLING)}
    settings = {name: value for name, value in given.items() if value is not None}
    return {**findings.read(net, options), **settings, "exact": options.exact}


def _posteriors(net: Any, options: Namespace) -> Answer:
    case = _sums(net, options)
    if options.seconds and options.variables:
        case["seconds"] /= len(options.variables)
    answers = {name: net.query(name, **case) for name in options.variables} or net.marginals(**case)
    data, lines = {}, list[str]()
    for name, answer in answers.items():
        if isinstance(answer, dict):
            data[name], own = described(answer), shown(name, answer)
        else:
            from credo.cli import mixtures

            data[name], own = mixtures.answer(name, answer, options)
        lines += own
    is_discrete = all(isinstance(answer, dict) for answer in answers.values())
    for name in _NUMERIC if is_discrete else ():
        if getattr(options, name) is not None:
            raise DataError(f"{_flag(name)} goes with a continuous variable.")
    return data, "\n".join(lines)


def _joint(net: Any, options: Namespace) -> Answer:
    names = options.variables or net.variables
    joint = net.query(names, **_sums(net, options))
    return described_joint(names, joint), "\n".join(shown(listing(names), joint))


def _probability(net: Any, options: Namespace) -> Answer:
    p = net.probability(options.probability, **_sums(net, options))
    return {"probability": p}, share(p) if options.exact else f"{p:.10g}"


def _log_probability(net: Any, options: Namespace) -> Answer:
    case = findings.read(net, options)
    logs = {"log_probability": net.log_probability(**case)}
    if hasattr(net, "log_partition"):
        logs["log_partition"] = net.log_partition(case["evidence"])
    rows = [
        (name, f"{log:.10g}", f"(base 10: {log / math.log(10):.10g})") for name, log in logs.items()
    ]
    return {name: log if log > -math.inf else None for name, log in logs.items()}, "\n".join(
        aligned(rows)
    )


def _most_probable(net: Any, options: Namespace) -> Answer:
    k, names = 1 if options.top is None else options.top, options.variables or None
    found = net.k_most_probable(k, variables=names, **findings.read(net, options))
    data = [
        {"states": a, "probability": a.probability, "log_probability": a.log_probability}
        for a in found
    ]
    rows = [(name, *(states[name] for states in found)) for name in found[0]]
    rows.append(
        (
            "probability",
            *(
                share(a.probability) if a.probability else f"e^{a.log_probability:.1f}"
                for a in found
            ),
        )
    )
    return data, "\n".join(aligned(rows))


def _working(net: Any, options: Namespace) -> Answer:
    text = net.working(options.variables, **findings.read(net, options))
    return {"working": text}, text


def _plan(net: Any, options: Namespace) -> Answer:
    plan = net.plan(options.variables or None, **findings.read(net, options))
    return {"steps": plan.steps, "cost": plan.cost, "memory": plan.memory, "text": str(plan)}, str(
        plan
    )


def _independence(net: Any, options: Namespace) -> Answer:
    if len(options.variables) != 2:
        raise DataError("Name two variables, and put any others after --given.")
    check = net.d_separated if options.d_separated else net.independent
    verdict = check(*options.variables, given=options.given or [])
    return verdict._asdict(), verdict.reason


def _blanket(net: Any, options: Namespace) -> Answer:
    blankets = {name: net.markov_blanket(name) for name in options.variables or net.variables}
    lines = (
        f"{printable(name)}: {listing(around, len(around))}" for name, around in blankets.items()
    )
    return blankets, "\n".join(lines)


def _parameters(net: Any, options: Namespace) -> Answer:
    free, joint = net.parameter_count()
    size = joint if joint < 10**15 else f"about 10^{math.log10(joint):.0f}"
    text = f"{free:,} free parameters, against {size} for the full joint table."
    return {"free": free, "joint": size}, text


def _test(_: None, options: Namespace) -> Answer:
    from credo.calculator import diagnostic_test

    rates = dict(zip(("prevalence", "sensitivity", "specificity"), options.test, strict=True))
    result = diagnostic_test(**rates, exact=options.exact)
    return vars(result), str(result)


_QUESTIONS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "joint": (_joint, ("variables", *_SUMS, *_SAMPLING)),
    "probability": (_probability, _SUMS),
    "log_probability": (_log_probability, _CASE),
    "most_probable": (_most_probable, ("variables", "top", *_CASE)),
    "working": (_working, ("variables", *_CASE)),
    "plan": (_plan, ("variables", *_CASE)),
    "d_separated": (_independence, ("variables", "given")),
    "independent": (_independence, ("variables", "given")),
    "blanket": (_blanket, ("variables",)),
    "parameters": (_parameters, ()),
    "test": (_test, ("exact",)),
}
