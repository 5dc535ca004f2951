"""Evaluating for one case: a small plan as a circuit, and a large one table by table."""

import math

import numpy as np

from credo.arrays import Codes, Floats, Integers
from credo.kernels.policy import helper, kernel

_BLOCK = 256
_MOST_AXES = 192
_SIZE, _LEFT, _RIGHT, _OUT = 0, 1, 2, 3
SUMS, SUMS_OF_LOGS, MAXIMA_OF_LOGS = 0, 1, 2
_NEGLIGIBLE = -40.0  # A term whose log is this far below the total's does not change it.


@helper
def _normalise(results: Floats, ends: Integers) -> None:
    start = 0
    for end in ends:
        total = 0.0
        for k in range(start, end):
            total += results[k]
        for k in range(start, end):
            results[k] /= total
        start = end


@helper
def _leave_logs(results: Floats, ends: Integers) -> None:
    start = 0
    for end in ends:
        top = -np.inf
        for k in range(start, end):
            top = max(top, results[k])
        for k in range(start, end):
            results[k] = math.exp(results[k] - top)
        start = end


@kernel(
    "f8(u4[:,::1], u4[:,::1], u4[::1], i8[::1], f8[::1], i8, i8[::1], f8[::1], i2[::1], f8[::1])"
)
def run_circuit(
    sums: Integers,
    terms: Integers,
    outputs: Integers,
    sizes: Integers,
    scalars: Floats,
    slot_count: int,
    ends: Integers,
    likelihoods: Floats,
    codes: Codes,
    results: Floats,
) -> float:
    """Return P(evidence), and fill `results` with the posteriors that stop at `ends`."""
    work = np.empty(slot_count)
    for slot in range(len(scalars)):
        work[slot] = scalars[slot]
    indicator = 0
    for variable in range(len(sizes)):
        for state in range(sizes[variable]):
            is_allowed = (codes[variable] == state) | (codes[variable] < 0)
            work[len(scalars) + indicator] = likelihoods[indicator] * is_allowed
            indicator += 1
    k = np.uint64(0)
    for node in range(len(sums)):
        total = 0.0
        while k < sums[node, 1]:
            total += work[terms[k, 0]] * work[terms[k, 1]]
            k += np.uint64(1)
        work[sums[node, 0]] = total
    for output in range(len(results)):
        results[output] = work[outputs[output + 1]]
    _normalise(results, ends)
    return float(work[outputs[0]])


@helper
def _gather_axes(
    tables: Integers,
    scope_ends: Integers,
    scopes: Integers,
    strides: Integers,
    sizes: Integers,
    codes: Codes,
    axis_of: Integers,
    axes: Integers,
) -> int:
    """List a step's unobserved variables as rows of (size, stride in each table). Count them."""
    count = 0
    for role in range(_LEFT, _OUT + 1):
        table = tables[role - 1]
        for k in range(scope_ends[table + 1] - 1, scope_ends[table] - 1, -1):
            variable = scopes[k]
            if codes[variable] >= 0:
                continue
            axis = axis_of[variable]
            if axis >= count or axes[axis, 4] != variable:
                axis = axis_of[variable] = count
                axes[axis, _SIZE], axes[axis, 4] = sizes[variable], variable
                axes[axis, _LEFT] = axes[axis, _RIGHT] = axes[axis, _OUT] = 0
                count += 1
            axes[axis, role] = strides[k]
    return count


@helper
def _widen(offsets: Integers, count: int, axes: Integers, axis: int) -> int:
    """Repeat the first `count` offsets along one more axis."""
    for role in range(_LEFT, _OUT + 1):
        for step in range(1, axes[axis, _SIZE]):
            for k in range(count):
                offsets[role, step * count + k] = offsets[role, k] + step * axes[axis, role]
    return int(count * axes[axis, _SIZE])


@helper
def _add(total: float, term: float, is_max: bool) -> float:
    return max(total, term) if is_max else total + term


@helper
def _times(left: float, right: float, is_max: bool) -> float:
    return left + right if is_max else left * right


