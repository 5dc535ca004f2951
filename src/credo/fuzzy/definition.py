"""A fuzzy system as plain mappings and lists: the shape that Python code and YAML share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby
from typing import Any

from credo.arguments import with_keys
from credo.errors import ModelError, located, quoted
from credo.fuzzy.formulas import Formula
from credo.fuzzy.model import OUTPUT_SETTINGS, FuzzyModel, Output
from credo.fuzzy.operators import CONJUNCTIONS, DISJUNCTIONS, DUALS, choose
from credo.fuzzy.rules import Group, Rule, Vocabulary, read_rules
from credo.fuzzy.variables import LinguisticVariable, labels_of
from credo.model.rows import as_list

_CONNECTIVES = ("conjunction", "disjunction")
_MATRIX_KEYS = ("rows", "columns", "then", "matrix")
_EMPTY_CELLS = (None, "", "-")


class Lines(list[str]):
    """A list to write with each item on its own line."""

    is_tall = True


def read_system(definition: Mapping[str, Any], source: str = "") -> FuzzyModel:
    def at(section: object, key: object) -> AbstractContextManager[None]:
        line = getattr(section, "lines", {}).get(key)
        return located(f"{source}, line {line}" if line else source) if source else nullcontext()

    model = FuzzyModel(source)
    shared = {key: definition.get(key) for key in OUTPUT_SETTINGS}
    for key, kind in (("inputs", "input"), ("outputs", "output")):
        section = definition.get(key)
        with at(definition, key):
            labels_of(section, kind)
        for name, entry in definition[key].items():
            with at(section, name):
                if kind == "input":
                    model.add_input(name, entry)
                else:
                    model.add_output(name, entry, shared)
    with at(definition, None):
        _add_rules(model, model.vocabulary(), definition, None)
    return model


def connectives(conjunction: object, disjunction: object) -> tuple[str, str]:
    """One that is not given is the other's dual, so that De Morgan's laws hold."""
    either = choose(disjunction, "disjunction", DISJUNCTIONS) if disjunction else None
    usual = next((both for both, dual in DUALS.items() if dual == either), "minimum")
    both = choose(conjunction or usual, "conjunction", CONJUNCTIONS)
    return both, either or DUALS[both]


def _add_rules(
    model: FuzzyModel,
    vocabulary: Vocabulary,
    block: Mapping[str, Any],
    outer: tuple[str, str] | None,
) -> None:
    given = [block.get(key) for key in _CONNECTIVES]
    norms = connectives(*given) if any(given) or not outer else outer
    entries = block.get("rules")
    if isinstance(entries, str):
        entries = [line for line in entries.splitlines() if line.strip()]
    for entry in [entries] if isinstance(entries, Mapping) else as_list(entries, "The rules"):
        if isinstance(entry, Mapping) and "rules" in entry and not outer:
            _add_rules(model, vocabulary, with_keys(entry, (*_CONNECTIVES, "rules")), norms)
            continue
        is_text = isinstance(entry, str)
        read: Callable[[Any, Vocabulary], Iterable[Rule]] = read_rules if is_text else _matrix
        with located(f"Rule {len(model.rules) + 1}" + (f", {quoted(entry)}" if is_text else "")):
            for rule in read(entry, vocabulary):
                model.add_rule(rule.joined_by(*norms))


def _matrix(given: object, vocabulary: Vocabulary) -> Iterator[Rule]:
    """A fuzzy associative matrix: a rule for each cell that is filled."""
    entry = with_keys(given, _MATRIX_KEYS)
    if len(entry) < len(_MATRIX_KEYS) or not isinstance(entry["matrix"], Mapping):
        raise ModelError(
            'A matrix needs the variables "rows", "columns" and "then", and a "matrix" that maps '
            "each row's term to its cells."
        )
    rows, columns, output = (vocabulary.variable(entry[key]) for key in _MATRIX_KEYS[:3])
    headings = vocabulary.terms[columns].labels
    for row, cells in entry["matrix"].items():
        if not isinstance(cells, Mapping):
            cells = as_list(cells, f"The row {quoted(row)}")
            if len(cells) != len(headings):
                raise ModelError(
                    f"The row {quoted(row)} needs a cell for each term of {quoted(columns)}: "
                    f"{len(headings)}, not {len(cells)}."
                )
            cells = dict(zip(headings, cells, strict=True))
        for column, cell in cells.items():
            if cell not in _EMPTY_CELLS or cell in vocabulary.terms[output].labels:
                first, second, conclusion = (
                    vocabulary.statement(variable, str(words).split())
                    for variable, words in ((rows, row), (columns, column), (output, cell))
                )
                yield Rule(Group("and", (first, second)), (conclusion,))


def system_definition(model: FuzzyModel) -> dict[str, Any]:
    vocabulary = model.vocabulary()

    def text(rule: Rule) -> str:
        return str(rule._replace(condition=vocabulary.unmistakable(rule.condition)))

    blocks = [
        {"conjunction": both, "disjunction": either, "rules": Lines(map(text, rules))}
        for (both, either), rules in groupby(model.rules, lambda r: (r.conjunction, r.disjunction))
    ]
    return {
        "inputs": {name: _variable(variable, "clamp") for name, variable in model.inputs.items()},
        "outputs": {name: _output(output) for name, output in model.outputs.items()},
        **(blocks[0] if len(blocks) == 1 else {"rules": blocks}),
    }


def _variable(variable: LinguisticVariable, usual_outside: str) -> dict[str, Any]:
    return {
        **({"range": list(variable.range)} if variable.range else {}),
        **({"outside": variable.outside} if variable.outside != usual_outside else {}),
        "terms": {name: term._curve.definition() for name, term in variable.terms.items()},
    }


def _output(output: Output) -> dict[str, Any]:
    entry = _variable(output.variable, "extend")
    terms = entry["terms"] | {
        term: value.text if isinstance(value, Formula) else value
        for term, value in output.values.items()
    }
    return {
        **entry,
        "terms": {term: terms[term] for term in output.terms.labels},
        **{key: getattr(output, key) for key in OUTPUT_SETTINGS},
        **({} if output.default is None else {"default": output.default}),
    }
