"""Files and objects that pass between Credo and pyAgrum, pgmpy and NetworkX."""

import sys

import numpy as np
import pytest
from models import EXAMPLES, ROOT, assert_same_network, contents, random_network
from pytest import approx

import credo

SAMPLES = ROOT / "tests/formats/samples"
MARKOV = credo.MarkovNetwork(
    {"a": ["up", "down"], "b": ["x", "y", "z"], "alone": ["p", "q"]},
    [
        {"variables": ["b", "a"], "table": [[1, 2], [3, 4], [5, 6]]},
        {"variables": ["a", "b"], "table": [[1, 1, 2], [1, 3, 1]]},
        {"variables": [], "table": 2},
    ],
)
pytestmark = pytest.mark.filterwarnings(
    "ignore:.*does not keep (titles|positions)|.*lacks these parts"
)


@pytest.fixture
def gum():
    return pytest.importorskip("pyagrum")


@pytest.fixture
def pgmpy():
    for module in ("inference", "readwrite"):
        pytest.importorskip(f"pgmpy.{module}")
    return sys.modules["pgmpy"]


@pytest.fixture
def garden():
    return credo.load(SAMPLES / "garden.xdsl")


def wet_in_pyagrum(gum, network, evidence):
    inference = gum.LazyPropagation(network)
    inference.setEvidence(evidence)
    return inference.posterior("wet")[0]


def wet_in_pgmpy(pgmpy, network, evidence):
    inference = pgmpy.inference.VariableElimination(network)
    return inference.query(["wet"], evidence, show_progress=False).get_value(wet="yes")


@pytest.mark.parametrize("name", ["m.bif", "m.bifxml", "m.net"])
def test_pyagrum_reads_our_files_and_we_read_its(gum, garden, tmp_path, name):
    garden.save(path := str(tmp_path / name))
    peer = gum.loadBN(path)
    assert wet_in_pyagrum(gum, peer, {"rain": "no", "hose": "low"}) == approx(0.4)
    gum.saveBN(peer, path)
    assert credo.load(path).query("wet", {"rain": "no", "hose": "low"})["yes"] == approx(0.4)


def test_pyagrums_own_row_orders(gum, garden, tmp_path):
    for name in ("m.xdsl", "m.uai"):
        gum.saveBN(garden.to_pyagrum(), str(tmp_path / name))
    with pytest.warns(credo.Notice, match="read with the first fastest"):
        assert credo.load(tmp_path / "m.xdsl").table("wet") == approx(garden.table("wet"))
    with pytest.warns(credo.Notice, match="as aGrUM means it"):
        assert credo.load(tmp_path / "m.uai").table("2") == approx(garden.table("wet"))


def test_pyagrum_solves_our_diagram(gum, tmp_path):
    oil = credo.load(EXAMPLES / "textbook/oil.yaml")
    oil.save(tmp_path / "m.bifxml")
    for peer in (gum.loadID(str(tmp_path / "m.bifxml")), oil.to_pyagrum()):
        inference = gum.ShaferShenoyLIMIDInference(peer)
        inference.addNoForgettingAssumption(list(oil.decisions))
        inference.makeInference()
        assert inference.MEU()["mean"] == approx(22.5)
        assert credo.from_pyagrum(peer).solve().expected_utility == approx(22.5)


@pytest.mark.parametrize("kind", ["BIF", "XMLBIF", "XDSL", "NET"])
def test_pgmpy_reads_our_files_and_we_read_its(pgmpy, garden, tmp_path, kind):
    garden.save(path := str(tmp_path / f"m.{kind}"))
    peer = getattr(pgmpy.readwrite, f"{kind}Reader")(path).get_model()
    assert wet_in_pgmpy(pgmpy, peer, {"rain": "no", "hose": "low"}) == approx(0.4)
    getattr(pgmpy.readwrite, f"{kind}Writer")(garden.to_pgmpy()).write(path)
    assert credo.load(path).query("wet", {"rain": "no", "hose": "low"})["yes"] == approx(0.4)


