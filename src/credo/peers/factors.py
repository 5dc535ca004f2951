"""A Markov network's factors in the form that other libraries insist on."""

import numpy as np

from credo.arrays import Floats
from credo.formats.saving import note_rounded_factors
from credo.model.factors import Scope
from credo.model.undirected import UndirectedModel


def one_for_each_scope(model: UndirectedModel, holder: str) -> dict[Scope, Floats]:
    """The same product, with no scope twice, no empty one, and every variable in some factor."""
    note_rounded_factors(holder, model)
    merged: dict[Scope, Floats] = {}
    for scope, table in zip(model.scopes, model.written, strict=True):
        ordered = tuple(sorted(scope))
        merged[ordered] = merged.get(ordered, 1) * table.astype(float).transpose(np.argsort(scope))
    covered = {variable for scope in merged for variable in scope}
    for variable, size in enumerate(model.variables.sizes):
        if variable not in covered:
            merged[variable,] = np.ones(size)
    if () in merged:
        constant = merged.pop(())
        merged[min(merged)] *= constant
    return merged
