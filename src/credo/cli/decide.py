"""Choose the best action for one case, and say what is worth finding out first."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from credo.cli import findings, models, stakes
from credo.cli.terminal import aligned
from credo.errors import TooLarge, counted, notice, printable
from credo.printing import amount

if TYPE_CHECKING:
    from credo.decision.deciding import Decision

USAGE = "MODEL (--utilities TABLE | --costs TABLE) [-e NAME=STATE ...]"
_QUESTIONS_SHOWN = 10
_FIGURES = (
    *("action", "expected_utility", "margin", "expected_utilities"),
    *("maximin", "worst_utilities", "minimax_regret", "worst_regrets"),
    *("value_of_perfect_information", "value_of_information", "information_gain", "ask_next"),
)


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file")
    parser.add_argument(
        "--target",
        metavar="VARIABLE",
        help="whose states the table lists; with no table, find its likeliest state",
    )
    models.declare_limit(parser)
    findings.declare(parser.add_argument_group("findings, and numbers such as -e order_value=120"))
    stakes.declare(parser)


def run(options: Namespace) -> None:
    net = models.network(options.model, options)
    decision = net.decide(
        options.utilities,
        **findings.read(net, options),
        target=options.target,
        costs=options.costs,
        hand_over=options.hand_over,
        ask_costs=stakes.ask_costs(options),
    )
    if options.json:
        import json

        print(json.dumps(facts(decision), indent=2))
    else:
        print(*verdict(decision), "", *_questions(decision), *standing(decision), sep="\n")


def facts(decision: "Decision") -> dict[str, Any]:
    figures = {name: getattr(decision, name) for name in _FIGURES}
    figures["margin"] = None if math.isinf(decision.margin) else decision.margin
    costly = {name: if_affordable(decision, name) for name in ("look_ahead", "stability")}
    return figures | {name: figure and figure._asdict() for name, figure in costly.items()}


def verdict(decision: "Decision") -> Iterator[str]:
    """Costs are shown as costs, so the signs are the ones that the user wrote."""
    case, action = decision._situation, printable(decision.action)
    ranked = sorted(decision.expected_utilities.items(), key=lambda item: -item[1])
    rows: list[tuple[str, ...]]
    if case.in_bits:
        yield f"Most probable: {action}"
        rows = [(state, f"{p:.4f}") for state, p in ranked[:_QUESTIONS_SHOWN]]
        yield from aligned([("State", "Probability"), *rows])
        return
    kind, sign = ("cost", -1) if case.utilities.were_costs else ("utility", 1)
    lead = f", {amount(decision.margin)} ahead of the next" if len(ranked) > 1 else ""
    yield f"Best action: {action}{lead if decision.margin else ', level with the next'}"
    worst, regrets = decision.worst_utilities, decision.worst_regrets
    rows = [
        (name, *map(amount, (sign * utility, sign * worst[name], regrets[name])))
        for name, utility in ranked
    ]
    yield from aligned([("Action", f"Expected {kind}", f"Worst {kind}", "Worst regret"), *rows])
    yield f"Best in the worst case (maximin): {printable(decision.maximin)}"
    yield f"Least worst regret (minimax regret): {printable(decision.minimax_regret)}"


def _questions(decision: "Decision") -> Iterator[str]:
    case, best = decision._situation, decision.ask_next
    if best is not None:
        yield f"Ask next: {printable(best)}"
    elif ahead := if_affordable(decision, "look_ahead"):
        yield (
            "No finding is worth asking for on its own. Several in turn are worth "
            f"{amount(ahead.value)} net, beginning with {printable(ahead.first)}."
        )
    else:
        yield "No finding is worth asking for."
    gains, costs = decision.information_gain, case.by_question(case.ask_costs)
    rows: list[tuple[str, ...]]
    if case.in_bits:
        rows = [(name, f"{gains[name]:.4f}", amount(costs[name])) for name in gains]
    else:
        rows = [
            (name, f"{gains[name]:.4f}", *map(amount, (costs[name], net + costs[name], net)))
            for name, net in decision.value_of_information.items()
        ]
    if rows:
        header = ("Finding", "Bits", "Cost", "Value", "Net value")[: len(rows[0])]
        yield from aligned([header, *rows[:_QUESTIONS_SHOWN]])
    if len(rows) > _QUESTIONS_SHOWN:
        yield f"  and {counted(len(rows) - _QUESTIONS_SHOWN, 'other')}, which --json lists"
    if not case.in_bits:
        worth = amount(decision.value_of_perfect_information)
        yield f"Knowing the outcome for sure would be worth {worth}."


def standing(decision: "Decision") -> Iterator[str]:
    if decision._situation.questions and (stability := if_affordable(decision, "stability")):
        p, error = stability
        about = f"about {p:.3f} (sampled; standard error {error:.1g})" if error else f"{p:.4g}"
        action = printable(decision.action)
        yield f"After seeing all other findings, {action} would stand with probability {about}."


def if_affordable(decision: "Decision", figure: str) -> Any:
    try:
        return getattr(decision, figure)
    except TooLarge as error:
        notice(f"The {figure.replace('_', '-')} is left out. {error}")
        return None
