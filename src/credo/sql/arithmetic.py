"""A circuit as SQL arithmetic on a row's findings.

A query cannot run a row again when it underflows. So the smallest value above 0 that each node can
take is bounded beforehand. Tables are rescaled on the way where that is safe, and the nodes that
might still leave the range of a double are held as logs.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from credo.arrays import BLANK, UNKNOWN, Floats, floor_of
from credo.inference.circuit import Circuit
from credo.sql.dialects import NEVER, SMALLEST_LOG
from credo.sql.layers import Layers
from credo.sql.planning import Planned
from credo.sql.syntax import Sql, above, call, case, literal, minus, over, plus, times

# A larger formula gets a column, since SQLite's parser and Spark's compiler have little room.
_MOST_OPERANDS, _MOST_NESTING = 48, 6


class _Known(NamedTuple):
    """A table with an axis for each of some findings: its blank, and then its states."""

    findings: tuple[int, ...]
    values: Floats

    def along(self, findings: Sequence[int]) -> Floats:
        absent = [axis for axis, finding in enumerate(findings) if finding not in self.findings]
        return np.expand_dims(self.values, absent)


class _Group(NamedTuple):
    """Nodes that are divided by their sum, and the outcomes that must get that sum back."""

    sources: list[int]
    results: list[int]
    outcomes: list[int]


class _Formula(NamedTuple):
    sql: Sql
    operands: int = 1
    nesting: int = 0


def slot(code: int) -> int:
    """Where a finding's code is looked up. An unknown value comes first, and then a blank."""
    return 1 + code - UNKNOWN


def weights(layers: Layers, plan: Planned, slots: Mapping[int, Sql]) -> list[Sql]:
    """A column for each outcome, in proportion to its probability. `slots` goes by variable."""
    dialect, writer = layers.dialect, _Writer(layers, plan, [slots[v] for v in plan.observed])
    if any(writer.scales) or any(writer.floor(node) < SMALLEST_LOG for node in writer.outputs):
        parts = zip(writer.outputs, writer.scales, strict=True)
        logs = [layers.define(plus(writer.log(node).sql, *scales)) for node, scales in parts]
        top = layers.define(dialect.greatest(*logs))
        is_possible, zero = above(top, dialect.double(NEVER / 2)), dialect.double(0)
        return [
            layers.define(case([(is_possible, dialect.exp(minus(x, top)))], zero)) for x in logs
        ]
    return [layers.define(writer.plain(node).sql) for node in writer.outputs]


