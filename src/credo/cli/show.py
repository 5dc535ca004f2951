"""Draw a model, or write a page in which anyone can click its findings."""

import math
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from credo.cli import findings, models, pictures, stakes
from credo.errors import DataError, located, notice

if TYPE_CHECKING:
    from credo.decision.choice import Utilities
    from credo.inference.evidence import Conditions
    from credo.model import Model
    from credo.report.export import Setup

USAGE = "MODEL -o (PAGE.html | PICTURE.svg)"
PAGES = (".html", ".htm")
_FOR_ADVICE = ("target", "utilities", "costs", "hand_over", "ask_cost")


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file")
    add("-o", "--output", metavar="FILE", required=True, help="a live .html page, or an .svg")
    add("--target", metavar="VARIABLE", help="what to diagnose, or the atom to explain")
    add("--view", help="which picture: distribution, waterfall, tornado, surface, sources, ...")
    add(
        "-e",
        "--evidence",
        metavar="NAME=STATE",
        action="append",
        help="a finding to start with, a number that the utilities need, or a fuzzy input",
    )
    add("--network", metavar="MODEL", help="for rules: the network that their P(...) tests ask")
    models.declare_limit(parser)
    stakes.declare(parser)


def run(options: Namespace) -> None:
    import json

    from credo import files, formats
    from credo.report.page import model_page, save

    output, extension = options.output, files.extension(options.output)
    if extension not in (*PAGES, ".svg"):
        raise DataError(f"{output}: the name must end in .html for a page, or .svg for a picture.")
    files.protect_inputs(output, options.model, options.utilities, options.costs, options.network)
    if extension in PAGES:
        for name in ("view", "network", "memory_limit"):
            if getattr(options, name):
                flag = f"--{name.replace('_', '-')}"
                raise DataError(f"{flag} is for a picture. Write to a name that ends in .svg.")
        model = _network(formats.read_any(options.model), options.model)
        setup = _setup(model, options)
        with located(options.model):
            text, why_still = model_page(model, setup, options.model)
    else:
        text, why_still = pictures.picture(options), None
    save(text, output)
    if why_still:
        notice(f"{output}: holds a still picture. {why_still}")
    facts = {"output": output, "is_live": extension in PAGES and not why_still, "why": why_still}
    print(json.dumps(facts, indent=2) if options.json else f"Wrote {output}.")


def _network(model: Any, path: str) -> Any:
    from credo.formats import KINDS

    if not model.kind.endswith("network"):
        what = KINDS[model.kind][0]
        raise DataError(f"{path}: This is {what}, and a page needs a network. Write an .svg.")
    return model


def _advice_options(options: Namespace) -> list[str]:
    given = (name for name in _FOR_ADVICE if getattr(options, name) is not None)
    return [f"--{name.replace('_', '-')}" for name in given]


def _setup(model: "Model", options: Namespace) -> "Setup":
    from credo.decision.asking import read_ask_costs
    from credo.model.graph import common_cause
    from credo.model.hybrid import HybridModel
    from credo.report.export import Setup

    if isinstance(model, HybridModel):
        _refuse_if_continuous(model, options)
        return Setup(None, None, {})
    variables = model.variables
    with located(options.model):
        target = None if options.target is None else variables.position(options.target)
    if utilities := stakes.utilities(options, variables, target):
        target = utilities.scope[0]
    elif target is None:
        target = common_cause([scope[:-1] for scope in model.scopes], len(variables))
    costs = read_ask_costs(variables, stakes.ask_costs(options))[0].tolist()
    askable = {variable: cost for variable, cost in enumerate(costs) if math.isfinite(cost)}
    (states, others), numbers = _case(model, options, utilities)
    if others:
        raise DataError("A page's findings each give one state to a variable, as in delay=yes.")
    return Setup(target, utilities, askable, states, numbers)


def _case(
    model: "Model", options: Namespace, utilities: "Utilities | None"
) -> tuple["Conditions", dict[int, float]]:
    from credo.decision.case import split_case
    from credo.inference.evidence import read_evidence

    _refuse_if_continuous(model, options)
    variables = model.variables
    given: Any = [findings.finding_among(variables, text) for text in options.evidence or ()]
    given, numbers = split_case(utilities, variables, given) if utilities else (given, {})
    return read_evidence(variables, given), numbers


def _refuse_if_continuous(model: object, options: Namespace) -> None:
    from credo.model.hybrid import HybridModel

    asked = _advice_options(options) + ["-e"] * bool(options.evidence)
    if asked and isinstance(model, HybridModel):
        raise model.refusal(f"credo show {asked[0]}")
