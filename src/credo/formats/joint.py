"""A joint or frequency table as a model: a column for each variable, and one of weights."""

import math
from collections import Counter

import numpy as np

from credo.errors import DataError, TooLarge, located, notice
from credo.model.labels import folded
from credo.model.numbers import fraction
from credo.model.table import LARGEST_ERROR, SILENT_ERROR, table_shape
from credo.model.undirected import UndirectedModel
from credo.model.variable import Variable, Variables
from credo.tables.opening import open_table
from credo.tables.small import read_small
from credo.tables.states import states_of

_WEIGHTS = ("probability", "count", "frequency", "weight")
_MAX_COMBINATIONS = 1 << 20


def read_joint(table: object, weight: str | None) -> UndirectedModel:
    """A combination that is not listed has weight 0, and one listed twice has the sum."""
    source = open_table(table, _WEIGHTS if weight is None else [weight])
    if weight is None:
        named = [column for column in source.columns if folded(column) in _WEIGHTS]
        if len(named) != 1:
            raise DataError(
                f"{source.name}: as a model, a table needs exactly one column named "
                f"{', '.join(_WEIGHTS[:-1])} or {_WEIGHTS[-1]}. To learn from cases, use learn."
            )
        weight = named[0]
    small = read_small(source, source.position(weight))
    if not small.rows:
        raise source.no_rows()
    weights = [fraction(small.number(row, 0)) for row in range(len(small.rows))]
    declared, codes = [], []
    for column, name in enumerate(small.names[1:], 1):
        found = states_of(Counter(texts := small.column(column)))
        own = np.array([found.codes[text] for text in texts])
        if own.min() < 0:
            raise DataError(
                f"{small.place(int(own.argmin()), column)}: a joint table has no blanks."
            )
        declared.append(Variable(name, found.states))
        codes.append(own)
    if min(weights) < 0:
        raise DataError(f"{small.place(weights.index(min(weights)), 0)}: the weight is negative.")
    error = float(abs(sum(weights) - 1)) if folded(weight) == "probability" else 0.0
    if error > SILENT_ERROR:
        fault = f"{source.name}: the probabilities sum to {float(sum(weights)):.8g}, not 1."
        if error > LARGEST_ERROR:
            raise DataError(f'{fault} If they are only in proportion, name the column "weight".')
        notice(f"{fault} They were rescaled.")

    with located(source.name):
        variables = Variables(declared)
        if math.prod(variables.sizes) > _MAX_COMBINATIONS:
            raise TooLarge(
                f"Its columns have over {_MAX_COMBINATIONS:,} combinations of states, which is the "
                "limit of a joint table. Learn a network from it, with its column of weights."
            )
        joint = np.zeros(table_shape(declared), object)
        np.add.at(joint, tuple(codes), np.array(weights, object))
        return UndirectedModel(variables, [(tuple(range(len(declared))), joint)])
