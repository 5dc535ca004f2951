"""Every part of an explanation, against sums over the whole joint distribution."""

import copy
import itertools
import math
import random
import re
from fractions import Fraction

import oracle
import pytest
from models import random_network
from pytest import approx

import credo

ROUTES = {
    "switches": {},
    "small packs": {"_PACKED_FINDINGS": 1},
    "variations": {"MOST_SWITCHES": -1},
    "logs": {"SAFE_TOTAL": math.inf},
    "one by one": {"MOST_SWITCHES": -1, "_MOST_TERMS_A_VARIATION": -1},
}


@pytest.fixture(params=ROUTES)
def _every_route(request, monkeypatch):
    monkeypatch.setattr("credo.inference.engine.COLD_CALLS", math.inf)
    for name, value in ROUTES[request.param].items():
        monkeypatch.setattr(f"credo.explanation.packs.{name}", value)


class Problem:
    """A random network, with findings drawn from one of its possible worlds."""

    def __init__(self, seed):
        chance = random.Random(seed)
        self.definition = random_network(seed, 7)
        self.worlds = [(world, p) for world, p in oracle.joint(self.definition) if p]
        world = chance.choice(self.worlds)[0]
        self.target = max(self.definition, key=lambda v: len({w[v] for w, _ in self.worlds}))
        self.states = self.definition[self.target]["states"]
        others = [name for name in self.definition if name != self.target]
        self.evidence = {name: world[name] for name in chance.sample(others, chance.randint(2, 5))}
        self.utilities = {a: {s: chance.uniform(-9, 9) for s in self.states} for a in "xyz"}

    def explain(self, **options):
        return credo.Network(self.definition).explain(self.target, self.evidence, **options)

    def posterior(self, evidence):
        return dict.fromkeys(self.states, 0) | oracle.posterior(self.worlds, self.target, evidence)

    def mass(self, names, state=None):
        findings = {name: self.evidence[name] for name in names}
        return oracle.probability(self.worlds, findings | ({self.target: state} if state else {}))

    def expected(self, posterior, utilities=None, hand_over=None):
        rows = utilities or self.utilities
        if hand_over:
            best = {s: max(row[s] for row in rows.values()) - hand_over for s in self.states}
            rows = rows | {"hand_over": best}
        return {a: sum(row[s] * posterior[s] for s in row) for a, row in rows.items()}


def shapley(players, value):
    orders = list(itertools.permutations(players))
    values = {
        frozenset(some): value(some)
        for size in range(len(players) + 1)
        for some in itertools.combinations(players, size)
    }
    shares = dict.fromkeys(players, 0)
    for order in orders:
        for k, player in enumerate(order):
            step = values[frozenset(order[: k + 1])] - values[frozenset(order[:k])]
            shares[player] += step / len(orders)
    return shares


def name_of(finding):
    return finding.partition("=")[0]


def margin(scores, winner):
    return scores[winner] - max(score for option, score in scores.items() if option != winner)


@pytest.mark.usefixtures("_every_route")
def test_weights_exclusions_and_conflicts():
    kinds = set()
    for case in map(Problem, range(30)):
        why, names = case.explain(), list(case.evidence)
        assert why.posterior == approx(case.posterior(case.evidence))
        assert why.prior == approx(case.posterior({}))
        if why.runner_up is None:
            continue

        def odds_against(some, case=case, why=why):
            return case.mass(some, why.runner_up) / case.mass(some, why.leading)

        pivots = shapley(names, lambda some: not odds_against(some))
        rest = [name for name in names if not pivots[name]]
        expected = shapley(rest, lambda some: -math.log(odds_against(some)))
        for part in why.findings:
            name = name_of(part.finding)
            assert part.weight == approx(expected.get(name, math.inf), abs=1e-9)
            assert 1 / part.likelihood_ratio == approx(odds_against([name]) / odds_against([]))
            gone = [s for s in case.states if case.mass([], s) and not case.mass([name], s)]
            assert list(part.rules_out) == gone
        total = sum(part.weight for part in why.findings)
        assert total == approx(why.log_odds - why.prior_log_odds, abs=1e-9)
        kinds.add(total == math.inf)

        gone = [s for s in case.states if case.mass([], s) and not case.mass(names, s)]
        assert [out.state for out in why.ruled_out] == gone
        for state, findings in why.ruled_out:
            needed = set(map(name_of, findings))
            assert not case.mass(needed, state)
            assert all(case.mass(needed - {name}, state) for name in needed)

        ratios = {
            frozenset(pair): case.mass(pair[:1]) * case.mass(pair[1:]) / case.mass(pair)
            for pair in itertools.combinations(names, 2)
        }
        found = {frozenset(map(name_of, pair)): ratio for pair, ratio in why.conflicts}
        assert found == approx({pair: ratio for pair, ratio in ratios.items() if ratio >= 2})
        apart = math.prod(case.mass([name]) for name in names)
        assert why.fit.conflict == approx(math.log(apart / case.mass(names)), abs=1e-9)
    assert kinds == {True, False}


