"""Cutting a plan for all marginals down to the part that one question needs."""

import numpy as np

from credo.arrays import Codes, Flags, Integers
from credo.kernels.policy import helper, kernel


@helper
def _ancestors(scope_ends: Integers, scopes: Integers, codes: Codes, target: int) -> Flags:
    """The findings, the target, and all above them. Table i is variable i given its parents."""
    is_found, waiting, count = np.zeros(len(codes), np.bool_), np.empty(len(codes), np.int64), 0
    for variable in range(len(codes)):
        if codes[variable] >= 0 or variable == target:
            is_found[variable], waiting[count] = True, variable
            count += 1
    while count:
        count -= 1
        child = waiting[count]
        for k in range(scope_ends[child], scope_ends[child + 1]):
            if not is_found[scopes[k]]:
                is_found[scopes[k]], waiting[count] = True, scopes[k]
                count += 1
    return is_found


@helper
def _leader(leaders: Integers, variable: int) -> int:
    while leaders[variable] != variable:
        leaders[variable] = leaders[leaders[variable]]
        variable = leaders[variable]
    return variable


@helper
def _drop_islands(
    scope_ends: Integers,
    scopes: Integers,
    codes: Codes,
    target: int,
    has_zero: Flags,
    matters: Flags,
) -> None:
    """Findings cut the tables into islands. Away from the target, each only scales the answer.

    An island with a zero stays, since the findings may be impossible there.
    """
    leaders = np.arange(len(codes))
    for table in range(len(codes)):
        for k in range(scope_ends[table], scope_ends[table + 1] if matters[table] else 0):
            if codes[scopes[k]] < 0:
                leaders[_leader(leaders, scopes[k])] = _leader(leaders, table)
    stays = np.zeros(len(codes), np.bool_)
    for table in range(len(codes)):
        if matters[table] and (has_zero[table] or table == target):
            stays[_leader(leaders, table)] = True
    for table in range(len(codes)):
        matters[table] &= stays[_leader(leaders, table)]


@kernel("i8[:,::1](i8[:,::1], i8[::1], i8[::1], i8[::1], i2[::1], i8, i8, b1[::1])")
def narrow(
    steps: Integers,
    scope_ends: Integers,
    scopes: Integers,
    homes: Integers,
    codes: Codes,
    output: int,
    target: int,
    has_zero: Flags,
) -> Integers:
    """The steps that the table `output` still needs, once what cannot matter is taken out.

    A table is taken out by giving it home 0, the number 1, and its variable by fixing its state.
    With no `has_zero`, the total weight is wanted too, so only barren tables go.
    """
    matters = _ancestors(scope_ends, scopes, codes, target)
    if len(has_zero):
        _drop_islands(scope_ends, scopes, codes, target, has_zero, matters)
    for variable in range(len(codes)):
        if not matters[variable]:
            homes[variable], codes[variable] = 0, max(codes[variable], 0)
    for step in range(len(steps)):
        if homes[steps[step, 0]] == homes[steps[step, 1]] == 0 and steps[step, 2] != output:
            homes[steps[step, 2]] = 0

    is_needed, kept, first = np.zeros(len(homes), np.bool_), np.empty_like(steps), len(steps)
    is_needed[output] = True
    for step in range(len(steps) - 1, -1, -1):
        if is_needed[steps[step, 2]] and homes[steps[step, 2]]:
            first -= 1
            for role in range(3):
                is_needed[steps[step, role]], kept[first, role] = True, steps[step, role]
        else:
            homes[steps[step, 2]] = 0
    return kept[first:]
