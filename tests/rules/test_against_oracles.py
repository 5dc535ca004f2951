"""Seeded random programs, against recomputation, the definitions, and clingo reading the text."""

import itertools
import random
import re
from fractions import Fraction

import pytest
from stable_models import stable_models

import credo
from credo.rules import ATMS, LTMS, KnowledgeBase

pytestmark = pytest.mark.filterwarnings("ignore::credo.Notice")


def parts(rule):
    head, _, body = rule.rstrip(".").partition(":-")
    conditions = [condition.strip() for condition in body.split(",") if condition.strip()]
    outs = {condition[4:] for condition in conditions if condition.startswith("not ")}
    return head.strip(), {c for c in conditions if not c.startswith("not ")}, outs


def well_founded(statements):
    """The alternating fixpoint: the atoms that are true, and those that are not false."""
    rules = [rule for rule in map(parts, statements) if rule[0]]

    def consequences(assumed):
        known = set()
        while more := {h for h, ins, outs in rules if ins <= known and not outs & assumed} - known:
            known |= more
        return known

    true = set()
    while (more := consequences(consequences(true))) != true:
        true = more
    return true, consequences(true)


def ground_rule(rng, atoms, negation=0.3, constraints=0.05):
    size = rng.choice([0, 1, 1, 1, 2, 2, 3])
    body = sorted(
        ("not " * (rng.random() < negation) + atom for atom in rng.sample(atoms, size)),
        key=lambda condition: (condition.startswith("not "), condition),
    )
    head = "" if body and rng.random() < constraints else rng.choice(atoms)
    return f"{head} :- {', '.join(body)}." if body else f"{head}."


