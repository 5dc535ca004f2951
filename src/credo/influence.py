"""The public influence diagram: a thin face over `diagrams`."""

from collections.abc import Mapping
from typing import Any

from credo.arrays import Floats
from credo.diagrams.solution import Solution
from credo.diagrams.solver import DiagramSolver
from credo.errors import DataError, not_among, quoted
from credo.face import Face
from credo.inference.evidence import Evidence, read_evidence
from credo.model.appearance import Appearance
from credo.model.diagram import DiagramModel, Utility
from credo.model.diagram_definition import read_diagram
from credo.model.labels import Labels


class InfluenceDiagram(Face[DiagramModel]):
    """Chance variables, decisions and utilities. It never changes, and threads may share it.

    Chance variables are written as in a `Network`. A decision has `actions`, and `observes` what
    is known before it. The utilities add up, and higher is better:

    >>> diagram = InfluenceDiagram(
    ...     {
    ...         "rain": {"states": ["yes", "no"], "table": [0.25, 0.75]},
    ...         "go": {"actions": ["out", "home"], "observes": ["rain"]},
    ...     },
    ...     utilities={
    ...         "fun": {
    ...             "parents": ["go", "rain"],
    ...             "table": {"out": {"yes": -50, "no": 100}, "home": {"yes": 0, "no": 0}},
    ...         }
    ...     },
    ... )
    >>> solution = diagram.solve()
    >>> solution.expected_utility, solution.policy["go"].action({"rain": "yes"})
    (75.0, 'home')
    """

    __slots__ = ("_solver",)
    _solver: DiagramSolver

    def __init__(
        self, variables: Mapping[str, Mapping[str, Any]], utilities: Mapping[str, Mapping[str, Any]]
    ) -> None:
        self._hold(read_diagram(variables, utilities))

    def _helpers(self) -> dict[str, object]:
        return {"_solver": DiagramSolver(self._model, self.memory_limit)}

    def solve(
        self, evidence: Evidence = None, *, pessimistic: bool = False, remember: bool = True
    ) -> Solution:
        """The policies with the highest expected utility, or if `pessimistic` the best worst case.

        Every decision knows the `evidence`, which may include actions already taken. Unless
        `remember` is false, it also knows the earlier decisions and all that they observed.
        """
        conditions = read_evidence(self._model.variables, evidence)
        return self._solver.solve(conditions, bool(pessimistic), bool(remember))

    @property
    def decisions(self) -> tuple[str, ...]:
        """In the order in which they are taken."""
        return tuple(self.variables[decision] for decision in self._model.order)

    @property
    def utilities(self) -> tuple[str, ...]:
        return tuple(utility.name for utility in self._model.utilities)

    def parents(self, name: str, /) -> tuple[str, ...]:
        """What a chance variable or a utility depends on, or what a decision observes."""
        node = self._node(name)
        parents = node.parents if isinstance(node, Utility) else self._model.parents[node]
        return tuple(self.variables[parent] for parent in parents)

    def table(self, name: str, /) -> Floats:
        """A copy of a table: an axis for each parent, then one for a chance variable's states."""
        node = self._node(name)
        if isinstance(node, Utility):
            return node.table.copy()
        if node in self._model.observes:
            raise DataError(f"{quoted(name)} is a decision, so it has a policy and no table.")
        return self._model.network.conditionals[node].table(exact=False).copy()

    def appearance(self, name: str, /) -> Appearance:
        node = self._node(name)
        return (node if isinstance(node, Utility) else self._model.variables[node]).appearance

    def _node(self, name: str) -> int | Utility:
        names = self.variables + self.utilities
        position = Labels(names).find(name)
        if position is None:
            raise DataError(not_among(name, "name", names))
        count = len(self.variables)
        return position if position < count else self._model.utilities[position - count]
