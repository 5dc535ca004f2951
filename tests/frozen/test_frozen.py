"""Files of every released format version keep opening whole, with the answers recorded for them."""

import csv
import io
import json
from pathlib import Path

import pytest
from models import contents

import credo

V1 = Path(__file__).parent / "v1"
NOT_MODELS = {"README.md", "answers.json", "cases.csv", "diagnosed.csv"}
SAMPLES = sorted({path.name for path in V1.iterdir()} - NOT_MODELS)
pytestmark = pytest.mark.filterwarnings("ignore::credo.Notice")


def network(net):
    cases = [{}, {"weight": "1,5 kg"}, {"weight": "1.234", "rush": "urgent", "escalate": "no"}]
    cases += [{"weight": "pallet", "损坏": "none", "anger": "much"}]
    return {
        "contents": contents(net),
        "marginals": [net.marginals(case) for case in cases],
        "exact": str(net.query("cause", exact=True)["stock"]),
        "blank": net.predict_proba(V1 / "cases.csv", "cause")["p_stock"].tolist()[:4],
    }


def exported(net):
    return {"contents": contents(net), "marginals": net.marginals()}


def learned(net):
    return exported(net) | {
        "cases": net.predict_proba(V1 / "cases.csv", "cause")["p_stock"].tolist()
    }


def continuous(net):
    cases = [{"heat": "51,5 °C"}, {"heat": "frozen"}]
    return {
        "contents": contents(net),
        "fault": [net.query("fault", case) for case in cases],
        "gauge": [net.query("gauge").mean, net.query("gauge").sd],
    }


def markov(net):
    return {"marginals": net.marginals(), "log_partition": net.log_partition()}


def diagram(model):
    solution = model.solve()
    policies = {name: list(policy) for name, policy in solution.policy.items()}
    return {"contents": contents(model), "worth": solution.expected_utility, "policies": policies}


def fuzzy(system):
    points = [(5, 1, 3), (22, 6.5, 4.5), (38, 11, 7)]
    traces = [system.trace(dict(zip(system.inputs, point, strict=False))) for point in points]
    return [{"memberships": trace.memberships, "outputs": trace.outputs} for trace in traces]


def evidence(sources):
    pooled = sources.combine(exact=True)
    names = ("cold", "flu", "no", "01")
    return {name: [str(pooled.belief(name)), str(pooled.plausibility(name))] for name in names}


def rules(kb):
    kb.consult(credo.load(V1 / "typed_network.yaml"))
    return {status: sorted(kb.beliefs(status)) for status in ("in", "undecided")}


QUESTIONS = {"network": network, "continuous": continuous, "markov": markov, "diagram": diagram}
QUESTIONS |= {"fuzzy": fuzzy, "evidence": evidence, "policy": rules, "learned": learned}


def answers_of(name):
    path = V1 / name
    if path.suffix == ".csv":
        case = {"late": "yes"} | ({"value": 80} if path.stem == "costs" else {})
        net = credo.load(V1 / "typed_network.yaml")
        found = net.decide(evidence=case, target="cause", **{path.stem: path}).expected_utilities
    else:
        ask = fuzzy if path.suffix == ".fcl" else QUESTIONS.get(key_of(name), exported)
        found = ask(credo.load(path))
    return json.loads(json.dumps(found))


def key_of(name):
    """A typed file and its saved form share their answers."""
    return (
        name.removeprefix("typed_")
        .removeprefix("saved_")
        .removesuffix(".yaml")
        .removesuffix(".rules")
    )


def assert_same(found, recorded):
    if isinstance(recorded, dict):
        assert list(found) == list(recorded)
        found, recorded = list(found.values()), list(recorded.values())
    if isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_same(*pair)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=1e-8, abs=1e-14)
    else:
        assert found == recorded


@pytest.mark.parametrize("name", SAMPLES)
def test_it_opens_whole_and_gives_its_answers(name):
    recorded = json.loads((V1 / "answers.json").read_text("utf-8"))
    assert recorded.keys() == set(map(key_of, SAMPLES))
    assert_same(answers_of(name), recorded[key_of(name)])


def test_a_diagnosed_table_is_diagnosed_again_without_its_added_columns(command):
    def diagnoses(name):
        status, output, errors = command("diagnose", V1 / name, "--target", "cause")
        assert status == 0, errors
        return [row[-5:] for row in csv.reader(io.StringIO(output))][1:]

    assert diagnoses("diagnosed.csv") == diagnoses("cases.csv")


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".yaml")])
def test_a_newer_version_is_refused(write, name):
    text = (V1 / name).read_text("utf-8").replace("credo: 1\n", "credo: 2\nnovelty: 1\n")
    with pytest.raises(credo.ModelError, match=r'version is "2", but .* version 1\. A newer Credo'):
        credo.load(write(name, text))
