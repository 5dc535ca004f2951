import pickle
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pandas as pd
import pytest
from models import AB, EXAMPLES, INCIDENTS, ROOT

import credo


def test_a_network_tells_its_graph(incidents):
    assert incidents.variables[:2] == ("warehouse", "cause")
    assert incidents.states("delay") == ("yes", "no")
    assert incidents.parents("cause") == ("warehouse",)
    assert repr(incidents) == "<Network of 6 variables and 5 arcs>"


def test_a_network_cannot_be_changed():
    table = credo.Network(AB).table("A")
    net = credo.Network({"A": {"states": ["t", "f"], "table": table}})
    table[0] = net.table("A")[0] = net.query("A")["t"] = 0.5
    assert net.query("A")["t"] == pytest.approx(0.2)
    with pytest.raises(AttributeError):
        net.variables = ()


def test_threads_and_pickles_give_the_same_answers(incidents):
    cases = incidents.sample(200, seed=1)
    expected = incidents.predict_proba(cases, "cause")
    copy = pickle.loads(pickle.dumps(incidents))

    def answer(row):
        assert copy.predict_proba(cases, "cause").equals(expected)
        return copy.query("cause", cases.drop(columns="cause").iloc[row])["stale_stock"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answer, range(40))) == pytest.approx(list(expected.p_stale_stock[:40]))


def test_one_small_query_loads_nothing_heavy():
    program = (
        "import sys, credo; credo.load(sys.argv[1]).marginals({'delay': 'yes'});"
        "print(*{'numba', 'pandas', 'pyarrow', 'rich'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, INCIDENTS / "incidents.yaml"]
    assert subprocess.check_output(command).strip() == b""


def test_every_public_name_exists():
    assert all(getattr(credo, name).__doc__ for name in credo.__all__)


def test_rules_and_fuzzy_sets_need_no_import_of_their_own():
    script = "import credo; credo.rules.JTMS, credo.fuzzy.triangle"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_whatever_loads_has_a_public_class():
    for path in [*EXAMPLES.glob("*/*.yaml"), *EXAMPLES.glob("*/birds.rules")]:
        model = credo.load(path)
        assert isinstance(model, getattr(credo, type(model).__name__))


def test_the_version(command):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert credo.__version__ == declared
    assert command("--version") == (0, f"credo {declared}\n", "")


@pytest.mark.parametrize("path", [INCIDENTS / "incidents.yaml", *EXAMPLES.glob("*/pump.yaml")])
def test_a_stray_keyword_is_blamed_on_the_method_that_was_called(path):
    net = credo.load(path)
    for name, arguments in (("query", ["x"]), ("marginals", []), ("probability", ["x"])):
        with pytest.raises(TypeError, match=rf"\.{name}\(\) got an unexpected .* 'evidnce'"):
            getattr(net, name)(*arguments, evidnce={})
    with pytest.raises(credo.Error, match="sampling"):
        net.marginals(seed=0)


def test_slips_in_the_options_of_learning():
    cases = INCIDENTS / "incidents.csv"
    for function in (credo.evaluate, credo.diagnose):
        with pytest.raises(credo.DataError, match='Did you mean "smoothing"'):
            function(cases, target="cause", smothing=1)
    with pytest.raises(TypeError, match=r"arc_confidence\(\) got an unexpected"):
        credo.arc_confidence(cases, structure="general")
    with pytest.raises(credo.DataError, match="columns maps a name"):
        credo.learn(cases, target="cause", columns=["delay"])


@pytest.mark.parametrize("bad", [True, -1, 1.5, "2"])
def test_every_count_and_seed_is_checked_alike(incidents, bad):
    cases = incidents.sample(30, seed=1)
    for call in (
        lambda: incidents.sample(1, seed=bad),
        lambda: incidents.explain("cause", seed=bad),
        lambda: incidents.k_most_probable(bad),
        lambda: incidents.fit(cases, max_iterations=bad),
        lambda: credo.evaluate(cases, target="cause", seed=bad),
        lambda: credo.evaluate(cases, target="cause", folds=bad),
    ):
        with pytest.raises(credo.DataError, match="must be a whole number of"):
            call()


@pytest.mark.parametrize("blank", [None, float("nan"), Decimal("NaN"), pd.NA, pd.NaT])
def test_every_kind_of_model_knows_a_blank(incidents, blank):
    pump = credo.load(EXAMPLES / "continuous/pump.yaml")
    assert incidents.query("cause", {"delay": blank}) == incidents.query("cause")
    assert pump.query("fault", {"flow": blank}) == pump.query("fault")
    with pytest.raises(credo.DataError, match='"angle" has no value'):
        credo.load(EXAMPLES / "fuzzy/pendulum.yaml").evaluate({"angle": blank, "rate": 0})


def test_a_joint_table_of_too_many_combinations_says_so(write):
    rows = [",".join([*(f"v{k}" for k in range(21)), "count"]), "a," * 21 + "1", "b," * 21 + "2"]
    with pytest.raises(credo.TooLarge, match="over 1,048,576 combinations"):
        credo.load(write("joint.csv", "\n".join(rows)))
