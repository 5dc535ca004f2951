import itertools
import json
import math
import os
import subprocess
import sys
from collections import Counter
from functools import cache
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import credo
from credo import progress
from credo.learning.structure import Search, fitting
from credo.learning.structure.confidence import compelled_arcs
from credo.learning.structure.scores import Scorer


def frame_of(codes, names=None):
    names = names or [f"v{index:03}" for index in range(len(codes))]
    return pd.DataFrame(
        {n: [f"s{c}" if c >= 0 else None for c in own] for n, own in zip(names, codes, strict=True)}
    )


def random_codes(seed, count, rows):
    random = np.random.default_rng(seed)
    codes = np.zeros((count, rows), np.int16)
    for child in range(count):
        parents = random.permutation(child)[: random.integers(1, 4)]
        size = random.integers(2, 4)
        table = random.dirichlet(np.full(size, 0.7), 3 ** len(parents))
        cells = sum((3**place * codes[p] for place, p in enumerate(parents)), np.zeros(rows, int))
        codes[child] = (table.cumsum(axis=1)[cells] < random.random((rows, 1))).sum(axis=1)
        codes[child, :size] = range(size)
    return codes[random.permutation(count)]


def chain(rows, count=3, noise=0.1):
    flips = np.random.default_rng(1).random((count, rows)) < noise
    flips[0] = np.arange(rows) % 2
    return flips.cumsum(axis=0) % 2


def collider(rows=2000):
    random = np.random.default_rng(1)
    a, b = random.integers(0, 2, (2, rows))
    return frame_of([a, b, (a | b) ^ (random.random(rows) < 0.1)], "abc")


def arcs(net):
    return {(parent, child) for child in net.variables for parent in net.parents(child)}


def links(net):
    return {"".join(sorted(arc)) for arc in arcs(net)}


def family_score(codes, child, parents, score):
    """The textbook's formulas."""
    size, rows = codes[child].max() + 1, math.prod(int(codes[p].max()) + 1 for p in parents)
    given = [tuple(case) for case in codes[list(parents)].T.tolist()]
    totals, counts = Counter(given), Counter(zip(given, codes[child].tolist(), strict=True))
    if score == "bic":
        fit = sum(n * math.log(n / totals[row]) for (row, _), n in counts.items())
        return fit - math.log(codes.shape[1]) / 2 * rows * (size - 1)
    return sum(math.lgamma(1 / rows) - math.lgamma(1 / rows + n) for n in totals.values()) + sum(
        math.lgamma(1 / rows / size + n) - math.lgamma(1 / rows / size) for n in counts.values()
    )


@cache
def every_graph(count):
    choices = [
        [own for k in range(count) for own in itertools.combinations({*range(count)} - {v}, k)]
        for v in range(count)
    ]
    graphs = []
    for graph in itertools.product(*choices):
        try:
            TopologicalSorter(dict(enumerate(graph))).prepare()
            graphs.append(graph)
        except CycleError:
            pass
    return graphs


def arcs_of(graph):
    return {(parent, child) for child, own in enumerate(graph) for parent in own}


def positions(net):
    return [tuple(int(p[1:]) for p in net.parents(name)) for name in sorted(net.variables)]