def test_both_read_our_markov_network(gum, pgmpy, tmp_path):
    table = [[1, 2], [3, 4], [5, 6]]
    states = {"a": ["x", "y", "z"], "b": ["up", "down"]}
    credo.MarkovNetwork(states, [{"variables": ["a", "b"], "table": table}]).save(
        tmp_path / "m.uai"
    )
    peer = pgmpy.readwrite.UAIReader(str(tmp_path / "m.uai")).get_model()
    assert peer.get_factors()[0].get_value(var_0=1, var_1=0) == 3
    field = gum.loadMRF(str(tmp_path / "m.uai"))
    assert field.factor(["0", "1"])[{"0": 1, "1": 0}] == 3


def test_objects_answer_alike(gum, pgmpy, garden):
    evidence = {"rain": "no", "hose": "low"}
    assert wet_in_pyagrum(gum, garden.to_pyagrum(), evidence) == approx(0.4)
    assert wet_in_pgmpy(pgmpy, garden.to_pgmpy(), evidence) == approx(0.4)


@pytest.mark.parametrize("peer", ["pgmpy", "pyagrum", "networkx"])
def test_objects_come_back_unchanged(peer):
    pytest.importorskip(peer)

    def through(model):
        return getattr(credo, f"from_{peer}")(getattr(model, f"to_{peer}")())

    for net in map(credo.Network, map(random_network, range(8))):
        assert_same_network(through(net), net)
    for evidence in ({}, {"a": "up", "b": "z"}):
        assert through(MARKOV).log_partition(evidence) == approx(MARKOV.log_partition(evidence))


def test_pgmpys_states_are_matched_by_label(pgmpy):
    network = pgmpy.models.DiscreteBayesianNetwork([("a", "b")])
    with pytest.raises(credo.ModelError, match="has no CPD"):
        credo.from_pgmpy(network)
    cpd = pgmpy.factors.discrete.TabularCPD
    network.add_cpds(
        cpd("a", 2, [[0.5], [0.5]], state_names={"a": [1, 0]}),
        cpd("b", 2, [[0.1, 0.8], [0.9, 0.2]], ["a"], [2], {"a": [0, 1], "b": ["x", "y"]}),
    )
    assert credo.from_pgmpy(network).query("b", {"a": 1})["x"] == approx(0.8)


def test_a_linear_gaussian_network_through_pgmpy(pgmpy):
    net = credo.Network(
        {
            "x": {"normal": {"mean": 1, "sd": 2}},
            "y": {"parents": ["x"], "normal": {"intercept": 3, "slopes": {"x": 0.5}, "sd": 3}},
        }
    )
    mean, covariance = net.to_pgmpy().to_joint_gaussian()
    assert (mean[1], covariance[1, 1]) == approx((3.5, 10))
    assert contents(credo.from_pgmpy(net.to_pgmpy())) == contents(net)


@pytest.mark.parametrize("sample", ["garden.net", "outing.net", "heating.net"])
def test_networkx_keeps_everything(sample):
    pytest.importorskip("networkx")
    model = credo.load(SAMPLES / sample)
    graph = model.to_networkx()
    assert all(set(graph.predecessors(name)) == set(model.parents(name)) for name in graph)
    assert contents(credo.from_networkx(graph)) == contents(model)


def test_a_bare_graph_and_one_that_contradicts_its_tables(garden):
    networkx = pytest.importorskip("networkx")
    net = credo.from_networkx(networkx.DiGraph([("a", "b")]), states={"a": [0, 1], "b": [0, 1]})
    assert np.array_equal(net.table("b"), np.full((2, 2), 0.5))
    graph = garden.to_networkx()
    graph.remove_edge("rain", "wet")
    with pytest.raises(credo.ModelError, match="edges come from hose"):
        credo.from_networkx(graph)


def test_a_wrong_object_and_a_missing_library(gum, garden, monkeypatch):
    with pytest.raises(credo.ModelError, match="type str"):
        credo.from_pyagrum("m.bif")
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(credo.Error, match="pip install networkx"):
        garden.to_networkx()


def test_a_misspelt_attribute_of_a_node_is_named():
    graph = pytest.importorskip("networkx").DiGraph()
    graph.add_node("a", states=["x", "y"], tabel=[0.1, 0.9], weight=2, label="A", color="red")
    with pytest.warns(credo.Notice, match='"tabel", which is not read. Did you mean "table"'):
        credo.from_networkx(graph)
