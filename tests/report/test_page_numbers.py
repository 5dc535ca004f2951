"""The page's numbers and advice are Python's."""

import csv
import itertools
import random
from urllib.parse import urlencode

import pytest
from models import COPY, INCIDENTS, binary, random_evidence, random_network, symptoms
from pytest import approx

import credo

MODEL = INCIDENTS / "incidents.yaml"


def assert_beliefs(seen, net, evidence):
    for name, posterior in net.marginals(evidence=evidence).items():
        assert seen["beliefs"][name] == approx(dict(posterior), abs=1e-9)


def diagnosed(command, write, model, cases, *options):
    names = list(dict.fromkeys(name for case in cases for name in case))
    table = write("cases.csv", "")
    with table.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, ["id", *names])
        writer.writeheader()
        writer.writerows(case | {"id": number} for number, case in enumerate(cases))
    status, output, errors = command("diagnose", table, "--model", model, *options)
    assert status == 0, errors
    return list(csv.DictReader(output.splitlines()))


def assert_advice(seen, row):
    for column in ("diagnosis", "because", "ask_next", "action"):
        assert (seen[column] or "") == row.get(column, ""), (column, row)
    if row.get("action"):
        assert seen["utilities"][row["action"]] == approx(float(row["expected_utility"]), abs=1e-9)


def test_clicks_set_change_and_clear_findings(show, incidents):
    costs = INCIDENTS / "costs.csv"
    tab = show(MODEL, "--utilities", costs)
    for click, evidence in [
        (("delay", "yes"), {"delay": "yes"}),
        (("warehouse", "getafe"), {"delay": "yes", "warehouse": "getafe"}),
        (("delay", "no"), {"delay": "no", "warehouse": "getafe"}),
        (("warehouse", "getafe"), {"delay": "no"}),
        (("cause", "stale_stock"), {"delay": "no", "cause": "stale_stock"}),
    ]:
        tab.click(*click)
        seen, decision = tab.read(), incidents.decide(costs, evidence)
        assert_beliefs(seen, incidents, evidence)
        assert (seen["action"], seen["ask_next"]) == (decision.action, decision.ask_next)
        assert seen["utilities"] == approx(decision.expected_utilities, abs=1e-9)
        if decision.ask_next:
            worth = decision.value_of_information[decision.ask_next]
            assert seen["worth"] == approx(worth, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        ["--ask-cost", "0.05"],
        ["--utilities", INCIDENTS / "costs.csv", "--ask-cost", "delay=never"],
        ["--costs", INCIDENTS / "order_costs.csv", "--hand-over", "8", "--ask-cost", "0.5"],
    ],
    ids=["bits", "utilities", "numbers"],
)
def test_advice_is_that_of_diagnose(show, command, write, incidents, options):
    names = [name for name in incidents.variables if name != "cause"]
    every = itertools.product(*(["", *incidents.states(name)] for name in names))
    chance = random.Random(1)
    cases = [dict(zip(names, states, strict=True)) for states in chance.sample(list(every), 25)]
    if "--costs" in options:
        cases = [case | {"order_value": chance.choice(["", 15, 42.5, 300])} for case in cases]
    rows = diagnosed(command, write, MODEL, cases, "--target", "cause", *options)
    tab = show(MODEL, *options)
    for case, row in zip(cases, rows, strict=True):
        tab.follow(urlencode({name: text for name, text in case.items() if text}))
        assert_advice(tab.read(), row)


@pytest.mark.parametrize("seed", range(5))
def test_random_networks_with_zeros(show, seed):
    definition, chance = random_network(seed), random.Random(seed)
    net = credo.Network(definition)
    target = max(net.variables, key=lambda name: len(net.states(name)))
    tab = show(net, "--target", target)
    for _ in range(10):
        evidence = random_evidence(definition, chance)
        tab.follow(urlencode(evidence))
        seen = tab.read()
        if net.log_probability(evidence) == -float("inf"):
            clash = {n: s for n, s in evidence.items() if f"{n} = {s}" in seen["clash"]}
            assert net.log_probability(clash) == -float("inf")
            for spare in clash:
                assert net.log_probability({n: s for n, s in clash.items() if n != spare}) > -1e9
        else:
            assert_beliefs(seen, net, evidence)
            assert seen["ask_next"] == net.decide(target=target, evidence=evidence).ask_next


@pytest.mark.parametrize(("name", "target"), [("alarm", "INTUBATION"), ("hepar2", "Cirrhosis")])
def test_public_networks(show, command, write, corpus, tmp_path, name, target):
    path = corpus / f"networks/{name}.bif.gz"
    net = credo.load(path)
    frame = net.sample(10, blanks=0.7, seed=1).drop(columns=target).astype(object).fillna("")
    cases = frame.to_dict("records")
    rows = diagnosed(command, write, path, cases, "--target", target)
    tab = show(path, "--target", target)
    for case, row in zip(cases, rows, strict=True):
        evidence = {name: state for name, state in case.items() if state}
        tab.follow(urlencode(evidence))
        seen = tab.read()
        assert_beliefs(seen, net, evidence)
        assert_advice(seen, row)
    assert (tmp_path / "page.html").stat().st_size < 1_000_000


