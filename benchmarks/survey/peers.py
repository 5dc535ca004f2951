"""The peers' side of each job, by the quickest way that their manuals show."""

import os

from survey import CHECKED_ROWS, EM_STEPS, EXPLAINED, SAMPLES

LOOPED_ROWS = 200


def _gum():
    import pyagrum

    pyagrum.setNumberOfThreads(int(os.environ["CREDO_THREADS"]))
    return pyagrum


def _engine(target=None):
    gum = _gum()
    net = gum.loadBN("model.bif")
    engine = gum.LazyPropagation(net)
    if target:
        engine.addTarget(target)
    return net, engine


def load(given):
    gum = _gum()

    def work(k):
        net = gum.loadBN("model.bif")
        return net.cpt("v0").tolist()

    return work


def save(given):
    net, _ = _engine()
    return lambda k: net.saveBIF("saved.bif") or []


def query(given):
    _, engine = _engine(given.target)

    def work(k):
        engine.setEvidence(given.cases[k])
        return engine.posterior(given.target).tolist()

    return work


def marginals(given):
    net, engine = _engine()

    def work(k):
        engine.setEvidence(given.cases[k])
        engine.makeInference()
        return [p for node in sorted(net.nodes()) for p in engine.posterior(node).tolist()]

    return work


def most_probable(given):
    net, engine = _engine()

    def work(k):
        engine.setEvidence(given.cases[k])
        best = engine.mpe()
        return [best[f"v{v}"] for v in range(net.size())]

    return work


