"""The options that say what actions are worth, and what asking costs."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup
from typing import TYPE_CHECKING, Any

from credo.errors import DataError, quoted

if TYPE_CHECKING:
    from credo.decision.choice import Utilities
    from credo.model.variable import Variables


def declare(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("deciding")
    declare_amounts(group)
    group.add_argument(
        "--ask-cost",
        metavar="[NAME=]COST",
        action="append",
        help="of asking for that finding, or for any other; 'never' if it cannot be asked",
    )


def declare_amounts(group: _ArgumentGroup) -> None:
    either = group.add_mutually_exclusive_group().add_argument
    either(
        "--utilities",
        metavar="TABLE",
        help="a column 'action', then a column for each cause; higher is better",
    )
    either("--costs", metavar="TABLE", help="the same, but lower is better")
    group.add_argument(
        "--hand-over",
        metavar="COST",
        help="add an action: at this cost, a person finds the cause and takes the best action",
    )


def utilities(options: Namespace, variables: "Variables", target: int | None) -> "Utilities | None":
    from credo.decision.reading import given_utilities

    return given_utilities(variables, target, options.utilities, options.costs, options.hand_over)


def ask_costs(options: Namespace) -> dict[str, Any]:
    from credo.decision.asking import OTHERS

    costs: dict[str, str] = {}
    for name, _, cost in (text.rpartition("=") for text in options.ask_cost or ()):
        if costs.setdefault(name or OTHERS, cost) != cost:
            raise DataError(f"--ask-cost is given twice for {quoted(name or 'all findings')}.")
    return costs
