"""The public kinds of network, and the ways to get one."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Self

# NumPy comes first: from deep in a chain of imports, it takes CPython 3.11 a third longer.
from credo.arrays import Floats

# isort: split
from credo import formats
from credo.errors import ModelError
from credo.files import Path
from credo.inference.answers import ParameterCount, Verdict
from credo.inference.engine import MEMORY_LIMIT
from credo.inference.evidence import Evidence
from credo.model.definition import has_continuous, read_markov, read_network
from credo.model.directed import DirectedModel
from credo.model.undirected import UndirectedModel
from credo.questions import Names, has_no_normal
from credo.uses import Uses

if TYPE_CHECKING:
    from credo.learning.counting import Batches


class Network(Uses[DirectedModel]):
    """A Bayesian network. It never changes, and threads may share it.

    Each variable has its `states`, its `parents` if any, and a `table` with one row for each
    combination of their states:

    >>> net = Network({
    ...     "rain": {"states": ["yes", "no"], "table": [0.2, 0.8]},
    ...     "wet": {
    ...         "states": ["yes", "no"],
    ...         "parents": ["rain"],
    ...         "table": {"yes": [0.8, 0.2], "no": [0.1, 0.9]},
    ...     },
    ... })
    >>> round(net.query("rain", evidence={"wet": "yes"})["yes"], 3)
    0.667

    A continuous variable has `normal` instead: see docs/continuous.md.
    """

    __slots__ = ()

    def __new__(cls, variables: Mapping[str, Mapping[str, Any]]) -> Self:
        return object.__new__(_with_continuous() if has_continuous(variables) else cls)

    def __init__(self, variables: Mapping[str, Mapping[str, Any]]) -> None:
        self._hold(read_network(variables))

    @classmethod
    def _of(cls, model: Any, memory_limit: int = MEMORY_LIMIT) -> Self:
        network = object.__new__(cls if isinstance(model, DirectedModel) else _with_continuous())
        network._hold(model, memory_limit)
        return network

    @property
    def continuous(self) -> tuple[str, ...]:
        """The variables that are continuous."""
        return ()

    def normal(self, variable: str) -> dict[str, Any]:
        """A continuous variable's intercept, slopes and variance, by its parents' states."""
        raise has_no_normal(self.variables[self._position(variable)])

    def parents(self, variable: str) -> tuple[str, ...]:
        return tuple(self.variables[p] for p in self._model.parents[self._position(variable)])

    def table(self, variable: str) -> Floats:
        """A copy of the variable's table: an axis for each parent, then one for its own states."""
        return self._model.conditionals[self._position(variable)].table(exact=False).copy()

    def d_separated(self, first: Names, second: Names, *, given: Names = ()) -> Verdict:
        """Whether the graph alone makes them independent. If not, the verdict has an open path."""
        from credo.inference.independence import d_separation

        return d_separation(self._model, *self._groups(first, second, given))

    def parameter_count(self) -> ParameterCount:
        free = sum(conditional.free_parameters for conditional in self._model.conditionals)
        return ParameterCount(free, math.prod(self._model.variables.sizes) - 1)

    def merge(self, *others: "Network", tables: Mapping[str, Any] | None = None) -> "Network":
        """One network with all their arcs. The error names any `tables` that it needs from you."""
        from credo.model.merging import merge

        if not all(isinstance(other, Network) for other in others):
            raise ModelError("Only Bayesian networks can be merged.")
        merged = merge([network._model for network in (self, *others)], tables or {})
        return self._of(merged, self.memory_limit)

    def fit(
        self,
        table: Any,
        *,
        smoothing: float | None = None,
        prior: float = 0,
        weights: Any = None,
        unknown: str = "refuse",
        max_iterations: int | None = None,
    ) -> "Network":
        """A new network with the same graph, and tables learned from every row of `table`.

        `smoothing` is the count added to each entry: 1 is Laplace's rule and 0 is none. With
        `prior`, each row of this network's tables counts as that many cases. With neither, one case
        is spread over each row. Blanks call for EM, which runs until it settles.
        """
        return self._fitted(self._cases(table, weights, unknown), smoothing, prior, max_iterations)

    def thin_rows(self, table: Any, *, fewer_than: float = 5, weights: Any = None) -> Any:
        """A pandas frame of the tables' rows that few cases of `table` show, fewest first."""
        import pandas as pd

        from credo.learning.checks import thin_rows

        rows = thin_rows(self._model, self._cases(table, weights, "blank"), fewer_than)
        return pd.DataFrame(rows, columns=["variable", "given", "cases"])

    def _fitted(
        self,
        cases: "Batches",
        smoothing: float | None,
        prior: float,
        max_iterations: int | None,
    ) -> "Network":
        from credo.learning.parameters import fit, imagined_counts

        imagined, limit = imagined_counts(self._model, smoothing, prior), self.memory_limit
        return self._of(fit(self._model, cases, imagined, max_iterations, limit).model, limit)

    def _cases(self, table: Any, weights: Any, unknown: str) -> "Batches":
        from credo.learning.reading import cases_of
        from credo.tables.opening import open_table

        return cases_of(open_table(table, self.variables), self._model.variables, weights, unknown)

    def _kept_cases(self, source: Any, weights: Any, unknown: str) -> tuple[Any, "Batches", int]:
        """Cases that can be read again, their discrete part, and the count of their rows."""
        from credo.tables.remote import Remote

        cases: Any = self._cases(source, weights, unknown)
        if isinstance(source, Remote):
            return cases, cases, source.row_count
        held = list(cases)
        return held, held, sum(codes.shape[1] for codes, _ in held)


@cache
def _with_continuous() -> Any:
    """The class of networks with continuous variables, which others need not wait to import."""
    from credo.gaussian.face import Continuous

    return type("Network", (Continuous, Network), {"__slots__": ("_hybrid",)})


class MarkovNetwork(Uses[UndirectedModel]):
    """A distribution in proportion to a product of tables, called factors.

    >>> net = MarkovNetwork(
    ...     {"a": ["up", "down"], "b": ["up", "down"]},
    ...     [{"variables": ["a", "b"], "table": {"up": [3, 1], "down": [1, 3]}}],
    ... )
    >>> net.probability("a=up", evidence={"b": "up"}, exact=True)
    Fraction(3, 4)
    """

    __slots__ = ()

    def __init__(
        self, variables: Mapping[str, Sequence[str]], factors: Sequence[Mapping[str, Any]]
    ) -> None:
        self._hold(read_markov(variables, factors))

    @classmethod
    def from_table(cls, table: Any, *, weights: str | None = None) -> "MarkovNetwork":
        """A joint or frequency table: a column for each variable, and one of weights.

        Name the `weights` column unless it is called probability, count, frequency or weight.
        """
        from credo.formats.joint import read_joint

        return cls._of(read_joint(table, weights))

    def log_partition(self, evidence: Evidence = None) -> float:
        """The natural log of the factors' product, summed over all that the evidence allows."""
        return self._solver.log_weight(self._conditions(evidence), self._setting(None))


def load(path: Path) -> Any:
    """Read a network. Unlike `credo.load`, it refuses a file that holds another kind of model."""
    model = formats.read(path)
    return MarkovNetwork._of(model) if isinstance(model, UndirectedModel) else Network._of(model)


def read_uai_evidence(path: Path) -> dict[str, str]:
    """Read a UAI evidence file, for a model from a UAI file."""
    from credo.formats.uai import read_evidence

    return read_evidence(path)
