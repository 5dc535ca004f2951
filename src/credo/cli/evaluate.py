"""Measure how well a table's target can be diagnosed, by cross-validation."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from credo.cli import models, reading
from credo.cli.terminal import aligned, progress_bar

if TYPE_CHECKING:
    from credo.learning.evaluation import Evaluation

USAGE = "CASES --target COLUMN"
_WIDEST_MATRIX, _WIDEST_HEADER = 24, 60


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", metavar="COLUMN", required=True, help="the cause")
    add("--model", help="measure this model as it is, on every known case")
    reading.declare_unknown(parser)
    add("--folds", metavar="K", type=int, help="default: 5")
    add("--seed", type=int, help="for the choice of folds; default: 0")
    models.declare_limit(parser)
    reading.declare(parser)


def run(options: Namespace) -> None:
    import json

    with progress_bar():
        from credo.from_tables import evaluate

        if options.model:
            reading.refuse_with_model(options, "smoothing", "weights", "folds", "seed")
            net = models.network(options.model, options)
            source = reading.source(options, net.variables)
            result = evaluate(source, target=options.target, model=net, unknown=options.unknown)
        else:
            reading.refuse_without_model(options, "unknown")
            recipe = reading.recipe(options)
            source = reading.source(options, recipe.expected_columns())
            settings = {name: getattr(options, name) for name in ("folds", "seed", "memory_limit")}
            result = evaluate(source, **settings, **recipe._asdict())
    print(json.dumps(_plain(vars(result)), indent=2) if options.json else "\n".join(_lines(result)))


def _plain(value: Any) -> Any:
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return None if value == float("inf") else value


def _lines(result: "Evaluation") -> Iterator[str]:
    how = f"{result.folds}-fold cross-validation" if result.folds else "the given model"
    yield f"{result.cases:,.0f} known cases, by {how}.\n"
    base = result.base_rate
    yield from aligned(
        [
            ("", "Model", "Base rate"),
            ("Accuracy", f"{result.accuracy:.1%}", f"{base.accuracy:.1%}"),
            ("Log loss", f"{result.log_loss:.3f}", f"{base.log_loss:.3f}"),
            ("Brier score", f"{result.brier:.3f}", f"{base.brier:.3f}"),
        ]
    )
    yield f"\nCalibration: probabilities are off by {result.calibration_error:.3f} on average.\n"
    bands = [
        (
            f"{b.low:.1f} to {b.high:.1f}",
            f"{b.cases:,.0f}",
            f"{b.probability:.1%}",
            f"{b.accuracy:.1%}",
        )
        for b in result.calibration
    ]
    yield from aligned([("Probability", "Cases", "Claimed", "Right"), *bands])
    yield ""
    names = marks = list(result.causes)
    if sum(len(name) + 2 for name in names) > _WIDEST_HEADER:
        marks = [f"#{number}" for number in range(1, len(names) + 1)]
        names = [f"{mark:>3} {name}" for mark, name in zip(marks, names, strict=True)]
    causes = [
        (name, f"{cases:,.0f}", *("-" if rate is None else f"{rate:.1%}" for rate in rates))
        for name, (cases, *rates) in zip(names, result.causes.values(), strict=True)
    ]
    yield from aligned([("Cause", "Cases", "Sensitivity", "Specificity"), *causes])
    if len(names) > _WIDEST_MATRIX:
        yield "\nThe confusion matrix is too wide to show. It is in --json."
        return
    yield "\nConfusion: a row for each true cause, and a column for each diagnosis.\n"
    rows = [
        (name, *(f"{count:,.0f}" if count else "." for count in row.values()))
        for name, row in zip(names, result.confusion.values(), strict=True)
    ]
    yield from aligned([("", *marks), *rows])
