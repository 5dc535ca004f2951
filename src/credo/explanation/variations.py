"""What a case would look like with some of its findings withdrawn or changed."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from credo.arrays import Floats, Integers, log_of, log_sum
from credo.errors import TooLarge
from credo.explanation.absences import Spread, spread
from credo.explanation.case import AS_FOUND, WITHDRAWN, Case
from credo.explanation.packs import Pack, packs_for
from credo.inference.findings import Sliced
from credo.model.factors import Scope

TERMS_A_PART = 100_000_000  # What one part of an explanation may spend: about a second.
MOST_TERMS = 1_500_000_000  # Where even the least that it needs is more, it is refused.
MOST_TERMS_ASIDE = 300_000_000  # The same for conflicts, fit and changes.
SAFE_SHARE = 1e-50  # A smaller posterior may have lost digits to underflow.
_LOWEST_LOG = -1e300  # It stands in for -inf where that would be subtracted from itself.
_TERMS_A_PLANNED_TABLE = 5_000
_PROBES = 8


class Game(NamedTuple):
    """Findings whose effect does not depend on any others, given the kept variables.

    `table` has the log weights for every subset, if that was affordable. `vary` finds them for any
    codes of the members, and `terms` is its work for each variation.
    """

    members: list[int]
    table: Floats | None
    vary: Callable[[Integers], Floats]
    terms: Callable[[], int]

    def __call__(self, codes: Integers) -> Floats:
        if self.table is not None and codes.max(initial=0) <= AS_FOUND:
            return self.table[codes @ (1 << np.arange(len(self.members)))]
        if not self.members:
            return self.vary(codes[:1]).repeat(len(codes), axis=0)
        rows = np.ascontiguousarray(codes).view(f"V{codes.itemsize * codes.shape[1]}")[:, 0]
        _, firsts, positions = np.unique(rows, return_index=True, return_inverse=True)
        return self.vary(codes[firsts])[positions]

    def ends(self) -> Floats:
        """With none of the members, and with all."""
        if self.table is not None:
            return self.table[[0, -1]]
        return self(np.repeat([[WITHDRAWN], [AS_FOUND]], len(self.members), axis=1))

    @property
    def affordable(self) -> int:
        return TERMS_A_PART // self.terms()


class Variations:
    """Calling it with codes as [variation, finding] gives log P(findings, kept states).

    The kept variables' states are one flat axis. A soft finding's largest weight counts as 1.
    """

    def __init__(self, case: Case, kept: Scope, may_spread: bool = True) -> None:
        self.case, self.kept, self.count = case, kept, len(case.clues)
        packs = packs_for(case.engine, kept, tuple([clue.variable for clue in case.clues]))
        self._is_sliced, self._spread = not packs, None
        if may_spread and (not packs or any(pack.is_heavy for pack in packs)):
            self._spread = _spread_out(case, kept)
            self._is_sliced = not packs or self._spread is not None
        if self._is_sliced:
            self.games = [Game(list(range(self.count)), None, self._sliced, self._subset_terms)]
        else:
            self.games = list(map(self._game, packs))
        ends = np.add.reduce([game.ends() for game in self.games])
        self._log_total = max(float(log_sum(ends[0])), _LOWEST_LOG)
        self.prior: Floats = ends[0] - self._log_total
        self.found: Floats = ends[1] - self._log_total

    def __call__(self, codes: Integers) -> Floats:
        logs = np.full((len(codes), len(self.prior)), -self._log_total)
        for game in self.games if len(codes) else ():
            logs += game(codes[:, game.members])
        return logs

    @cached_property
    def alone(self) -> Floats:
        """With each finding by itself."""
        logs = np.empty((self.count, len(self.prior)))
        is_possible = self.prior > -math.inf
        for game in self.games:
            size = len(game.members)
            if game.table is None:
                own = game(np.eye(size + 1, size, -1, np.int32))
            else:
                own = game.table[[0, *(1 << bit for bit in range(size))]]
            logs[game.members] = own[1:] + (self.prior - np.where(is_possible, own[0], 0))
        return logs

    @property
    def affordable(self) -> int:
        """How many variations are worth trying in a search."""
        terms = self._sliced_terms if self._is_sliced else self._subset_terms()
        return TERMS_A_PART // (terms + 20 * self.count + len(self.prior))

    def check_aside(self, variations: int) -> None:
        """Refuse a lesser part before it starts, if it would hold up the whole explanation."""
        if self.count and not self._spread:
            terms = sum(len(game.members) * game.terms() for game in self.games) // self.count
            _check_work(variations, terms, MOST_TERMS_ASIDE)

    def codes(self, count: int, code: int) -> Integers:
        return np.full((count, self.count), code, np.int32)

    def states(self, outcome: int | np.integer) -> dict[int, int]:
        """The kept variables' states at this place on the flat axis."""
        shape = [self.case.engine.factors.sizes[variable] for variable in self.kept]
        return dict(zip(self.kept, map(int, np.unravel_index(outcome, shape)), strict=True))

    def _game(self, pack: Pack) -> Game:
        clues = self.case.clues

        def vary(codes: Integers) -> Floats:
            _check_work(len(codes), pack.terms, MOST_TERMS)
            return pack.vary(clues, codes)

        return Game(pack.members, pack.every_subset(clues), vary, lambda: pack.terms)

    def _subset_terms(self) -> int:
        if self._spread:
            return self._spread[0]._subset_terms()
        return self._sliced_terms if self._is_sliced else sum(game.terms() for game in self.games)

    def _sliced(self, codes: Integers) -> Floats:
        size = self.case.engine.factors.entries(self.kept)
        logs = np.full((len(codes), size), np.nan)
        if self._spread:
            variations, parts = self._spread
            logs = parts.logs(codes, variations, size)
        left = np.flatnonzero(np.isnan(logs).any(axis=1))
        if len(left) > 2:  # The prior and the posterior need no estimate.
            _check_work(len(left), self._terms_for(codes[left]), MOST_TERMS)
        for row in left:
            logs[row] = self._by_own_plan(codes[row].tolist())
        return logs

    def _by_own_plan(self, codes: list[int]) -> Floats:
        engine = self.case.engine
        log_total, posterior = engine.solve(self.case.findings(codes), (self.kept,))
        logs = log_total + log_of(posterior)
        # Only a run for the outcome itself tells an impossible one from a very unlikely one.
        for outcome in np.flatnonzero((posterior < SAFE_SHARE) & (log_total > -math.inf)):
            if not any(codes) or self._with_no_findings[outcome] > -math.inf:
                logs[outcome] = engine.solve(self.case.findings(codes, self.states(outcome)), ())[0]
        return logs

    @cached_property
    def _with_no_findings(self) -> Floats:
        return self._by_own_plan([WITHDRAWN] * self.count)

    def _terms_for(self, codes: Integers) -> int:
        """A finding or two reach few tables, so they cost far less than the whole case."""
        if np.count_nonzero(codes != WITHDRAWN, axis=1).max() > 2:
            return self._sliced_terms
        probes = codes[:: -(-len(codes) // _PROBES)].tolist()
        return sum(map(self._own_terms, probes)) // len(probes)

    @cached_property
    def _sliced_terms(self) -> int:
        # Half of the findings can cost far more than all, since fewer variables are sliced out.
        whole, half = [AS_FOUND] * self.count, [k % 2 for k in range(self.count)]
        return max(self._own_terms(whole), self._own_terms(half))

    def _own_terms(self, codes: list[int]) -> int:
        engine = self.case.engine
        sliced = Sliced(engine.factors, self.case.findings(codes), self.kept)
        return engine.plan(sliced, (self.kept,)).cost + len(sliced.tables) * _TERMS_A_PLANNED_TABLE


def _spread_out(case: Case, kept: Scope) -> tuple[Variations, Spread] | None:
    if (parts := spread(case, kept)) is None:
        return None
    is_affordable = packs_for(case.engine, kept, tuple(clue.variable for clue in parts.case.clues))
    return (Variations(parts.case, kept, may_spread=False), parts) if is_affordable else None


def _check_work(variations: int, terms: int, most: int) -> None:
    if variations > 2 and variations * terms > most:
        raise TooLarge(
            f"It would take {variations:,} variations of the case, of about {terms:,} "
            f"multiplications each. The limit is {most:,} in all. Give fewer findings."
        )


def first_best(scores: Floats, rounding: Floats | float = 1e-12) -> Integers:
    """Along the last axis. Rounding must not decide between scores that tie."""
    best: Integers = (scores >= scores.max(axis=-1, keepdims=True) - rounding).argmax(axis=-1)
    return best