@pytest.mark.parametrize("score", ["bic", "bdeu"])
@pytest.mark.parametrize("seed", range(12))
def test_no_allowed_graph_scores_higher(seed, score):
    codes = random_codes(seed, 4, [30, 300, 2000][seed % 3])
    frame, one = frame_of(codes), cache(lambda *family: family_score(codes, *family, score))
    required, forbidden = [(0, 1), (1, 2)][: seed // 4], [(3, 2), (2, 3), (3, 0)][: seed % 4]
    limit = [None, 1, 2, None, None][seed % 5]
    allowed = [
        graph
        for graph in every_graph(4)
        if {*required} <= arcs_of(graph)
        and not {*forbidden} & arcs_of(graph)
        and max(map(len, graph)) <= (limit or 4)
    ]
    named = [[tuple(frame.columns[list(arc)]) for arc in some] for some in (required, forbidden)]
    net = credo.learn(frame, score=score, require=named[0], forbid=named[1], max_parents=limit)
    totals = {graph: sum(itertools.starmap(one, enumerate(graph))) for graph in allowed}
    assert totals[tuple(positions(net))] == approx(max(totals.values()), abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_the_optimum_among_eight_variables_without_scoring_every_set(seed, monkeypatch):
    monkeypatch.setattr("credo.learning.structure.finding._WORK_FOR_EVERY_SET", 0)
    codes = random_codes(seed, 8, 400)
    one = cache(lambda *family: family_score(codes, *family, "bic"))

    @cache
    def best(members):
        return max(
            (
                best(rest) + one(last, own)
                for last in members
                for rest in [tuple(v for v in members if v != last)]
                for k in range(4)
                for own in itertools.combinations(rest, k)
            ),
            default=0,
        )

    found = positions(credo.learn(frame_of(codes), max_parents=3))
    assert sum(itertools.starmap(one, enumerate(found))) == approx(best(tuple(range(8))))


@pytest.mark.parametrize("score", ["bic", "bdeu"])
@pytest.mark.parametrize("extra_states", [0, 20_000])
def test_scores_follow_the_formulas(score, extra_states):
    """Many states elsewhere make the kernel count one family at a time."""
    codes = random_codes(3, 7, 3000)
    sizes = [*(codes.max(axis=1) + 1).tolist(), *[extra_states + 1] * 15]
    padded = np.vstack([codes, np.zeros((15, 3000), np.int16)])
    sets = np.array(list(itertools.combinations(range(7), 3)))
    scores = Scorer(sizes, padded, None, score).around(sets)[:, :7]
    assert np.isfinite(scores[..., :3]).sum() > 20
    for index, other, place in np.argwhere(np.isfinite(scores)):
        family = [*sets[index], other]
        expected = family_score(codes, family[place], {*family} - {family[place]}, score)
        assert scores[index, other, place] == approx(expected)


@pytest.mark.parametrize("weight", [None, 0.37])
def test_scores_of_a_wide_table_follow_the_formulas(weight):
    """Most cases are counted as bits, several words a case, and the repeated ones as lists."""
    codes = random_codes(4, 90, 3000)
    codes = np.hstack([codes, codes[:, :200]])
    sizes, sets = (codes.max(axis=1) + 1).tolist(), np.array([[0, 1], [5, 89], [40, 41]])
    scorer = Scorer(sizes, codes, weight and np.full(3200, weight), "bic")
    assert len(scorer._bits) > 1
    assert scorer._bits.shape[1] == 2800
    scores, share = scorer.around(sets), weight or 1
    for index, other, place in np.argwhere(np.isfinite(scores)):
        family = [*sets[index], other]
        child, parents = family[place], {*family} - {family[place]}
        free = (sizes[child] - 1) * math.prod(sizes[parent] for parent in parents)
        fit = family_score(codes, child, parents, "bic") + free * math.log(3200) / 2
        expected = share * fit - free * math.log(share * 3200) / 2
        assert scores[index, other, place] == approx(expected)


def test_bic_agrees_with_pyagrum():
    gum = pytest.importorskip("pyagrum")
    codes = random_codes(2, 3, 500)
    learner = gum.BNLearner(frame_of(codes))
    learner.useScoreBIC()
    learner.useNoPrior()
    ours = Scorer((codes.max(axis=1) + 1).tolist(), codes, None, "bic").around(
        np.array([[0, 1, 2]])
    )
    assert ours[0, 2, 3] / math.log(2) == approx(learner.score("v002", ["v000", "v001"]))


def test_causes_that_only_act_together():
    a, b, other = np.random.default_rng(0).integers(0, 2, (3, 500))
    net = credo.learn(frame_of([a, b, a ^ b, other], "abcd"))
    assert len(arcs(net)) == 2
    assert net.query("c", evidence={"a": "s1", "b": "s0"})["s1"] > 0.99


def test_weights_count_as_repeated_rows():
    frame = frame_of(random_codes(1, 6, 3000))
    counted = frame.value_counts().reset_index()
    assert links(credo.learn(counted, weights="count")) == links(credo.learn(frame))
    assert not arcs(credo.learn(frame, weights=np.full(3000, 1 / 3000)))


def test_a_table_with_more_cells_than_the_distinct_rows():
    a, b = np.indices((10, 10)).reshape(2, -1)
    net = credo.learn(frame_of([a, b, a + b], "abc"), weights=np.full(100, 1000))
    assert net.query("c", evidence={"a": "s3", "b": "s9"})["s12"] > 0.99


def test_no_row_is_complete():
    codes = chain(3000, 4)
    codes[np.arange(3000) // 2 % 4, np.arange(3000)] = -1
    assert links(credo.learn(frame_of(codes, "abcd"))) == {"ab", "bc", "cd"}


def test_a_mostly_blank_cause_is_not_bypassed():
    random = np.random.default_rng(0)
    cause = random.integers(0, 2, 5000)
    signs = cause ^ (random.random((4, 5000)) < 0.15)
    cause[500:] = -1
    assert links(credo.learn(frame_of([cause, *signs], "abcde"))) == {"ab", "ac", "ad", "ae"}


def test_mostly_blank_noise_gets_no_arcs():
    random = np.random.default_rng(0)
    codes = random.integers(0, 3, (12, 5000))
    codes[6:][random.random((6, 5000)) < 0.9] = -1
    assert not arcs(credo.learn(frame_of(codes)))


def test_a_heavy_row_with_a_blank_is_many_cases():
    codes = chain(20_000)
    codes[np.random.default_rng(0).random(codes.shape) < 0.3] = -1
    counted = frame_of(codes, "abc").value_counts(dropna=False).reset_index()
    assert links(credo.learn(counted, weights="count")) == {"ab", "bc"}


def test_drawn_tables_are_near_those_of_exact_em(monkeypatch):
    codes = chain(5000)
    codes[1, (codes[2] == 1) & (np.arange(5000) % 3 > 0)] = -1
    frame = frame_of(codes, "abc")
    exact = credo.learn(frame)
    monkeypatch.setattr(fitting, "_suits_exact_em", lambda *_: False)
    with pytest.warns(credo.Notice, match="too dense for exact EM"):
        drawn = credo.learn(frame)
    for name in "abc":
        assert drawn.table(name) == approx(exact.table(name), abs=0.01)


def test_wide_and_tiny_tables():
    net = credo.learn(frame_of(chain(1000, 150)), max_parents=1)
    assert {abs(int(a[1:]) - int(b[1:])) for a, b in arcs(net)} == {1}
    assert len(arcs(net)) == 149
    assert credo.learn(frame_of([[0, 1]])).variables == ("v000",)
    assert not arcs(credo.learn(frame_of([[0, 1, -1, -1], [-1, -1, 0, 1]])))
    assert not arcs(credo.learn(collider(), max_parents=0))
    codes = frame_of(np.tile(np.arange(300), (10, 1)))
    assert not arcs(credo.learn(codes, columns=dict.fromkeys(codes, "category")))


def test_required_parents_that_are_too_many_to_score():
    frame = frame_of(np.random.default_rng(0).integers(0, 2, (30, 40)))
    required = [(name, "v000") for name in frame.columns[1:]]
    assert len(credo.learn(frame, require=required[:12]).parents("v000")) == 12
    with pytest.raises(credo.TooLarge, match="v000"):
        credo.learn(frame, require=required)


def test_hash_seeds_threads_and_column_order_change_nothing(tmp_path):
    codes = random_codes(0, 25, 3000)
    codes[np.random.default_rng(0).random(codes.shape) < 0.05] = -1
    frame, outputs = frame_of(codes), set()
    for seed, table in (("1", frame), ("3", frame.iloc[:, ::-1])):
        table.to_csv(tmp_path / "cases.csv", index=False)
        done = subprocess.run(
            [sys.executable, "-m", "credo", "learn", tmp_path / "cases.csv", "--bootstrap", "2"],
            env=os.environ | {"PYTHONHASHSEED": seed, "CREDO_THREADS": seed},
            capture_output=True,
            check=True,
        )
        outputs.add((done.stdout, done.stderr))
    assert len(outputs) == 1


def test_progress_rises_and_can_be_interrupted():
    shares = []

    def listen(task, share):
        if task == "Resampling":
            shares.append(share)
            if share > 0.5:
                raise KeyboardInterrupt

    token = progress.listener.set(listen)
    with pytest.raises(KeyboardInterrupt):
        credo.arc_confidence(collider(), bootstrap=10)
    progress.listener.reset(token)
    assert shares == sorted(shares)
    assert shares[-1] == 0.6


@pytest.mark.parametrize("required", [[], [(0, 1)], [(0, 1), (2, 3)]])
def test_compelled_arcs_are_those_that_all_equivalent_graphs_share(required):
    classes = {}
    for graph in every_graph(4):
        if {*required} <= arcs_of(graph):
            joined = frozenset(map(frozenset, arcs_of(graph)))
            colliders = frozenset(
                (frozenset(pair), child)
                for child, own in enumerate(graph)
                for pair in itertools.combinations(own, 2)
                if frozenset(pair) not in joined
            )
            classes.setdefault((joined, colliders), []).append(graph)
    for graphs in classes.values():
        shared = set.intersection(*map(arcs_of, graphs))
        assert all(compelled_arcs(graph, Search(required=required)) == shared for graph in graphs)


def test_arc_confidence():
    sure = credo.arc_confidence(collider(), bootstrap=20).values.tolist()
    assert sure[:2] == [["a", "c", 1, approx(1, abs=0.1)], ["b", "c", 1, approx(1, abs=0.1)]]
    frame = frame_of(chain(500, 2), "ab")
    assert credo.arc_confidence(frame, bootstrap=5).values.tolist() == [["a", "b", 1, 0.5]]
    forced = credo.arc_confidence(frame, bootstrap=5, forbid=[("a", "b")])
    assert forced.values.tolist() == [["b", "a", 1, 1]]


def test_a_borderline_arc_is_found_about_half_the_time():
    frame = frame_of([[0, 0, 1, 1], [0, 1, 0, 1]], "ab").assign(n=[271, 229, 229, 271])
    assert 0.35 < credo.arc_confidence(frame, weights="n").strength[0] < 0.65


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": [("a", "b"), ("b", "c"), ("c", "a")]}, "cycle: a -> b -> c -> a"),
        ({"require": [("a", "a")]}, "cycle: a -> a"),
        ({"require": [("a", "b")], "forbid": [("a", "b")]}, "a -> b is both"),
        ({"require": [("a", "c"), ("b", "c")], "max_parents": 1}, "2 required parents"),
        ({"require": [("a", "b")], "columns": {"b": "ignore"}}, "not learned from"),
        ({"forbid": [("a", "x")]}, '"x" is not a column'),
        ({"require": ("a", "b")}, "list of pairs"),
        ({"forbid": zip("ab", "bc", strict=True)}, "list of pairs"),
        ({"score": "aic"}, "Scores: bic, bdeu"),
        *[({"max_parents": bad}, "parent limit must be a whole") for bad in (-1, 1.5, "2", True)],
        *[({"bootstrap": bad}, "resamples must be a whole") for bad in (0, 2.5, None)],
        ({"seed": -1}, "seed must be a whole"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(credo.DataError, match=message):
        credo.arc_confidence(collider(50), **options)


def test_forbidding_an_arc_of_a_column_that_is_set_aside():
    net = credo.learn(collider(), forbid=[("a", "c"), ("c", "b")], columns={"a": "ignore"})
    assert arcs(net) == {("b", "c")}


def test_command(command, write, tmp_path):
    cases, model = write("cases.csv", collider().to_csv(index=False)), tmp_path / "model.yaml"
    options = "--score bdeu --require c a --forbid b c --max-parents 1 --bootstrap 4 --json"
    status, output, _ = command("learn", cases, "-o", model, *options.split())
    assert status == 0
    assert arcs(credo.load(model)) == {("c", "a"), ("c", "b")}
    first = {"parent": "c", "child": "a", "strength": 1, "direction": 1}
    assert json.loads(output)["arcs"][0] == first


def test_the_command_seeds_its_resamples(command, write, tmp_path):
    cases = write("cases.csv", collider(40).to_csv(index=False))
    line = "learn", cases, "-o", tmp_path / "model.yaml", "--json", "--seed", 3
    found = json.loads(command(*line, "--bootstrap", 6)[1])["arcs"]
    assert found == credo.arc_confidence(cases, bootstrap=6, seed=3).to_dict("records")
    assert found != credo.arc_confidence(cases, bootstrap=6).to_dict("records")
    assert "needs -o" in command("learn", cases, "--bootstrap", 6, "--json")[2]
    assert "--seed goes with --bootstrap" in command(*line)[2]


def test_alarm_is_recovered(corpus):
    truth = credo.load(corpus / "networks/alarm.bif.gz")
    assert len(links(credo.learn(truth.sample(50_000, seed=2))) ^ links(truth)) <= 2
