"""What the writers share: a model's nodes in one shape, and what a format would lose of them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import orjson

from credo.arrays import Floats
from credo.errors import ModelError, notice, quoted
from credo.formats import KINDS, AnyModel
from credo.formats.nodes import Kind, by_node
from credo.model.appearance import Appearance
from credo.model.conditionals import Conditional, NoisyMax, Table
from credo.model.diagram import DiagramModel
from credo.model.directed import DirectedModel
from credo.model.numbers import has_ratios
from credo.model.undirected import UndirectedModel

_FRACTIONS = "exact fractions, which become decimals"


class Saved(NamedTuple):
    """`parents` are positions in the list of nodes. Only tables and rules are `content`."""

    name: str
    kind: Kind
    states: Sequence[str]
    parents: Sequence[int]
    appearance: Appearance
    content: Conditional | Floats | None

    @property
    def table(self) -> Floats:
        """With a last axis for the node's own states, of length 1 for a utility."""
        assert self.content is not None
        if hasattr(self.content, "table"):
            return self.content.table(False)
        return self.content[..., None]

    @property
    def has_rule(self) -> bool:
        return self.kind == "chance" and not isinstance(self.content, Table)


def nodes_of(model: AnyModel, holder: str, holds_diagrams: bool = True) -> list[Saved]:
    """The variables in order, and then the utilities."""
    if isinstance(model, DirectedModel):
        return [
            Saved(variable.name, "chance", variable.states, parents, variable.appearance, content)
            for variable, parents, content in zip(
                model.variables, model.parents, model.conditionals, strict=True
            )
        ]
    if not (holds_diagrams and isinstance(model, DiagramModel)):
        raise wrong_kind(holder, model)
    nodes = nodes_of(model.network, holder)
    for decision, seen in model.observes.items():
        nodes[decision] = nodes[decision]._replace(kind="decision", parents=seen, content=None)
    for name, parents, table, appearance in model.utilities:
        nodes.append(Saved(name, "utility", (), parents, appearance, table))
    return nodes


def note_losses(
    holder: str,
    nodes: Sequence[Saved],
    shown: Collection[str] = Appearance._fields,
    rules: Collection[str] = (),
    has_whole_pixels: bool = False,
) -> None:
    """`holder` keeps the `shown` parts of an appearance, and the compact `rules` of those nodes."""
    lost: dict[str, list[str]] = {}
    for node in nodes:
        losses = [f"{part}s" for part in node.appearance.definition() if part not in shown]
        if node.has_rule and node.name not in rules:
            losses.append("compact rules, which become full tables")
        if isinstance(node.content, Table | NoisyMax) and node.content.has_ratios:
            losses.append(_FRACTIONS)
        if has_whole_pixels and any(part % 1 for part in node.appearance.position or ()):
            losses.append("fractions of a pixel")
        for loss in losses:
            lost.setdefault(loss, []).append(node.name)
    if lost:
        notice(f"{holder} does not keep {by_node(lost.items())}.")


def note_rounded_factors(holder: str, model: UndirectedModel) -> None:
    if any(map(has_ratios, model.written)):
        notice(f"{holder} does not keep {_FRACTIONS}.")


def rows(table: Floats, separator: str = " ") -> list[str]:
    """Each row as text, from which the same floats are read."""
    listed = np.ascontiguousarray(table, float).reshape(-1, table.shape[-1])
    text = orjson.dumps(listed, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace("],[", "\n").replace(",", separator).split("\n")


def wrong_kind(holder: str, model: AnyModel) -> ModelError:
    return ModelError(f"{holder} cannot hold {KINDS[model.kind][0]}. Save this model as YAML.")


def cannot_hold(holder: str, label: str) -> ModelError:
    return ModelError(f"{holder} cannot hold the text {quoted(label)}. Save the model as YAML.")
