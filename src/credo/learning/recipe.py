"""From a table to a network: the options, and which learner they call for."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

from credo.arrays import Codes, Floats
from credo.errors import DataError, not_among, notice, quoted
from credo.learning import parameters
from credo.learning.counting import Batches
from credo.learning.dependence import classic_parents
from credo.learning.reading import counted_cases, held_cases
from credo.learning.survey import Cases, Survey
from credo.model.directed import DirectedModel
from credo.model.variable import Variables
from credo.tables.gathering import column_name
from credo.tables.parts import Parts
from credo.tables.source import Source
from credo.tables.spreadsheet import unguarded

STRUCTURES = ("auto", "naive", "tan", "gaussian", "general")


class Learned(NamedTuple):
    """`open_weight` is what a row without a known target counted for."""

    model: DirectedModel
    cases: Batches
    open_weight: float = 1.0


class Recipe(NamedTuple):
    target: str | None = None
    structure: str | None = None
    smoothing: float | None = None
    columns: Mapping[str, Any] | None = None
    weights: Any = None
    score: str | None = None
    require: Sequence[tuple[str, str]] = ()
    forbid: Sequence[tuple[str, str]] = ()
    max_parents: int | None = None

    @classmethod
    def of(cls, target: str | None, options: Mapping[str, Any]) -> "Recipe":
        """From the keywords of a function that passes them on to `learn`."""
        for name in options:
            if name not in cls._fields:
                raise DataError(not_among(name, "learning option", cls._fields[1:]))
        return cls(target, **options)

    def expected_columns(self) -> list[str]:
        if not isinstance(self.columns, Mapping | None):
            raise DataError(
                'columns maps a name to how it is read, as in {"age": "number", "id": "ignore"}.'
            )
        return [str(name) for name in (self.target, *(self.columns or ())) if name is not None]

    def survey(self, source: Source) -> Survey:
        self.chosen_structure()
        target = None if self.target is None else str(self.target)
        survey = Survey(source, target, self.columns or {}, self.weights)
        for arcs in (self.require, self.forbid):
            for end in dict.fromkeys(str(end) for arc in arcs for end in arc):
                name = column_name(source, source.position(end))
                if arcs is self.require and name in survey.set_aside:
                    raise DataError(
                        f"{source.name}: {quoted(name)} is in a required arc, but is not learned "
                        f"from ({survey.set_aside[name]})."
                    )
        return survey

    def learn_from_all(self, survey: Survey, cases: Cases) -> Learned:
        """`cases` are the survey's, which may be a sample of its table."""
        source, variables = survey.whole, cases.variables
        if source is None:
            return self.learn(cases)
        parts = counted_cases(source, variables, self.weights, "blank")
        most = source.held_rows(len(variables))
        held, are_all = held_cases(parts, most, has_target=self.target is not None)
        has_bins = any(variable.cuts for variable in variables)
        chosen = "columns" + " and bins" * has_bins
        arcs = "" if are_all else f" The arcs come from a sample of at most about {most:,}."
        notice(f"{survey.sampling()} to choose the {chosen}.{arcs}")
        return self.learn(Cases(variables, *held), None if are_all else parts)

    def learn(self, cases: Cases, whole: Parts[tuple[Codes, Floats]] | None = None) -> Learned:
        """If `cases` are a sample of the `whole`, they choose the arcs, and it fills the tables."""
        structure = self.chosen_structure()
        batches = [(cases.codes, cases.weights)] if whole is None else whole
        if structure == "gaussian":  # The package `gaussian` learns it, from the survey.
            raise DataError('Cross-validation does not take the structure "gaussian".')
        if structure == "auto":
            from credo.learning.diagnostic import learn_diagnostic

            model, open_weight = learn_diagnostic(cases, whole)
            return Learned(model, batches, open_weight)
        if structure == "general":
            from credo.learning.structure import find_parents, fitted

            parents = find_parents(*cases, self._search(cases.variables))
        else:
            parents = classic_parents(cases, with_tree=structure == "tan")
        graph = DirectedModel.uniform(cases.variables, parents)
        imagined = parameters.imagined_counts(graph, self.smoothing)
        if structure == "general":
            return Learned(fitted(graph, cases.codes, cases.weights, imagined, batches), batches)
        return Learned(parameters.fit(graph, batches, imagined).model, batches)

    def arc_confidence(
        self, cases: Cases, replicates: int, seed: int
    ) -> list[tuple[str, str, float, float]]:
        """Each pair once, in its likelier direction, strongest first."""
        from credo.learning.structure import arc_confidence

        found, names = (
            arc_confidence(*cases, self._search(cases.variables), replicates, seed),
            cases.variables.names,
        )
        arcs = [
            (names[a], names[b], strength, direction)
            for (a, b), (strength, direction) in found.items()
            if (direction, b) > (found.get((b, a), (0, 0))[1], a)
        ]
        return sorted(arcs, key=lambda arc: (-arc[2], arc[:2]))

    def _search(self, variables: Variables) -> Any:
        from credo.learning.structure import Search

        required = [(variables.position(a), variables.position(b)) for a, b in self.require]
        ends = [[variables.lookup.find(unguarded(str(end))) for end in arc] for arc in self.forbid]
        # A column that was set aside has no arcs to forbid.
        forbidden = [(a, b) for a, b in ends if a is not None and b is not None]
        return Search(self.score or "bic", required, forbidden, self.max_parents)

    def chosen_structure(self) -> str:
        for arcs in (self.require, self.forbid):
            if not isinstance(arcs, list | tuple | Set) or not all(
                isinstance(arc, list | tuple) and len(arc) == 2 for arc in arcs
            ):
                raise DataError('Arcs are a list of pairs, such as [("rain", "wet")].')
        is_search = bool(self.score or self.require or self.forbid) or self.max_parents is not None
        structure = self.structure or ("general" if is_search or self.target is None else "auto")
        if structure not in STRUCTURES:
            raise DataError(not_among(structure, "structure", STRUCTURES))
        if structure != "general" and (is_search or self.target is None):
            raise DataError(
                f'The structure "{structure}" needs a target, '
                "and takes no score, arcs or parent limit."
            )
        if structure == "auto" and self.smoothing is not None:
            raise DataError(
                "Smoothing is chosen by validation. To fix it, name a structure: "
                '"naive", "tan" or "general".'
            )
        return structure