@helper
def _multiply_logs(
    work: Floats, bases: Integers, inner: Integers, length: int, middle: Integers, count: int
) -> None:
    for m in range(count):
        for k in range(length):
            term = work[bases[_LEFT] + middle[_LEFT, m] + inner[_LEFT, k]]
            term += work[bases[_RIGHT] + middle[_RIGHT, m] + inner[_RIGHT, k]]
            at = bases[_OUT] + middle[_OUT, m] + inner[_OUT, k]
            high, low = max(work[at], term), min(work[at], term)
            work[at] = high + math.log1p(math.exp(low - high)) if low - high > _NEGLIGIBLE else high


@helper
def _multiply(
    work: Floats,
    bases: Integers,
    scalar: int,
    inner: Integers,
    length: int,
    middle: Integers,
    count: int,
    is_max: bool,
) -> None:
    """The two innermost loops. The table `scalar` stays put while the inner one runs."""
    zero = -np.inf if is_max else 0.0
    for m in range(count):
        left = np.uint64(bases[_LEFT] + middle[_LEFT, m])
        right = np.uint64(bases[_RIGHT] + middle[_RIGHT, m])
        out = np.uint64(bases[_OUT] + middle[_OUT, m])
        if scalar == _OUT:
            total = zero
            for k in range(length):
                product = _times(
                    work[left + inner[_LEFT, k]], work[right + inner[_RIGHT, k]], is_max
                )
                total = _add(total, product, is_max)
            work[out] = _add(work[out], total, is_max)
        elif scalar:
            factor = work[left if scalar == _LEFT else right]
            if factor != zero:
                other, base = _LEFT + _RIGHT - scalar, right if scalar == _LEFT else left
                for k in range(length):
                    at = out + inner[_OUT, k]
                    product = _times(factor, work[base + inner[other, k]], is_max)
                    work[at] = _add(work[at], product, is_max)
        else:
            for k in range(length):
                product = _times(
                    work[left + inner[_LEFT, k]], work[right + inner[_RIGHT, k]], is_max
                )
                at = out + inner[_OUT, k]
                work[at] = _add(work[at], product, is_max)


@helper
def _contract(
    work: Floats,
    bases: Integers,
    axes: Integers,
    count: int,
    inner: Integers,
    middle: Integers,
    mode: int,
) -> None:
    # The inner loop takes the axes that one table lacks, choosing the table that lacks most.
    scalar, longest = 0, 1
    for role in range(_LEFT, _OUT + 1):
        lacking = 1
        for axis in range(count):
            lacking *= 1 if axes[axis, role] else axes[axis, _SIZE]
        if lacking > longest:
            scalar, longest = role, lacking

    # Axes with short strides go innermost. Those left over are counted through one by one.
    length = width = 1
    outer = 0
    for done in range(count):
        best, shortest = done, 1 << 62
        for axis in range(done, count):
            stride = max(axes[axis, _LEFT], axes[axis, _RIGHT], axes[axis, _OUT])
            if stride < shortest:
                best, shortest = axis, stride
        for column in range(4):
            axes[done, column], axes[best, column] = axes[best, column], axes[done, column]
        size = axes[done, _SIZE]
        if (scalar == 0 or axes[done, scalar] == 0) and length * size <= _BLOCK:
            length = _widen(inner, length, axes, done)
        elif width * size <= _BLOCK:
            width = _widen(middle, width, axes, done)
        else:
            for column in range(4):
                axes[outer, column] = axes[done, column]
            axes[outer, 4] = 0
            outer += 1

    while True:
        if mode == SUMS_OF_LOGS:
            _multiply_logs(work, bases, inner, length, middle, width)
        else:
            _multiply(work, bases, scalar, inner, length, middle, width, mode == MAXIMA_OF_LOGS)
        axis = 0
        while axis < outer and axes[axis, 4] == axes[axis, _SIZE] - 1:
            for role in range(_LEFT, _OUT + 1):
                bases[role] -= axes[axis, 4] * axes[axis, role]
            axes[axis, 4] = 0
            axis += 1
        if axis == outer:
            return
        axes[axis, 4] += 1
        for role in range(_LEFT, _OUT + 1):
            bases[role] += axes[axis, role]


