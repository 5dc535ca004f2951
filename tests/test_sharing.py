"""Every kind of model and answer, among threads and in worker processes."""

import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from threading import Barrier

import pandas as pd
import pytest
from models import INCIDENTS

import credo

EXAMPLES, UTILITIES = INCIDENTS.parent, INCIDENTS / "costs.csv"
THREADS, ROUNDS = 8, 40
SYMPTOMS = ["delay", "damaged_package", "wrong_product", "not_delivered"]
NETWORK = INCIDENTS / "incidents.yaml"


def case(k):
    return {SYMPTOMS[k % 4]: "yes", SYMPTOMS[(k + 1 + k // 4 % 2) % 4]: "no"}


def cases(k):
    return pd.DataFrame([dict.fromkeys([*SYMPTOMS, "warehouse"]) | case(k + j) for j in range(8)])


def solved(diagram, k):
    return diagram.solve(pessimistic=k % 2 == 1)


# A model's file, the k-th question to put to it, and the numbers of an answer.
KINDS = {
    "query": (NETWORK, lambda m, k: m.query("cause", case(k)), lambda a: [*a.values()]),
    "marginals": (NETWORK, lambda m, k: m.marginals(case(k)), lambda a: [*a["cause"].values()]),
    "assignment": (NETWORK, lambda m, k: m.most_probable(case(k)), lambda a: [a.probability]),
    "estimate": (
        NETWORK,
        lambda m, k: m.query("cause", case(k), method="gibbs", samples=2000, seed=k),
        lambda a: [*a.values(), a.effective_sample_size],
    ),
    "decision": (
        NETWORK,
        lambda m, k: m.decide(UTILITIES, case(k)),
        lambda a: [a.margin, *a.value_of_information.values(), a.stability.probability],
    ),
    "explanation": (NETWORK, lambda m, k: m.explain("cause", case(k)), lambda a: [str(a)]),
    "table": (NETWORK, lambda m, k: m.predict_proba(cases(k), "cause"), lambda a: [*a.iloc[:, 0]]),
    "evaluation": (
        NETWORK,
        lambda m, k: credo.evaluate(m.sample(50, seed=k), target="cause", model=m),
        lambda a: [a.log_loss],
    ),
    "fit": (
        NETWORK,
        lambda m, k: m.fit(m.sample(50, seed=k, blanks=0.1), max_iterations=3),
        lambda a: [*a.query("cause").values()],
    ),
    "markov": (
        EXAMPLES / "textbook/traffic.csv",
        lambda m, k: m.query(m.variables[k % 2]),
        lambda a: [*a.values()],
    ),
    "continuous": (
        EXAMPLES / "continuous/pump.yaml",
        lambda m, k: m.query(m.continuous[0], {m.continuous[1]: 3.0 + k}),
        lambda a: [a.mean, a.quantile(0.9)],
    ),
    "diagram": (EXAMPLES / "textbook/oil.yaml", solved, lambda a: [a.expected_utility, str(a)]),
    "fuzzy": (
        EXAMPLES / "fuzzy/pendulum.yaml",
        lambda m, k: m.evaluate({"angle": k / 8, "rate": -k / 4}),
        lambda a: [*a.values()],
    ),
    "trace": (
        EXAMPLES / "fuzzy/pendulum.yaml",
        lambda m, k: m.trace({"angle": k / 8, "rate": -k / 4}),
        lambda a: [str(a)],
    ),
    "evidence": (
        EXAMPLES / "evidence/diagnosis.yaml",
        lambda m, k: m.combine(),
        lambda a: [a.belief({name}) for name in a.frame],
    ),
    "rules": (
        EXAMPLES / "rules/birds.rules",
        lambda m, k: m.why("flies(tweety)"),
        lambda a: [str(a)],
    ),
    "extensions": (
        EXAMPLES / "rules/nixon.rules",
        lambda m, k: m.extensions(),
        lambda a: sorted(" ".join(sorted(atoms)) for atoms in a),
    ),
}


def figures(kind, model, k):
    _, ask, read = KINDS[kind]
    return read(ask(model, k))


@pytest.mark.parametrize("kind", KINDS)
def test_eight_threads_get_what_one_does_from_the_first_call_on(kind):
    alone, shared = (credo.load(KINDS[kind][0]) for _ in range(2))
    start, interval = Barrier(THREADS), sys.getswitchinterval()
    rounds = ROUNDS if kind in ("query", "marginals", "continuous", "fuzzy") else 3

    def work(first):
        start.wait()
        return [figures(kind, shared, (first + k) % THREADS) for k in range(rounds)]

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            results = list(pool.map(work, range(THREADS)))
    finally:
        sys.setswitchinterval(interval)
    expected = [pytest.approx(figures(kind, alone, k)) for k in range(THREADS)]
    for first, answers in enumerate(results):
        assert answers == [expected[(first + k) % THREADS] for k in range(rounds)]


def in_a_worker(kind, model, answer):
    _, ask, read = KINDS[kind]
    return read(answer), ask(model, 1)


@pytest.fixture(scope="module", params=["spawn", "fork"])
def worker(request):
    if request.param not in multiprocessing.get_all_start_methods():
        pytest.skip(f"There is no {request.param} here")
    with (
        pytest.MonkeyPatch.context() as patch,
        ProcessPoolExecutor(1, multiprocessing.get_context(request.param)) as pool,
    ):
        patch.syspath_prepend(EXAMPLES.parent)  # A spawned worker imports this module by name.
        yield pool


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_a_used_model_and_its_answer_go_to_a_worker_and_back(worker, kind):
    path, ask, read = KINDS[kind]
    model = credo.load(path)
    expected = pytest.approx(figures(kind, model, 1))
    there, answer = worker.submit(in_a_worker, kind, model, ask(model, 1)).result(120)
    assert (there, read(answer)) == (expected, expected)


def test_an_error_comes_back_from_a_worker_whole():
    error = pickle.loads(pickle.dumps(credo.ImpossibleEvidence("No.", {"a": "t"})))
    assert (str(error), error.findings) == ("No.", {"a": "t"})
