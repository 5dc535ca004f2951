"""From the scopes of some tables to a plan. Planning never sees a number in a table."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from credo.errors import DataError, TooLarge, quoted
from credo.inference.ordering import elimination_order
from credo.inference.plan import Plan, Step
from credo.inference.tree import Tree
from credo.model.factors import Scope, holders_of

_TERMS_A_MOVE = 600  # One move of the search takes about a fifth of the time of this many terms.
_FEWEST_SWEEPS, _MOST_MOVES = 50, 40_000_000
_MOST_MOVES_ON_A_GUESS = 4_000_000
_WORTH_LOADING = 200_000_000
_MOVES_A_VARIABLE = 600  # What a greedy order takes, in the same currency.
_HOPELESS = 1 << 14  # No search has been seen to shrink a plan by this factor.


def make_plan(
    sizes: Sequence[int],
    scopes: Sequence[Scope],
    wanted: Sequence[Scope],
    memory_limit: int,
    runs: float = 0,
    maximised: frozenset[int] = frozenset(),
) -> Plan:
    """Plan the total of the tables' product, and its marginal on each wanted scope.

    One wanted scope may be anything. Each of several must lie within one table.
    The search takes time in proportion to the work of `runs` runs. At 0 it loads no compiled code,
    unless one run outweighs that. With `maximised`, the outputs are the maxima's operands.
    """
    keep = wanted[0] if len(wanted) == 1 else ()
    holders = Counter(chain(keep, *scopes))
    is_mixed = bool(maximised) and not maximised.issuperset(holders)
    # A table of ones gives a lone variable a partner to be removed with. It also keeps a maximised
    # variable alive until all sums are done.
    lone = [v for v, count in holders.items() if count == 1 or (is_mixed and v in maximised)]
    leaves = [*scopes, *((variable,) for variable in lone)] or [()]
    order, cost = elimination_order(sizes, leaves, [*keep, *maximised])
    if cost > memory_limit * _HOPELESS:
        raise too_large(8 * cost, memory_limit)
    runs = max(runs, int(cost > min(_WORTH_LOADING, memory_limit)))
    # Annealing only refines a tree, so a third of the search goes to finding a good start.
    attempt = 1
    while (
        3 * attempt * len(holders) * _MOVES_A_VARIABLE < _moves_worth(cost, runs) and attempt < 50
    ):
        rival = elimination_order(sizes, leaves, [*keep, *maximised], attempt)
        order, cost = rival if rival[1] < cost else (order, cost)
        attempt += 1
    tree = Tree(sizes, leaves, keep)
    tree.eliminate(order)
    if not is_mixed:
        tree = _improved(tree, runs)
    plan = _Writer(tree, order).plan(len(scopes), wanted, maximised)
    if plan.memory > memory_limit:
        raise too_large(plan.memory, memory_limit)
    return plan


def too_large(memory: int, memory_limit: int) -> TooLarge:
    return TooLarge(
        f"An exact answer needs about {byte_size(memory)} of memory, and the limit is "
        f"{byte_size(memory_limit)}. Observe more variables, ask about fewer, or raise the limit "
        "(with_memory_limit, or --memory-limit)."
    )


def or_estimate(error: TooLarge) -> TooLarge:
    """The refusal of a question that a sampler could answer."""
    return TooLarge(
        f'{error} For an estimate with its error, use method="guided" (--method guided).'
    )


def byte_size(count: int) -> str:
    power = int(math.log10(max(count, 1)))
    units = ("bytes", "kB", "MB", "GB", "TB")
    if power // 3 >= len(units):
        return f"10^{power} bytes"
    return f"{float(f'{count / 1000 ** (power // 3):.3g}'):g} {units[power // 3]}"


def read_byte_size(limit: int | str) -> int:
    size = re.fullmatch(r"(?i)\s*(\d{1,15}(?:\.\d+)?)\s*([kmgt]?)b?\s*", str(limit))
    if not size:
        raise DataError(f'A memory limit is a size such as "8 GB", not {quoted(limit)}.')
    return int(float(size[1]) * 1000 ** " kmgt".index(size[2].lower() or " "))


def _improved(tree: Tree, runs: float) -> Tree:
    """Search in rounds of growing length, for as long as the work left is worth it."""
    steps = max(len(tree.pairs), 1)
    sweeps, moves = _FEWEST_SWEEPS, _FEWEST_SWEEPS * steps
    while steps > 2 and moves <= _moves_worth(tree.cost, runs):
        tree = tree.annealed(sweeps, seed=sweeps)
        sweeps *= 3
        moves += sweeps * steps
    return tree


def _moves_worth(cost: int, runs: float) -> float:
    """The first run is certain. The number of further ones is a guess, so it buys less."""
    guessed = min(cost * runs / _TERMS_A_MOVE, _MOST_MOVES_ON_A_GUESS)
    return max(guessed, min(cost / _TERMS_A_MOVE, _MOST_MOVES)) if runs else 0


class _Writer:
    """Spells a tree out as steps, with a backward pass if several marginals are wanted."""

    def __init__(self, tree: Tree, order: Sequence[int]) -> None:
        self.tree = tree
        self.first = len(tree.leaves)
        self.rank = {variable: position for position, variable in enumerate(order)}
        # One table of ones totals the kept variables, or seeds the backward pass.
        self.ones = self.first
        self.scopes = [*tree.leaves, tree.keep]
        self.steps: list[Step] = []

    def plan(self, input_count: int, wanted: Sequence[Scope], maximised: frozenset[int]) -> Plan:
        tree = self.tree
        for scope, (left, right), terms in zip(
            tree.scopes[self.first :], tree.pairs, tree.terms, strict=True
        ):
            # One order of axes for all results keeps runs of entries contiguous.
            axes = tuple(sorted(scope, key=self.rank.__getitem__))
            self._step(self._number(left), self._number(right), axes, terms)
        root = self._number(len(tree.scopes) - 1)
        size = tree.entries(tree.keep)
        outputs = [self._step(root, self.ones, (), size)]
        if len(wanted) == 1:
            outputs.append(self._step(root, self.ones, tree.keep, size))
        elif wanted:
            outputs += self._backward(wanted)
        for table, (left, right, _) in enumerate(self.steps if maximised else (), self.ones + 1):
            if maximised.intersection(self.scopes[left]).difference(self.scopes[table]):
                outputs += [left, right]
        return Plan(tree.sizes, self.scopes, input_count, self.steps, outputs, maximised)

    def _number(self, table: int) -> int:
        return table + (table >= self.first)

    def _step(self, left: int, right: int, scope: Scope, terms: int) -> int:
        self.steps.append(Step(left, right, terms))
        self.scopes.append(scope)
        return len(self.scopes) - 1

    def _backward(self, wanted: Sequence[Scope]) -> list[int]:
        """A table times the total's derivative by it is a marginal (Darwiche, 2003)."""
        tree = self.tree
        root = len(tree.scopes) - 1
        served: dict[int, list[int]] = {}
        for position, table in enumerate(self._sources(wanted)):
            served.setdefault(table, []).append(position)
        needed = set(served)
        for table, (left, right) in enumerate(tree.pairs, self.first):
            if left in needed or right in needed:
                needed.add(table)

        outputs = [0] * len(wanted)
        derivatives = {root: self.ones}
        for table in range(root, -1, -1):
            if table in needed and table >= self.first:
                pair, terms = tree.pairs[table - self.first], tree.terms[table - self.first]
                for operand, other in (pair, pair[::-1]):
                    if operand in needed:
                        scope = self.scopes[self._number(operand)]
                        derivatives[operand] = self._step(
                            derivatives[table], self._number(other), scope, terms
                        )
            for position in served.get(table, ()):
                size = tree.entries(tree.scopes[table])
                outputs[position] = self._step(
                    self._number(table), derivatives[table], wanted[position], size
                )
        return outputs

    def _sources(self, wanted: Sequence[Scope]) -> list[int]:
        """For each wanted scope, the table that gives its marginal most cheaply."""
        tree = self.tree
        prices = [tree.entries(scope) for scope in tree.scopes]
        for pair, terms in zip(tree.pairs, tree.terms, strict=True):
            for operand in pair:
                # The derivatives by results are mostly needed anyway.
                prices[operand] += terms if operand < self.first else 0
        holders = holders_of(tree.scopes, sorted(range(len(prices)), key=prices.__getitem__))
        return [
            next(table for table in holders[scope[-1]] if tree.scopes[table].issuperset(scope))
            if scope
            else len(prices) - 1
            for scope in wanted
        ]
