import doctest
import itertools

import pytest

import credo
from credo.rules import (
    ATMS,
    JTMS,
    LTMS,
    KnowledgeBase,
    abduction,
    atms,
    certainty,
    extensions,
    jtms,
    knowledge,
    ltms,
    set_cover,
)
from credo.rules.graph import Graph

PIGEONS = """
    pigeon(1..14). hole(1..13).
    in(P,H) :- pigeon(P), hole(H), hard, not out(P,H).
    out(P,H) :- pigeon(P), hole(H), hard, not in(P,H).
    :- pigeon(P), hard, not in(P,_).
    :- in(P,H), in(Q,H), P < Q.
"""


@pytest.mark.parametrize("module", [abduction, atms, certainty, jtms, knowledge, ltms])
def test_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed


def test_a_proof_50_000_steps_deep():
    kb = KnowledgeBase("n(0). n(X+1) :- n(X), X < 50000.")
    why = kb.why("n(50000)")
    assert len(why.steps) == 50_001
    assert str(why).endswith("n(0) is in: a fact")
    kb.tell("n(0) :- n(50000)")
    assert len(kb.retract("n(0)").went_out) == 50_001
    assert kb.why_not("n(50000)").steps[-1].is_cut


def test_a_change_touches_only_what_depends_on_it(monkeypatch):
    kb = KnowledgeBase(
        "b(1..500). f(X) :- b(X), not p(X). p(0). any :- f(X). more(X) :- any, b(X)."
    )
    decided, decide = [], Graph.decide
    monkeypatch.setattr(Graph, "decide", lambda *both: decided.append(decide(*both)))
    assert kb.tell("p(1)").went_out == {"f(1)"}
    assert len(decided) <= 3


def test_why_not_names_what_blocks_each_rule():
    kb = KnowledgeBase("""
        age(a, 15). member(a). barred(a). #defined pass/2. #defined guest/1.
        enters(X) :- age(X, N), N + 1 >= 18.
        enters(X) :- pass(X, Day).
        enters(X) :- member(X), guest(X).
        enters(X) :- member(X), unless barred(X).
        enters(b) :- member(X).
    """)
    blocks = [(i.unmet, i.blocked_by) for i in kb.why_not("enters(a)").steps[0].instances]
    assert blocks == [
        ("15+1 >= 18 does not hold", ()),
        ("nothing that is in matches pass(a,Day)", ()),
        ("", ("guest(a)",)),
        ("", ("barred(a)",)),
    ]


def test_the_cycle_is_the_odd_one_behind_the_atom():
    kb = KnowledgeBase("top :- a. a :- not b. b :- not a. b :- c. c :- a.")
    cycle = kb.why("top").cycle
    assert cycle == ("a", "not b", "c", "a")


def test_a_conflict_holds_only_what_it_rests_on():
    kb = KnowledgeBase("""
        bird(t). sunny. #defined hurt/1. #defined grounded/1.
        flies(X) :- bird(X), unless hurt(X). happy(X) :- bird(X), sunny.
        :- flies(X), grounded(X).
    """)
    (conflict,) = kb.tell("grounded(t)").conflicts
    assert (set(conflict.facts), conflict.assumed) == ({"bird(t)", "grounded(t)"}, ("hurt(t)",))
    assert len(kb.extensions().clash) == 2
    kb.tell("hurt(t)")
    assert kb.conflicts() == []


def test_a_clash_leaves_out_innocent_rules():
    kb = KnowledgeBase("a :- not b. b :- not a. x :- not y. y :- not x. :- a. :- b. z :- a.")
    assert {rule.rule for rule in kb.extensions().clash} == {"a :- not b.", ":- a.", ":- b."}


