import itertools
import json
import math
import pickle
import random
import subprocess
import sys

import pytest
from models import AB, COPY, EXAMPLES, INCIDENTS, binary, grid, symptoms
from pytest import approx

import credo

UTILITIES = INCIDENTS / "costs.csv"


def weights(why):
    return {part.finding: part.weight for part in why.findings}


def adds_up(why):
    return math.fsum(weights(why).values()) == approx(why.log_odds - why.prior_log_odds)


def chain(count):
    """Symptoms that each depend on the cause and on the symptom before."""
    chance = random.Random(1)
    links = {
        f"s{i}": binary(
            [chance.uniform(low, low + 0.4) for low in (0.5, 0.4, 0.2, 0.1)], "cause", f"s{i - 1}"
        )
        for i in range(1, count)
    }
    return credo.Network(symptoms(1) | links)


def test_the_plain_ratio(incidents):
    why = incidents.explain("cause", {"damaged_package": "yes"})
    assert why.findings == (("damaged_package=yes", approx(math.log(8)), 0, approx(8), ()),)
    assert "it is 8 times as likely with transport_damage as with picking_error" in str(why)
    why = incidents.explain("cause", {"damaged_package": "yes"}, against="stale_stock")
    assert why.findings[0].likelihood_ratio == approx(40)


def test_two_copies_of_a_finding_share_the_credit():
    net = credo.Network(AB | {"C": binary([1, 0], "B")})
    why = net.explain("A", {"B": "f", "C": "f"})
    assert weights(why) == approx({"B=f": math.log(7) / 2, "C=f": math.log(7) / 2})
    assert [part.likelihood_ratio for part in why.findings] == approx([7, 7])


@pytest.mark.parametrize(
    ("model", "target", "evidence", "expected"),
    [
        (
            "robot",
            "liftable",
            "moves=no and battery=no",
            ("no", "moves=no", "battery=no", 0.3, 0.737895, 0.3),
        ),
        (
            "sprinkler",
            "rain",
            "wet and sprinkler=on",
            ("yes", "wet=yes", "sprinkler=on", 0.2, 83 / 195, 9 / 37),
        ),
    ],
)
def test_explaining_away(model, target, evidence, expected):
    why = credo.load(EXAMPLES / f"textbook/{model}.yaml").explain(target, evidence)
    assert why.explaining_away == (approx(expected),)
    assert f"{expected[2]} explains away {expected[1]}" in str(why)


def test_what_is_and_is_not_explaining_away(incidents):
    robot = credo.load(EXAMPLES / "textbook/robot.yaml")
    assert robot.explain("liftable", "not moves and not gauge").explaining_away[0].by == "gauge=no"
    assert not robot.explain("liftable", "not moves and battery").explaining_away
    assert not incidents.explain("cause", "delay and warehouse=getafe").explaining_away
    assert not incidents.explain("cause", "damaged_package and wrong_product").explaining_away


def test_the_fit_is_the_exact_tail_where_findings_are_independent_given_the_cause(incidents):
    names = ("damaged_package", "wrong_product", "delay", "not_delivered")
    given = {cause: incidents.query(names, {"cause": cause}) for cause in incidents.states("cause")}
    for seen in itertools.product(("yes", "no"), repeat=4):
        tails = {c: sum(p for p in d.values() if p <= d[seen] + 1e-12) for c, d in given.items()}
        fit = incidents.explain("cause", dict(zip(names, seen, strict=True))).fit
        assert fit.tail == approx(max(tails.values())) == tails[fit.state]


def test_two_thousand_findings():
    evidence = {f"s{i}": "t" if i <= 1000 else "f" for i in range(2000)}
    why = credo.Network(symptoms(2000)).explain("cause", evidence)
    assert why.posterior["t"] == approx(81 / 82)
    assert weights(why) == approx(
        {f"{n}={s}": math.log(9 if s == "t" else 1 / 9) for n, s in evidence.items()}
    )
    assert why.fit.is_poor
    assert "No state of cause fits well" in str(why)
    assert len(str(why).splitlines()) < 15


def test_a_large_change_is_found_greedily():
    why = credo.Network(symptoms(101)).explain("cause", {f"s{i}": "t" for i in range(101)})
    (change,) = why.changes
    assert (len(change.instead), change.outcome, change.result) == (51, "f", approx(0.9))
    assert not change.is_smallest


def test_a_probability_that_underflows_is_not_ruled_out():
    why = credo.Network(symptoms(400)).explain("cause", {f"s{i}": "t" for i in range(400)})
    assert (why.posterior["f"], why.ruled_out) == (0, ())
    assert why.log_odds == approx(400 * math.log(9))
    assert "t (over 99.9%" in str(why)