def rule_with_variables(rng):
    def atom(terms):
        name, arity = rng.choice([("p", 1), ("q", 1), ("-q", 1), ("e", 2), ("e", 2), ("t", 2)])
        return f"{name}({','.join(rng.choices(terms, k=arity))})"

    if rng.random() < 0.5:
        return atom(["1", "2", "3"]) + "."
    body = [atom(["X", "Y", "Z", "X", "Y", "1", "_"]) for _ in range(rng.randint(1, 3))]
    bound = sorted(set(re.findall("[XYZ]", "".join(body)))) or ["2"]
    a, b = rng.choices(bound, k=2)
    extras = [f"{a} < {b}", f"{a} != {b}", f"p({a}+1)", f"q(4-{a})", f"{a} = 1..2", f"not e({a},_)"]
    body += [f"not {atom(bound)}" for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    body += rng.sample(extras, rng.choice([0, 0, 1]))
    rng.shuffle(body)
    head = "" if rng.random() < 0.04 else atom([*bound, *bound, f"({a}+{b})\\3+1"])
    return f"{head} :- {', '.join(body)}."


def histories(rng, pool, length):
    """A knowledge base after each tell or retract, whose reported changes are checked."""
    told = rng.sample(pool, rng.randint(0, len(pool)))
    kb = KnowledgeBase("\n".join(told))
    for statement in rng.choices(pool, k=length):
        was_in, was_undecided = kb.beliefs(), kb.beliefs("undecided")
        if statement in told:
            told.remove(statement)
            changes = kb.retract(statement)
        else:
            told.append(statement)
            changes = kb.tell(statement)
        now_in, undecided = kb.beliefs(), kb.beliefs("undecided")
        assert changes.came_in == now_in - was_in
        assert changes.went_out == (was_in | was_undecided) - now_in - undecided
        assert changes.undecided == undecided - was_undecided
        yield kb, told


def distinct(statements):
    """Without those that differ only in the order of their conditions."""
    return list({tuple(sorted(statement)): statement for statement in statements}.values())


def check_against_clingo(kb, told):
    models = stable_models(told)
    extensions, conclusions = kb.extensions(), kb.conclusions()
    assert set(extensions) == models
    assert len(extensions) == len(models)
    for model in models:
        assert kb.beliefs() <= model <= kb.beliefs() | kb.beliefs("undecided")
    assert conclusions.credulous == frozenset().union(*models)
    assert conclusions.sceptical == (frozenset.intersection(*models) if models else set())
    assert bool(conclusions.clash) == (not models)


def check_reasons(kb, atom):
    why = kb.why(atom)
    steps = {step.atom: step for step in why.steps}
    assert str(why).startswith(f"{atom} is {kb.status(atom)}")
    assert bool(why.cycle) == (why.status == "undecided")
    assert all(steps[assumed].status == "out" for assumed in why.assumed)
    proved = set()
    supported = [step for step in why.steps if step.status == "in"]
    for _ in supported:
        proved |= {step.atom for step in supported if set(step.instances[0].ins) <= proved}
    assert len(proved) == len(supported)
    for step in why.steps:
        assert all(i.blocked_by or i.unmet for i in step.instances if step.status == "out")


@pytest.mark.parametrize("seed", range(60))
def test_ground_programs(seed):
    rng = random.Random(seed)
    atoms = [f"a{k}" for k in range(rng.choice([4, 8, 16]))] + ["-a0"]
    negation = rng.choice([0.05, 0.3, 0.6])
    pool = distinct(ground_rule(rng, atoms, negation) for _ in range(2 * len(atoms)))
    for step, (kb, told) in enumerate(histories(rng, pool, 60)):
        true, possible = well_founded(told)
        assert (kb.beliefs(), kb.beliefs("undecided")) == (true, possible - true)
        check_reasons(kb, rng.choice(atoms))
        if step % 15 == 0:
            check_against_clingo(kb, told)


@pytest.mark.parametrize("seed", range(40))
def test_programs_with_variables(seed):
    rng = random.Random(seed)
    pool = distinct(rule_with_variables(rng) for _ in range(20))
    for step, (kb, told) in enumerate(histories(rng, pool, 20)):
        fresh = KnowledgeBase("\n".join(rng.sample(told, len(told))))
        assert kb.beliefs() == fresh.beliefs()
        assert kb.beliefs("undecided") == fresh.beliefs("undecided")
        assert len(kb.conflicts()) == len(fresh.conflicts())
        check_reasons(kb, rng.choice(["p(1)", "q(2)", "t(1,2)", "e(3,3)"]))
        if step % 5 == 0:
            check_against_clingo(kb, told)


@pytest.mark.parametrize("seed", range(30))
def test_priorities_told_in_any_order(seed):
    rng = random.Random(seed)
    atoms = ["a", "-a", "b", "-b", "c"]
    named = [f"[r{k}] {ground_rule(rng, atoms, 0.8, 0)}" for k in range(4)]
    pool = [f"prefer r{i} over r{j}." for i, j in itertools.combinations(range(4), 2)]
    pool += distinct(ground_rule(rng, atoms, 0.5, 0) for _ in range(3))
    kb, told = KnowledgeBase("\n".join(named)), set()
    for statement in rng.choices(pool, k=12):
        (kb.retract if statement in told else kb.tell)(statement)
        told ^= {statement}
        fresh = KnowledgeBase("\n".join([*sorted(told), *named]))
        assert kb.beliefs() == fresh.beliefs()
        assert kb.beliefs("undecided") == fresh.beliefs("undecided")


def subsets(items):
    return [frozenset(s) for k in range(len(items) + 1) for s in itertools.combinations(items, k)]


def minimal(sets):
    return {one for one in sets if not any(other < one for other in sets)}


def smallest(sets):
    return {one for one in sets if len(one) == min(map(len, sets))}


@pytest.mark.parametrize("seed", range(60))
def test_explanations_and_diagnoses(seed):
    rng = random.Random(seed)
    atoms, negation = [f"a{k}" for k in range(7)], rng.choice([0, 0.3])
    rules = [ground_rule(rng, atoms, negation, 0.2) for _ in range(9)]
    rules = [rule for rule in rules if ":-" in rule or rng.random() < 0.2]
    kb = KnowledgeBase("\n".join([*rules, *(f"assumable {atom}." for atom in atoms[:4])]))
    worlds = {s: stable_models([*rules, *(f"{a}." for a in s)]) for s in subsets(atoms[:4])}
    seen, unseen = rng.sample(atoms[2:], 2)
    explaining = [s for s in worlds if any(seen in m and unseen not in m for m in worlds[s])]
    repairing = [frozenset(atoms[:4]) - s for s in worlds if worlds[s]]
    for only_smallest, best in (False, minimal), (True, smallest):
        found = kb.abduce([seen, f"not {unseen}"], smallest=only_smallest)
        assert {hypothesis.atoms for hypothesis in found} == best(explaining)
        assert {hypothesis.atoms for hypothesis in kb.diagnose(smallest=only_smallest)} == best(
            repairing
        )
    if not negation:
        assert set(kb.nogoods()) == minimal([s for s in worlds if not worlds[s]])
        deriving = [s for s in worlds if any(seen in model for model in worlds[s])]
        assert set(kb.environments(seen)) == minimal(deriving)


@pytest.mark.parametrize("seed", range(40))
def test_atms_in_any_order(seed):
    rng = random.Random(seed)
    atoms = [f"a{k}" for k in range(9)]
    rules = [ground_rule(rng, atoms, 0, 0.1) for _ in range(14)]
    rules = [rule for rule in rules if ":-" in rule]
    tms = ATMS()
    for item in rng.sample([*rules, *atoms[:5]], len(rules) + 5):
        head, ins, _ = parts(item)
        if item in atoms:
            tms.assume(item)
        elif head:
            tms.justify(head, ins)
        else:
            tms.forbid(ins)
    worlds = {s: well_founded([*rules, *s])[0] for s in subsets(atoms[:5])}
    constraints = [ins for head, ins, _ in map(parts, rules) if not head]
    bad = [s for s in worlds if any(ins <= worlds[s] for ins in constraints)]
    assert set(tms.nogoods()) == minimal(bad)
    for atom in atoms:
        good = [s for s in worlds if atom in worlds[s] and s not in bad]
        assert set(tms.label(atom)) == minimal(good)
        assert all(tms.holds(atom, s) == (s in good) for s in rng.sample(list(worlds), 4))


@pytest.mark.parametrize("seed", range(40))
def test_ltms_equals_unit_propagation(seed):
    rng = random.Random(seed)

    def negated(literal):
        return literal.removeprefix("-") if "-" in literal else f"-{literal}"

    def clause():
        names = rng.sample("abcdefg", rng.choice([1, 2, 2, 2, 3]))
        return frozenset(rng.choice(["", "-"]) + name for name in names)

    tms, told, believed = LTMS(), set(), set()
    for chosen in rng.choices([clause() for _ in range(16)], k=60):
        changes = (tms.retract if chosen in told else tms.tell)(chosen)
        told ^= {chosen}
        believed = believed - changes.went_out | changes.came_in
        true = set()
        for _ in range(14):
            true |= {x for c in told for x in c if all(negated(y) in true for y in c - {x})}
        assert bool(tms.conflicts()) == any(negated(literal) in true for literal in true)
        if not tms.conflicts():
            assert believed == true
            assert all(tms.status(literal) == "true" for literal in true)


def mycin(a, b):
    if a * b < 0:
        return (a + b) / (1 - min(abs(a), abs(b)))
    return a + b * (1 - abs(a))


@pytest.mark.parametrize("seed", range(30))
def test_certainties_equal_mycins_procedure(seed):
    rng = random.Random(seed)
    rules = {}
    for _ in range(25):
        head = rng.randrange(8)
        ins = rng.sample(range(head), min(head, rng.choice([0, 1, 1, 2])))
        outs = rng.sample(range(head), min(head, rng.choice([0, 0, 1])))
        cf = rng.choice(["-0.6", "-0.2", "0.2", "0.5", "0.8", "0.9", ""])
        body = ", ".join([*(f"a{k}" for k in ins), *(f"not a{k}" for k in outs)])
        text = f"a{head}{f' :- {body}' * bool(body)}{f' cf {cf}' * bool(cf)}."
        rules[text] = head, ins, outs, Fraction(cf or 1)
    for kb, told in histories(rng, distinct(rules), 25):
        totals = [Fraction(0)] * 8
        for head, ins, outs, cf in sorted(map(rules.get, told), key=lambda rule: rule[0]):
            premise = min([1, *(totals[k] for k in ins)])
            if premise > Fraction(1, 5) and all(totals[k] <= Fraction(1, 5) for k in outs):
                totals[head] = mycin(totals[head], premise * cf)
        assert [kb.certainty(f"a{k}") for k in range(8)] == list(map(float, totals))
        assert kb.beliefs() == {f"a{k}" for k in range(8) if totals[k] > Fraction(1, 5)}


@pytest.mark.parametrize("seed", range(30))
def test_certainties_in_loops_equal_recomputation(seed):
    def certainty(kb, atom):
        try:
            return kb.certainty(atom)
        except credo.ModelError:
            return None

    rng = random.Random(seed)
    atoms, factors = list("abcdef"), [".", ".", " cf 0.7.", " cf -0.4.", " cf -1."]
    pool = distinct(ground_rule(rng, atoms, 0.2, 0)[:-1] + rng.choice(factors) for _ in range(12))
    for kb, told in histories(rng, pool, 20):
        fresh = KnowledgeBase("\n".join(told))
        assert [certainty(kb, a) for a in atoms] == [certainty(fresh, a) for a in atoms]
        assert all(str(kb.why(atom)) for atom in atoms)
