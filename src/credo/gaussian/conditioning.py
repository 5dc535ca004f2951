"""Some continuous variables given the values of others, for each combination of discrete states.

Each variable is written as a constant, plus multiples of the known values, plus multiples of
independent standard noises. A finding pins down one direction among the noises. Working with these
square roots of covariances keeps variances from going negative, and shows when one is exactly 0.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from credo.arrays import Array, Flags, Floats, Integers
from credo.errors import ModelError, TooLarge, counted, listing
from credo.inference.planner import byte_size
from credo.model.factors import Scope
from credo.model.hybrid import HybridModel

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_WELL_CONDITIONED = 1e-4  # The least share of a finding's spread that earlier ones may leave it.
FARTHEST = 1e12  # In standard deviations. Further out, floats cannot tell two means apart.
LOWEST_LOG = -(FARTHEST**2) / 2
AGREEMENT = 1e-12  # How closely, for its size, a value must match the one that is forced on it.
LARGEST_SQUARE = 1e280
_LEAST_LEFT = 1e-13  # Of a standard deviation. Below this, rounding would swamp what is left.
_ROUNDING = 2e-14
_COPIES = 8  # Of the matrix of all variables, at the peak.


class Block(NamedTuple):
    """Continuous variables, parents first. All their other parents are among the `known`.

    Those that are `known` themselves are findings. `scope` has their open discrete parents.
    """

    members: Scope
    known: Scope
    scope: Scope

    def values(self, known: Mapping[int, float]) -> Floats:
        """One case, as [known variable, case]."""
        return np.array([known[v] for v in self.known], float)[:, None]


class Weights(NamedTuple):
    """For each [combination, case], the log density of the findings less the case's `offset`.

    Where findings can be forced, `logs` is complex: see `sums`. `errors` are the standard scores as
    [combination, finding, case].
    """

    logs: Array
    offsets: Floats
    errors: Floats


def check_size(model: HybridModel, block: Block, memory_limit: int) -> int:
    """The bytes that conditioning the block takes."""
    count = model.combinations(block.scope)
    members = len(block.members)
    memory = 8 * _COPIES * count * members * (1 + len(block.known) + members)
    if memory > memory_limit:
        switches = listing((model.columns.names[v] for v in block.scope), 10)
        mixture = f", in a mixture over the states of {switches}," if block.scope else ""
        raise TooLarge(
            f"An exact answer for {counted(members, 'linked continuous variable')}{mixture} needs "
            f"about {byte_size(memory)} of memory, and the limit is {byte_size(memory_limit)}. "
            "Observe more variables, ask about fewer, or raise the limit "
            "(with_memory_limit, or --memory-limit)."
        )
    return memory


def places(model: HybridModel, axes: Scope, scope: Scope, fixed: Mapping[int, int]) -> Integers:
    """For each combination of `scope`, its place in a flat table over `axes`."""
    sizes, strides, stride = model.columns.sizes, {}, 1
    for v in reversed(axes):
        strides[v], stride = stride, stride * sizes[v]
    found = np.array([sum(strides[v] * fixed[v] for v in axes if v in fixed)], np.intp)
    for v in scope:
        found = (found[:, None] + np.arange(sizes[v]) * strides.get(v, 0)).ravel()
    return found


class Conditioning:
    """All that does not depend on the values. The first axis of each array is the combination."""

    def __init__(self, model: HybridModel, block: Block, fixed: Mapping[int, int]) -> None:
        self.block, known = block, {v: k for k, v in enumerate(block.known)}
        self.hidden = tuple(v for v in block.members if v not in known)
        self.findings = tuple(v for v in block.members if v in known)
        self._seen = [known[v] for v in self.findings]
        with np.errstate(over="ignore", invalid="ignore"):
            rows, sizes, sds = _expanded(model, block, fixed)
        if not np.abs(rows).max() < 1e150:
            names = listing((model.normal_names[v] for v in block.members[::-1]), 5)
            raise ModelError(f"The means or variances of {names} grow too large to compute.")
        width = 1 + len(known)
        is_seen = np.array([v in known for v in block.members])
        self._expected, self._prior = rows[:, is_seen, :width], rows[:, ~is_seen, :width]
        self._sizes = sizes[:, is_seen]
        noises, loose = rows[:, is_seen, width:], rows[:, ~is_seen, width:]
        basis, self._whitening, spreads = _orthonormal(noises, sds[:, is_seen] == 0)
        self._is_forced = spreads == 0
        self._can_be_forced = bool(self._is_forced.any())
        logs = np.log(np.where(self._is_forced, 1, spreads)) + LOG_ROOT_TWO_PI * ~self._is_forced
        self._log_scales = -logs.sum(axis=1, keepdims=True)

        self._gains = loose @ basis.mT
        self.noises = loose - self._gains @ basis
        self.noises -= self.noises @ basis.mT @ basis  # What rounding left along the findings.
        self.variances = _squares(self.noises)
        has_exact, before = (sds == 0).any(axis=1, keepdims=True), _squares(loose)
        self.variances[has_exact & (self.variances <= _ROUNDING**2 * before)] = 0
        is_lost = (sds[:, is_seen] > 0) & (spreads**2 < _LEAST_LEFT**2 * _squares(noises))
        if is_lost.any() or (~has_exact & (self.variances < _LEAST_LEFT**2 * before)).any():
            names = listing((model.normal_names[v] for v in self.findings), 5)
            raise ModelError(
                f"The findings for {names} shrink a standard deviation over {1 / _LEAST_LEFT:g} "
                "times, which floats cannot follow. Make the vaguest variables less vague."
            )

    def weigh(self, values: Floats) -> Weights:
        """`values` is [known variable, case]."""
        with np.errstate(over="ignore"):
            expected = self._expected[..., :1]
            if len(values) > 1:
                expected = expected + self._expected[..., 1:] @ values
            errors = values[self._seen] - expected
            errors = self._whitening * errors if len(self._seen) == 1 else self._whitening @ errors
            squares = errors * errors
        np.minimum(squares, LARGEST_SQUARE, out=squares)
        if self._can_be_forced:
            is_forced = self._is_forced[..., None]
            sizes = self._sizes[..., :1] + self._sizes[..., 1:] @ np.abs(values)
            slack = AGREEMENT * (np.abs(self._whitening) @ (sizes + np.abs(values[self._seen])))
            is_impossible = (is_forced & (np.abs(errors) > slack)).any(axis=1, keepdims=True)
            errors = np.where(is_forced, 0, errors)
            squares = np.where(is_impossible, np.inf, np.where(is_forced, 0, squares))
        least = lowered(squares)
        logs = squares[:, 0] if len(self._seen) == 1 else squares.sum(axis=1)
        logs *= -0.5
        logs += self._log_scales
        if self._can_be_forced:
            logs = logs + 1j * self._is_forced.sum(axis=1)[:, None]
        return Weights(logs, -0.5 * least.sum(axis=0), errors)

    def means(self, values: Floats, errors: Floats) -> Floats:
        """As [combination, hidden variable, case]."""
        means: Floats = self._prior[..., :1] + self._prior[..., 1:] @ values + self._gains @ errors
        return means


def lowered(squares: Floats) -> Floats:
    """Take out each finding's best score, so that a wild one cannot drown the others."""
    least: Floats = squares.min(axis=0)
    least[least == np.inf] = 0
    squares -= least
    return least


