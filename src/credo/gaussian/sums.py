"""Sums over the discrete variables, with the densities of numeric findings as further tables.

They run in logs, from the planner's plans, for many cases side by side. A finding that is forced,
as by a variance of 0, has a probability where others have a mere density, and so outweighs them
all. Such tables are complex: the imaginary part counts the forced findings, and only the terms with
the highest count enter a sum.
"""

from collections.abc import Sequence

import numpy as np

from credo.arrays import Array, Floats, Integers, shares
from credo.inference import numpy_runner
from credo.inference.plan import Plan
from credo.inference.semirings import LOGS, Semiring


def _counts(logs: Array) -> Floats:
    return np.where(logs.real > -np.inf, logs.imag, -1)


def _ranked_product(left: Array, right: Array) -> Array:
    result: Array = left[:, :, :1] + right[:, :1]
    for k in range(1, left.shape[2]):
        term = left[:, :, k : k + 1] + right[:, k : k + 1]
        lead = _counts(result) - _counts(term)
        both = np.logaddexp(result.real, term.real) + 1j * result.imag
        result = np.where(lead > 0, result, np.where(lead < 0, term, both))
    return result


_RANKED = Semiring(0.0, _ranked_product)


def log(table: Array) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(table.astype(float, copy=False)))


def at_codes(logs: Floats, codes: Integers) -> Floats:
    """The entries for each row's state of the last variable, and log 1 for a blank."""
    return np.concatenate([logs, np.zeros((*logs.shape[:-1], 1))], -1).take(codes, -1)


def run(plan: Plan, logs: Sequence[Array], cases: int) -> tuple[Array, list[Floats]]:
    """Each case's log total, and the plan's posteriors, which are 0 for an impossible case.

    The last axis of every table is the case. It may be of length 1 in those that all cases share.
    """
    is_ranked = any(table.dtype.kind == "c" for table in logs)
    wanted = [plan.scopes[output] for output in plan.outputs[1:]]
    if not is_ranked and len(wanted) == 1 and {*plan.scopes[: len(logs)]} - {()} == {*wanted}:
        return _in_one_table(logs, cases)
    case = len(plan.sizes)
    scopes = [(*scope, case) for scope in plan.scopes]
    wide = Plan(
        [*plan.sizes, cases], scopes, plan.input_count, plan.steps, plan.outputs, frozenset()
    )
    inputs = [
        t if t.shape[-1] == cases else np.broadcast_to(t, (*t.shape[:-1], cases)) for t in logs
    ]
    total, *parts = numpy_runner.run(wide, inputs, _RANKED if is_ranked else LOGS)
    return total, list(map(_normalised, parts))


def _in_one_table(logs: Sequence[Floats], cases: int) -> tuple[Floats, list[Floats]]:
    """Nothing is summed out where all tables are over the wanted scope, as in naive Bayes."""
    joint = np.zeros(np.broadcast_shapes((cases,), *(table.shape for table in logs)))
    for table in logs:
        joint += table
    posterior = _normalised(joint)
    top, share = (table.reshape(-1, cases).max(axis=0) for table in (joint, posterior))
    return top - np.log(np.maximum(share, 1e-300)), [posterior]


def _normalised(logs: Array) -> Floats:
    flat = logs.reshape(-1, logs.shape[-1])
    if flat.dtype.kind == "c":
        counts = _counts(flat)
        flat = np.where(counts == counts.max(axis=0), flat.real, -np.inf)
    return shares(flat, axis=0).reshape(logs.shape)
