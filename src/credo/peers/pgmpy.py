"""pgmpy's discrete Bayesian, discrete Markov and linear Gaussian networks."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from credo.arrays import Floats
from credo.errors import ModelError, listing, quoted
from credo.formats import AnyModel, check_codebook
from credo.formats.net_normals import hybrid_nodes
from credo.formats.saving import nodes_of, note_losses
from credo.model.directed import DirectedModel, distinct_positions
from credo.model.factors import Factor
from credo.model.hybrid import HybridModel, Normal
from credo.model.undirected import UndirectedModel
from credo.model.variable import Variable, Variables
from credo.peers import library, not_convertible
from credo.peers.factors import one_for_each_scope


def read(given: Any) -> AnyModel:
    models = library("pgmpy.models")
    if isinstance(given, models.LinearGaussianBayesianNetwork):
        return _read_gaussian(given)
    if isinstance(given, models.DiscreteMarkovNetwork):
        factors = given.get_factors()
        variables = _variables(given, {v: f.state_names[v] for f in factors for v in f.variables})
        return UndirectedModel(variables, [_aligned(f, f.variables, variables) for f in factors])
    if not isinstance(given, models.DiscreteBayesianNetwork):
        raise not_convertible(given, "a discrete or linear Gaussian network of pgmpy")
    cpds = _cpds(given)
    if not all(hasattr(cpd, "state_names") for cpd in cpds):
        raise ModelError("Only tabular CPDs can be converted.")
    variables = _variables(given, {cpd.variable: cpd.state_names[cpd.variable] for cpd in cpds})
    aligned = [_aligned(cpd, [*cpd.variables[1:], cpd.variable], variables) for cpd in cpds]
    parents = [scope[:-1] for scope, _ in aligned]
    return DirectedModel.of_tables(variables, parents, [table for _, table in aligned])


def _cpds(given: Any) -> list[Any]:
    by_node = {cpd.variable: cpd for cpd in given.cpds}
    for node in given:
        if node not in by_node:
            raise ModelError(
                f"{quoted(node)} has no CPD. For the graph alone, use credo.from_networkx."
            )
        if set(by_node[node].variables[1:]) != set(given.predecessors(node)):
            raise ModelError(f"The CPD of {quoted(node)} does not have the parents in the graph.")
    return [by_node[node] for node in given]


def _variables(given: Any, states: Mapping[Any, Sequence[Any]]) -> Variables:
    return Variables(Variable(node, states.get(node, ())) for node in given)


def _aligned(factor: Any, names: Sequence[Any], variables: Variables) -> Factor:
    """Each table lists a variable's states in an order of its own, so they are matched by label."""
    scope = distinct_positions(variables, names, "A table's variables")
    table: Floats = np.array(factor.values, float).transpose([*map(factor.variables.index, names)])
    for axis, (name, variable) in enumerate(zip(names, variables.at(scope), strict=True)):
        positions = {str(state): k for k, state in enumerate(factor.state_names[name])}
        if positions.keys() != set(variable.states) or table.shape[axis] != variable.size:
            raise ModelError(
                f"{quoted(name)} has the states {listing(variable.states)} in one table, and "
                f"{listing(positions)} in another."
            )
        table = table.take([positions[state] for state in variable.states], axis)
    return scope, table


def _read_gaussian(given: Any) -> HybridModel:
    positions, normals = {node: k for k, node in enumerate(given)}, []
    for cpd in _cpds(given):
        beta, parents = np.array(cpd.beta, float), tuple(positions[p] for p in cpd.evidence)
        variance = np.array(float(cpd.std) ** 2)
        normals.append(
            Normal(str(cpd.variable), (), parents, np.array(beta[0]), beta[1:], variance)
        )
    return HybridModel(None, normals)


def write(model: AnyModel) -> Any:
    check_codebook(model, "pgmpy", is_copy=True)
    models, tables = library("pgmpy.models"), library("pgmpy.factors.discrete")
    if isinstance(model, HybridModel):
        return _write_gaussian(model, models.LinearGaussianBayesianNetwork())
    if isinstance(model, UndirectedModel):
        markov = models.DiscreteMarkovNetwork()
        markov.add_nodes_from(model.variables.names)
        for scope, table in one_for_each_scope(model, "pgmpy").items():
            states = {own.name: list(own.states) for own in model.variables.at(scope)}
            markov.add_edges_from(combinations(states, 2))
            markov.add_factors(tables.DiscreteFactor(list(states), table.shape, table, states))
        return markov
    nodes, network = (
        nodes_of(model, "pgmpy", holds_diagrams=False),
        models.DiscreteBayesianNetwork(),
    )
    network.add_nodes_from([node.name for node in nodes])
    for node in nodes:
        parents, table = [nodes[parent] for parent in node.parents], node.table
        names, (*sizes, size) = [parent.name for parent in parents], table.shape
        states = {own.name: list(own.states) for own in (node, *parents)}
        columns = table.reshape(-1, size).T.copy()
        network.add_edges_from([(name, node.name) for name in names])
        network.add_cpds(tables.TabularCPD(node.name, size, columns, names, sizes, states))
    note_losses("pgmpy", nodes, shown=())
    return network


def _write_gaussian(model: HybridModel, network: Any) -> Any:
    if model.discrete:
        raise ModelError("pgmpy cannot hold discrete and continuous variables in one network.")
    linear = library("pgmpy.factors.continuous").LinearGaussianCPD
    network.add_nodes_from(model.names)
    for normal in model.normals:
        parents = [model.normal_names[parent] for parent in normal.parents]
        beta = [float(normal.intercepts), *normal.slopes.tolist()]
        network.add_edges_from([(parent, normal.name) for parent in parents])
        network.add_cpds(linear(normal.name, beta, math.sqrt(normal.variances), parents))
    note_losses("pgmpy", hybrid_nodes(model), shown=())
    return network