def test_extensions_are_lazy(monkeypatch):
    kb = KnowledgeBase("n(1..60). p(X) :- n(X), not q(X). q(X) :- n(X), not p(X).")
    assert len(set(itertools.islice(kb.extensions(), 30))) == 30
    assert len(kb.conclusions().credulous) == 180
    monkeypatch.setattr(extensions, "MAX_EXTENSIONS", 50)
    with pytest.raises(credo.TooLarge, match="50 extensions"):
        list(kb.extensions())


def test_a_time_limit_says_what_is_not_ruled_out():
    with pytest.warns(credo.Notice, match="Time ran out"):
        unknown = KnowledgeBase(f"hard. {PIGEONS}").conclusions(seconds=0.05)
    assert unknown[:4] == (set(), set(), (), False)
    assert "in(1,1)" in unknown.maybe_credulous
    with pytest.warns(credo.Notice, match="Time ran out"):
        found = KnowledgeBase(f"assumable hard. {PIGEONS}").abduce("hard", seconds=0.05)
    assert (found, found.is_complete) == ([], False)
    kb = KnowledgeBase(f"easy :- not hard. hard :- not easy. {PIGEONS}")
    with pytest.warns(credo.Notice, match="Time ran out"):
        partial = kb.conclusions(seconds=0.5)
    assert "easy" in (partial.credulous & partial.maybe_sceptical) - partial.sceptical
    assert "hard" in partial.maybe_credulous
    with pytest.raises(credo.DataError, match="time limit"):
        kb.extensions(seconds=-1)


def test_the_more_specific_default_wins():
    kb = KnowledgeBase("""
        [birds] flies(X) :- bird(X), consistent flies(X).
        [penguins] -flies(X) :- penguin(X), consistent -flies(X).
        [rockets] flies(X) :- rocket(X).
        prefer penguins over birds. prefer rockets over penguins.
        bird(1..3). penguin(2..3). rocket(3).
    """)
    (extension,) = kb.extensions()
    assert {atom for atom in extension if "flies" in atom} == {"flies(1)", "-flies(2)", "flies(3)"}
    assert kb.beliefs("undecided") == set()
    assert kb.tell("flies(2)").went_out == {"-flies(2)"}


def test_a_rule_that_cannot_apply_overrules_nothing():
    kb = KnowledgeBase("""
        [first] refund :- unless replace, unless reject.
        [second] replace :- unless refund.
        [third] reject :- unless refund, unless replace.
        prefer first over second. prefer second over third.
    """)
    assert kb.beliefs() == {"refund"}
    assert kb.tell("reject")[:2] == ({"reject", "replace"}, {"refund"})


def test_costs_rank_explanations():
    kb = KnowledgeBase(
        "assumable a cost 5. assumable b cost 2. assumable c cost 1. x :- a. x :- b, c."
    )
    assert kb.abduce("x") == [({"b", "c"}, None, 3), ({"a"}, None, 5)]
    kb.tell("assumable d. x :- d.")
    assert kb.abduce("x")[-1] == ({"d"}, None, None)
    kb.tell("y :- a, not b.")
    with pytest.raises(credo.ModelError, match="Use abduce"):
        kb.environments("y")
    kb.tell("assumable a cost 6")
    with pytest.raises(credo.ModelError, match="two priors or costs"):
        kb.abduce("x")


def test_an_assumable_may_depend_on_another():
    kb = KnowledgeBase("""
        part(1..2). assumable storm. assumable hit(X+1) :- storm, part(X), unless safe(X).
        safe(1). dark :- hit(_).
    """)
    assert [found.atoms for found in kb.abduce("dark")] == [{"storm", "hit(3)"}]
    assert kb.environments("dark") == [{"storm", "hit(3)"}]


def test_set_cover(monkeypatch):
    causes = {"flu": ["fever", "cough"], "cold": "cough", "fever": ["fever"], "rash": "spots"}
    priors = {"flu": 0.01, "cold": 0.5, "fever": 0.1}
    found = set_cover(causes, ["fever", "cough"], priors)
    assert found == [({"cold", "fever"}, 0.05, None), ({"flu"}, 0.01, None)]
    assert set_cover(causes, ["fever", "cough"], smallest=True) == [({"flu"}, None, None)]
    with pytest.raises(credo.DataError, match='Did you mean "cough"'):
        set_cover(causes, "cogh")
    monkeypatch.setattr(abduction, "MAX_HYPOTHESES", 1)
    with pytest.raises(credo.TooLarge):
        set_cover(causes, "cough")