def test_sampled_weights_are_near_the_exact_ones_and_repeat(monkeypatch):
    evidence = {f"s{i}": "tf"[i % 3 == 0] for i in range(14)}
    exact = chain(14).explain("cause", evidence)
    assert not any(part.standard_error for part in exact.findings)
    monkeypatch.setattr("credo.explanation.packs.MOST_SWITCHES", 10)
    sampled = chain(14).explain("cause", evidence)
    assert adds_up(sampled)
    for part in sampled.findings:
        assert 0 < part.standard_error < 0.05
        assert abs(part.weight - weights(exact)[part.finding]) < 4 * part.standard_error
    assert chain(14).explain("cause", dict(reversed(evidence.items()))).findings == sampled.findings
    assert chain(14).explain("cause", evidence, seed=1).findings != sampled.findings


def test_ruling_out_among_many_linked_findings():
    definition = symptoms(1) | {
        f"s{i}": binary([0.7, 0.6, 0.3, 0.2], "cause", f"s{i - 1}") for i in range(1, 30)
    }
    definition["s9"] = binary([0.5, 0.5, 0, 0.5], "cause", "s8")
    why = credo.Network(definition).explain("cause", {f"s{i}": "t" for i in range(30)})
    assert why.ruled_out == (("f", ("s8=t", "s9=t")),)
    assert {name for name, weight in weights(why).items() if weight == math.inf} == {"s8=t", "s9=t"}
    assert "s8=t and s9=t together rule out cause=f." in str(why)


def test_soft_findings_sets_and_formulas(incidents):
    parts = [
        {"delay": {"yes": 8, "no": 2}},
        "damaged_package or not_delivered",
        "cause!=wrong_address",
    ]
    why = incidents.explain("cause", parts)
    assert why.posterior == approx(incidents.query("cause", parts))
    assert adds_up(why)
    for part, text in zip(parts, ("delay", "(damaged", "cause"), strict=True):
        alone = incidents.query("cause", part)
        lifts = [alone[s] / why.prior[s] for s in (why.leading, why.runner_up)]
        found = next(own for own in why.findings if own.finding.startswith(text))
        assert found.likelihood_ratio == approx(lifts[0] / lifts[1])
    assert why.ruled_out == (("wrong_address", ("cause!=wrong_address",)),)
    change = next(c for c in why.changes if c.instead[0].startswith("not ("))
    other = incidents.query("cause", [parts[0], *change.instead, parts[2]])
    assert change.result == approx(max(other.values())) == other[change.outcome]


def test_no_findings_an_observed_target_and_an_intervention(incidents):
    why = incidents.explain("cause")
    assert (why.findings, why.changes, why.conflicts, why.prior) == ((), (), (), why.posterior)
    why = incidents.explain("cause", {"cause": "stale_stock", "wrong_product": "yes"})
    assert str(why).startswith("cause=stale_stock was given.")
    assert why.runner_up == "picking_error"
    assert weights(why) == approx(
        {"cause=stale_stock": math.inf, "wrong_product=yes": -math.log(7)}
    )
    why = incidents.explain("cause", "delay=yes", do={"warehouse": "getafe"})
    assert why.posterior["stale_stock"] == approx(0.567, abs=5e-4)
    assert not any(part.name.startswith("P(warehouse") for part in why.sensitivity)
    why = credo.Network(AB | {"K": {"states": ["k"], "table": [1]}}).explain("K", {"B": "t"})
    assert str(why) == "K=k is certain, whatever the findings are."


def test_the_action(incidents):
    why = incidents.explain("cause", "delay and warehouse=getafe", utilities=UTILITIES)
    assert why.decision == approx(("refund", -60, "investigate", 6.98), abs=0.005)
    assert why.action_changes[0][1:3] == (("warehouse=zaragoza",), "investigate")
    flips = {part.name: part.flips_at for part in why.utility_sensitivity}
    expected = -95 + why.decision.margin / why.posterior["stale_stock"]
    assert flips["the utility of investigate if cause=stale_stock"] == approx(expected)


def test_costs_over_two_variables_and_a_number(write):
    costs = write("c.csv", "action,B,t,f\nact,t,1,0.1 * value\nact,f,2,3\nwait,*,9,0\n")
    why = credo.Network(AB).explain("A", {"value": 50}, costs=costs)
    assert why.decision == approx(("wait", -1.8, "act", 0.18 + 0.04 + 1.2 + 1.68 - 1.8))
    first = next(part for part in why.action_sensitivity if part.name == "P(A=t)")
    assert (first.flips_at, first.flips_to) == (approx(3.6 / (3.6 + 7.9)), "act")


