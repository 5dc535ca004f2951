"""Posteriors for many rows at once. Rows share each block that their blanks leave the same."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from credo.arrays import Array, Codes, Flags, Floats, Integers
from credo.errors import TooLarge
from credo.gaussian import sums
from credo.gaussian.blocks import Links
from credo.gaussian.conditioning import LOWEST_LOG, Block, Conditioning, check_size
from credo.gaussian.loners import Loners, loners
from credo.gaussian.reading import Table
from credo.gaussian.sums import at_codes
from credo.inference.findings import Findings, Sliced
from credo.inference.planner import make_plan, too_large
from credo.model.factors import Scope
from credo.model.hybrid import HybridModel
from credo.parallel import in_threads

_BYTES_A_CHUNK = 16 << 20
_BYTES_A_SHARED_ROW = 1 << 20  # Beyond this, it pays to slice out each row's own states.


class Seen(NamedTuple):
    """A block in some `rows` of a chunk, with its known `values` and their standard scores."""

    conditioning: Conditioning
    rows: Integers | slice
    values: Floats
    errors: Floats


class Chunk(NamedTuple):
    """Some `rows` of the table. `posteriors` are [combination, row], by open scope."""

    rows: Integers
    fixed: Mapping[int, int]
    is_impossible: Flags
    is_too_far: Flags
    posteriors: dict[Scope, Floats]
    blocks: list[Seen]


def in_groups(
    model: HybridModel, table: Table, wanted: Sequence[Scope], is_fitting: bool, memory_limit: int
) -> Iterator["Rows"]:
    """All the rows together if that is cheap, or else those with the same states and blanks."""
    rows = np.arange(table.codes.shape[1])
    try:
        whole = Rows(model, table, rows, {}, wanted, is_fitting, memory_limit)
        if whole.bytes_a_row <= _BYTES_A_SHARED_ROW:
            yield whole
            return
    except TooLarge:
        pass
    for some in _alike(np.vstack([table.codes, np.isnan(table.values)])):
        fixed = {v: code for v, code in enumerate(table.codes[:, some[0]].tolist()) if code >= 0}
        yield Rows(model, table.take(some), some, fixed, wanted, is_fitting, memory_limit)


class Rows:
    """What depends only on the graph and on the blanks, so that EM makes it once.

    For fitting, the scope of each block is wanted too, and a family seen in full is left out.
    """

    def __init__(
        self,
        model: HybridModel,
        table: Table,
        rows: Integers,
        fixed: Mapping[int, int],
        wanted: Sequence[Scope],
        is_fitting: bool,
        memory_limit: int,
    ) -> None:
        self._table, self._rows, self._is_fitting = table, rows, is_fitting
        self._fixed = {v: 0 for v in range(model.first_normal) if model.columns.sizes[v] == 1}
        self._fixed.update(fixed)
        ever_known = [v for v, column in enumerate(table.values) if _has_a_number(column)]
        self._loners = {} if is_fitting else loners(model, ever_known, self._fixed)
        linked = sorted(set(ever_known).difference(*self._loners.values()))
        self._blocks = _blocks(model, table, linked, self._fixed, is_fitting)
        held = sum(check_size(model, block, memory_limit) for block in self._blocks) // 4
        held += sum(32 * model.combinations(s) * len(some) for s, some in self._loners.items())
        self._scopes = list(dict.fromkeys([*(b.scope for b in self._blocks), *self._loners]))
        opened = (tuple(v for v in scope if v not in self._fixed) for scope in wanted)
        self._wanted = [s for s in dict.fromkeys([*opened, *self._scopes * is_fitting]) if s]
        self._ones = [s for s in self._wanted if len(self._wanted) > 1 and len(s) > 1]
        self._seen = [v for v, c in enumerate(table.codes) if v not in self._fixed and c.max() >= 0]
        self._asked = {*chain(*self._wanted, *self._scopes)}

        scopes, self._leaves = [], set[int]()
        if sliced := self._sliced(model):
            parents = {
                v
                for scope in map(sliced.factors.scopes.__getitem__, sliced.tables)
                for v in scope[:-1]
            }
            self._leaves = set(self._seen) - parents - self._asked
            scopes = [tuple(v for v in s if v not in self._leaves) for s in sliced.scopes()]
        scopes += [*((v,) for v in self._seen if v not in self._leaves), *self._scopes, *self._ones]
        sizes = sliced.factors.sizes if sliced else ()
        self._plan = make_plan(sizes, scopes, self._wanted, memory_limit)
        entries = sum(
            model.combinations(b.scope) * (len(b.members) + len(b.known)) * len(some) / len(rows)
            for b, some in self._blocks.items()
            if is_fitting
        )
        largest = max(
            (model.combinations(b.scope) * len(b.members) for b in self._blocks), default=0
        )
        self.bytes_a_row = int(2 * self._plan.memory + 16 * entries + 48 * largest) + 8
        if held + self.bytes_a_row > memory_limit:
            raise too_large(held + self.bytes_a_row, memory_limit)
        self._length = max(1, min(_BYTES_A_CHUNK, memory_limit - held) // self.bytes_a_row)
        self._length = math.ceil(len(rows) / math.ceil(len(rows) / self._length))  # Even shares.
        # Fitting has many small blocks, on which threads would only queue for the interpreter.
        room = (memory_limit - held) // (2 * self._length * self.bytes_a_row)
        self._threads = 1 if is_fitting else room

    @property
    def has_blocks(self) -> bool:
        return bool(self._blocks)

    def chunks(self, model: HybridModel) -> Iterator[Chunk]:
        """`model` has the graph that this was made for, and any numbers."""
        conditionings = [Conditioning(model, block, self._fixed) for block in self._blocks]
        alone = [Loners(model, *each, self._fixed) for each in self._loners.items()]
        sliced = self._sliced(model)
        tables = dict(zip(sliced.tables, sliced.logs(), strict=True)) if sliced else {}

        def chunk(start: int) -> Chunk:
            cut = slice(start, min(start + self._length, len(self._rows)))
            codes, count = self._table.codes[:, cut], cut.stop - start
            densities, offsets, blocks = self._densities(model, conditionings, cut)
            for some in alone:
                some.weigh(self._table.values[:, cut], densities[some.scope].real, offsets)
            totals, found = sums.run(self._plan, self._inputs(tables, codes, densities), count)
            posteriors = {s: p.reshape(-1, count) for s, p in zip(self._wanted, found, strict=True)}
            posteriors[()] = np.ones((1, count))
            is_impossible = totals.real == -np.inf
            is_too_far = (totals.real + offsets < LOWEST_LOG) & ~is_impossible
            return Chunk(
                self._rows[cut], self._fixed, is_impossible, is_too_far, posteriors, blocks
            )

        return in_threads(chunk, range(0, len(self._rows), self._length), self._threads)

    def _densities(
        self, model: HybridModel, conditionings: list[Conditioning], cut: slice
    ) -> tuple[dict[Scope, Array], Floats, list[Seen]]:
        """A table of logs for each scope, what was taken out of them, and the blocks if fitting."""
        count = cut.stop - cut.start
        densities: dict[Scope, Array] = {
            scope: np.zeros((model.combinations(scope), count)) for scope in self._scopes
        }
        blocks, offsets = [], np.zeros(count)
        for conditioning, some in zip(conditionings, self._blocks.values(), strict=True):
            some = some[slice(*some.searchsorted([cut.start, cut.stop]))] - cut.start
            if not len(some):
                continue
            _, known, scope = conditioning.block
            rows = slice(None) if len(some) == count else some
            values = self._table.values[list(known), cut][:, rows]
            logs, lowered, errors = conditioning.weigh(values)
            if logs.dtype.kind == "c":
                densities[scope] = densities[scope].astype(complex, copy=False)
            densities[scope][:, rows] += logs
            offsets[rows] += lowered
            if self._is_fitting:
                blocks.append(Seen(conditioning, rows, values, errors))
        return densities, offsets, blocks

    def _inputs(
        self, tables: dict[int, Floats], codes: Codes, densities: dict[Scope, Array]
    ) -> list[Array]:
        """An observed leaf is sliced out row by row. Other findings enter as indicators."""
        size, leaves = self._plan.sizes.__getitem__, self._leaves
        inner = [v for v in self._seen if v not in leaves]
        return [
            *(at_codes(t, codes[v]) if v in leaves else t[..., None] for v, t in tables.items()),
            *(at_codes(sums.log(np.eye(size(v))), codes[v]) for v in inner),
            *(table.reshape(*map(size, scope), -1) for scope, table in densities.items()),
            *(np.zeros((*map(size, scope), 1)) for scope in self._ones),
        ]

    def _sliced(self, model: HybridModel) -> Sliced | None:
        if model.discrete is None:
            return None
        return Sliced(
            model.discrete.factors(), Findings(self._fixed), chain(self._seen, self._asked)
        )


def _has_a_number(column: Floats) -> bool:
    return not (np.isnan(column[0]) and np.isnan(column).all())


def _alike(columns: Array) -> list[Integers]:
    """The positions of each set of equal columns, rising."""
    order = np.lexsort(columns)
    ranked = columns[:, order]
    return np.split(order, 1 + np.flatnonzero((ranked[:, 1:] != ranked[:, :-1]).any(axis=0)))


def _blocks(
    model: HybridModel, table: Table, seen: list[int], fixed: Mapping[int, int], is_fitting: bool
) -> dict[Block, Integers]:
    """Each block of findings for the `seen` variables, with the rows that have it."""
    if not seen:
        return {}
    is_known = ~np.isnan(table.values)
    always = set(np.flatnonzero(is_known.all(axis=1)).tolist())
    found: dict[Block, list[Integers]] = {}
    # Blanks in one of these groups cannot change the blocks of another.
    for group in Links(model, always, fixed).groups(seen):
        members = sorted(group)
        is_alone = len(members) == 1
        known = is_known[members]
        for rows in [np.flatnonzero(known)] if is_alone else _alike(np.packbits(known, axis=0)):
            findings = [v for v in members if is_known[v, rows[0]]]
            links = Links(model, always.union(findings), fixed)
            for block in map(links.block, links.groups(findings)):
                found.setdefault(block, []).append(rows)
    blocks = {}
    for block, parts in found.items():
        rows = np.sort(np.concatenate(parts)) if len(parts) > 1 else parts[0]
        if is_fitting and len(block.members) == 1:
            switches = list(model.normals[block.members[0]].switches)
            rows = rows[(table.codes[switches][:, rows] < 0).any(axis=0)]
        if len(rows):
            blocks[block] = rows
    return blocks