def _squares(rows: Floats) -> Floats:
    squares: Floats = np.einsum("...i,...i", rows, rows)
    return squares


def _expanded(
    model: HybridModel, block: Block, fixed: Mapping[int, int]
) -> tuple[Floats, Floats, Floats]:
    """Each member in terms of 1, the known values and the noises; if some are exact, the size of
    the terms that went into its part without noise; and its own noise's standard deviation."""
    members, known, scope = block
    count, width = model.combinations(scope), 1 + len(known)
    rows = np.zeros((count, len(members), width + len(members)))
    sizes, sds = np.zeros((count, len(members), width)), np.empty((count, len(members)))
    column, row_of = {v: 1 + k for k, v in enumerate(known)}, {v: k for k, v in enumerate(members)}
    normals = [model.normals[member] for member in members]
    places_of = {s: places(model, s, scope, fixed) for s in {n.switches for n in normals}}
    for k, normal in enumerate(normals):
        sds[:, k] = normal.variances.take(places_of[normal.switches])
    has_exact = not np.sqrt(sds, out=sds).all()
    for k, normal in enumerate(normals):
        row, own = rows[:, k], places_of[normal.switches]
        row[:, 0] = normal.intercepts.take(own)
        slopes = normal.slopes.reshape(normal.variances.size, -1).take(own, axis=0)
        for parent, slope in zip(normal.parents, slopes.T, strict=True):
            if parent in column:
                row[:, column[parent]] = slope
        if has_exact:
            sizes[:, k], noise_size = np.abs(row[:, :width]), np.zeros(count)
        for parent, slope in zip(normal.parents, slopes.T[..., None], strict=True):
            if parent in column:
                continue
            above = row_of[parent]
            row += (term := slope * rows[:, above])
            if has_exact:
                inherited, term = np.abs(slope) * sizes[:, above], np.abs(term)
                sizes[:, k] += np.where(sds[:, [above]] == 0, inherited, term[:, :width])
                noise_size += term[:, width:].max(axis=1)
        if has_exact:  # Noises that cancel must leave nothing.
            is_rounding = np.abs(row[:, width:]).max(axis=1) <= _ROUNDING * noise_size
            row[is_rounding & (sds[:, k] == 0), width:] = 0
        row[:, width + k] = sds[:, k]
    return rows, sizes, sds


def _orthonormal(noises: Floats, is_exact: Flags) -> tuple[Floats, Floats, Floats]:
    """For each finding: what is new in its noise, as a unit vector; the weights of the findings
    that give that; and its standard deviation given the earlier ones, 0 if they force its value."""
    count, findings, _ = noises.shape
    lengths = np.sqrt(_squares(noises))
    if findings > 1:
        basis, triangle = np.linalg.qr(noises.mT)
        spreads = np.abs(triangle.diagonal(axis1=1, axis2=2))
        if (spreads > _WELL_CONDITIONED * lengths).all():
            return basis.mT, np.linalg.inv(triangle).mT, spreads
    basis, spreads = noises.copy(), np.zeros((count, findings))
    whitening = np.tile(np.eye(findings), (count, 1, 1))
    for k in range(findings):
        new, weights = basis[:, k : k + 1], whitening[:, k : k + 1]
        for _ in range(2 if k else 0):  # Gram-Schmidt, which is accurate when done twice.
            shares = new @ basis[:, :k].mT
            new -= shares @ basis[:, :k]
            weights -= shares @ whitening[:, :k]
        left = np.sqrt(_squares(new[:, 0]))
        size = (np.abs(weights[:, 0]) * lengths).sum(axis=1)
        is_forced = (left == 0) | (is_exact[:, k] & (left <= _ROUNDING * size))
        spreads[:, k], new[is_forced] = np.where(is_forced, 0, left), 0
        divisor = np.where(is_forced, 1, left)[:, None, None]
        new /= divisor
        weights /= divisor
    return basis, whitening, spreads
