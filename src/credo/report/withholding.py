"""A remark typed into one cell can become a state of a learned model. A report does not show it."""

from collections.abc import Iterable, Mapping
from itertools import count

from credo.model.directed import DirectedModel
from credo.model.variable import Variable, Variables

_FEWEST_WORDS = 3


def stand_ins(seen_once: Iterable[str], variables: Variables) -> dict[str, str]:
    """What to show in place of each value that reads like a sentence or an address."""
    remarks = {text for text in seen_once if len(text.split()) >= _FEWEST_WORDS or "@" in text}
    labels = dict.fromkeys(state for states in variables.states for state in states)
    names = (name for number in count(1) if (name := f"withheld {number}") not in labels)
    return {label: next(names) for label in labels if label in remarks}


def relabelled(model: DirectedModel, shown: Mapping[str, str]) -> DirectedModel:
    def variable(own: Variable) -> Variable:
        if shown.keys().isdisjoint(own.states):
            return own
        return Variable(own.name, [shown.get(state, state) for state in own.states])

    return DirectedModel(
        Variables(map(variable, model.variables)), model.parents, model.conditionals
    )
