"""Searching for stable models with clingo. It is given numbers only, and never any text."""

import math
import time
from collections.abc import Callable, Container, Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from credo.errors import DataError, ModelError
from credo.rules.labels import IN, OUT, Reason
from credo.rules.program import Program
from credo.rules.syntax import CONTRADICTION

if TYPE_CHECKING:
    from clingo import Backend, Model, SolveResult, Symbol

_SECONDS_BETWEEN_CHECKS = 0.05  # Ctrl-C is noticed only between waits.


class Residue(NamedTuple):
    """A justification over the open nodes. A constraint has no head."""

    head: int | None
    ins: list[int]
    outs: list[int]
    reason: Reason


def could_hold(
    program: Program, ins: Iterable[int], outs: Iterable[int], is_open: Container[int]
) -> bool:
    labels = program.graph.labels
    return all(n in is_open or labels[n] == IN for n in ins) and all(
        n in is_open or labels[n] == OUT for n in outs
    )


def residues(program: Program, open_nodes: Iterable[int]) -> list[Residue]:
    """What is left of the open nodes' justifications, once every other node has its label."""
    graph, is_open, found = program.graph, dict.fromkeys(open_nodes), []
    for node in is_open:
        head = None if program.grounder.atoms[node][0] is CONTRADICTION else node
        for justification in graph.justifications[node]:
            _, ins, outs, reason = justification
            if not could_hold(program, ins, outs, is_open):
                continue
            if graph.weigher and graph.weigher.is_weighed([justification]):
                raise ModelError(
                    f"{program.text(node)} has a certainty factor, so it cannot also be undecided "
                    f"or rest on an assumable. See: {reason.text}"
                )
            open_ins, open_outs = ([n for n in nodes if n in is_open] for nodes in (ins, outs))
            found.append(Residue(head, open_ins, open_outs, reason))
    return found


class Clock:
    """The seconds of searching that are left."""

    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and not (isinstance(seconds, Real) and seconds > 0):
            raise DataError(f"A time limit is a number of seconds above 0, not {seconds!r}.")
        self.left = math.inf if seconds is None else float(seconds)


class Solver:
    """Models are read as sets of the nodes in `shown`."""

    def __init__(self, clock: Clock, shown: Iterable[int], *options: str) -> None:
        import clingo

        self.control = clingo.Control(["--warn=none", *options])
        self.settings: Any = self.control.configuration.solve
        self.core: Sequence[int] = ()
        self._clock = clock
        self._nodes = {clingo.Function("n", [clingo.Number(node)]): node for node in shown}
        self._atoms: dict[int, int]
        with self.control.backend() as backend:
            self._atoms = {node: backend.add_atom(symbol) for symbol, node in self._nodes.items()}

    def atom(self, backend: "Backend", node: int) -> int:
        if node not in self._atoms:
            self._atoms[node] = backend.add_atom()
        return self._atoms[node]

    def parts(self, backend: "Backend", residue: Residue) -> tuple[list[int], list[int]]:
        """The head and the body."""
        head, ins, outs, _ = residue
        body = [self.atom(backend, n) for n in ins] + [-self.atom(backend, n) for n in outs]
        return [] if head is None else [self.atom(backend, head)], body

    def add(self, rules: Iterable[Residue]) -> None:
        with self.control.backend() as backend:
            for residue in rules:
                backend.add_rule(*self.parts(backend, residue))

    def nodes_of(self, symbols: Iterable["Symbol"]) -> frozenset[int]:
        return frozenset(map(self._nodes.__getitem__, symbols))

    def read(self, model: "Model") -> frozenset[int]:
        return self.nodes_of(model.symbols(shown=True))

    def solve(
        self, on_model: Callable[["Model"], Any] | None = None, assumptions: Sequence[int] = ()
    ) -> "SolveResult | None":
        """None if the time ran out."""
        clock, start = self._clock, time.monotonic()
        if clock.left <= 0:
            return None
        try:
            with self.control.solve(assumptions, on_model, async_=True) as handle:
                while not handle.wait(min(_SECONDS_BETWEEN_CHECKS, clock.left)):
                    if time.monotonic() - start >= clock.left:
                        return None
                result: SolveResult = handle.get()
                self.core = handle.core() if result.unsatisfiable and assumptions else ()
                return result
        finally:
            clock.left -= time.monotonic() - start
