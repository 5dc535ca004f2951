"""Nodes as files describe them, and the one way from them to a model."""

import math
import struct
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from credo.arrays import Floats
from credo.errors import (
    ModelError,
    Place,
    TooLarge,
    counted,
    listing,
    located,
    not_among,
    notice,
    quoted,
)
from credo.model.appearance import UNADORNED, Appearance
from credo.model.conditionals import Conditional, Table
from credo.model.directed import DirectedModel, distinct_positions
from credo.model.factors import Scope
from credo.model.labels import Labels
from credo.model.table import MAX_ENTRIES, MAX_PARENTS, table_shape
from credo.model.variable import MAX_STATES, Variable, Variables, repeated

if TYPE_CHECKING:
    from credo.model.diagram import DiagramModel, Utility

MAX_DEPTH = 100
_WORTH_A_FAST_PARSER = 300  # Characters.

Built: TypeAlias = "DirectedModel | DiagramModel"
Family: TypeAlias = Sequence[Variable]
Kind: TypeAlias = Literal["chance", "decision", "utility", "continuous"]
WeightsTest: TypeAlias = Callable[[Floats, Floats], Any]


class Node:
    """A reader fills in what it finds. The numbers come from one of two functions of the family,
    which name their own place in any error: `table` gives them all, with the last axis fastest, and
    `rule` gives a compact rule. A chance node with neither is uniform."""

    def __init__(
        self,
        name: str,
        place: Place,
        kind: Kind = "chance",
        states: Sequence[str] = (),
        appearance: Appearance = UNADORNED,
    ) -> None:
        self.name, self.place, self.kind, self.states = name, place, kind, states
        self.appearance = appearance._replace(title="") if appearance.title == name else appearance
        self.parents: Sequence[str] = ()
        self.table_place: Place = ""
        self.table: Callable[[Family], Floats] | None = None
        self.rule: Callable[[Family], Conditional] | None = None

    def define(self, parents: Sequence[str], place: Place) -> None:
        if self.table_place and (self.kind != "decision" or parents != self.parents):
            raise ModelError(f"{place}: {quoted(self.name)} has a second table.")
        self.parents, self.table_place = parents, place

    def list_table(self, text: str, place: Place, is_own_state_slowest: bool = False) -> None:
        """Take the table from one list of numbers, in which the last parent changes fastest."""

        def table(family: Family) -> Floats:
            with located(place):
                return shaped(numbers(text), family, is_own_state_slowest)

        self.table = table


class Nodes(dict[str, Node]):
    """A file's nodes by name, and what the file holds that the model will not.

    `are_weights` takes a table and its rows' sums, and picks rows to rescale whatever their sum.
    """

    def __init__(self, source: str, are_weights: WeightsTest | None = None) -> None:
        self.source, self._are_weights = source, are_weights
        self._weighted: list[str] = []
        self._passed_over: dict[str, list[str]] = {}
        self._unnamed_states = 0
        self.unread: set[str] = set()  # The file's words for its decoration.

    def add(self, node: Node) -> Node:
        if self.setdefault(node.name, node) is not node:
            raise ModelError(f"{node.place}: The variable {quoted(node.name)} is declared twice.")
        return node

    def named(self, name: str, place: Place) -> Node:
        """To be called once all nodes are added."""
        if name in self:
            return self[name]
        if (position := self._names.find(name)) is None:
            raise ModelError(f"{place}: {not_among(name, 'variable', self._names.labels)}")
        return self[self._names.labels[position]]

    @cached_property
    def _names(self) -> Labels:
        return Labels(list(self))

    def pass_over(self, what: str, name: str) -> None:
        self._passed_over.setdefault(what, []).append(name)

    def numbered_states(self, count: str, place: Place) -> list[str]:
        if not (count.isdecimal() and len(count) < 19):
            raise ModelError(f"{place}: Expected a count of states, but found {quoted(count)}.")
        self._unnamed_states += int(count)
        if int(count) > MAX_STATES or self._unnamed_states > 32 * MAX_STATES:
            raise TooLarge(f"{place}: Too many states. The limit is {MAX_STATES:,} a variable.")
        return list(map(str, range(int(count))))

    def build(self) -> Built:
        held = [node for node in self.values() if node.kind != "utility"]
        declared = list(map(_variable, held))
        with located(self.source):
            variables = Variables(declared)
        variables.unread = frozenset(self.unread)
        scopes = {node.name: self._scope(node, variables) for node in self.values()}
        self._check_size(variables, scopes)
        causes = [scopes[node.name] if node.kind == "chance" else () for node in held]
        conditionals = [
            self._conditional(node, [*variables.at(scope), variable])
            for node, variable, scope in zip(held, declared, causes, strict=True)
        ]
        places = [node.table_place or node.place for node in held]
        model: Built = (network := DirectedModel(variables, causes, conditionals, places))
        if any(node.kind != "chance" for node in self.values()):
            model = self._diagram(network, scopes, places)
        self._report()
        return model

    def _scope(self, node: Node, variables: Variables) -> Scope:
        with suppress(KeyError):  # Nearly always, each parent is named exactly, and once.
            scope = tuple(map(variables.lookup.positions.__getitem__, node.parents))
            if len(set(scope)) == len(scope):
                return scope
        with located(node.table_place):
            for name in node.parents:
                if name in self and self[name].kind == "utility":
                    raise unsupported(f"an arc from the utility {quoted(name)}")
            whose = f"The parents of {quoted(node.name)}"
            return distinct_positions(variables, node.parents, whose)

    def _check_size(self, variables: Variables, scopes: dict[str, Scope]) -> None:
        """A few bytes can declare a vast table, so all are weighed before any is made."""
        total = 0
        for node in self.values():
            if node.kind == "decision" or node.rule:
                continue
            sizes = map(variables.sizes.__getitem__, scopes[node.name])
            total += math.prod(sizes, start=len(node.states) or 1)
            if total > MAX_ENTRIES:
                raise TooLarge(
                    f"{node.table_place or node.place}: With that of {quoted(node.name)}, the "
                    f"file's tables pass the limit of {MAX_ENTRIES:,} entries."
                )

    def _conditional(self, node: Node, family: Family) -> Conditional:
        if node.rule:
            return node.rule(family)
        place = located(node.table_place or node.place)
        if len(family) > MAX_PARENTS or not node.table:  # Its entries have been counted.
            with place:
                shape = table_shape(family)
        written = node.table(family) if node.table else np.full(shape, 1 / shape[-1])
        if self._are_weights and written.max() >= 1:
            sums = np.einsum("...i->...", written)[..., None]
            if np.any(picked := self._are_weights(written, sums)):
                written = written / np.where(picked, sums, 1)
                self._weighted.append(node.name)
        with place:
            return Table(family, written)

    def _diagram(
        self, network: DirectedModel, scopes: dict[str, Scope], places: Sequence[Place]
    ) -> "DiagramModel":
        from credo.model.diagram import DiagramModel

        variables = network.variables
        observes = {
            position: scopes[name]
            for position, name in enumerate(variables.names)
            if self[name].kind == "decision"
        }
        utilities = [
            _utility(node, variables, scopes[node.name])
            for node in self.values()
            if node.kind == "utility"
        ]
        if not utilities:
            place = places[min(observes)]
            raise ModelError(f"{place}: There is a decision, but no utility to decide by.")
        return DiagramModel(network, observes, utilities, places)

    def _report(self) -> None:
        for kind, filling in (("chance", "uniform"), ("utility", "0")):
            bare = [n.name for n in self.values() if n.kind == kind and not (n.table or n.rule)]
            if bare:
                notice(f"{self.source}: has no table for {listing(bare, 5)}. It is now {filling}.")
        if self._weighted:
            notice(
                f"{self.source}: Counts or percentages were rescaled to sum to 1 in the tables of "
                f"{listing(self._weighted, 5)}."
            )
        if self._passed_over:
            notice(f"{self.source}: Not kept: {by_node(self._passed_over.items())}.")