@pytest.mark.usefixtures("_every_route")
def test_smallest_changes():
    sizes = set()
    for case in map(Problem, range(20)):
        why = case.explain(utilities=case.utilities)
        for changes, now, scores in (
            (why.changes, why.leading, lambda posterior: posterior),
            (why.action_changes, why.decision.action, case.expected),
        ):
            flips = {}
            for seen in {tuple(world[name] for name in case.evidence) for world, _ in case.worlds}:
                other = dict(zip(case.evidence, seen, strict=True))
                score = scores(case.posterior(other))
                if (best := max(score, key=score.get)) != now:
                    edits = frozenset(f"{n}={s}" for n, s in other.items() - case.evidence.items())
                    flips[edits] = best, approx(score[best])
            fewest = min(map(len, flips), default=0)
            assert len(changes) == min(5, sum(len(edits) == fewest for edits in flips))
            for change in changes:
                assert change.is_smallest
                assert len(change.instead) == fewest
                assert (change.outcome, change.result) == flips[frozenset(change.instead)]
            sizes.add(fewest)
    assert sizes >= {0, 1, 2}


def test_a_greedy_change_flips_the_diagnosis_and_needs_every_edit(monkeypatch):
    monkeypatch.setattr("credo.explanation.changes.MOST_TRIED", 0)
    definition = {"cause": {"states": ["a", "b", "c"], "parents": [], "table": [0.5, 0.3, 0.2]}}
    chance, sizes = random.Random(1), set()
    for k in range(10):
        parents = ["cause", f"s{k - 1}"][: 1 + k % 2]
        keys = itertools.product(*(definition[parent]["states"] for parent in parents))
        chances = {key: chance.uniform(0.2, 0.5) + 0.3 * (key[0] == "a") for key in keys}
        table = {key: [p, 1 - p] for key, p in chances.items()}
        definition[f"s{k}"] = {"states": ["t", "f"], "parents": parents, "table": table}
    net, worlds = credo.Network(definition), oracle.joint(definition)
    for _ in range(8):
        evidence = {f"s{k}": chance.choice("ttttf") for k in range(10)}
        why = net.explain("cause", evidence)

        def diagnosis(edits, evidence=evidence):
            posterior = oracle.posterior(
                worlds, "cause", evidence | dict(e.split("=") for e in edits)
            )
            return max(posterior, key=posterior.get)

        edits = set(why.changes[0].instead)
        assert diagnosis(edits) == why.changes[0].outcome != why.leading
        assert all(diagnosis(edits - {edit}) == why.leading for edit in edits)
        assert why.changes[0].is_smallest == (len(edits) <= 2)
        sizes.add(len(edits))
    assert max(sizes) > 2


def posterior_with(case, name, value):
    own, _, given = name[2:-1].partition(" | ")
    variable, state = own.split("=")
    definition = copy.deepcopy(case.definition)
    entry = definition[variable]
    key = tuple(part.partition("=")[2] for part in given.split(", "))
    row, position = entry["table"][key] if given else entry["table"], entry["states"].index(state)
    scale = (1 - Fraction(value)) / (1 - row[position])
    row[:] = [Fraction(value) if k == position else p * scale for k, p in enumerate(row)]
    return oracle.posterior(oracle.joint(definition), case.target, case.evidence)


