"""A model as plain mappings and lists: the shape that Python code and the YAML file share."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from credo.errors import ModelError, located, not_among, quoted
from credo.model import formula
from credo.model.appearance import Appearance, read_appearance
from credo.model.conditionals import Conditional, Logical, Table
from credo.model.directed import DirectedModel, distinct_positions
from credo.model.factors import Factor, Scope
from credo.model.labels import tidy
from credo.model.measurements import Notation
from credo.model.noisy import read_noisy
from credo.model.numbers import read_number
from credo.model.rows import as_list, explain_levels, read_table
from credo.model.table import nested
from credo.model.undirected import UndirectedModel
from credo.model.variable import Variable, Variables

_CODEBOOK = ("cuts", *Notation._fields, "spellings")
_RULES = ("table", "noisy_or", "noisy_max", "formula")
OPTIONAL_KEYS = [*_CODEBOOK, "parents", *_RULES, "leak", "lowest", *Appearance._fields]


def has_continuous(definition: object) -> bool:
    entries = definition.values() if isinstance(definition, Mapping) else ()
    return any(isinstance(entry, Mapping) and "normal" in entry for entry in entries)


def read_network(
    definition: Mapping[Any, Any], place_of: Callable[[str], str] | None = None
) -> DirectedModel:
    def at(name: object) -> AbstractContextManager[None]:
        return located(place_of(str(name))) if place_of else nullcontext()

    if not isinstance(definition, Mapping):
        raise ModelError("A network is a mapping from each variable to its states and table.")
    declared = []
    for name, entry in definition.items():
        with at(name):
            check_keys(entry, quoted(name), ["states"], OPTIONAL_KEYS)
            declared.append(_variable(name, entry["states"], entry))
    variables = Variables(declared)
    parents, conditionals = [], []
    for variable, entry in zip(declared, definition.values(), strict=True):
        with at(variable.name):
            given, conditional = _conditional(variables, variable, entry)
        parents.append(given)
        conditionals.append(conditional)
    places = list(map(place_of, variables.names)) if place_of else ()
    return DirectedModel(variables, parents, conditionals, places)


def network_definition(
    model: DirectedModel,
    define: Callable[[Conditional, list[Variable]], dict[str, Any]] | None = None,
) -> dict[str, dict[str, Any]]:
    """`define` takes a conditional and its parents, and replaces its own definition."""
    return {
        variable.name: {
            **variable_definition(variable),
            **({"parents": [model.variables.names[p] for p in parents]} if parents else {}),
            **(
                define(conditional, model.variables.at(parents))
                if define
                else conditional.definition()
            ),
        }
        for variable, parents, conditional in zip(
            model.variables, model.parents, model.conditionals, strict=True
        )
    }


def variable_definition(variable: Variable) -> dict[str, Any]:
    parts = {
        **variable.appearance.definition(),
        "states": list(variable.states),
        "cuts": list(variable.cuts),
        **variable.notation._asdict(),
        "spellings": dict(variable.spellings),
    }
    return {key: part for key, part in parts.items() if part}


def read_markov(states: Mapping[Any, Any], factors: Sequence[Any]) -> UndirectedModel:
    if not isinstance(states, Mapping):
        raise ModelError("A Markov network's variables are a mapping from each to its states.")
    variables = Variables(_variable(name, own, {}) for name, own in states.items())
    read: list[Factor] = []
    for number, entry in enumerate(as_list(factors, "The factors"), 1):
        name = f"Factor {number}"
        check_keys(entry, name, ["variables", "table"], [])
        scope = distinct_positions(
            variables, as_list(entry["variables"], f"{name}'s variables"), name
        )
        with located(name):
            if scope:
                read.append((scope, read_table(variables.at(scope), entry["table"])))
            else:
                read.append(((), np.array(read_number(entry["table"], "The table", ModelError))))
    return UndirectedModel(variables, read)


def markov_definition(model: UndirectedModel) -> dict[str, Any]:
    variables = model.variables
    return {
        "variables": {variable.name: list(variable.states) for variable in variables},
        "factors": [
            {
                "variables": [variables.names[v] for v in scope],
                "table": nested(variables.at(scope), table),
            }
            for scope, table in zip(model.scopes, model.written, strict=True)
        ],
    }


def check_keys(entry: object, owner: str, needed: list[str], optional: list[str]) -> None:
    if not isinstance(entry, Mapping):
        raise ModelError(f'{owner} needs a mapping with "{needed[0]}" and "table".')
    for key in entry:
        if key not in needed + optional:
            raise ModelError(f"In {owner}, {not_among(key, 'key', needed + optional)}")
    for key in needed:
        if key not in entry:
            raise ModelError(f'{owner} has no "{key}".')


def _variable(name: object, states: object, codebook: Mapping[str, Any]) -> Variable:
    cuts, spellings = codebook.get("cuts", ()), codebook.get("spellings")
    notation = Notation(*(str(codebook.get(key, "")) for key in Notation._fields))
    labels = as_list(states, f"The states of {quoted(name)}")
    if any(isinstance(label, list | tuple | Mapping) for label in labels):
        raise ModelError(f"Each state of {quoted(name)} must be one label.")
    holder = f"The list of cuts of {quoted(name)}"
    numbers = [float(read_number(cut, holder, ModelError)) for cut in as_list(cuts, holder)]
    if not isinstance(spellings, Mapping | None):
        raise ModelError(f"The spellings of {quoted(name)} must map each text to a state.")
    return Variable(
        name,
        labels,
        numbers,
        {tidy(str(a)): str(b) for a, b in (spellings or {}).items()},
        notation,
        read_appearance(name, codebook),
    )


def _conditional(
    variables: Variables, variable: Variable, entry: Mapping[str, Any]
) -> tuple[Scope, Conditional]:
    name, whose = quoted(variable.name), f"The parents of {quoted(variable.name)}"
    rules = [rule for rule in _RULES if rule in entry]
    if len(rules) != 1:
        raise ModelError(f'{name} needs a "table", or else one of {", ".join(_RULES[1:])}.')
    rule, written = rules[0], entry[rules[0]]
    if "leak" in entry and not rule.startswith("noisy"):
        raise ModelError(f'{name} has a "leak", which goes with noisy_or or noisy_max only.')
    if "lowest" in entry and rule != "noisy_max":
        raise ModelError(f'{name} has a "lowest", which goes with noisy_max only.')
    names = entry.get("parents", [])
    names = [names] if isinstance(names, str) and names else names if names is not None else []
    listed = distinct_positions(variables, as_list(names, whose), whose)
    if rule == "table":
        family = [*variables.at(listed), variable]
        try:
            table = read_table(family, written)
        except ModelError as error:
            explain_levels(error, family, written)
            raise
        return listed, Table(family, table)

    conditional: Conditional
    if rule == "formula":
        if variable.yes is None or not isinstance(written, str):
            raise ModelError(f"A formula is text, and {name} must have the states yes and no.")
        parsed = formula.parse(written, variables, ModelError)
        parents = tuple(formula.mentioned(parsed))
        conditional = Logical([*variables.at(parents), variable], parsed, written)
    else:
        if not isinstance(written, Mapping):
            raise ModelError(f"The {rule} of {name} must map each parent to its effect.")
        parents = distinct_positions(variables, list(written), whose)
        family = [*variables.at(parents), variable]
        effects = list(written.values())
        conditional = read_noisy(rule, family, effects, entry.get("leak"), entry.get("lowest"))
    if listed and set(listed) != set(parents):
        raise ModelError(f"{whose} are not the ones that its {rule} names.")
    return parents, conditional
