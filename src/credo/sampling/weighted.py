"""Samplers of independent cases with weights: direct, rejection and likelihood weighting."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from credo.arrays import Codes, Flags, Floats, log_of
from credo.model.factors import Factor, Scope
from credo.sampling.problem import Problem
from credo.sampling.program import Program, Step, scorer

_CELLS_A_BATCH = 1 << 20


class Sampler(Protocol):
    def batch(self, first: int, count: int) -> tuple[Codes, Floats]:
        """The cases numbered from `first`, and the logs of their weights."""


def batch_size(problem: Problem) -> int:
    """It depends on the model alone, so that threads change nothing."""
    return min(4096, max(256, _CELLS_A_BATCH // len(problem.sizes)))


def keys(seed: np.random.SeedSequence, count: int) -> list[np.uint64]:
    """New keys for the kernels' random numbers."""
    return list(seed.spawn(1)[0].generate_state(count, np.uint64))


def forward(problem: Problem, families: Sequence[Factor]) -> Program:
    return Program(problem.sizes, (Step(family[0][-1:], [family]) for family in families))


class Weighting:
    """Draw what is not observed, and weigh by the findings' likelihood. No weight exceeds 1."""

    def __init__(
        self, problem: Problem, wanted: Sequence[Scope], seed: np.random.SeedSequence
    ) -> None:
        self._problem, (self._key,) = problem, keys(seed, 1)
        needed = problem.needed_for(wanted)
        self._forward = forward(problem, problem.families(needed - problem.fixed.keys()))
        likelihoods = [
            (problem.sliced.open_part(scope), table[problem.sliced.cut(scope)])
            for scope, table in problem.families(needed & problem.fixed.keys())
        ]
        if any(table.max() == -np.inf for _, table in likelihoods):
            raise problem.impossible()
        scaled = [(scope, table - table.max()) for scope, table in likelihoods]
        self._weights = scorer(problem.sizes, [*scaled, *problem.soft_findings])

    def batch(self, first: int, count: int) -> tuple[Codes, Floats]:
        codes = self._problem.started(count)
        self._forward.draw(codes, self._key, first)
        return codes, self._weights.score(codes)


class Rejection:
    """Draw everything, and keep the cases that agree with the findings."""

    def __init__(
        self, problem: Problem, wanted: Sequence[Scope], seed: np.random.SeedSequence
    ) -> None:
        self._problem, (self._key, self._coin) = problem, keys(seed, 2)
        self._forward = forward(problem, problem.families(problem.needed_for(wanted)))
        agreement = [
            ((variable,), log_of(np.eye(1, problem.sizes[variable], state)[0]))
            for variable, state in problem.fixed.items()
        ]
        self._weights = scorer(problem.sizes, [*agreement, *problem.soft_findings])

    def batch(self, first: int, count: int) -> tuple[Codes, Floats]:
        codes = self._problem.started(count)
        self._forward.draw(codes, self._key, first)
        is_kept = kept(self._weights.score(codes), self._coin, first)
        return codes, np.where(is_kept, 0.0, -np.inf)


def kept(log_weights: Floats, key: np.uint64, first: int) -> Flags:
    """Keep each case with a chance equal to its weight."""
    return np.random.default_rng([int(key), first]).random(len(log_weights)) < np.exp(log_weights)
