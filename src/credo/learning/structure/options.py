"""What a search is asked for."""

from collections.abc import Sequence
from typing import NamedTuple

from credo.arguments import whole_number
from credo.errors import DataError, ModelError, counted, not_among, printable, quoted
from credo.model.graph import parents_first
from credo.model.table import table_shape
from credo.model.variable import Variables

SCORES = ("bic", "bdeu")


class Search(NamedTuple):
    """An arc is the positions of a parent and a child."""

    score: str = "bic"
    required: Sequence[tuple[int, int]] = ()
    forbidden: Sequence[tuple[int, int]] = ()
    max_parents: int | None = None

    def required_parents(self, count: int) -> list[list[int]]:
        parents: list[list[int]] = [[] for _ in range(count)]
        for parent, child in sorted(set(self.required)):
            parents[child].append(parent)
        return parents

    def check(self, variables: Variables) -> None:
        if self.score not in SCORES:
            raise DataError(not_among(self.score, "score", SCORES))
        if self.max_parents is not None:
            whole_number("The parent limit", self.max_parents, 0)
        for arc in sorted(set(self.required) & set(self.forbidden)):
            shown = " -> ".join(printable(variables.names[end]) for end in arc)
            raise DataError(f"The arc {shown} is both required and forbidden.")
        parents = self.required_parents(len(variables))
        try:
            parents_first(parents, variables.names, ())
        except ModelError as error:
            raise DataError(f"{error} They cannot all be required.") from None
        for child, own in enumerate(parents):
            if self.max_parents is not None and len(own) > self.max_parents:
                raise DataError(
                    f"{quoted(variables.names[child])} has {counted(len(own), 'required parent')}, "
                    f"but the parent limit is {self.max_parents}."
                )
            table_shape(variables.at((*own, child)))
