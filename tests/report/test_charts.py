"""Bars and curves stand where the axes say that their numbers are."""

import math
import random
from fractions import Fraction
from statistics import NormalDist

import pytest
from models import EXAMPLES, INCIDENTS
from pictures import Drawn, points
from pytest import approx

import credo
from credo.report.lettering import width_of, wrapped
from credo.report.sheet import Scale

CASE = {"delay": "yes", "warehouse": "getafe", "wrong_product": "no", "not_delivered": "no"}


def near(expected, span=1):
    return approx(expected, abs=2e-3 * span)


def symptoms(chances):
    """A cause, and a symptom for each pair of chances given "a" and "b"."""
    tables = [{"a": [a, 1 - a], "b": [b, 1 - b]} for a, b in chances]
    effects = {
        f"s{k}": {"states": ["y", "n"], "parents": ["c"], "table": table}
        for k, table in enumerate(tables)
    }
    net = credo.Network({"c": {"states": ["a", "b"], "table": [0.2, 0.8]}, **effects})
    return net.explain("c", dict.fromkeys(effects, "y"))


def steps(drawn):
    arrows = [points(lane.find("polygon")) for lane in drawn.all("lane")[1:-1]]
    return [(drawn.axis()(arrow[0][0]), drawn.axis()(arrow[2][0])) for arrow in arrows]


def test_a_distribution(incidents):
    answer = incidents.query("cause", CASE)
    drawn = Drawn(credo.draw(answer))
    assert list(drawn.named("lane")) == [f"{state}: {p:.1%}" for state, p in answer.items()]
    assert [drawn.ends(bar) for bar in drawn.all("solid")] == [
        near((0, p)) for p in answer.values()
    ]


def test_many_states_are_cut_down_to_the_likeliest():
    drawn = Drawn(credo.draw(credo.Distribution({f"s{k}": k / 5050 for k in range(1, 101)})))
    assert [name.split(":")[0] for name in drawn.named("lane")] == [
        f"s{100 - k}" for k in range(19)
    ]
    assert drawn.ends(drawn.all("solid")[0]) == near((0, 100 / 5050), 0.02)
    assert f"of 100 states. The others have {sum(range(82)) / 5050:.1%}" in drawn.words


def test_only_certainty_looks_certain():
    tiny = Fraction(1, 10**400)
    answer = credo.Distribution({("a", "b"): tiny, ("a", "c"): 1 - tiny, ("d", "b"): Fraction(0)})
    assert list(Drawn(credo.draw(answer)).named("lane")) == [
        "a, b: <0.1%",
        "a, c: >99.9%",
        "d, b: 0%",
    ]


def test_an_estimate_has_whiskers(incidents):
    estimate = incidents.query("cause", CASE, method="likelihood-weighting", samples=2000, seed=1)
    drawn = Drawn(credo.draw(estimate))
    for state, line in zip(estimate, drawn.all("interval"), strict=True):
        assert [drawn.axis()(line.get(end)) for end in ("x1", "x2")] == near(
            estimate.interval(state)
        )
    assert estimate.account in drawn.words


def test_a_density_and_its_single_values():
    flow = credo.load(EXAMPLES / "continuous/pump.yaml").query("flow")
    drawn = Drawn(credo.draw(flow))
    bells = [(p, NormalDist(mean, var**0.5)) for _, p, mean, var in flow.components if var]
    for x, height in drawn.curve(drawn.all("curve")[0]):
        assert height == near(sum(p * bell.pdf(x) for p, bell in bells), 0.1)
    assert list(drawn.named("lane")) == ["exactly 0: 20.0%"]


@pytest.mark.parametrize("count", [0, 1, 12, 30])
def test_a_waterfall_runs_from_the_prior_to_the_posterior(count):
    chance = random.Random(count)
    chances = [(chance.uniform(0.1, 0.9), chance.uniform(0.1, 0.9)) for _ in range(count)]
    why = symptoms(chances)
    sign = 1 if why.leading == "a" else -1
    weights = sorted((sign * math.log(a / b) for a, b in chances), key=abs, reverse=True)
    weights = weights if count <= 12 else [*weights[:11], sum(weights[11:])]
    drawn, level = Drawn(credo.draw(why)), sign * math.log(0.2 / 0.8)
    before, after = map(drawn.ends, drawn.all("total"))
    assert before == near(tuple(sorted([0, level])), 5)
    for step, weight in zip(steps(drawn), weights, strict=True):
        assert step == near((level, level + weight), 5)
        level += weight
    assert after == near((0, level), 5)
    assert ("Cut down" in drawn.words) == (count > 12)


