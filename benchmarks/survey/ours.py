"""Credo's side of each job. A function imports what it needs, since a cold start counts that."""

import credo
from survey import CELLS_BY_ROW, CHECKED_ROWS, EM_STEPS, EXPLAINED, SAMPLES


def flat(distributions):
    return [p for distribution in distributions for p in distribution.values()]


def few(case):
    return dict(list(case.items())[:EXPLAINED])


def load(given):
    return lambda k: credo.load("model.bif").table("v0")


def save(given):
    net = credo.load("model.bif")
    return lambda k: net.save("saved.bif") or []


def query(given):
    net = credo.load("model.bif")
    return lambda k: net.query(given.target, given.cases[k]).values()


def marginals(given):
    net = credo.load("model.bif")
    return lambda k: flat(net.marginals(given.cases[k]).values())


def most_probable(given):
    net = credo.load("model.bif")
    return lambda k: [int(state[1:]) for state in net.most_probable(given.cases[k]).values()]


def sample(given):
    net = credo.load("model.bif")
    return lambda k: [(net.sample(SAMPLES, seed=k)["v0"] == "s0").mean()]


def estimate(given):
    net = credo.load("model.bif")
    sampler = {"method": "likelihood-weighting", "samples": SAMPLES // 10}
    return lambda k: flat(net.marginals({"v0": "s0"}, seed=k, **sampler).values())[:60]


def explain(given):
    net = credo.load("model.bif")
    return lambda k: net.explain(given.target, few(given.cases[k])).findings and []


def decide(given):
    net = credo.load("model.bif")

    def work(k):
        decision = net.decide(given.utilities, given.cases[k], target=given.target)
        return [decision.expected_utility, max(decision.value_of_information.values())]

    return work


def _score(given, table):
    net = credo.load("model.bif")
    return lambda k: list(net.predict_proba(table, given.target)["p_s0"][:CHECKED_ROWS])


def score(given):
    import pandas

    return _score(given, pandas.read_parquet("blanks.parquet"))


def score_polars(given):
    import polars

    return _score(given, polars.read_parquet("blanks.parquet"))


def _score_in(given, dialect, connection):
    sql = credo.load("model.bif").to_sql(given.target, dialect=dialect)

    def work(k):
        scored = f"SELECT p_s0, diagnosis FROM ({sql}) AS scored"
        connection.execute(f"CREATE TEMPORARY TABLE scored{k} AS {scored}")
        rows = connection.execute(f"SELECT p_s0 FROM scored{k} LIMIT {CHECKED_ROWS}").fetchall()
        return [p for (p,) in rows]

    return work


def score_duckdb(given):
    import duckdb

    connection = duckdb.connect()
    connection.read_parquet("blanks.parquet").create("cases")
    return _score_in(given, "duckdb", connection)


def _score_some_in(given, dialect, connection, insert):
    """The first rows stand for all, so the time to plan the query is counted several times."""
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile("blanks.parquet")
    names = file.schema.names
    rows = next(file.iter_batches(CELLS_BY_ROW // len(names)))
    connection.execute(f"CREATE TEMPORARY TABLE cases ({' text, '.join(names)} text)")
    insert(zip(*rows.to_pydict().values(), strict=True), len(names))
    connection.execute("ANALYZE cases")
    work = _score_in(given, dialect, connection)
    work.times = given.rows / len(rows)
    return work


def score_sqlite(given):
    import sqlite3

    connection = sqlite3.connect(":memory:")

    def insert(rows, width):
        connection.executemany(f"INSERT INTO cases VALUES ({', '.join('?' * width)})", rows)

    return _score_some_in(given, "sqlite", connection, insert)


def score_postgres(given):
    import os

    import psycopg

    connection = psycopg.connect(os.environ["SURVEY_POSTGRES"], autocommit=True)

    def insert(rows, width):
        with connection.cursor().copy("COPY cases FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    return _score_some_in(given, "postgres", connection, insert)


def _frame(name):
    import pandas

    return pandas.read_parquet(f"{name}.parquet").astype("category")


def fit(given):
    net, table = credo.load("model.bif"), _frame("complete")
    return lambda k: net.fit(table, smoothing=1).table("v0")


def em(given):
    net, table = credo.load("model.bif"), _frame("blanks")
    return lambda k: net.fit(table, smoothing=1, max_iterations=EM_STEPS) and []


def learn_tan(given):
    table = _frame("complete")
    return lambda k: credo.learn(table, target="v0", structure="tan", smoothing=1).table("v0")


def learn(given):
    table = _frame("blanks")
    return lambda k: credo.learn(table, target=given.target) and []


def structure(given):
    table = _frame("complete")
    return lambda k: credo.learn(table) and []


def solve(given):
    diagram = credo.load("model.bifxml")
    return lambda k: [diagram.solve().expected_utility]


def normal(given):
    net = credo.load("model.yaml")
    return lambda k: [net.query(given.target, given.cases[k]).mean]


def _numbers():
    import pandas

    table = pandas.read_parquet("complete.parquet")
    return table, lambda: credo.learn(table, target="cause", structure="gaussian", smoothing=0)


def learn_normal(given):
    _, learned = _numbers()
    return lambda k: learned().table("cause")


def score_normal(given):
    table, learned = _numbers()
    net = learned()
    return lambda k: list(net.predict_proba(table, "cause")["p_0"][:CHECKED_ROWS])


def control(given):
    system = credo.load("model.yaml")
    return lambda k: [system.evaluate(case)["z"] for case in given.cases]


def control_table(given):
    import pandas

    system, table = credo.load("model.yaml"), pandas.read_parquet("complete.parquet")
    return lambda k: list(system.predict(table)["z"][:CHECKED_ROWS])


def combine(given):
    first, second = (
        credo.MassFunction({tuple(members): mass for members, mass in masses}, frame=given.frame)
        for masses in given.sources.values()
    )
    return lambda k: [first.combine(second).plausibility({"h0"})]


def change(given):
    base = credo.load("model.rules")

    def work(k):
        fact = given.facts[k // 2 % len(given.facts)]
        (base.tell if k % 2 else base.retract)(fact)
        return [base.status(f"a10_{n}") == "in" for n in range(CHECKED_ROWS)]

    return work
