import math
import warnings

import numpy as np
import pytest
from pytest import approx

import credo

AB = "BAYES  # comment\n2\n2 2\n2\n1 0\n2 0 1\n\n2 .2 .8\n4 .9 .1\n  .3 .7\n"


@pytest.mark.parametrize("evidence", ["1 1 0", "1\n1 1 0\n"])
@pytest.mark.parametrize(
    ("kind", "made"), [("BAYES", credo.Network), ("MARKOV", credo.MarkovNetwork)]
)
def test_a_model_and_its_evidence(write, evidence, kind, made):
    net = credo.load(write("m.uai", AB.replace("BAYES", kind)))
    assert isinstance(net, made)
    assert net.query("0", credo.read_uai_evidence(write("m.evid", evidence)))["0"] == approx(3 / 7)


def test_tables_that_are_not_conditional_make_a_markov_network(write):
    with pytest.warns(credo.Notice, match="read as a Markov network"):
        net = credo.load(write("m.uai", AB.replace("2 0 1", "2 1 0").replace(".1\n  .3", ".3 .1")))
    assert net.query("0", {"1": "0"})["0"] == approx(3 / 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AB[:-4], "line 10: Expected a number, but the file ends"),
        (AB + "5", "line 11: Expected the end"),
        (AB.replace("2 0 1", "2 0 2"), "line 6: Expected a variable from 0 to 1"),
        (AB.replace("2 0 1", "2 0 0"), "line 6: Expected a variable that"),
        (AB.replace("4 .9", "3 .9"), "line 9: Expected a table of 4 entries"),
        ("MARKOV 999999999999 2", "the file ends"),
        ("", "Expected MARKOV or BAYES"),
    ],
)
def test_bad_models(write, text, message):
    with pytest.raises(credo.ModelError, match=message):
        credo.load(write("m.uai", text))


@pytest.mark.parametrize("text", ["", "2 0 1", "2\n1 0 1\n1 0 0 0", "2 0 1 0 0"])
def test_bad_evidence(write, text):
    with pytest.raises(credo.DataError, match=r"m\.evid"):
        credo.read_uai_evidence(write("m.evid", text))


@pytest.mark.parametrize("name", ["Promedus_26", "ObjectDetection_11", "Segmentation_11"])
def test_the_competitions_answers(corpus, name):
    path = corpus / f"formats/uai2014/{name}.uai"
    net, evidence = credo.load(path), credo.read_uai_evidence(f"{path}.evid")
    marginals = net.marginals(evidence)
    ours = [len(marginals), *(x for d in marginals.values() for x in (len(d), *d.values()))]
    assert ours == approx(
        list(map(float, path.with_suffix(".uai.MAR").read_text().split()[1:])), abs=1e-5
    )
    published = float(path.with_suffix(".uai.PR").read_text().split()[-1])
    assert float(f"{net.log_partition(evidence) / math.log(10):.6g}") == published


def test_many_small_components_against_their_full_products(corpus):
    """The published log10 Z of this instance, 758, is above what its tables allow."""
    path = corpus / "formats/uai2014/relational_3.uai"
    net, evidence = credo.load(path), credo.read_uai_evidence(f"{path}.evid")
    marginals, log_partition = net.marginals(evidence), 0
    factors = list(zip(net._model.scopes, net._model.written, strict=True))
    assert all(len({v % 100 for v in scope}) == 1 for scope, _ in factors)
    factors += [((int(v),), np.eye(2)[int(state)]) for v, state in evidence.items()]
    for part in range(100):
        own = [
            x for s, table in factors if s[0] % 100 == part for x in (table, [v // 100 for v in s])
        ]
        product = np.einsum(*own, range(10), optimize=True)
        log_partition += math.log(product.sum())
        for axis in range(10):
            expected = product.take(1, axis).sum() / product.sum()
            assert marginals[str(100 * axis + part)]["1"] == approx(expected, abs=1e-10)
    assert net.log_partition(evidence) == approx(log_partition)


def test_a_file_that_lists_the_child_first(corpus):
    with warnings.catch_warnings(action="ignore", category=credo.Notice):
        net = credo.load(corpus / "formats/uai/bnpp__asia.uai")
    expected = credo.load(corpus / "networks/asia.bif.gz").probability("lung", "dysp=yes")
    assert net.query("3", {"7": "0"})["0"] == approx(expected)
