"""Reading the best assignment from the tables that a run with maxima of logs left behind."""

import numpy as np

from credo.arrays import Codes, Floats, Integers
from credo.kernels.policy import kernel


@kernel("i2[::1](i8[:,::1], i8[::1], i8[::1], i8[::1], i2[::1], i8[::1], i8[::1], f8[::1])")
def walk_back(
    steps: Integers,
    scope_ends: Integers,
    scopes: Integers,
    sizes: Integers,
    codes: Codes,
    offsets: Integers,
    strides: Integers,
    work: Floats,
) -> Codes:
    """Every variable's state. From the last step to the first, each chooses those it removed."""
    states = codes.copy()
    removed = np.empty(len(sizes), np.int64)
    for step in range(len(steps) - 1, -1, -1):
        count, settings = 0, 1
        for k in range(scope_ends[steps[step, 0]], scope_ends[steps[step, 0] + 1]):
            if states[scopes[k]] < 0:
                removed[count] = scopes[k]
                settings *= sizes[scopes[k]]
                count += 1
        best, top = 0, -np.inf
        # The last turn puts the best setting back.
        for turn in range(settings + 1 if count else 0):
            rest = turn if turn < settings else best
            for k in range(count - 1, -1, -1):
                rest, states[removed[k]] = divmod(rest, sizes[removed[k]])
            score = 0.0
            for side in range(2):
                table = steps[step, side]
                at = offsets[table]
                for k in range(scope_ends[table], scope_ends[table + 1]):
                    at += states[scopes[k]] * strides[k] if codes[scopes[k]] < 0 else 0
                score += work[at]
            if score > top:
                best, top = turn, score
    return states