def noisy(strength=0.5, leak=0.01):
    causes = {f"c{i}": {"states": ["yes", "no"], "table": [0.1, 0.9]} for i in range(40)}
    effects = dict.fromkeys(causes, 0.05) | {"c0": strength, "c1": 0.9}
    return credo.Network(
        causes | {"e": {"states": ["yes", "no"], "noisy_or": effects, "leak": leak}}
    )


def test_a_noisy_or():
    assert noisy().explain("c0", "e and c1").explaining_away[0][:3] == ("yes", "e=yes", "c1=yes")
    evidence = {"e": "yes"} | {f"c{i}": "no" for i in range(1, 38)}
    why = noisy().explain("c0", evidence)
    assert adds_up(why)
    parts = {part.name: part for part in why.sensitivity}
    for option, name in (("strength", "c0=yes alone"), ("leak", "the leak")):
        part = parts[f"P(e=yes through {name})"]
        assert noisy(**{option: part.high}).query("c0", evidence)["yes"] == approx(part.at_high)
        assert noisy(**{option: part.flips_at}).query("c0", evidence)["yes"] == approx(0.5)


def test_a_noisy_max():
    def net(row):
        cause = {"states": ["yes", "no"], "table": [0.3, 0.7]}
        effects = {"a": [0.3, 0.4, 0.3], "b": row}
        effect = {"states": ["low", "mid", "high"], "noisy_max": effects, "leak": [0.8, 0.1, 0.1]}
        return credo.Network({"a": cause, "b": cause, "e": effect})

    why = net([0.2, 0.5, 0.3]).explain("b", {"e": "mid"})
    part = next(p for p in why.sensitivity if p.name == "P(e=mid through b=yes alone)")
    changed = net([0.4 * (1 - part.low), part.low, 0.6 * (1 - part.low)])
    assert changed.query("b", {"e": "mid"})[why.leading] == approx(part.at_low)


def test_a_markov_network():
    def net(entry):
        tables = {
            ("a", "b"): [[entry, 5], [1, 10]],
            ("b", "c"): [[9, 1], [2, 7]],
            ("a", "c"): [[1, 2], [3, 1]],
        }
        factors = [
            {"variables": list(names), "table": dict(zip("tf", rows, strict=True))}
            for names, rows in tables.items()
        ]
        return credo.MarkovNetwork({name: ["t", "f"] for name in "abc"}, factors)

    why = net(30).explain("a", {"c": "t"})
    assert why.prior == approx(net(30).query("a"))
    assert why.posterior == approx(net(30).query("a", {"c": "t"}))
    assert adds_up(why)
    assert why.explaining_away == ()
    part = next(part for part in why.sensitivity if part.name == "factor 1 at a=t, b=t")
    assert (part.value, part.high) == (30, 60)
    assert net(60).query("a", {"c": "t"})["t"] == approx(part.at_high)
    assert net(part.flips_at).query("a", {"c": "t"})["t"] == approx(0.5)


def test_refusals(incidents, monkeypatch):
    with pytest.raises(credo.ImpossibleEvidence, match="A=t, B=f cannot all hold"):
        credo.Network(COPY).explain("C", {"A": "t", "B": "f"})
    with pytest.raises(credo.TooLarge, match="An exact answer needs"):
        credo.Network(grid(40)).explain("39,39", {"0,0": "t"})
    for options, message in (
        ({"against": "stale"}, "not a state"),
        ({"against": "picking_error"}, "is the leading state"),
        ({"seed": -1}, "whole number"),
        ({"hand_over": 3}, "utilities"),
    ):
        with pytest.raises(credo.DataError, match=message):
            incidents.explain("cause", **options)
    monkeypatch.setattr("credo.explanation.sensitivity.MOST_OUTCOMES", 2)
    data = incidents.explain("cause", "delay=yes").to_dict()
    assert data["sensitivity"] is None
    assert data["refused"]["sensitivity"] in data["text"]
    monkeypatch.setattr("credo.explanation.variations.MOST_TERMS", 0)
    why = chain(20).explain("cause", {f"s{i}": "t" for i in range(20)})
    assert why.leading == "t"
    assert why.to_dict()["refused"]["findings"].startswith("The weights of evidence cannot be")


