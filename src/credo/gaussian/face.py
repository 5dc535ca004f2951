"""What a `Network` is when it has continuous variables.

Every public method that is not written here is refused by name, including any added later.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, NoReturn

from credo.arrays import Floats
from credo.errors import DataError, ImpossibleEvidence
from credo.gaussian.evidence import NOTHING, Case
from credo.gaussian.solver import HybridSolver
from credo.inference.answers import Distribution, Marginals, Verdict
from credo.inference.evidence import Evidence, Likelihood
from credo.inference.solver import METHODS
from credo.model.directed import DirectedModel
from credo.model.factors import Scope
from credo.model.hybrid import HybridModel
from credo.model.hybrid_definition import normal_definition, read_hybrid
from credo.questions import Intervention, Names, Questions, has_no_normal

if TYPE_CHECKING:
    from credo.gaussian.sampling import HybridCases

_INHERITED = (
    "appearance",
    "to_networkx",
    "to_pgmpy",
    "to_pyagrum",
    "markov_blanket",
    "memory_limit",
    "with_memory_limit",
    "fit",
    "save",
    "sample",
    "sample_batches",
)


def _refusing(name: str) -> Callable[..., NoReturn]:
    def refuse(self: "Continuous", *_: object, **__: object) -> NoReturn:
        raise self._model.refusal(name)

    return refuse


class Continuous(Questions[Any]):
    """Stands in front of `Network` in a class that has both as its bases."""

    __slots__ = ()
    _hybrid: HybridSolver
    _model: HybridModel

    def __init_subclass__(cls) -> None:
        for name in set(dir(cls)).difference(vars(Continuous), _INHERITED):
            if not name.startswith("_"):
                refuse, is_property = _refusing(name), isinstance(getattr(cls, name), property)
                setattr(cls, name, property(refuse) if is_property else refuse)

    def __init__(self, variables: Mapping[str, Mapping[str, Any]]) -> None:
        self._hold(read_hybrid(variables))

    def _helpers(self) -> dict[str, object]:
        return {"_hybrid": HybridSolver(self._model, self.memory_limit)}

    def __reduce__(self) -> tuple[Any, ...]:
        network: Any = type(self).__bases__[-1]
        return network._of, (self._model, self.memory_limit)

    @property
    def _solver(self) -> NoReturn:  # type: ignore[override]
        raise self._model.refusal()

    @property
    def variables(self) -> tuple[str, ...]:
        return self._model.names

    @property
    def continuous(self) -> tuple[str, ...]:
        return self._model.normal_names

    def states(self, variable: str) -> tuple[str, ...]:
        return self._model.columns.states[self._model.discrete_position(variable, "states")]

    def table(self, variable: str) -> Floats:
        position = self._model.discrete_position(variable, "table")
        assert self._model.discrete
        return self._model.discrete.conditionals[position].table(exact=False).copy()

    def normal(self, variable: str) -> dict[str, Any]:
        model = self._model
        if (position := self._position(variable) - model.first_normal) < 0:
            raise has_no_normal(variable)
        rows: dict[str, Any] = normal_definition(model, model.normals[position], False)["normal"]
        return rows

    def parents(self, variable: str) -> tuple[str, ...]:
        family = self._model.families[self._position(variable)]
        return tuple(self._model.columns.names[parent] for parent in family[:-1])

    def d_separated(self, first: Names, second: Names, *, given: Names = ()) -> Verdict:
        from credo.inference.independence import d_separation

        graph = DirectedModel(self._model.columns, [f[:-1] for f in self._model.families], [])
        return d_separation(graph, *self._groups(first, second, given))

    def query(
        self,
        variable: Names,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        method: str = METHODS[0],
        exact: bool = False,
        samples: int | None = None,
        precision: float | None = None,
        seconds: float | None = None,
        seed: int | None = None,
    ) -> Any:
        self._check_settings(method, exact, samples, precision, seconds, seed)
        model, (case, acts) = self._model, self._case(evidence, do)
        scope: Scope
        keys: Iterable[object]
        if isinstance(variable, str):
            if (position := self._position(variable)) >= model.first_normal:
                asked = (position - model.first_normal,)
                return self._hybrid.posteriors(case, acts, (), asked).mixtures[0]
            scope, keys = (position,), model.columns.states[position]
        else:
            scope = self._scope(variable)
            for position in scope:
                model.discrete_position(model.columns.names[position], "A joint query")
            self._check_joint(scope)
            keys = product(*(model.columns.states[v] for v in scope))
        (table,) = self._hybrid.posteriors(case, acts, (scope,), ()).tables
        return Distribution(zip(keys, table.tolist(), strict=True))

    def marginals(
        self,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        method: str = METHODS[0],
        exact: bool = False,
        samples: int | None = None,
        precision: float | None = None,
        seconds: float | None = None,
        seed: int | None = None,
    ) -> dict[str, Any]:
        self._check_settings(method, exact, samples, precision, seconds, seed)
        model = self._model
        wanted, asked = tuple(zip(range(model.first_normal))), tuple(range(len(model.normals)))
        tables, mixtures = self._hybrid.posteriors(*self._case(evidence, do), wanted, asked)
        answers = Marginals.fromkeys(model.names)
        for variable, table in zip(model.columns, tables, strict=False):
            answers[variable.name] = Distribution(zip(variable.states, table.tolist(), strict=True))
        answers.update(zip(model.normal_names, mixtures, strict=True))
        return answers

    def probability(
        self,
        event: Evidence,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        method: str = METHODS[0],
        exact: bool = False,
    ) -> float:
        self._check_settings(method, exact)
        both, values = self._hybrid.reader.case(event, is_event=True)
        case, acts = self._case(evidence, do)
        if values or any(isinstance(condition, Likelihood) for condition in both.others):
            raise DataError(
                "An event is made of discrete states, without numbers or soft findings. For the "
                "probability of an interval, use query(...).probability(low, high)."
            )
        both.include(self._model.columns, case.conditions)
        return self._hybrid.probability(both, case, acts)

    def log_probability(self, evidence: Evidence, *, do: Intervention = None) -> float:
        try:
            case = self._case(evidence, do)
        except ImpossibleEvidence:
            return -math.inf
        return self._hybrid.log_density(*case)

    def predict_proba(self, table: Any, target: str, *, unknown: str = "flag") -> Any:
        from credo.gaussian.scoring import HybridScorer
        from credo.inference.scoring import predict
        from credo.tables.opening import open_table

        position = self._model.discrete_position(target, "predict_proba")
        source = open_table(table, self.variables)
        scorer = partial(HybridScorer, source.decimal_mark)
        return predict(self._hybrid, self._model.columns, source, position, unknown, scorer)

    def _cases(self, table: Any, weights: Any, unknown: str) -> Any:
        from credo.gaussian.reading import read_cases
        from credo.tables.opening import open_table

        source = open_table(table, self.variables)
        return read_cases(source, self._model, weights, unknown, self.memory_limit)

    def _kept_cases(self, source: Any, weights: Any, unknown: str) -> tuple[Any, Any, int]:
        table, each = cases = self._cases(source, weights, unknown)
        return cases, [(table.codes, each)], len(each)

    def _fitted(
        self, cases: Any, smoothing: float | None, prior: float, max_iterations: int | None
    ) -> Any:
        from credo.gaussian.fitting import fit

        limit = self.memory_limit
        return self._of(fit(self._model, cases, smoothing, prior, max_iterations, limit), limit)

    def _drawn(
        self, count: int, evidence: Evidence, do: Intervention, blanks: float, seed: int | None
    ) -> "HybridCases":
        from credo.gaussian.sampling import HybridCases

        return HybridCases(self._hybrid, count, *self._case(evidence, do), blanks, seed)

    def _position(self, variable: object) -> int:
        return self._model.columns.position(variable)

    def _check_settings(self, method: str, exact: bool, *sampling: object) -> None:
        if method != METHODS[0]:
            raise self._model.refusal(f"The setting method={method!r}")
        if exact:
            raise self._model.refusal(f"The setting exact={exact!r}")
        if any(value is not None for value in sampling):
            raise self._model.refusal("An estimate by sampling")

    def _case(self, evidence: Evidence, do: Intervention) -> tuple[Case, Case]:
        acts = NOTHING if do is None else self._hybrid.reader.case(do)
        if acts.conditions.others:
            raise DataError("An intervention sets each of its variables to one state or number.")
        return self._hybrid.reader.case(evidence), acts
