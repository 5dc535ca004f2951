"""A table in memory, with a choice made for each column, and its cases as codes."""

import math
from bisect import bisect_right
from collections.abc import Container, Iterator, Mapping
from copy import copy
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from credo.arrays import Codes, Floats, Integers
from credo.errors import DataError, counted, listing, located, notice, quoted
from credo.learning.binning import find_cuts
from credo.learning.hindsight import filled_afterwards
from credo.learning.reading import shared_room
from credo.model.labels import folded
from credo.model.measurements import bin_names, decimal_marks
from credo.model.variable import Variable, Variables
from credo.parallel import in_threads
from credo.tables.added import added_earlier, may_be_added
from credo.tables.choosing import (
    Categories,
    Override,
    Reading,
    read_column,
    read_override,
    read_target,
)
from credo.tables.gathering import Column, column_name, gather
from credo.tables.measuring import Measured
from credo.tables.remote import Remote, Shares
from credo.tables.source import Source
from credo.tables.spellings import count_in_all_rows
from credo.tables.states import doubts
from credo.tables.weights import read_weights, weights_position

_ROWS_WORTH_THREADS = 200_000


class Cases(NamedTuple):
    """A target is variable 0. The rest are sorted by name, so column order has no effect."""

    variables: Variables
    codes: Codes
    weights: Floats | None


