"""Learn a model from a table of cases, in which any cell may be blank."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from credo.cli import models, reading
from credo.cli.terminal import aligned, progress_bar
from credo.errors import DataError, counted

USAGE = "CASES [--target COLUMN | --model MODEL]"
_FEW_CASES, _SHOWN = 5, 5


def declare(parser: ArgumentParser) -> None:
    graph = parser.add_mutually_exclusive_group()
    graph.add_argument("--target", metavar="COLUMN", help="the column to diagnose, if any")
    graph.add_argument("--model", help="keep this model's graph, and learn only its tables")
    add = parser.add_argument
    add("--prior", metavar="CASES", type=float, help="what each row of --model's tables is worth")
    reading.declare_unknown(parser)
    models.declare_limit(parser)
    add("--bootstrap", metavar="N", type=int, help="rate a general structure's arcs on N resamples")
    add("--seed", type=int, help="for those resamples; default: 0")
    add("-o", "--output", metavar="FILE", help="a model file (default: YAML on standard output)")
    reading.declare(parser)


def run(options: Namespace) -> None:
    import json

    from credo import files, formats
    from credo.formats import yaml_file
    from credo.learning.checks import thin_rows

    if options.seed is not None and options.bootstrap is None:
        raise DataError("--seed goes with --bootstrap.")
    if options.bootstrap is not None and options.json and not options.output:
        raise DataError("With --bootstrap, --json prints the arcs, so the model needs -o FILE.")
    files.protect_inputs(options.output, options.cases, options.model)
    if options.output:
        formats.check_writable(options.output)
    with progress_bar():
        model, batches, facts, lines = (_refit if options.model else _learn)(options)
    discrete = getattr(model, "discrete", model)
    thin = thin_rows(discrete, batches, _FEW_CASES) if discrete else []
    facts["thin_rows"] = [
        dict(zip(("variable", "given", "cases"), row, strict=True)) for row in thin
    ]
    lines += _thin(thin)
    if options.output:
        formats.write(model, options.output)
        facts["output"] = options.output
        lines.append(f"Wrote {options.output}.")
    if options.json:
        print(json.dumps(facts if options.output else yaml_file.document(model)))
    elif not options.output:
        sys.stdout.buffer.write(yaml_file.render(model).encode())
        sys.stdout.flush()
    print(*lines, sep="\n", file=sys.stdout if options.output and not options.json else sys.stderr)


def _learn(options: Namespace) -> tuple[Any, Any, dict[str, Any], list[str]]:
    from credo.gaussian.naive import cases_for, learn_any
    from credo.learning import checks

    reading.refuse_without_model(options, "prior", "unknown", "memory_limit")
    recipe = reading.recipe(options)
    if options.bootstrap is not None and recipe.chosen_structure() != "general":
        raise DataError("--bootstrap goes with a general structure.")
    survey = recipe.survey(reading.source(options, recipe.expected_columns()))
    cases = cases_for(recipe, survey)
    learned = learn_any(recipe, survey, cases)
    facts = checks.facts(survey, learned)
    lines = [
        f"Read {counted(survey.all_rows, 'row')} from {survey.source.name}.",
        *reading.account(survey, learned),
    ]
    if options.bootstrap is not None:
        arcs = recipe.arc_confidence(cases, options.bootstrap, options.seed or 0)
        facts["arcs"] = [
            dict(zip(("parent", "child", "strength", "direction"), a, strict=True)) for a in arcs
        ]
        rows = [
            (f"{a} -> {b}", f"{found:.0%}", f"{way:.0%}")
            for a, b, found, way in arcs
            if found >= 0.1
        ]
        lines += ["", *aligned([("Arc", "Found in", "This way"), *rows]), ""]
    return learned.model, learned.cases, facts, lines


def _refit(options: Namespace) -> tuple[Any, Any, dict[str, Any], list[str]]:
    from credo.network import Network

    reading.refuse_with_model(options, "bootstrap")
    net = models.network(options.model, options)
    if not isinstance(net, Network):
        raise DataError(f"{options.model}: only a Bayesian network can be fitted.")
    source = reading.source(options, net.variables)
    cases, discrete, rows = net._kept_cases(source, options.weights, options.unknown or "refuse")
    model = net._fitted(cases, options.smoothing, options.prior or 0, None)._model
    line = f"Fitted the network of {model.size} to {counted(rows, 'row')} from {source.name}."
    return model, discrete, {}, [line]


def _thin(rows: list[tuple[str, dict[str, str], float]]) -> Iterator[str]:
    if rows:
        yield f"Under {_FEW_CASES} cases stand behind {counted(len(rows), 'table row')}, such as:"
        yield from aligned(
            [
                (name + " | " * bool(given) + ", ".join(map("=".join, given.items())), f"{cases:g}")
                for name, given, cases in rows[:_SHOWN]
            ]
        )
