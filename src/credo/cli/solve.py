"""Find the best policy for each decision of an influence diagram."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from credo.cli import findings, models
from credo.errors import TooLarge

if TYPE_CHECKING:
    from credo.diagrams.solution import Solution

USAGE = "DIAGRAM [-e NAME=STATE ...]"

MAX_JSON_CELLS = 2_000_000


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("diagram", metavar="DIAGRAM", help="a file that holds an influence diagram")
    findings.declare_evidence(parser.add_argument_group("findings, and actions already taken"))
    add("--pessimistic", action="store_true", help="make the worst case as good as can be")
    add("--no-remember", action="store_true", help="a decision knows only what it observes")
    models.declare_limit(parser)


def run(options: Namespace) -> None:
    from credo import formats
    from credo.influence import InfluenceDiagram

    diagram = models.limited(InfluenceDiagram._of(formats.read_diagram(options.diagram)), options)
    solution = diagram.solve(
        findings.read_evidence(diagram, options),
        pessimistic=options.pessimistic,
        remember=not options.no_remember,
    )
    if options.json:
        import json

        print(json.dumps(_plain(solution), indent=2))
    else:
        print(solution)


def _plain(solution: "Solution") -> dict[str, Any]:
    cells = sum(len(policy) * (len(policy.given) + 2) for policy in solution.policy.values())
    if cells > MAX_JSON_CELLS:
        raise TooLarge(
            f"The policies have {cells:,} cells, and --json prints up to {MAX_JSON_CELLS:,}. "
            "Give evidence, or read them in Python."
        )
    facts = ["expected_utility", *["worst_case"] * solution.pessimistic]
    facts += ["pessimistic", "remember", "is_optimal", "order", "assumptions"]
    policies = {
        name: {"given": policy.given, "rules": [rule._asdict() for rule in policy]}
        for name, policy in solution.policy.items()
    }
    return {fact: getattr(solution, fact) for fact in facts} | {"policy": policies}
