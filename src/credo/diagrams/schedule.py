"""The stages that solve a diagram. All are planned, and their memory checked, before any runs."""

import math
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple

from credo.diagrams.problem import Problem
from credo.diagrams.relevance import Graph, Part, findings_in
from credo.diagrams.stage import BYTES_AN_ENTRY, Stage
from credo.errors import TooLarge, counted, located, quoted
from credo.inference.planner import byte_size, too_large
from credo.model.factors import Scope

MOST_GUESSES = 5_000
MOST_WORK = 500_000_000  # For all guesses together, in multiplications: a few seconds.


class Schedule(NamedTuple):
    """`opening` settles some decisions for good. With full memory, that is all of them.

    If others are left, either every policy of the `guessed` ones is tried, with `closing` to settle
    the rest, or else `updates` improve one policy at a time. `total` gives the whole's worth.
    """

    opening: list[Stage]
    guessed: dict[int, Scope]
    closing: list[Stage]
    updates: dict[int, Stage]
    total: Stage

    @property
    def stages(self) -> list[Stage]:
        return [*self.opening, *self.closing, *self.updates.values(), self.total]


def make_schedule(
    problem: Problem, pessimistic: bool, remember: bool, memory_limit: int
) -> Schedule:
    scheduler = _Scheduler(problem, pessimistic, remember, memory_limit)
    schedule = scheduler.with_memory() if remember else scheduler.without_memory()
    # A policy's actions are kept, and beside them its values or its table of probabilities.
    stages = schedule.stages
    memory = max(stage.memory for stage in stages) + sum(8 * stage.entries for stage in stages)
    if memory > memory_limit:
        raise too_large(memory, memory_limit)
    return schedule


class _Scheduler:
    def __init__(
        self, problem: Problem, pessimistic: bool, remember: bool, memory_limit: int
    ) -> None:
        self.problem, self.pessimistic, self.memory_limit = problem, pessimistic, memory_limit
        self.remember, self.graph = remember, Graph(problem, remember)
        self.open = list(problem.decisions)

    def with_memory(self) -> Schedule:
        model = self.problem.model
        history: list[int] = []
        moments = {}
        for decision in model.order:
            history += self.problem.open_part((*model.observes[decision], decision))
            moments[decision] = len(history)
        stages = []
        for decision in reversed(self.problem.decisions):
            parts = self.graph.parts(decision, history[: moments[decision]], self.pessimistic)
            stages.append(self._settle(decision, parts))
        return Schedule(stages, {}, [], {}, self._total())

    def without_memory(self) -> Schedule:
        opening = self._settle_the_independent()
        before = deepcopy(self.graph), list(self.open)
        with suppress(TooLarge):
            if schedule := self._by_guessing(opening):
                return schedule
        self.graph, self.open = before
        updates = {d: self._stage(d, self._parts(d)) for d in reversed(self.open)}
        return Schedule(opening, {}, [], updates, self._total())

    def _by_guessing(self, opening: list[Stage]) -> Schedule | None:
        sizes, parents = self.graph.sizes, self.graph.parents

        def bits(decision: int) -> float:
            situations = math.prod(sizes[v] for v in parents[decision])
            return math.log2(sizes[decision]) * min(situations, MOST_GUESSES)

        guessed: dict[int, Scope] = {}
        closing: list[Stage] = []
        while self.open:
            decision = min(self.open, key=bits)
            guessed[decision] = parents[decision]
            if sum(map(bits, guessed)) > math.log2(MOST_GUESSES):
                return None
            self.open.remove(decision)
            closing += self._settle_the_independent()
        total = self._total()
        work = 2 ** sum(map(bits, guessed)) * sum(stage.cost for stage in (*closing, total))
        is_too_slow = guessed and work > MOST_WORK
        return None if is_too_slow else Schedule(opening, guessed, closing, {}, total)

    def _settle_the_independent(self) -> list[Stage]:
        """Settle decisions whose best policy is the same whatever the other open ones do, and
        drop observations that cannot help (Lauritzen and Nilsson, 2001)."""
        stages, has_changed = [], True
        while has_changed:
            has_changed = False
            for decision in self.open[::-1]:
                parts = self._parts(decision)
                given = findings_in(parts, decision)
                has_changed |= given != self.graph.parents[decision]
                self.graph.observe_only(decision, given)
                if all(set(part.tables).isdisjoint(self.open) for part in parts):
                    stages.append(self._settle(decision, parts))
                    has_changed = True
        return stages

    def _parts(self, decision: int) -> list[Part]:
        return self.graph.parts(decision, self.graph.parents[decision], self.pessimistic)

    def _settle(self, decision: int, parts: list[Part]) -> Stage:
        stage = self._stage(decision, parts)
        self.graph.replace(stage.utilities, stage.given)
        self.open.remove(decision)
        return stage

    def _stage(self, decision: int, parts: list[Part]) -> Stage:
        name = quoted(self.problem.model.variables.names[decision])
        given = findings_in(parts, decision)
        memory = BYTES_AN_ENTRY * math.prod(self.graph.sizes[v] for v in (decision, *given))
        if memory > self.memory_limit:
            forget = ", use limited memory (remember=False, or --no-remember)" * self.remember
            raise TooLarge(
                f"The best action for {name} depends on {counted(len(given), 'finding')}. Its "
                f"table needs {byte_size(memory)}, and the limit is {byte_size(self.memory_limit)}."
                f" Let decisions observe less{forget}, or raise the limit (with_memory_limit, or "
                "--memory-limit)."
            )
        with located(f"The decision {name}"):
            return Stage(self.graph, decision, parts, self.pessimistic, self.memory_limit)

    def _total(self) -> Stage:
        parts = self.graph.parts(None, (), self.pessimistic)
        return Stage(self.graph, None, parts, self.pessimistic, self.memory_limit)