def _variable(node: Node) -> Variable:
    with located(node.place):
        return Variable(node.name, node.states, appearance=node.appearance)


def _utility(node: Node, variables: Variables, parents: Scope) -> "Utility":
    from credo.model.diagram import Utility, checked

    place = located(node.table_place or node.place)
    with place:
        # It reads as the table of a variable with one state.
        family = [*variables.at(parents), Variable(node.name, ["utility"])]
        shape = table_shape(family)
    table = node.table(family) if node.table else np.zeros(shape)
    with place:
        return checked(variables, Utility(node.name, parents, table[..., 0], node.appearance))


def by_node(findings: Iterable[tuple[str, Sequence[str]]]) -> str:
    return "; ".join(f"{what} ({listing(names, 5)})" for what, names in findings)


def unsupported(feature: str, place: Place = "") -> ModelError:
    return ModelError(f"{place}{': ' if place else ''}Credo cannot represent {feature}.")


def numbers(text: str) -> Floats:
    # Most long lists are JSON but for their commas, and orjson reads those three times as fast.
    # The two letters rule out true and false.
    if len(text) > _WORTH_A_FAST_PARSER and "r" not in text and "s" not in text:
        import orjson

        with suppress(ValueError, struct.error):
            listed = orjson.loads(f"[{text.replace(' ', ',')}]")
            return np.frombuffer(struct.Struct(f"{len(listed)}d").pack(*listed))
    words = text.replace(",", " ").split()
    try:
        return np.fromiter(map(float, words), float, len(words))
    except ValueError as error:
        word = str(error).partition(": ")[2][1:-1]
        raise ModelError(f"Expected numbers, but found {quoted(word)}.") from None


def shaped(flat: Floats, family: Family, is_own_state_slowest: bool = False) -> Floats:
    shape = [member.size for member in family]
    if len(flat) != math.prod(shape):
        raise ModelError(
            f"The table of {quoted(family[-1].name)} has {counted(len(flat), 'number')}, "
            f"but needs {math.prod(shape):,}."
        )
    return (flat.reshape(shape[-1], -1).T if is_own_state_slowest else flat).reshape(shape)


def deterministic(states: Sequence[int], family: Family) -> Floats:
    """The table in which each row is certain of one state."""
    shape = table_shape(family)
    if len(states) != (count := math.prod(shape[:-1])):
        raise ModelError(
            f"{quoted(family[-1].name)} has {counted(len(states), 'result')}, but needs {count:,}."
        )
    table = np.zeros((count, shape[-1]))
    table[np.arange(count), states] = 1
    return table.reshape(shape)


def intervals(bounds: Sequence[str]) -> list[str]:
    return [f"{low} to {high}" for low, high in pairwise(bounds)]


def are_labels(texts: Sequence[str]) -> bool:
    return bool(texts) and all(map(str.strip, texts)) and repeated(texts) is None