class _Writer:
    """Nodes are numbered: the scalars, the indicators, the rescaled entries, and then the sums."""

    def __init__(self, layers: Layers, plan: Planned, slots: Sequence[Sql]) -> None:
        self._layers, self._dialect, self._slots = layers, layers.dialect, slots
        self._known = dict(enumerate(_leaves(plan.circuit, len(slots))))
        self._sums, outputs = _by_node(plan.circuit)
        self._plains: dict[int, _Formula] = {}
        self._logs: dict[int, _Formula] = {}
        self._floors = {node: floor_of(known.values) for node, known in self._known.items()}
        self._positions: dict[tuple[int, ...], Sql] = {}
        self._sizes = (plan.circuit.observed_sizes + 1).tolist()
        self._groups: dict[int, _Group] = {}
        self.outputs = self._take_groups(plan, outputs)
        self.scales: list[list[Sql]] = [[] for _ in self.outputs]  # Logs to add to each output.
        for node in list(self._sums):
            self._fold(node)
        self._uses = Counter(outputs)
        for node in reversed(self._sums):
            if self._uses[node]:
                self._uses.update(factor for term in self._sums[node] for factor in term)
        for node in [node for node in self._sums if self._uses[node]]:
            self._sums[node] = [self._opened(term) for term in self._sums[node]]
        for node, terms in self._sums.items():
            if self._uses[node]:
                is_log = self.floor(node) < SMALLEST_LOG
                formula = self._sum_of_logs(terms) if is_log else self._sum(terms)
                (self._logs if is_log else self._plains)[node] = self._shared(node, formula)
        for node in self._groups.keys() & self.outputs:  # No sum has asked for its scale yet.
            self.plain(node)

    def floor(self, node: int) -> float:
        """The log of a bound on the node's values above 0."""
        return self._floors[node]

    def plain(self, node: int) -> _Formula:
        if node not in self._plains:
            if node in self._groups:
                self._rescale(self._groups[node])
            else:
                self._plains[node] = self._looked_up(node, self._known[node].values)
        return self._plains[node]

    def log(self, node: int) -> _Formula:
        if node in self._logs:
            return self._logs[node]
        if node in self._known:
            values = self._known[node].values
            logs = np.log(values, out=np.full(values.shape, NEVER), where=values > 0)
            self._logs[node] = self._looked_up(node, logs)
        else:
            log = self._dialect.log(self._layers.define(self.plain(node).sql))
            self._logs[node] = self._shared(node, _Formula(log, 2, 2))
        return self._logs[node]

    def _take_groups(self, plan: Planned, outputs: list[int]) -> list[int]:
        """Notes how each rescaled entry comes about, and gives the outputs that are left."""
        done = 0
        for groups, of_outcome, floor in plan.rescalings:
            for k, positions in enumerate(groups + done):
                sources, results = [outputs[p] for p in positions], positions + len(self._known)
                group = _Group(sources, results.tolist(), np.flatnonzero(of_outcome == k).tolist())
                self._groups |= dict.fromkeys(group.results, group)
                self._floors |= dict.fromkeys(group.results, floor)
            done += groups.size
        return outputs[done:]

    def _rescale(self, group: _Group) -> None:
        dialect, define = self._dialect, self._layers.define
        in_logs = any(self.floor(node) < SMALLEST_LOG for node in group.sources)
        if in_logs:
            logs = [define(self.log(node).sql) for node in group.sources]
            scale = define(dialect.greatest(*logs), "scale")
            shares = [dialect.exp(minus(log, scale)) for log in logs]
        else:
            values = [define(self.plain(node).sql) for node in group.sources]
            total = define(dialect.greatest(plus(*values), dialect.double(math.exp(SMALLEST_LOG))))
            scale = define(call("LN", total), "scale", early=True)
            shares = [over(value, total) for value in values]
        for node, share in zip(group.results, shares, strict=True):
            self._plains[node] = self._shared(node, _Formula(share, 4, 3))
        # A scale that all outcomes share cancels. But in logs, it alone shows that all were 0.
        if in_logs or len(group.outcomes) < len(self.outputs):
            for outcome in group.outcomes:
                self.scales[outcome].append(scale)

    def _fold(self, node: int) -> None:
        """A sum that depends on few findings is worked out here for all of their states."""
        terms = self._sums[node]
        self._floors[node] = min(sum(map(self.floor, term)) for term in terms)
        if self.floor(node) < SMALLEST_LOG or any(f not in self._known for t in terms for f in t):
            return
        pairs = [(self._known[a], self._known[b]) for a, b in terms]
        findings = sorted({finding for a, b in pairs for finding in a.findings + b.findings})
        entries = math.prod(self._sizes[finding] for finding in findings)
        if len(findings) <= 1 or entries <= self._dialect.longest_array:
            values = sum(a.along(findings) * b.along(findings) for a, b in pairs)
            self._known[node] = _Known(tuple(findings), np.asarray(values))
            self._floors[node] = floor_of(self._known[node].values)
            del self._sums[node]

    def _opened(self, term: list[int]) -> list[int]:
        """The factors, with those of any product that is used only here. Chains become flat."""
        factors = []
        for factor in term:
            if self._uses[factor] == 1 and len(self._sums.get(factor, ())) == 1:
                factors += self._sums.pop(factor)[0]
            elif factor not in self._known or (self._known[factor].values != 1).any():
                factors.append(factor)
        return factors or term[:1]

    def _looked_up(self, node: int, values: Floats) -> _Formula:
        findings, numbers = self._known[node].findings, values.ravel().tolist()
        if len(set(numbers)) == 1:
            return _Formula(self._dialect.double(numbers[0]))
        element = self._dialect.element([numbers[0], *numbers], self._position(findings))
        return self._shared(node, _Formula(element, 2, 1))

    def _position(self, findings: tuple[int, ...]) -> Sql:
        """As a slot, but for several findings. With an unknown value it is any in the array."""
        if findings not in self._positions:
            position = self._slots[findings[0]]
            for finding in findings[1:]:
                before = times(minus(position, slot(BLANK)), self._sizes[finding])
                position = plus(before, self._slots[finding])
            if len(findings) > 1:
                position = self._dialect.greatest(position, literal(1))
            self._positions[findings] = self._layers.define(position, "position")
        return self._positions[findings]

    def _sum(self, terms: list[list[int]]) -> _Formula:
        """Terms that have the same constant are added first, and multiplied by it once."""
        groups: dict[float, list[list[int]]] = {}
        for term in terms:
            constants = [factor for factor in term if self._is_constant(factor)]
            scale = math.prod(self._known[factor].values.item() for factor in constants)
            groups.setdefault(scale, []).append([f for f in term if f not in constants])
        parts = []
        for scale, group in groups.items():
            total = self._joined(plus, list(map(self._product, group)))
            constant = _Formula(self._dialect.double(scale))
            parts.append(total if scale == 1 else self._joined(times, [constant, total]))
        return self._joined(plus, parts)

    def _product(self, factors: list[int]) -> _Formula:
        parts = list(map(self.plain, factors))
        return self._joined(times, parts or [_Formula(self._dialect.double(1))])

    def _is_constant(self, node: int) -> bool:
        return node in self._known and not self._known[node].findings

    def _sum_of_logs(self, terms: list[list[int]]) -> _Formula:
        products = [self._joined(plus, list(map(self.log, term))) for term in terms]
        if len(products) == 1:
            return products[0]
        logs = [self._layers.define(product.sql) for product in products]
        top = self._layers.define(self._dialect.greatest(*logs))
        shares = [_Formula(self._dialect.exp(minus(log, top)), 4, 3) for log in logs]
        total = self._joined(plus, shares)
        return _Formula(plus(top, call("LN", total.sql)), total.operands, total.nesting + 2)

    def _joined(self, operator: Callable[..., Sql], parts: list[_Formula]) -> _Formula:
        while len(parts) > 1:
            runs = list(
                _runs([self._column(p) if p.nesting >= _MOST_NESTING else p for p in parts])
            )
            parts = [
                _Formula(
                    operator(*(part.sql for part in run)),
                    sum(part.operands for part in run),
                    max(part.nesting for part in run) + 1,
                )
                for run in runs
            ]
            parts = list(map(self._column, parts)) if len(parts) > 1 else parts
        return parts[0]

    def _shared(self, node: int, formula: _Formula) -> _Formula:
        return self._column(formula) if self._uses[node] > 1 else formula

    def _column(self, formula: _Formula) -> _Formula:
        return _Formula(self._layers.define(formula.sql))


