"""What is to be explained, by position."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from credo.arguments import whole_number
from credo.decision.choice import Utilities
from credo.inference.evidence import Conditions, Evidence, read_evidence
from credo.model import Model


class Request(NamedTuple):
    target: int
    conditions: Conditions
    do: Mapping[int, int]
    against: int | None
    utilities: Utilities | None
    numbers: Sequence[float]
    seed: int


def read_request(
    model: Model,
    target: str,
    evidence: Evidence,
    against: object,
    stakes: tuple[Any, Any, object],
    do: Mapping[int, int],
    seed: int,
) -> Request:
    """`stakes` are the utilities, the costs and the cost of handing over. Each may be None."""
    variables = model.variables
    position = variables.position(target)
    rival = None if against is None else variables[position].position(against)
    seed = whole_number("A seed", seed, 0)
    payoffs, numbers = None, list[float]()
    if any(stake is not None for stake in stakes):
        from credo.decision.case import read_case
        from credo.decision.reading import read_utilities

        utilities, costs, hand_over = stakes
        payoffs = read_utilities(utilities, variables, position, costs, hand_over)
        evidence, numbers = read_case(payoffs, variables, evidence)
    return Request(position, read_evidence(variables, evidence), do, rival, payoffs, numbers, seed)