def estimate(given):
    net, _ = _engine()

    def work(k):
        sampler = _gum().WeightedSampling(net)
        sampler.setEvidence({"v0": "s0"})
        sampler.setEpsilon(1e-300)
        sampler.setMinEpsilonRate(1e-300)
        sampler.setMaxIter(SAMPLES // 10)
        sampler.makeInference()
        return [p for node in sorted(net.nodes()) for p in sampler.posterior(node).tolist()][:60]

    return work


def explain(given):
    from pyagrum.explain import ConditionalShapValues

    net, _ = _engine()
    explainer = ConditionalShapValues(net, given.target)
    return lambda k: explainer.compute(dict(list(given.cases[k].items())[:EXPLAINED])) and []


def decide(given):
    import numpy as np

    net, engine = _engine()
    utilities = np.array([list(row.values()) for row in given.utilities.values()])

    def work(k):
        case = given.cases[k]
        engine.setEvidence(case)
        chances = engine.posterior(given.target).toarray()
        joints = {name: [] for name in net.names() - {given.target, *case}}
        for state in np.flatnonzero(chances).tolist():
            engine.setEvidence(case | {given.target: state})
            for name, joint in joints.items():
                joint.append(chances[state] * engine.posterior(name).toarray())
        now, possible = (utilities @ chances).max(), utilities[:, chances > 0]
        return [now, max((possible @ joint).max(axis=0).sum() for joint in joints.values()) - now]

    return work


def score(given):
    import pandas

    _, engine = _engine(given.target)
    table = pandas.read_parquet("blanks.parquet").drop(columns=given.target)
    cases = [case.dropna().to_dict() for _, case in table[:LOOPED_ROWS].iterrows()]

    def work(k):
        found = []
        for case in cases:
            engine.setEvidence(case)
            found.append(engine.posterior(given.target)[0])
        return found[:CHECKED_ROWS]

    work.times = len(table) / LOOPED_ROWS
    return work


def _learner(file, net):
    learner = _gum().BNLearner(file, net, ["?", ""])
    learner.useSmoothingPrior(1)
    return learner


def _first_table(net):
    return net.cpt("v0").tolist()


def fit(given):
    net, _ = _engine()
    learner = _learner("complete.csv", net)
    return lambda k: _first_table(learner.learnParameters(net.dag()))


def em(given):
    from itertools import islice

    net, _ = _engine()
    with open("blanks.csv") as whole, open("some.csv", "w") as some:
        some.writelines(islice(whole, LOOPED_ROWS // 10 + 1))
    learner = _learner("some.csv", net)
    learner.useEM(1e-9)
    learner.EMsetMaxIter(EM_STEPS)

    def work(k):
        return learner.learnParameters(net.dag()) and []

    work.times = given.rows / (LOOPED_ROWS // 10)
    return work


def structure(given):
    learner = _gum().BNLearner("complete.csv")
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useSmoothingPrior(1e-3)
    return lambda k: learner.learnBN() and []


def solve(given):
    gum = _gum()
    diagram = gum.loadID("model.bifxml")

    def work(k):
        engine = gum.ShaferShenoyLIMIDInference(diagram)
        engine.addNoForgettingAssumption(given.decisions)
        engine.makeInference()
        return [engine.MEU()["mean"]]

    return work


def _normals(given):
    for name, variable in given.variables.items():
        own = variable["normal"]
        yield name, own.get("intercept", 0), own.get("slopes", {}), own["sd"]


def normal_pyagrum(given):
    from pyagrum import clg

    net = clg.CLG()
    for name, intercept, slopes, sd in _normals(given):
        net.add(clg.GaussianVariable(name, intercept, sd))
        for parent, slope in slopes.items():
            net.addArc(parent, name, slope)
    engine = clg.CLGVariableElimination(net)

    def work(k):
        engine.eraseAllEvidence()
        engine.updateEvidence(given.cases[k])
        return [engine.posterior(given.target).mu()]

    return work


def normal_pgmpy(given):
    import pandas
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import LinearGaussianBayesianNetwork

    net = LinearGaussianBayesianNetwork()
    for name, intercept, slopes, sd in _normals(given):
        net.add_node(name)
        net.add_edges_from((parent, name) for parent in slopes)
        net.add_cpds(LinearGaussianCPD(name, [intercept, *slopes.values()], sd, list(slopes)))
    frames = [pandas.DataFrame([case]) for case in given.cases]

    def work(k):
        names, means, _ = net.predict_probability(frames[k])
        return [means[0, names.index(given.target)]]

    return work


def _numbers():
    import pandas
    from sklearn.naive_bayes import GaussianNB

    table = pandas.read_parquet("complete.parquet")
    causes = table.pop("cause")
    return table, lambda: GaussianNB(var_smoothing=0).fit(table, causes)


def learn_normal(given):
    _, learned = _numbers()
    return lambda k: learned().class_prior_


def score_normal(given):
    table, learned = _numbers()
    model = learned()
    return lambda k: model.predict_proba(table)[:CHECKED_ROWS, 0]


def _controller(given):
    import ferrifuzz

    system = ferrifuzz.FuzzySystem()
    for name, terms in given.terms.items():
        variable = ferrifuzz.Variable(name, 0, 6)
        for term, corners in terms.items():
            variable[term] = ferrifuzz.mf.triangle(*corners)
        (system.add_output if name == "z" else system.add_input)(variable)
    for rule in given.rules:
        system += rule
    return system


def control(given):
    system = _controller(given)
    return lambda k: [system.compute(case)["z"] for case in given.cases]


def control_table(given):
    import pandas

    system, table = _controller(given), pandas.read_parquet("complete.parquet")
    columns = {name: table[name].to_numpy() for name in table}
    return lambda k: system.compute_batch(columns)["z"][:CHECKED_ROWS]


def combine(given):
    from pybelief import MassFunction

    first, second = (
        MassFunction(given.frame, named_focal_elements={frozenset(s): m for s, m in masses})
        for masses in given.sources.values()
    )
    return lambda k: [first.combine_dempster(second).plausibility({"h0"})]


def change(given):
    import clingo

    control = clingo.Control(["--warn=none"])
    control.load("model.lp")
    control.ground([("base", [])])
    asked = [clingo.Function(f"a10_{n}") for n in range(CHECKED_ROWS)]

    def work(k):
        fact = given.facts[k // 2 % len(given.facts)]
        control.assign_external(clingo.parse_term(fact), bool(k % 2))
        with control.solve(yield_=True) as models:
            return list(map(next(iter(models)).contains, asked))

    return work