def test_thousands_of_findings_do_not_underflow(show):
    tab = show(credo.Network(symptoms(2000)))
    for yes, no, expected in [(309, 308, 9 / 10), (311, 310, 9 / 10), (1001, 999, 81 / 82)]:
        tab.follow(urlencode({f"s{i}": "t" if i < yes else "f" for i in range(yes + no)}))
        seen = tab.read()
        assert seen["beliefs"]["cause"]["t"] == approx(expected, abs=1e-9)
        assert seen["because"] == "s0=t, s1=t, s2=t (vs f)"


def test_impossible_findings_are_named_and_get_no_numbers(show):
    tab = show(credo.Network(COPY), "--target", "C")
    for finding in [("C", "t"), ("A", "t"), ("B", "f")]:
        tab.click(*finding)
    assert tab.page.get_by_role("alert").inner_text() == (
        "These findings are impossible. In this model, A = t and B = f cannot hold together. "
        "Clear one."
    )
    assert "%" not in tab.page.locator("#live").inner_text()
    tab.page.get_by_role("button", name="Clear A = t").click()
    assert not tab.page.get_by_role("alert").count()
    assert tab.read()["beliefs"]["A"] == {"t": 0, "f": 1}


def test_a_noisy_or_of_forty_causes_and_a_formula(show):
    causes = {f"c{i}": {"states": ["yes", "no"], "table": [0.1, 0.9]} for i in range(40)}
    effect = {"states": ["yes", "no"], "noisy_or": dict.fromkeys(causes, 0.5)}
    both = {"states": ["yes", "no"], "formula": "c1 and c2"}
    net = credo.Network(causes | {"effect": effect, "both": both})
    tab = show(net, fragment="effect=yes")
    assert tab.read()["beliefs"]["c0"]["yes"] == approx(0.10698508646840613, abs=1e-9)
    assert_beliefs(tab.read(), net, {"effect": "yes"})
    for name, text in [("effect", "c39\tyes\t0.5\t0.5"), ("both", "exactly when c1 and c2")]:
        tab.page.get_by_role("button", name=name, exact=True).click()
        assert text in tab.page.get_by_role("dialog").inner_text()
        tab.page.keyboard.press("Escape")


def test_a_markov_network_whose_weights_would_overflow(show):
    table = {"up": [3e200, 1e200], "down": [1e200, 2e200]}
    net = credo.MarkovNetwork(
        {name: ["up", "down"] for name in "abc"},
        [{"variables": list(pair), "table": table} for pair in ("ab", "bc", "ca")],
    )
    assert_beliefs(show(net, fragment="b=down").read(), net, {"b": "down"})


def test_a_number_that_is_also_a_variable_sets_its_bin(show, write):
    value = binary([0.8, 0.3], "cause") | {"states": ["low", "high"], "cuts": [100]}
    net = credo.Network({"cause": binary([0.4]), "value": value})
    costs = write("costs.csv", "action,t,f\nrefund,value,value\nrefuse,400,0\n")
    tab = show(net, "--costs", costs, "--target", "cause")
    for number in (20, 100):
        tab.page.get_by_role("spinbutton").fill(str(number))
        seen, decision = (
            tab.read(),
            net.decide(costs=costs, evidence={"value": number}, target="cause"),
        )
        assert_beliefs(seen, net, {"value": number})
        assert seen["utilities"] == approx(decision.expected_utilities, abs=1e-9)
    assert tab.fragment == "#value=100"
    tab.click("value", "low")
    assert tab.page.get_by_role("spinbutton").input_value() == ""
    assert tab.read()["action"] is None


def test_a_code_for_a_blank_is_no_amount(show, write):
    value = {"states": ["low", "high"], "cuts": [100], "spellings": {"-999": "?"}}
    net = credo.Network({"cause": binary([0.4]), "value": binary([0.8, 0.3], "cause") | value})
    costs = write("costs.csv", "action,t,f\nrefund,value,value\nrefuse,400,0\n")
    tab = show(net, "--costs", costs, "--target", "cause")
    tab.page.get_by_role("spinbutton").fill("-999")
    assert_beliefs(tab.read(), net, {})
    assert tab.read()["action"] is None


def test_of_runners_up_that_tie_the_first_is_named(show, command, write):
    # b and c are equally likely, but for rounding.
    cause = {"states": ["a", "b", "c", "d"], "table": [0.5, 0.3, 0.1, 0.1]}
    for chances in ([0.9, 0.1, 0.3, 0.01], [0.9, 0.07, 0.21, 0.01], [0.9, 0.15, 0.45, 0.01]):
        sign = {"states": ["t", "f"], "parents": ["cause"], "table": [[p, 1 - p] for p in chances]}
        net = credo.Network({"cause": cause, "sign": sign})
        seen = show(net, "--target", "cause", fragment="sign=t").read()
        net.save(model := write("tie.yaml", ""))
        (row,) = diagnosed(command, write, model, [{"sign": "t"}], "--target", "cause")
        assert seen["because"] == row["because"] == "sign=t (vs b)"
