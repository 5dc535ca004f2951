"""From a row's findings to the probability of each outcome."""

from collections.abc import Sequence

from credo.arrays import BLANK
from credo.model.factors import Factors, Scope
from credo.sql.arithmetic import slot, weights
from credo.sql.dialects import Dialect
from credo.sql.findings import packed
from credo.sql.layers import Layers
from credo.sql.planning import planned
from credo.sql.shortcut import shortcut
from credo.sql.syntax import Sql, any_of, call, case, equal, over, plus

_FEW_TERMS = 200  # Skipping these would spare no more than it costs.
_FEW_FINDINGS = 50


class Posterior:
    """Making one does the planning, so that a network too large is refused at once."""

    def __init__(self, factors: Factors, found: list[int], scope: Scope, dialect: Dialect) -> None:
        relevant = factors.bearing_on([*found, *scope])
        self._found, self._sizes = found, factors.sizes
        self._whole = planned(factors, relevant, found, scope, dialect)
        self._shortcut = None
        terms = len(self._whole.circuit.terms)
        can_skip = dialect.runs_by_row and terms > _FEW_TERMS
        if can_skip and (way := shortcut(factors, relevant, found, scope)):
            near = planned(factors, way.tables, found, scope, dialect)
            if 2 * len(near.circuit.terms) < terms:
                self._shortcut = way.wall, near

    def columns(self, layers: Layers, slots: Sequence[Sql], is_wanted: Sql) -> list[Sql]:
        """They are NULL for impossible findings."""
        shares = self._weights(layers, slots)
        total = layers.define(case([(is_wanted, call("NULLIF", plus(*shares), 0))]), "total")
        return [layers.define(over(share, total), "p") for share in shares]

    def _weights(self, layers: Layers, slots: Sequence[Sql]) -> list[Sql]:
        if not self._shortcut and self._whole.is_deep and len(slots) > _FEW_FINDINGS:
            slots = packed(layers, slots, max(self._sizes[variable] for variable in self._found))
        slot_of = dict(zip(self._found, slots, strict=True))
        if not self._shortcut:
            return weights(layers, self._whole, slot_of)
        wall, near = self._shortcut
        has_gap = any_of(*(equal(slot_of[variable], slot(BLANK)) for variable in wall))
        whole = layers.only_if(has_gap, slots, lambda inner: weights(inner, self._whole, slot_of))
        pairs = zip(whole, weights(layers, near, slot_of), strict=True)
        return [layers.define(call("COALESCE", *pair)) for pair in pairs]