@kernel(
    "UniTuple(f8, 2)(i8[:,::1], i8[::1], i8[::1], i8[::1], i8[::1], i2[::1], i8, i8[::1], i8[::1])"
)
def lay_out(
    steps: Integers,
    scope_ends: Integers,
    scopes: Integers,
    homes: Integers,
    sizes: Integers,
    codes: Codes,
    free: int,
    offsets: Integers,
    strides: Integers,
) -> tuple[float, float]:
    """Place each table for these findings. Returns the entries needed and the terms to compute.

    A table with a home (0 or more) lies there whole, and findings pick a slice of it. The others
    are packed from `free` on, without their observed axes. Home 0 is the number 1, broadcast.
    """
    needed, volumes = float(free), np.empty(len(homes))
    for table in range(len(homes)):
        stride, volume = int(homes[table] != 0), 1.0
        offsets[table] = homes[table] if homes[table] >= 0 else int(min(needed, 1e18))
        for k in range(scope_ends[table + 1] - 1, scope_ends[table] - 1, -1):
            variable = scopes[k]
            strides[k] = stride
            if codes[variable] < 0:
                stride *= sizes[variable]
                volume *= sizes[variable]
            elif homes[table] >= 0:
                offsets[table] += codes[variable] * stride
                stride *= sizes[variable]
        volumes[table] = volume
        needed += volume if homes[table] < 0 else 0
    terms, step_of = 0.0, np.full(len(sizes), -1)
    for step in range(len(steps)):
        left, right, volume = steps[step, 0], steps[step, 1], volumes[steps[step, 0]]
        for k in range(scope_ends[left], scope_ends[left + 1]):
            step_of[scopes[k]] = step
        for k in range(scope_ends[right], scope_ends[right + 1]):
            volume *= sizes[scopes[k]] if codes[scopes[k]] < 0 and step_of[scopes[k]] != step else 1
        terms += volume
    return needed, terms


@kernel(
    "f8(i8[:,::1], i8[::1], i8[::1], i8[::1], i2[::1], i8[::1], i8[::1],"
    " f8[::1], i8, i8[::1], i8, i8)"
)
def run_tables(
    steps: Integers,
    scope_ends: Integers,
    scopes: Integers,
    sizes: Integers,
    codes: Codes,
    offsets: Integers,
    strides: Integers,
    work: Floats,
    first_result: int,
    ends: Integers,
    total: int,
    mode: int,
) -> float:
    """Run steps of (left, right, out), then normalise the posteriors from `first_result` on.

    Returns the number in the table `total`, or if that is -1 the sum of the one posterior.
    """
    zero, results = 0.0 if mode == SUMS else -np.inf, work[first_result:]
    for k in range(ends[-1] if len(ends) else 0):
        results[k] = zero
    axis_of = np.zeros(len(sizes), np.int64)
    axes, bases = np.empty((_MOST_AXES, 5), np.int64), np.empty(4, np.int64)
    inner, middle = np.zeros((4, _BLOCK), np.uint32), np.zeros((4, _BLOCK), np.uint32)
    for step in range(len(steps)):
        count = _gather_axes(steps[step], scope_ends, scopes, strides, sizes, codes, axis_of, axes)
        for role in range(_LEFT, _OUT + 1):
            bases[role] = offsets[steps[step, role - 1]]
        if len(ends) == 0 or bases[_OUT] >= first_result + ends[-1]:
            entries = 1
            for axis in range(count):
                entries *= axes[axis, _SIZE] if axes[axis, _OUT] else 1
            fresh = work[bases[_OUT] : bases[_OUT] + entries]
            for k in range(entries):
                fresh[k] = zero
        _contract(work, bases, axes, count, inner, middle, mode)
    weight = work[offsets[total]] if total >= 0 else zero
    for k in range(ends[0] if total < 0 else 0):
        weight = weight + results[k] if mode == SUMS else np.logaddexp(weight, results[k])
    if mode != SUMS:
        _leave_logs(results, ends)
    _normalise(results, ends)
    return float(weight)