def test_costly_lesser_parts_are_refused_before_they_start(monkeypatch):
    monkeypatch.setattr("credo.explanation.variations.MOST_TERMS_ASIDE", 100)
    data = chain(20).explain("cause", {f"s{i}": "t" for i in range(20)}).to_dict()
    assert {"fit", "changes"} <= set(data["refused"])
    assert len(data["findings"]) == 20


def test_munin_has_weights_for_a_hundred_findings(corpus):
    net = credo.load(corpus / "networks/munin.bif.gz")
    case = net.sample(1, seed=1).iloc[0]
    parents = {parent for name in net.variables for parent in net.parents(name)}
    leaves = random.Random(0).sample([name for name in case.index if name not in parents], 100)
    target = next(n for n in case.index if not net.parents(n) and len(net.states(n)) > 2)
    why = net.explain(target, case[leaves])
    assert len(why.findings) == 100
    with pytest.raises(credo.TooLarge, match="Conflicts"):
        _ = why.conflicts


def test_it_is_immutable_and_pickles(incidents):
    why = incidents.explain("cause", "delay=yes", utilities=UTILITIES)
    with pytest.raises(AttributeError):
        why.leading = "other"
    why.posterior.clear()
    assert pickle.loads(pickle.dumps(why)).to_dict() == why.to_dict()


def test_the_command(command, incidents):
    arguments = "explain", INCIDENTS / "incidents.yaml", "--target=cause", "-e", "cause=stale_stock"
    why = incidents.explain("cause", "cause=stale_stock", utilities=UTILITIES)
    assert command(*arguments, "--utilities", UTILITIES) == (0, f"{why}\n", "")
    output = command(*arguments, "--utilities", UTILITIES, "--json")[1]
    assert json.loads(output, parse_constant=pytest.fail) == why.to_dict()
    assert why.to_dict()["findings"][0]["weight"] is None


def test_a_small_model_needs_no_numba():
    arguments = [
        "explain",
        str(INCIDENTS / "incidents.yaml"),
        "--target=cause",
        "-e",
        "delay=yes",
        "--json",
    ]
    arguments += ["--utilities", str(UTILITIES)]
    code = f"import sys, credo.cli; sys.exit(credo.cli.main({arguments}) or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize("safe_share", [1e-50, 0.05])
def test_costly_sampling_gives_the_same_in_the_lanes(monkeypatch, safe_share):
    evidence = {f"s{i}": "tf"[i % 3 == 0] for i in range(20)}
    plain = chain(20).explain("cause", evidence)
    monkeypatch.setattr("credo.explanation.variations.TERMS_A_PART", 0)
    monkeypatch.setattr("credo.explanation.shapley.SAFE_SHARE", safe_share)
    assert weights(chain(20).explain("cause", evidence)) == approx(weights(plain))


def test_the_fit_is_about_calibrated_where_findings_depend_on_one_another():
    net = chain(12)
    worlds = net.sample(300, seed=1).drop(columns="cause").to_dict("records")
    tails = [net.explain("cause", world).fit.tail for world in worlds]
    assert sum(tail < 0.01 for tail in tails) <= 3
    assert sum(tail < 0.2 for tail in tails) / len(tails) == approx(0.2, abs=0.08)


def test_absent_effects_of_noisy_ors_are_spread_over_their_causes(monkeypatch):
    chance, states = random.Random(2), ["yes", "no"]
    causes = {f"c{i}": {"states": states, "table": [0.2, 0.8]} for i in range(6)}
    definition = dict(causes)
    for i in range(8):
        effects = {name: chance.uniform(0.2, 0.9) for name in chance.sample(list(definition), 3)}
        definition[f"e{i}"] = {"states": states, "noisy_or": effects, "leak": 0.05}
    evidence = {f"e{i}": states[i % 3 > 0] for i in range(8)}
    plain = credo.Network(definition).explain("c0", evidence)
    monkeypatch.setattr("credo.explanation.packs.Pack.is_heavy", True)
    spread = credo.Network(definition).explain("c0", evidence)
    assert spread._variations._spread
    assert weights(spread) == approx(weights(plain))
    assert spread.fit == approx(plain.fit)
    assert str(spread) == str(plain)


def test_a_bin_reads_as_a_comparison():
    age = {"states": ["<7", ">=7"], "parents": ["A"], "table": {"t": [0.9, 0.1], "f": [0.2, 0.8]}}
    net = credo.Network({"A": {"states": ["t", "f"], "table": [0.5, 0.5]}, "age": age})
    assert net.explain("A", {"age": "<7"}).findings[0].finding == "age<7"