def check(part, scores_at, winner, result):
    assert part.at_low == approx(result(scores_at(part.low)), abs=1e-9)
    assert part.at_high == approx(result(scores_at(part.high)), abs=1e-9)
    if part.flips_at is None:
        return 0
    step = math.copysign(1e-7, part.flips_at - part.value)
    before, after = (scores_at(part.flips_at + side * step) for side in (-1, 1))
    if abs(part.flips_at - part.value) > 1e-6:
        assert max(before, key=before.get) == winner
        assert after[part.flips_to] == max(after.values()) > after[winner]
    return 1


@pytest.mark.parametrize("seed", range(12))
def test_sensitivity_to_entries(seed):
    case = Problem(seed)
    why = case.explain(utilities=case.utilities)
    for parts, winner, scores, result in (
        (why.sensitivity, why.leading, dict, lambda score: score[why.leading]),
        (
            why.action_sensitivity,
            why.decision.action,
            case.expected,
            lambda s: margin(s, why.decision.action),
        ),
    ):
        for part in parts[:3]:

            def scores_at(value, part=part, scores=scores):
                return scores(posterior_with(case, part.name, value))

            check(part, scores_at, winner, result)
            rise = result(scores_at(part.value + 1e-7)) - result(scores_at(part.value - 1e-7))
            assert part.slope == approx(rise / 2e-7, rel=1e-4, abs=1e-6)
            if part.flips_at is None:
                assert min(margin(scores_at(end), winner) for end in (1e-6, 1 - 1e-6)) > -1e-9


@pytest.mark.parametrize("hand_over", [None, 0.5, 3])
@pytest.mark.parametrize("sign", [1, -1])
def test_sensitivity_to_utilities_and_costs(hand_over, sign):
    flips = 0
    for case in map(Problem, range(12)):
        written = {a: {s: sign * u for s, u in row.items()} for a, row in case.utilities.items()}
        why = case.explain(**{"utilities" if sign > 0 else "costs": written}, hand_over=hand_over)
        winner = why.decision.action
        for part in why.utility_sensitivity:

            def scores_at(value, part=part, case=case, why=why):
                if part.name == "the cost of handing over":
                    return case.expected(why.posterior, None, value or 1e-300)
                utilities, words = copy.deepcopy(case.utilities), part.name.split()
                utilities[words[3]][words[5].partition("=")[2]] = sign * value
                return case.expected(why.posterior, utilities, hand_over)

            assert part.low <= part.value <= part.high
            assert margin(scores_at(part.value), winner) == approx(why.decision.margin)
            flips += check(part, scores_at, winner, lambda s, w=winner: margin(s, w))
            reach = 1e4 if part.flips_at is None else abs(part.flips_at - part.value) * 0.999
            if "handing" not in part.name:
                assert (
                    min(margin(scores_at(part.value + d), winner) for d in (-reach, reach)) > -1e-9
                )
    assert flips > 20


@pytest.mark.usefixtures("_every_route")
def test_any_evidence_gives_the_answers_of_query_and_decide():
    answered = 0
    for seed in range(25):
        case, chance = Problem(seed), random.Random(seed)
        net = credo.Network(case.definition)
        a, b, c, d = (
            f"{v}={chance.choice(net.states(v))}" for v in chance.sample(net.variables, 4)
        )
        soft = chance.choice(net.variables)
        weights = {s: chance.choice([1, 5, 1e-250]) for s in net.states(soft)}
        evidence = [{soft: weights}, f"{a} or not {b}", f"not {c} or {a}", d]
        do = dict([b.split("=")]) if seed % 3 == 0 else None
        options = {"utilities": case.utilities, "hand_over": 1, "do": do}
        try:
            posterior = net.query(case.target, evidence, do=do, exact=True)
        except credo.ImpossibleEvidence:
            with pytest.raises(credo.ImpossibleEvidence):
                net.explain(case.target, evidence, **options)
            continue
        why = net.explain(case.target, evidence, **options)
        assert why.posterior == approx({s: float(p) for s, p in posterior.items()})
        gone = {s for s, p in posterior.items() if why.prior[s] and not p}
        assert {out.state for out in why.ruled_out} == gone
        assert why.decision.expected_utility == approx(
            max(case.expected(posterior, None, 1).values())
        )
        if why.runner_up:
            total = sum(part.weight for part in why.findings)
            assert total == approx(why.log_odds - why.prior_log_odds, abs=1e-9)
        assert not re.search(r"\b(nan|inf)\b", why.to_dict()["text"])
        answered += 1
    assert answered > 10