def test_certainties_that_have_no_value():
    kb = KnowledgeBase("a. a cf -1. b :- a. seen. p :- seen cf .5. p :- q cf .5. q :- p cf .9.")
    with pytest.raises(credo.ModelError, match="1 and -1"):
        kb.certainty("b")
    with pytest.raises(credo.ModelError, match="cycle"):
        kb.how("p")
    with pytest.raises(credo.ModelError, match="has a certainty factor"):
        kb.extensions()
    assert kb.retract("a cf -1. p :- q cf .5.").came_in == {"a", "b", "p", "q"}
    assert kb.certainty("q") == 0.45


def test_certainties_stay_short_through_many_layers():
    kb = KnowledgeBase("a(0). a(X+1) :- a(X), X < 200 cf .7. a(X+1) :- a(X), X < 200 cf .6.")
    assert kb.certainty("a(200)") == pytest.approx(0.3 / 0.42)


def test_jtms_alone():
    tms = JTMS()
    tms.justify("go skiing", "it snows", outs=["always true"], reason="habit")
    assert tms.tell("it snows").came_in == {"it snows", "go skiing"}
    assert tms.why("go skiing").steps[0].instances[0].rule == "habit"
    (conflict,) = tms.forbid(["go skiing"]).conflicts
    assert (conflict.facts, conflict.assumed) == (("it snows",), ("always true",))
    tms.tell("always true")
    assert tms.why_not("go skiing").steps[0].instances[0].blocked_by == ("always true",)
    tms.retract(None, ["go skiing"])
    tms.retract("always true")
    assert tms.extensions() == [{"it snows", "go skiing"}]
    assert tms.retract("go skiing", ["it snows"], "always true").went_out == {"go skiing"}
    with pytest.raises(credo.DataError, match="was not told"):
        tms.retract("go skiing")


def test_ltms_propagates_both_ways():
    tms = LTMS()
    tms.implies(["rain", "outside"], "wet")
    tms.tell("outside")
    assert tms.tell("not wet").came_in == {"-wet", "-rain"}
    assert [step.atom for step in tms.why("rain").steps] == ["-rain", "outside", "-wet"]
    (conflict,) = tms.tell("rain").conflicts
    assert set(conflict.facts) == {"rain", "outside", "-wet"}
    assert tms.retract("outside").came_in == {"rain", "-outside"}
    assert (tms.conflicts(), tms.status("outside"), tms.status("sun")) == ([], "false", "unknown")


def test_an_atms_past_its_limit_answers_nothing(monkeypatch):
    monkeypatch.setattr(atms, "MAX_ENVIRONMENTS", 3)
    tms = ATMS()
    tms.assume(list("abcd"))
    for assumption, node in zip("abcd", "xxyy", strict=True):
        tms.justify(node, assumption)
    for attempt in (lambda: tms.justify("z", ["x", "y"])), lambda: tms.label("z"):
        with pytest.raises(credo.TooLarge, match='"z"'):
            attempt()


def test_nogoods_do_not_overlook_an_odd_loop():
    kb = KnowledgeBase("assumable x. p :- x, not q. q :- not r. r :- not p. seen :- x.")
    assert [hypothesis.atoms for hypothesis in kb.diagnose()] == [{"x"}]
    for question in (kb.nogoods, lambda: kb.environments("seen")):
        with pytest.raises(credo.ModelError, match="odd loop"):
            question()
    even = KnowledgeBase("assumable x. p :- x, not q. q :- not p. seen :- x.")
    assert even.environments("seen") == [{"x"}]
