"""A fuzzy system's variables and rules, checked as each is added. Every reader builds one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from credo.arguments import with_keys
from credo.errors import ModelError, TooLarge, located, quoted
from credo.fuzzy import operators
from credo.fuzzy.formulas import NUMBER, Formula, read_formula
from credo.fuzzy.operators import LOGICAL_IMPLICATIONS, choose, finite
from credo.fuzzy.rules import Rule, Vocabulary, statements
from credo.fuzzy.variables import LinguisticVariable, labels_of
from credo.model.labels import Labels, tidy

MAX_RULES, MAX_TERMS = 100_000, 500
OUTPUT_SETTINGS = ("implication", "aggregation", "defuzzifier")
_VARIABLE_KEYS = ("range", "outside", "terms")


@dataclass(frozen=True)
class Output:
    """`values` has a number or a formula for each term, if the terms are not shapes."""

    variable: LinguisticVariable
    terms: Labels
    values: Mapping[str, float | Formula]
    implication: str
    aggregation: str
    defuzzifier: str
    default: float | None

    @property
    def is_weighted(self) -> bool:
        return self.defuzzifier.startswith("weighted")


def _check_count(shapes: int) -> None:
    if shapes > MAX_TERMS:
        raise TooLarge(f"A variable may have at most {MAX_TERMS} terms that are shapes.")


class FuzzyModel:
    """Add the inputs, then the outputs, and then the rules."""

    kind = "fuzzy system"

    def __init__(self, source: str = "") -> None:
        self.source = source
        self.inputs: dict[str, LinguisticVariable] = {}
        self.outputs: dict[str, Output] = {}
        self.rules: list[Rule] = []
        self._read: set[tuple[str, str | None]] = set()

    def vocabulary(self, hedges: Mapping[str, operators.Hedge] = operators.HEDGES) -> Vocabulary:
        terms = {name: variable._labels for name, variable in self.inputs.items()}
        return Vocabulary(terms | {name: out.terms for name, out in self.outputs.items()}, hedges)

    def add_input(self, name: object, entry: object) -> None:
        name = self._fresh(name)
        with located(f"Input {quoted(name)}"):
            if isinstance(entry, LinguisticVariable):
                entry = {key: getattr(entry, key) for key in _VARIABLE_KEYS}
            settings: dict[str, Any] = {"terms": {}, **with_keys(entry, _VARIABLE_KEYS)}
            self.inputs[name] = LinguisticVariable(name, **settings)
            _check_count(len(settings["terms"]))

    def add_output(self, name: object, entry: object, shared: Mapping[str, Any]) -> None:
        """`shared` has the settings that hold unless the entry gives its own."""
        name = self._fresh(name)
        with located(f"Output {quoted(name)}"):
            if isinstance(entry, LinguisticVariable):
                entry = {"range": entry.range, "terms": entry.terms}
            own = with_keys(entry, (*_VARIABLE_KEYS, "default", *OUTPUT_SETTINGS))
            self.outputs[name] = self._output(name, {**shared, **own})

    def _output(self, name: str, entry: Mapping[str, Any]) -> Output:
        terms = labels_of(entry.get("terms", {}), "term")
        sets, formulas = {}, {}
        for term, given in zip(terms.labels, entry.get("terms", {}).values(), strict=True):
            if isinstance(given, str) and not re.fullmatch(rf"\s*[+-]?{NUMBER}\s*", given):
                with located(f"Term {quoted(term)}"):
                    formulas[term] = read_formula(given, Labels([*self.inputs, *self.outputs]))
            else:
                is_number = isinstance(given, str) or hasattr(given, "__float__")
                sets[term] = {"singleton": [given]} if is_number else given
        outside = choose(entry.get("outside", "extend"), "treatment", ("clamp", "extend"))
        variable = LinguisticVariable(name, sets, entry.get("range"), outside)
        numbers = {term: shape._singleton for term, shape in variable.terms.items()}
        values = {t: v for t in terms.labels if (v := formulas.get(t, numbers.get(t))) is not None}

        _check_count(len(terms.labels) - len(values))

        def setting(key: str, usual: str, choices: Mapping[str, int]) -> str:
            return choose(entry.get(key) or usual, key, choices)

        usual = "weighted_average" if values else "centroid"
        method = setting("defuzzifier", usual, operators.DEFUZZIFIERS)
        implication = setting("implication", "minimum", operators.IMPLICATIONS)
        usual = "sum" if method.startswith("weighted") else "maximum"
        if implication in LOGICAL_IMPLICATIONS:
            if values or usual == "sum" or entry.get("aggregation") not in (None, "min", "minimum"):
                raise ModelError(
                    f"The implication {implication} needs terms that are shapes, the aggregation "
                    "minimum, and a defuzzifier that is not weighted."
                )
            aggregation = "minimum"
        else:
            aggregation = setting("aggregation", usual, operators.AGGREGATIONS)
        if values and len(values) < len(terms.labels) and not method.startswith("weighted"):
            raise ModelError("Shapes and single values mix only under a weighted defuzzifier.")
        if method == "centroid" and values:
            method = "weighted_average"
        if values and (method == "bisector" or (formulas and method.endswith("maxima"))):
            raise ModelError(f"The defuzzifier {method} needs terms that are shapes.")
        default = None if entry.get("default") is None else finite(entry["default"], "The default")
        return Output(variable, terms, values, implication, aggregation, method, default)

    def add_rule(self, rule: Rule) -> None:
        if len(self.rules) >= MAX_RULES:
            raise TooLarge(f"A fuzzy system may have at most {MAX_RULES:,} rules.")
        self._read.update((each.variable, each.term) for each in statements(rule.condition))
        for conclusion in rule.conclusions:
            output = self.outputs.get(conclusion.variable)
            if output is None or conclusion.term is None:
                raise ModelError(f"{quoted(conclusion)} does not name a term of an output.")
            if (conclusion.variable, conclusion.term) in self._read:
                raise ModelError(
                    f"{quoted(conclusion._replace(hedges=()))} is already a condition. Put the "
                    "rules that conclude it before those that depend on it."
                )
            if conclusion.hedges and (output.values or output.is_weighted):
                raise ModelError(
                    f"In {quoted(conclusion)}, the hedge has no shape to act on. To hedge the "
                    'rule\'s strength, write "if very (...) then".'
                )
        self.rules.append(rule)

    def _fresh(self, given: object) -> str:
        name = tidy(str(given))
        if not name or name in self.inputs or name in self.outputs:
            raise ModelError(f"Each variable needs a name of its own, but one is {quoted(name)}.")
        return name
