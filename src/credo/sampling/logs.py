"""Small tables of logs, in which a zero is only ever a true zero."""

from collections.abc import Sequence

import numpy as np

from credo.arrays import Floats
from credo.model.factors import Factor, Scope


def _aligned(factor: Factor, scope: Scope) -> Floats:
    """The table with its axes as in `scope`, and of length 1 where it lacks the variable."""
    own, table = factor
    shape = [table.shape[own.index(v)] if v in own else 1 for v in scope]
    return table.transpose([own.index(v) for v in scope if v in own]).reshape(shape)


def log_product(factors: Sequence[Factor], scope: Scope, sizes: Sequence[int]) -> Floats:
    product = np.zeros([sizes[variable] for variable in scope])
    for factor in factors:
        product += _aligned(factor, scope)
    return product