class Survey:
    """`overrides` replaces the choices. `set_aside` has the reason for each column left out, and
    `merged` the other spellings of each column's states, or of "?" for its blanks.

    Where a table is too large to hold, `whole` is that table, and the `rows` are a sample of it.
    """

    ASKED = ("as asked", "the weights")

    def __init__(
        self, source: Source, target: str | None, overrides: Mapping[str, Any], weights: Any
    ) -> None:
        self.source = source
        self.target = None if target is None else self._name(target)
        self._overrides: dict[str, Override] = {}
        for name, how in zip(map(self._name, overrides), overrides.values(), strict=True):
            with located(self._place(name)):
                self._overrides[name] = read_override(how)
        reasons = {n: "as asked" for n, how in self._overrides.items() if how.kind == "ignore"}
        if isinstance(weights, str):
            reasons[self._name(weights)] = "the weights"
        if self.target in reasons:
            raise DataError(f"The target {quoted(self.target)} cannot be set aside.")
        self._forced = {name for name, how in self._overrides.items() if how.kind}
        self.whole = source if isinstance(source, Remote) and source.is_large else None
        if self.whole and weights is not None:
            weights_position(source, weights)
        held = self._sample(self.whole) if self.whole else source
        columns, self.rows = gather(held, reasons, {self.target or "", *self._forced})
        in_order = [column_name(source, position) for position in range(len(source.columns))]
        if self.whole and (few := [name for name in columns if not columns[name].is_crowded]):
            count_in_all_rows(self.whole, list(map(in_order.index, few)), [columns[n] for n in few])
        self.weights = read_weights(held, weights, self.rows)
        self._threads = 1 + self.rows // _ROWS_WORTH_THREADS

        self._kept: dict[str, Reading] = {}
        self.causes: Codes | None = None
        if self.target is not None:
            reasons |= self._read_target(self.target, columns)
        reasons |= self._read_findings({n: c for n, c in columns.items() if n not in reasons})
        self.set_aside = {name: reasons[name] for name in in_order if name in reasons}
        if len(self._kept) <= (target is not None):
            why = describe(self.set_aside)
            raise DataError(
                f"{source.name}: has no column to learn from.{why and ' Set aside: '}{why}"
            )
        self.merged = {name: found for name, kept in self._kept.items() if (found := _merged(kept))}
        for name in self._kept:
            for doubt in self._doubts(name):
                notice(f"{self._place(name)}: {doubt}")

    def cases(self, causes: Codes | None = None, weights: Floats | None = None) -> Cases:
        """The coded table. With `causes` in place of the target's, no bin has seen the others."""
        causes = self.causes if causes is None else causes
        weights = self.weights if weights is None else weights
        names, codes = list(self._kept), np.empty((len(self._kept), self.rows), np.int16)

        def code(position: int) -> Variable:
            name, kept = names[position], self._kept[names[position]]
            if isinstance(kept, Categories):
                codes[position] = kept.codes if causes is None or position else causes
                return Variable(name, kept.found.states, spellings=kept.found.spellings)
            cuts = self._override(name).cuts or find_cuts(kept.numbers, causes, weights)
            bins = bin_names(cuts)
            codes[position] = Variable(name, bins, cuts).bins_of(kept.numbers)
            spellings = {
                text: "?" if math.isnan(number) else bins[bisect_right(cuts, number)]
                for text, number in sorted(kept.meant.items())
            }
            return Variable(name, bins, cuts, spellings, kept.notation)

        variables = Variables(in_threads(code, range(len(names)), self._threads))
        return Cases(variables, codes, weights)

    def measurements(self) -> dict[str, Measured]:
        """The columns of numbers, but for those that were given cuts."""
        kept = self._kept.items()
        return {n: k for n, k in kept if isinstance(k, Measured) and not self._override(n).cuts}

    def seen_once(self) -> list[str]:
        """The states that stand in just one row."""
        found = [kept.found for kept in self._kept.values() if isinstance(kept, Categories)]
        return [s for own in found for s, n in zip(own.states, own.counts, strict=True) if n == 1]

    def of_rows(self, rows: Integers) -> "Survey":
        """The same choices, for these rows alone."""
        part = copy(self)
        part.rows, part.whole = len(rows), None
        part.causes = None if self.causes is None else self.causes[rows]
        part.weights = None if self.weights is None else self.weights[rows]
        part._kept = {
            name: kept._replace(codes=kept.codes[rows])
            if isinstance(kept, Categories)
            else kept._replace(numbers=kept.numbers[rows])
            for name, kept in self._kept.items()
        }
        return part

    def without(self, names: Container[str]) -> "Survey":
        part = copy(self)
        part._kept = {name: kept for name, kept in self._kept.items() if name not in names}
        return part

    @property
    def all_rows(self) -> int:
        return self.whole.row_count if self.whole else self.rows

    def in_order(self, rows: Integers) -> Integers:
        """In the order of their cells, so that the table's own order has no effect."""
        cells = [k.codes if isinstance(k, Categories) else k.numbers for k in self._kept.values()]
        cells += [] if self.weights is None else [self.weights]
        return rows[np.lexsort([column[rows] for column in cells])]

    def sampling(self) -> str:
        """The start of a notice, which goes on to say what the sample was used for."""
        return f"{self.source.name}: drew {self.rows:,} of its {self.all_rows:,} rows"

    def _sample(self, source: Remote) -> Source:
        """Known and open cases share the room, since either kind may be rare."""
        most = source.sample_rows
        if self.target is None:
            return source.sample(Shares(most / source.row_count))
        position, column = source.position(self.target), Column(is_wanted=True)
        count_in_all_rows(source, [position], [column])
        with located(self._place(self.target)):
            found, _ = read_target(column, self._override(self.target))
        known = sum(found.counts)
        opened = max(source.row_count - known, 1)
        texts = {text.lower() for text, code in found.codes.items() if code < 0}
        texts |= {f"{text}.0" for text in texts}  # As an engine writes a float.
        for_known, for_open = shared_room(known, opened, most)
        return source.sample(Shares(for_known / known, for_open / opened, position, sorted(texts)))

    def _name(self, given: object) -> str:
        return column_name(self.source, self.source.position(str(given)))

    def _place(self, name: str) -> str:
        return f"{self.source.name}, column {quoted(name)}"

    def _override(self, name: str) -> Override:
        return self._overrides.get(name, Override())

    def _read_target(self, name: str, columns: dict[str, Column]) -> dict[str, str]:
        """Takes it out of `columns`, and sets aside what an earlier diagnosis of it wrote."""
        with located(self._place(name)):
            self._kept[name] = found, codes = read_target(columns.pop(name), self._override(name))
        self.causes = codes.astype(np.int16)
        cells = {
            n: c.cells() for n, c in columns.items() if may_be_added(n) and n not in self._forced
        }
        return dict.fromkeys(added_earlier(cells, found.states, self.causes), "written by Credo")

    def _read_findings(self, columns: dict[str, Column]) -> dict[str, str]:
        """Keeps the columns to learn from, and gives the reason for each of the others."""

        @cache
        def table_mark() -> str:
            marks = decimal_marks(t for c in columns.values() if not c.is_typed for t in c.counts)
            return "" if len(marks) > 1 else next(iter(marks), self.source.decimal_mark)

        def read(name: str) -> tuple[str, Reading | str]:
            with located(self._place(name)):
                return name, read_column(name, columns[name], self._override(name), table_mark)

        choices = dict(in_threads(read, sorted(columns), self._threads))
        reasons = {name: why for name, why in choices.items() if isinstance(why, str)}
        readings = {name: how for name, how in choices.items() if not isinstance(how, str)}
        if self.causes is not None:
            late = set(filled_afterwards(readings, self.causes)) - self._forced
            reasons |= dict.fromkeys(late, "filled only once the cause is known")
        self._kept |= {name: how for name, how in readings.items() if name not in reasons}
        return reasons

    def _doubts(self, name: str) -> Iterator[str]:
        kept = self._kept[name]
        if isinstance(kept, Measured):
            if kept.strays:
                cells, texts = counted(kept.strays.total(), "cell"), map(quoted, kept.strays)
                yield (
                    f"is learned without {cells} of text, such as {listing(texts, 3)}. "
                    "Use --same or `columns` to say what such a value means."
                )
        elif name not in self._overrides:
            yield from doubts(kept.found)
            if name == self.target:
                if waiting := kept.found.merged.get("?"):
                    yield f"{listing(map(quoted, waiting))} is no cause, so such a case is open."
                for state in kept.found.states:
                    if folded(state) == "unknown":
                        yield (
                            f"{quoted(state)} is learned as a cause. If those cases are open, use "
                            f"--same {name} {state} '?', or columns={ {name: {state: '?'}} }."
                        )


def _merged(reading: Reading) -> dict[str, list[str]]:
    if isinstance(reading, Categories):
        return reading.found.merged
    merged: dict[str, list[str]] = {}
    for text, number in sorted(reading.meant.items()):
        shown = f"{number:.8g}"
        label = "?" if math.isnan(number) else "just under " * (number < float(shown)) + shown
        merged.setdefault(label, []).append(text)
    return merged


def describe(set_aside: Mapping[str, str]) -> str:
    by_reason: dict[str, list[str]] = {}
    for column, reason in set_aside.items():
        by_reason.setdefault(reason, []).append(column)
    return "; ".join(f"{listing(columns, 8)} ({reason})" for reason, columns in by_reason.items())
