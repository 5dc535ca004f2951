"""Distributions and estimates, for a person and for --json."""

import math
from collections.abc import Sequence
from typing import Any

from credo.errors import printable


def shown(title: str, distribution: Any) -> list[str]:
    return [printable(title), str(distribution)]


def described(answer: Any) -> Any:
    """An estimate's probabilities never stand bare, as exact ones do."""
    if not hasattr(answer, "standard_error"):
        return answer
    return {"estimate": answer, "standard_error": answer.standard_error, **_facts(answer)}


def described_joint(names: Sequence[str], joint: Any) -> Any:
    cells = [
        {"states": dict(zip(names, key, strict=True)), "probability": p} for key, p in joint.items()
    ]
    if not hasattr(joint, "standard_error"):
        return cells
    for cell, error in zip(cells, joint.standard_error.values(), strict=True):
        cell["standard_error"] = error
    return {"estimate": cells, **_facts(joint)}


def _facts(estimate: Any) -> dict[str, Any]:
    names = ("method", "samples", "seed", "effective_sample_size", "r_hat", "is_reliable", "doubt")
    facts = {name: getattr(estimate, name) for name in names}
    return facts | {"r_hat": None} if estimate.r_hat == math.inf else facts
