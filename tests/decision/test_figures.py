"""What a decision says beyond its action, against published values and the whole joint table."""

import itertools
import math
import pickle
import random
from collections import defaultdict

import oracle
import pytest
from models import AB, COPY, INCIDENTS, binary, random_evidence, random_network, symptoms
from pytest import approx

import credo
from credo.decision import stability

UTILITIES = INCIDENTS / "costs.csv"
GO = {"go": {"t": 100, "f": -50}, "stay": 0}


def test_what_learning_more_is_worth_given_a_delay(incidents):
    decision = incidents.decide(UTILITIES, {"delay": "yes"})
    assert decision.margin == approx(60 - 54.54, abs=5e-3)
    assert decision.value_of_information["warehouse"] == approx(3.387, abs=5e-4)
    assert decision.value_of_information["damaged_package"] == approx(0.367, abs=5e-4)
    assert decision.value_of_perfect_information == approx(13.119, abs=5e-4)
    assert decision.ask_next == "warehouse"


def test_questions_are_ranked_net_of_their_cost(incidents):
    def decide(ask_costs):
        return incidents.decide(UTILITIES, {"delay": "yes"}, ask_costs=ask_costs)

    priced = decide({"warehouse": 3.1, "damaged_package": 0, "*": "never"})
    assert priced.value_of_information == approx(
        {"damaged_package": 0.367, "warehouse": 0.287}, abs=5e-4
    )
    assert priced.ask_next == "damaged_package"
    assert decide(4).ask_next is None
    assert decide("never").stability == (1, 0)


def test_a_forecast():
    net = credo.Network({"W": binary([0.3]), "forecast": binary([0.8, 0.1], "W")})
    decision = net.decide(GO, target="W")
    assert decision.expected_utility + decision.value_of_information["forecast"] == approx(20.5)
    assert decision.stability == approx((0.69, 0))


def test_worst_cases_count_only_what_is_still_possible(incidents):
    decision = incidents.decide(UTILITIES)
    assert (decision.action, decision.maximin) == ("investigate", "refund")
    assert decision.worst_regrets == {"refund": 35, "investigate": 35}
    assert decision.minimax_regret == "refund"
    narrowed = incidents.decide(UTILITIES, "cause!=stale_stock")
    assert narrowed.worst_utilities == {"refund": -60, "investigate": -45}
    assert narrowed.maximin == narrowed.minimax_regret == "investigate"
    assert credo.Network(COPY).decide(GO, {"B": "t"}, target="A").maximin == "go"


def test_a_state_that_underflows_is_still_possible():
    net = credo.Network(symptoms(400))
    decision = net.decide(GO, {f"s{i}": "t" for i in range(400)}, target="cause")
    assert (decision.action, decision.maximin) == ("go", "stay")


def test_without_utilities_information_ranks_the_questions(incidents):
    decision = incidents.decide(evidence={"delay": "yes"}, target="cause")
    assert decision.action == "stale_stock"
    assert decision.expected_utility == approx(0.375, abs=5e-4)
    assert decision.ask_next == next(iter(decision.information_gain)) == "damaged_package"
    assert credo.Network(COPY).decide(target="C").ask_next is None


def test_a_person_takes_the_best_action_at_a_cost(incidents):
    decision = incidents.decide(UTILITIES, {"delay": "yes"}, hand_over=10)
    assert decision.action == "hand_over"
    assert decision.expected_utility == approx(-54.54 + 13.119 - 10, abs=5e-3)
    assert incidents.decide(UTILITIES, {"delay": "yes"}, hand_over=14).action == "investigate"


def test_an_intervention_is_no_finding():
    decision = credo.Network(AB).decide(GO, do={"B": "t"}, target="A")
    assert (decision.expected_utilities["go"], decision.ask_next) == (approx(-20), None)


def test_a_copy_keeps_every_figure(incidents):
    decision = incidents.decide(UTILITIES)
    copy = pickle.loads(pickle.dumps(decision))
    assert (copy, copy.stability, copy.maximin) == (decision, decision.stability, "refund")


def by_answers(worlds, asked):
    groups = defaultdict(list)
    for world, p in worlds:
        groups[tuple(world[name] for name in asked)].append((world, p))
    return groups.values()


def entropy(worlds, *names):
    shares = [sum(p for _, p in group) for group in by_answers(worlds, names)]
    return -sum(p * math.log2(p) for p in shares)


@pytest.mark.parametrize("seed", range(40))
def test_random_decisions_match_the_joint_table(seed, monkeypatch):
    chance, definition = random.Random(seed), random_network(seed)
    evidence = random_evidence(definition, chance, 0.2)
    scope = chance.sample(list(definition), chance.randint(1, 3))
    soft, never = chance.sample(list(definition), 2)
    weights = {state: chance.randint(1, 4) for state in definition[soft]["states"]}
    worlds = [
        (world, p * weights[world[soft]])
        for world, p in oracle.joint(definition)
        if p and evidence.items() <= world.items()
    ]
    outcomes = list(itertools.product(*(definition[name]["states"] for name in scope)))
    table = {action: {key: chance.randint(-9, 9) for key in outcomes} for action in "abc"}

    def decide():
        case = [evidence, {soft: weights}]
        return credo.Network(definition).decide(
            table, case, target=scope, ask_costs={never: "never", "*": 0.125}
        )

    if not worlds:
        with pytest.raises(credo.ImpossibleEvidence):
            decide()
        return
    total = sum(p for _, p in worlds)
    worlds = [(world, p / total) for world, p in worlds]

    def worth(action, group):
        return sum(p * table[action][tuple(world[name] for name in scope)] for world, p in group)

    def best(group):
        return max(worth(action, group) for action in table)

    def asking(group, names):
        """The worth of the best way to go on."""
        fee = sum(p for _, p in group) / 8
        return max(
            [best(group)]
            + [
                sum(asking(part, names - {name}) for part in by_answers(group, [name])) - fee
                for name in names
            ]
        )

    decision = decide()
    rest = [name for name in definition if name not in (*evidence, scope[0], never)]
    assert decision.action == max(table, key=lambda action: worth(action, worlds))
    assert decision.value_of_information == approx(
        {name: sum(map(best, by_answers(worlds, [name]))) - best(worlds) - 0.125 for name in rest}
    )
    if len(rest) < 5:
        ahead = decision.look_ahead.value if decision.look_ahead else 0
        assert ahead == approx(asking(worlds, set(rest)) - best(worlds))
    prior = entropy(worlds, scope[0])
    assert decision.information_gain == approx(
        {name: prior + entropy(worlds, name) - entropy(worlds, name, scope[0]) for name in rest},
        abs=1e-9,
    )
    assert decision.worst_utilities == {
        action: min(worth(action, [(world, 1)]) for world, _ in worlds) for action in table
    }
    groups = [g for g in by_answers(worlds, rest) if worth(decision.action, g) == best(g)]
    stands = float(sum(p for group in groups for _, p in group))
    assert decision.stability == approx((stands, 0))
    monkeypatch.setattr(stability, "MOST_SUMMED", 0)
    estimate, error = decide().stability
    assert estimate == approx(stands, abs=4 * error + 1e-12)


def test_stability_is_exact_where_near_findings_screen_off_the_far_ones():
    def chain(length):
        links = {f"x{k + 1}": binary([0.8, 0.3], f"x{k}") for k in range(length)}
        return credo.Network({"x0": binary([0.4])} | links)

    assert chain(60).decide(GO, target="x0").stability == approx((0.4 * 0.8 + 0.6 * 0.3, 0))
