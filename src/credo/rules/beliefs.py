"""The questions that a knowledge base and a bare JTMS both answer."""

from abc import ABC, abstractmethod

from credo import notebook
from credo.errors import DataError, not_among
from credo.rules.extensions import Conclusions, Extensions
from credo.rules.labels import IN, OUT, STATUSES, UNDECIDED
from credo.rules.program import Program
from credo.rules.reasons import Changes, Conflict, Why
from credo.rules.syntax import CONTRADICTION
from credo.rules.terms import Atom, is_internal, text_of
from credo.rules.tracing import Tracer


class Beliefs(ABC):
    _repr_html_ = notebook.html

    def __init__(self) -> None:
        self._program = Program()

    @property
    def _tracer(self) -> Tracer:
        return Tracer(self._program)

    @abstractmethod
    def _atom(self, text: str) -> Atom: ...

    def _ready(self) -> Program:
        """The program, for a question. A subclass may refuse to answer."""
        return self._program

    def status(self, atom: str) -> str:
        """One of "in", "out" and "undecided". What nothing supports is out."""
        return STATUSES[self._ready().label(self._atom(atom))]

    def beliefs(self, status: str = "in") -> frozenset[str]:
        """All atoms that are "in", or all that are "undecided"."""
        if status not in STATUSES[UNDECIDED:]:
            raise DataError(not_among(status, "choice", STATUSES[UNDECIDED:]))
        program, wanted = self._ready(), STATUSES.index(status)
        pairs = zip(program.grounder.atoms, program.graph.labels, strict=True)
        return frozenset(text_of(a) for a, label in pairs if label == wanted and not is_internal(a))

    def why(self, atom: str) -> Why:
        """The proof, with the defaults that it assumed. For an undecided atom, the cycle."""
        self._ready()
        return self._tracer.why(self._atom(atom))

    def why_not(self, atom: str) -> Why:
        """What blocks each rule for an atom. If it is in after all, its proof."""
        return self.why(atom)

    def conflicts(self) -> list[Conflict]:
        """The contradictions that hold now, each with what it rests on."""
        return list(map(self._tracer.conflict, self._ready().violated()))

    def extensions(self, *, seconds: float | None = None) -> Extensions:
        """The stable models as of now, each a set of atoms. They are found as they are read."""
        return Extensions(self._ready(), self.beliefs(), seconds)

    def conclusions(self, *, seconds: float | None = None) -> Conclusions:
        """What holds in every extension, and what in some, without listing them."""
        return self.extensions(seconds=seconds)._conclusions()

    def _changes(self, before: dict[int, int]) -> Changes:
        atoms, labels = self._program.grounder.atoms, self._program.graph.labels
        now: tuple[list[str], ...] = [], [], []
        conflicts = []
        for node in before:
            atom = atoms[node]
            if not is_internal(atom):
                now[labels[node]].append(text_of(atom))
            elif atom[0] is CONTRADICTION and labels[node] == IN:
                conflicts.append(self._tracer.conflict(node))
        came_in, went_out, undecided = (frozenset(now[label]) for label in (IN, OUT, UNDECIDED))
        return Changes(came_in, went_out, undecided, tuple(conflicts))
