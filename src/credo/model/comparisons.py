"""Which states a comparison such as `age>=18` allows."""

import math
import operator

from credo.errors import Error, listing, quoted
from credo.model.labels import number
from credo.model.variable import Variable

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def compared(variable: Variable, sign: str, bound: str, failure: type[Error]) -> tuple[bool, ...]:
    """For bins, for states that are numbers, and for a state that is named like the comparison."""
    if variable.cuts:
        return _bins(variable, sign, bound, failure)
    if (named := variable.lookup.find(sign + bound)) is not None:
        return tuple(state == named for state in range(variable.size))
    values = [value for value in map(number, variable.states) if value is not None]
    if len(values) < variable.size:
        raise failure(
            f"The states of {quoted(variable.name)} are not numbers, so {sign} does not apply. "
            f'Name states with "=" and "or".\nStates: {listing(variable.states)}'
        )
    if (limit := number(bound)) is None:
        raise failure(f"{quoted(variable.name)} is compared with {quoted(bound)}, not a number.")
    return tuple(_COMPARE[sign](value, limit) for value in values)


def _bins(variable: Variable, sign: str, bound: str, failure: type[Error]) -> tuple[bool, ...]:
    """A bin holds its lower cut, so only < and >= fall between two bins."""
    limit = variable.notation.read(bound)
    if sign in ("<", ">=") and limit in variable.cuts:
        return tuple(_COMPARE[sign](low, limit) for low in (-math.inf, *variable.cuts))
    cuts = listing(f"{cut:.15g}{variable.notation.unit}" for cut in variable.cuts)
    raise failure(
        f"{quoted(variable.name + sign + bound)} is not a set of whole bins. "
        f"Compare {quoted(variable.name)} by < or >= with one of its cuts: {cuts}"
    )