def test_findings_that_rule_the_rival_out_come_last_and_run_to_the_edge():
    drawn = Drawn(credo.draw(symptoms([(0.5, 0), (0.6, 0.3), (0.4, 0)])))
    finite, first, second = steps(drawn)
    assert finite == near((math.log(0.25), math.log(0.5)), 5)
    assert first == second
    assert first[0] == approx(finite[1])
    assert first[1] > 0
    assert drawn.words.count("+∞") == 3


def test_a_target_with_no_rival():
    why = credo.Network({"c": {"states": ["a", "b"], "table": [1, 0]}}).explain("c")
    assert "It is certain" in Drawn(credo.draw(why)).words
    assert "No one number moves it" in Drawn(credo.draw(why, "tornado")).words


def test_a_tornado_against_bayes_rule():
    drawn = Drawn(credo.draw(symptoms([(0.8, 0.1)]), "tornado"))
    (lane,) = (g for name, g in drawn.named("lane").items() if name.startswith("P(c=a)"))
    odds = 0.16 / 0.08
    low, now, high = (k * odds / (1 + k * odds) for k in (0.5, 1, 2))
    assert [drawn.ends(bar) for bar in lane.iter("rect")] == [near((low, now)), near((now, high))]
    assert "flips to b at 0.111" in lane.findtext("title")


def test_a_tornado_of_the_action(incidents):
    why = incidents.explain("cause", CASE, utilities=INCIDENTS / "costs.csv")
    drawn = Drawn(credo.draw(why, "tornado"))
    lanes = iter(drawn.all("lane")[len(why.sensitivity) :])
    for panel, parts in enumerate([why.action_sensitivity, why.utility_sensitivity], 1):
        assert parts
        for part, lane in zip(parts, lanes, strict=False):
            for bar, end in zip(lane.iter("rect"), (part.at_low, part.at_high), strict=True):
                assert drawn.ends(bar, panel) == near(tuple(sorted([end, why.decision.margin])), 20)


def test_belief_and_plausibility():
    masses = {"a": Fraction(1, 5), ("a", "b"): Fraction(1, 2)}
    drawn = Drawn(credo.draw(credo.MassFunction(masses, frame=["a", "b", "c"])))
    expected = {"a": (0.2, 1), "b": (0, 0.8), "c": (0, 0.3), "{a, b}": (0.7, 1)}
    lanes = drawn.named("lane")
    assert list(lanes) == [f"{name}: {low} to {high}" for name, (low, high) in expected.items()]
    for lane, (low, high) in zip(lanes.values(), expected.values(), strict=True):
        assert list(map(drawn.ends, lane.iter("rect"))) == [near((0, low)), near((low, high))]
    assert "Cut down" not in drawn.words


def test_a_wide_frame_keeps_the_favoured_hypotheses():
    drawn = Drawn(
        credo.draw(credo.MassFunction({"h777": 0.6}, frame=map("h{}".format, range(999))))
    )
    assert next(iter(drawn.named("lane"))) == "h777: 0.6 to 1"
    assert "Cut down to 20 of 999" in drawn.words


def test_total_conflict():
    a, b = (credo.MassFunction({name: 1}, frame=["a", "b"]) for name in "ab")
    drawn = Drawn(credo.draw(a.combine(b, rule="unnormalised")))
    assert "The empty set has a mass of 1." in drawn.words


def test_ticks_tell_their_places_apart_at_any_magnitude():
    chance = random.Random(0)
    for _ in range(500):
        low = chance.uniform(-1, 1) * 10.0 ** chance.randint(-200, 200)
        scale = Scale(low, low + abs(low) * 10 ** chance.uniform(-10, 3), 0, 600)
        ticks = scale.ticks()
        assert ticks
        for value, label in ticks:
            assert scale(float(label.replace(",", ""))) == approx(scale(value), abs=0.1)


def test_wrapped_text_fits_and_keeps_its_end():
    chance = random.Random(0)
    for _ in range(300):
        text = "".join(chance.choices("Wim 倉_,=a", k=chance.randint(0, 700))) + "#7"
        room, most = chance.randint(90, 400), chance.randint(1, 3)
        lines = wrapped(text, room, most)
        assert len(lines) <= most
        assert max(map(width_of, lines)) <= room + 1e-3
        assert "".join(lines).endswith("#7")
