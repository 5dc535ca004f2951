"""pyAgrum's Bayesian networks, Markov random fields and influence diagrams."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from credo.arrays import Floats
from credo.formats import AnyModel, check_codebook
from credo.formats.nodes import Family, Kind, Node, Nodes
from credo.formats.saving import nodes_of, note_losses
from credo.model.appearance import Appearance
from credo.model.directed import distinct_positions
from credo.model.hybrid import HybridModel
from credo.model.undirected import UndirectedModel
from credo.model.variable import Variable, Variables
from credo.peers import library, not_convertible
from credo.peers.factors import one_for_each_scope

_SOURCE = "The pyAgrum model"


def read(given: Any) -> AnyModel:
    gum = library("pyagrum")
    if isinstance(given, gum.MarkovRandomField):
        return _read_markov(given)
    if not isinstance(given, gum.BayesNet | gum.InfluenceDiagram):
        raise not_convertible(given, "pyAgrum's BayesNet, MarkovRandomField or InfluenceDiagram")
    nodes = Nodes(_SOURCE)
    for key in sorted(given.nodes()):
        kind: Kind = "chance"
        if isinstance(given, gum.InfluenceDiagram) and not given.isChanceNode(key):
            kind = "decision" if given.isDecisionNode(key) else "utility"
        own = given.variable(key)
        states = () if kind == "utility" else own.labels()
        node = nodes.add(Node(own.name(), _SOURCE, kind, states, Appearance(own.description())))
        if kind == "decision":
            node.define([given.variable(p).name() for p in sorted(given.parents(key))], _SOURCE)
        else:
            _take_table(node, given.cpt(key) if kind == "chance" else given.utility(key))
    return nodes.build()


def _take_table(node: Node, tensor: Any) -> None:
    def table(family: Family) -> Floats:
        return _array(tensor, [member.name for member in family])

    node.define([name for name in tensor.names if name != node.name], _SOURCE)
    node.table = table


def _read_markov(given: Any) -> UndirectedModel:
    held = map(given.variable, sorted(given.nodes()))
    variables = Variables(Variable(own.name(), own.labels()) for own in held)
    tensors = map(given.factor, sorted(given.factors(), key=sorted))
    factors = [
        (distinct_positions(variables, t.names, _SOURCE), _array(t, t.names)) for t in tensors
    ]
    return UndirectedModel(variables, factors)


def _array(tensor: Any, names: Sequence[str]) -> Floats:
    """A tensor's array has its axes in the reverse order of its names."""
    return np.array(tensor.toarray(), float).transpose([*map(tensor.names[::-1].index, names)])


def _fill(tensor: Any, table: Floats, names: Sequence[str]) -> None:
    tensor.fillWith(table.transpose([*map(names.index, tensor.names[::-1])]).ravel().tolist())


def write(model: AnyModel) -> Any:
    if isinstance(model, HybridModel):
        raise model.refusal("pyAgrum's BayesNet")
    check_codebook(model, "pyAgrum", is_copy=True)
    gum = library("pyagrum")
    if isinstance(model, UndirectedModel):
        field = gum.MarkovRandomField()
        for own in model.variables:
            field.add(gum.LabelizedVariable(own.name, own.name, list(own.states)))
        for scope, table in one_for_each_scope(model, "pyAgrum").items():
            names = [model.variables.names[variable] for variable in scope]
            _fill(field.addFactor(names), table, names)
        return field
    nodes = nodes_of(model, "pyAgrum")
    made = gum.BayesNet() if model.kind == "network" else gum.InfluenceDiagram()
    for node in nodes:
        add = made.add if model.kind == "network" else getattr(made, f"add{node.kind.title()}Node")
        title, states = node.appearance.title or node.name, list(node.states or ["0"])
        add(gum.LabelizedVariable(node.name, title, states))
    for key, node in enumerate(nodes):
        for parent in node.parents:
            made.addArc(parent, key)
        if node.kind != "decision":
            tensor = made.cpt(key) if node.kind == "chance" else made.utility(key)
            _fill(tensor, node.table, [nodes[member].name for member in (*node.parents, key)])
    note_losses("pyAgrum", nodes, shown=["title"])
    return made
