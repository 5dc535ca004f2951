"""Extensions (stable models), what they agree on, and which rules clash when there is none.

Only the undecided atoms go to the solver: those that are in or out are so in every extension.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from credo.errors import TooLarge, listing, notice
from credo.rules.labels import UNDECIDED
from credo.rules.program import Program
from credo.rules.reasons import Instance, lines_of
from credo.rules.rewriting import NEGATION_LAW
from credo.rules.solver import Clock, Solver, residues
from credo.rules.terms import is_internal
from credo.rules.tracing import Tracer

MAX_EXTENSIONS = 100_000
_MOST_ATOMS_LISTED = 2_000_000
_NOTHING: frozenset[str] = frozenset()


def _no_extension(clash: tuple[Instance, ...]) -> str:
    return lines_of(["There is no extension. These clash:", *(f"  {rule}" for rule in clash)])


class Conclusions(NamedTuple):
    """`sceptical` atoms are in every extension, and `credulous` ones in some. With no extension,
    both are empty and `clash` names the rules.

    If time ran out, both hold what was proved, and the `maybe_` sets what was not yet ruled out.
    """

    sceptical: frozenset[str]
    credulous: frozenset[str]
    clash: tuple[Instance, ...] = ()
    is_complete: bool = True
    maybe_sceptical: frozenset[str] = _NOTHING
    maybe_credulous: frozenset[str] = _NOTHING

    def __str__(self) -> str:
        if self.clash:
            return _no_extension(self.clash)
        groups = {"In every extension": self.sceptical}
        if self.is_complete:
            groups["In some but not all"] = self.credulous - self.sceptical
        else:
            groups["In some"] = self.credulous - self.sceptical
            groups["Time ran out. Not ruled out for every extension"] = self.maybe_sceptical
            groups["Not ruled out for some"] = self.maybe_credulous
        return "\n".join(f"{k}: {listing(sorted(v)) or 'nothing'}" for k, v in groups.items())


class Extensions(Sequence[frozenset[str]]):
    """Only as many are searched for as are read. Later tells and retracts do not affect them."""

    def __init__(self, program: Program, believed: frozenset[str], seconds: float | None) -> None:
        labels, atoms = program.graph.labels, program.grounder.atoms
        undecided = [node for node, label in enumerate(labels) if label == UNDECIDED]
        self._believed, self._clock = believed, Clock(seconds)
        self._names = {n: program.text(n) for n in undecided if not is_internal(atoms[n])}
        self._residues = residues(program, undecided)
        violated = program.violated()
        self._conflict = Tracer(program).conflict(violated[0]) if violated else None
        self._most = min(MAX_EXTENSIONS, 100 + _MOST_ATOMS_LISTED // (len(self._names) + 1))
        self._found: list[frozenset[int]] = []
        self._is_exhausted = self._conflict is not None
        self._has_timed_out = False

    @cached_property
    def _solver(self) -> Solver:
        solver = Solver(self._clock, self._names)
        solver.add(self._residues)
        return solver

    def _has(self, count: int) -> bool:
        """Search for that many. Each search starts anew, so no thread waits between readings."""
        while len(self._found) < count and not (self._is_exhausted or self._has_timed_out):
            if len(self._found) > self._most:
                raise TooLarge(
                    f"There are more than the limit of {self._most:,} extensions of this size. "
                    "Read the first few, or ask for the conclusions."
                )
            self._search(min(max(count, 4 * len(self._found)), self._most + 1))
        return len(self._found) >= count

    def _search(self, count: int) -> None:
        solver, models = self._solver, []
        solver.settings.models, solver.settings.enum_mode = count, "auto"
        result = solver.solve(lambda model: models.append(solver.read(model)))
        self._found = list(dict.fromkeys([*self._found, *models]))
        self._is_exhausted = bool(result and result.exhausted)
        self._has_timed_out = result is None
        if self._has_timed_out:
            notice(f"Time ran out after {len(self._found):,} extensions. More are not ruled out.")

    def _texts(self, nodes: Any) -> frozenset[str]:
        return frozenset(map(self._names.__getitem__, nodes))

    def __getitem__(self, position: Any) -> Any:
        is_slice = isinstance(position, slice)
        first, end = (position.start or 0, position.stop) if is_slice else (position, position + 1)
        self._has(end if end is not None and min(first, end) >= 0 else self._most + 2)
        if is_slice:
            return [self._believed | self._texts(nodes) for nodes in self._found[position]]
        return self._believed | self._texts(self._found[position])

    def __iter__(self) -> Iterator[frozenset[str]]:
        position = 0
        while self._has(position + 1):
            yield self[position]
            position += 1

    def __len__(self) -> int:
        self._has(self._most + 2)
        return len(self._found)

    def __bool__(self) -> bool:
        return self._has(1)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Sequence) else NotImplemented

    def __repr__(self) -> str:
        return f"<Extensions: {len(self._found):,} found{' so far' * (not self._is_exhausted)}>"

    def __str__(self) -> str:
        return self._described(10)

    def _described(self, most: int) -> str:
        if self.clash:
            return _no_extension(self.clash)
        shown = [", ".join(sorted(self._texts(nodes))) for nodes in self._first(most)]
        lines = [f"In each: {listing(sorted(self._believed)) or 'nothing'}"] * bool(shown)
        lines += [f"Extension {k}: {text or 'nothing more'}" for k, text in enumerate(shown, 1)]
        if len(self._found) > most:
            lines.append("There are more.")
        elif self._has_timed_out:
            lines.append("Time ran out, and more are not ruled out.")
        return lines_of(lines)

    def _first(self, count: int) -> list[frozenset[int]]:
        self._has(count + 1)
        return sorted(self._found[:count], key=lambda nodes: sorted(self._texts(nodes)))

    @property
    def is_complete(self) -> bool:
        """False once the time has run out."""
        return not self._has_timed_out

    @cached_property
    def clash(self) -> tuple[Instance, ...]:
        """If there is no extension, rules that rule one out between them."""
        if conflict := self._conflict:
            own = [conflict.constraint] * (conflict.constraint.rule != NEGATION_LAW)
            facts = [Instance(f"{fact}.", "", fact) for fact in conflict.facts]
            rules = {rule[:2]: rule for rule in (*own, *conflict.rules)}
            return tuple(rules.values() or facts or [conflict.constraint])
        return () if self._has(1) or self._has_timed_out else self._core()

    def _core(self) -> tuple[Instance, ...]:
        """A rule that is switched off may still fire, but need not. So none can do harm then."""
        solver = Solver(self._clock, ())
        switches: dict[tuple[str, str], int] = {}
        with solver.control.backend() as backend:
            for residue in self._residues:
                rule = residue.reason.text, residue.reason.place
                if rule not in switches:
                    switches[rule] = backend.add_atom()
                    backend.add_rule([switches[rule]], choice=True)
                head, body = solver.parts(backend, residue)
                backend.add_rule(head, [*body, switches[rule]])
                if head:
                    backend.add_rule(head, body, choice=True)
        needed: list[int] = []
        untried = list(switches.values())
        while untried and (result := solver.solve(None, needed + untried[:-1])):
            last = untried.pop()
            if result.satisfiable:
                needed.append(last)
            else:
                core = set(solver.core)
                untried = [switch for switch in untried if switch in core]
        kept = {*needed, *untried}
        return tuple(Instance(*rule, "") for rule, switch in switches.items() if switch in kept)

    def _conclusions(self) -> Conclusions:
        everything = self._believed | self._texts(self._names)
        if not self._has(1):
            if self._has_timed_out:
                return Conclusions(_NOTHING, _NOTHING, (), False, everything, everything)
            return Conclusions(_NOTHING, _NOTHING, self.clash)
        in_all, is_all_known = self._consequences("cautious")
        in_some, is_some_known = self._consequences("brave")
        in_all, in_some = in_all & self[0], in_some | self[0]
        sceptical = in_all if is_all_known else self._believed
        maybe_credulous = _NOTHING if is_some_known else everything - in_some
        is_complete = is_all_known and is_some_known
        if not is_complete:
            notice("Time ran out, so there may be more conclusions than were proved.")
        return Conclusions(sceptical, in_some, (), is_complete, in_all - sceptical, maybe_credulous)

    def _consequences(self, mode: str) -> tuple[frozenset[str], bool]:
        """The intersection or the union of the extensions seen, and whether that is final."""
        solver = self._solver
        latest: dict[str, Any] = {}
        solver.settings.models, solver.settings.enum_mode = 0, mode
        result = solver.solve(lambda model: latest.update(symbols=model.symbols(shown=True)))
        nodes = solver.nodes_of(latest["symbols"]) if latest else self._found[0]
        return self._believed | self._texts(nodes), result is not None