def _runs(parts: list[_Formula]) -> Iterator[list[_Formula]]:
    run: list[_Formula] = []
    for part in parts:
        if len(run) > 1 and sum(other.operands for other in run) + part.operands > _MOST_OPERANDS:
            yield run
            run = []
        run.append(part)
    yield run


def _leaves(circuit: Circuit, findings: int) -> Iterator[_Known]:
    for scalar in circuit.scalars:
        yield _Known((), np.array(scalar))
    for finding, size in enumerate(circuit.observed_sizes[:findings].tolist()):
        for state in range(size):
            yield _Known((finding,), np.append(1.0, np.arange(size) == state))


def _by_node(circuit: Circuit) -> tuple[dict[int, list[list[int]]], list[int]]:
    """Each sum's terms, and the outputs, by node. A circuit overwrites spent values."""
    leaves = len(circuit.scalars) + int(circuit.observed_sizes.sum())
    ones = np.flatnonzero(circuit.scalars == 1).tolist()
    node_in, terms = list(range(circuit.slot_count)), circuit.terms.tolist()
    sums, start = {}, 0
    for node, (place, end) in enumerate(circuit.sums.tolist(), leaves):
        sums[node] = [[node_in[a], node_in[b]] for a, b in terms[start:end]]
        node_in[place], start = node, end
        if len(sums[node]) == 1 and sum(factor in ones for factor in sums[node][0]) == 1:
            # An output's copy comes last, which is too late for a rescaling.
            (node_in[place],) = set(sums.pop(node)[0]).difference(ones)
    return sums, [node_in[place] for place in circuit.outputs]
