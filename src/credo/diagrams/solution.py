"""What solving a diagram returns."""

from functools import cached_property

import numpy as np

from credo import notebook
from credo.diagrams.following import Following
from credo.diagrams.policy import Policy
from credo.diagrams.problem import Problem
from credo.diagrams.search import Choice, Found
from credo.errors import listing


class Solution:
    """The policies, what they are worth, and what was assumed. `print` it to read them.

    `is_optimal` is false where limited memory left only a local optimum. `order` lists the
    decisions as they are taken. What `solve` did not need is worked out when it is first read.
    """

    _repr_html_ = notebook.html

    def __init__(
        self,
        problem: Problem,
        found: Found,
        memory_limit: int,
        *,
        pessimistic: bool,
        remember: bool,
        is_optimal: bool,
    ) -> None:
        self._problem, self._found, self._memory_limit = problem, found, memory_limit
        self.pessimistic, self.remember, self.is_optimal = pessimistic, remember, is_optimal
        self.order = tuple(problem.model.variables.names[d] for d in problem.model.order)

    @cached_property
    def expected_utility(self) -> float:
        return self._following.worth(False) if self.pessimistic else self._found.worth

    @cached_property
    def worst_case(self) -> float:
        """The lowest total utility that can come about under these policies."""
        return self._found.worth if self.pessimistic else self._following.worth(True)

    @cached_property
    def policy(self) -> dict[str, Policy]:
        """Each decision's policy, in order. A decision in the evidence keeps that action."""
        model, fixed = self._problem.model, self._problem.fixed
        log_chances = self._following.log_chances()
        history = [v for decision in model.order for v in (*model.observes[decision], decision)]
        policies = (
            Policy(
                model.variables,
                d,
                Choice((), np.array(fixed[d])) if d in fixed else self._found.choices[d],
                log_chances.get(d, np.zeros(())),
                history,
            )
            for d in model.order
        )
        return dict(zip(self.order, policies, strict=True))

    @property
    def assumptions(self) -> list[str]:
        """In plain sentences."""
        said = [
            "Earlier findings and actions are remembered."
            if self.remember
            else "Memory is limited: each decision knows only what it observes."
        ]
        if self.remember and self._problem.model.is_order_assumed:
            said.append(
                "The arcs leave the order of the decisions open, so the order in which they are "
                f"listed settles it: {listing(self.order)}."
            )
        if self.pessimistic:
            said.append("Chance is an adversary, and picks the worst of what is possible.")
        if not self.is_optimal:
            said.append(
                "This is only a local optimum: changing one policy at a time found nothing "
                "better, but changing several might."
            )
        return said

    @cached_property
    def _following(self) -> Following:
        return Following(self._problem, self._found.choices, self._memory_limit)

    def __repr__(self) -> str:
        figure = "worst case" if self.pessimistic else "expected utility"
        caveat = "" if self.is_optimal else ", a local optimum"
        return f"<Solution with {figure} {self._found.worth:.10g}{caveat}>"

    def __str__(self) -> str:
        figures = [f"Worst case: {self.worst_case:.10g}"] if self.pessimistic else []
        figures.append(f"Expected utility: {self.expected_utility:.10g}")
        head = "\n".join(figures + self.assumptions)
        return "\n\n".join([head, *map(str, self.policy.values())])
