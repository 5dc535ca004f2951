"""What a network does beyond its questions: tables, decisions, explanations, SQL and samples.

Whatever needs Arrow, pandas or Numba is imported when it is called, so a query starts quickly.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from credo.inference.evidence import Evidence
from credo.questions import Intervention, Kind, Names, Questions

if TYPE_CHECKING:
    from credo.decision.deciding import Decision
    from credo.explanation.result import Explanation
    from credo.sampling.cases import Cases


class Uses(Questions[Kind]):
    __slots__ = ()

    def predict_proba(self, table: Any, target: str, *, unknown: str = "flag") -> Any:
        """A frame with `p_<state>` for each state of `target`, and `status`, for each row.

        The target's own column is never read. A path gives a pandas frame. A row with a value that
        the model does not know is flagged and gets no answer, unless `unknown` is "blank".
        """
        from credo.inference.scoring import predict
        from credo.tables.opening import open_table

        position = self._position(target)
        source = open_table(table, self.variables)
        return predict(self._solver.engine, self._model.variables, source, position, unknown)

    def decide(
        self,
        utilities: Any = None,
        evidence: Evidence = None,
        *,
        costs: Any = None,
        target: Names | None = None,
        hand_over: float | None = None,
        ask_costs: Mapping[str, Any] | float | None = None,
        do: Intervention = None,
    ) -> "Decision":
        """The action with the highest expected utility, and what is worth finding out first.

        `utilities` or `costs` is a table, or a mapping from action to state to amount. Name the
        `target` where several variables have those states, or where there are no amounts. Numbers
        that the amounts depend on are part of the `evidence`. `hand_over` is what it costs to let
        a person find the outcome and act on it. `ask_costs` maps findings to a cost or "never".
        """
        from credo.decision.deciding import decide

        stakes, scope = (utilities, costs, hand_over), () if target is None else self._scope(target)
        return decide(self._solver, stakes, scope, evidence, self._setting(do), ask_costs)

    def explain(
        self,
        target: str,
        evidence: Evidence = None,
        *,
        against: object = None,
        utilities: Any = None,
        costs: Any = None,
        hand_over: float | None = None,
        do: Intervention = None,
        seed: int = 0,
    ) -> "Explanation":
        """Why the likeliest state of `target` leads the runner-up, or the state `against`.

        With `utilities` or `costs`, as for `decide`, it explains the best action too.
        """
        from credo.explanation.request import read_request
        from credo.explanation.result import Explanation

        stakes, setting = (utilities, costs, hand_over), self._setting(do)
        request = read_request(self._model, target, evidence, against, stakes, setting.do, seed)
        return Explanation(self._solver, request)

    def to_sql(
        self,
        target: str,
        table: str = "cases",
        dialect: str = "duckdb",
        *,
        columns: Iterable[str] | None = None,
        utilities: Any = None,
        costs: Any = None,
        hand_over: float | None = None,
    ) -> str:
        """A SELECT of the table's columns, with `diagnosis`, `p_<state>` and `status`.

        `dialect` is duckdb, sqlite, postgres or spark. Unless all the table's `columns` are listed,
        it must have one for each variable but the target. Amounts, as for `decide`, add the action.
        """
        from credo.decision.reading import given_utilities
        from credo.sql.scoring import scoring_sql

        position = self._position(target)
        stakes = given_utilities(self._model.variables, position, utilities, costs, hand_over)
        return scoring_sql(self._model, position, table, dialect, columns, stakes)

    def to_sql_tables(self, dialect: str = "duckdb") -> list[str]:
        """Statements that each create one variable's table of probabilities."""
        from credo.sql.relational import Relations

        return Relations(self._model, dialect).statements()

    def to_sql_query(
        self, variable: Names, evidence: Evidence = None, dialect: str = "duckdb"
    ) -> str:
        """`query` as joins and sums over the tables of `to_sql_tables`."""
        from credo.sql.joins import query_sql

        return query_sql(self._model, self._scope(variable), self._conditions(evidence), dialect)

    def sample(
        self,
        count: int,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        blanks: float = 0,
        seed: int | None = None,
    ) -> Any:
        """A pandas frame of `count` independent cases from the exact posterior.

        Each variable is a categorical column. `blanks` is each cell's chance of being left blank.
        """
        return self._drawn(count, evidence, do, blanks, seed).frame()

    def sample_batches(
        self,
        count: int,
        evidence: Evidence = None,
        *,
        do: Intervention = None,
        blanks: float = 0,
        seed: int | None = None,
    ) -> Iterator[Any]:
        """The rows of `sample` as a series of frames, in bounded memory."""
        return self._drawn(count, evidence, do, blanks, seed).frames()

    def _drawn(
        self, count: int, evidence: Evidence, do: Intervention, blanks: float, seed: int | None
    ) -> "Cases":
        from credo.sampling.cases import Cases

        conditions, setting = self._conditions(evidence), self._setting(do)
        return Cases(self._solver, count, conditions, setting, blanks, seed)
