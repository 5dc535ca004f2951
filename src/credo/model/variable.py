"""Named variables with their states."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from credo.arrays import BLANK, Codes, Floats
from credo.errors import DataError, Error, ModelError, TooLarge, listing, not_among, quoted
from credo.model.appearance import UNADORNED, Appearance
from credo.model.labels import Labels, States, tidy, truth
from credo.model.measurements import PLAIN, Notation, bin_names, is_misnamed, parse

MAX_STATES = 32_767


class Variable:
    """Its codebook is optional: `cuts` make the states bins of a number, which is written in the
    `notation`, and `spellings` map other texts to states, or to "?" for a blank."""

    def __init__(
        self,
        name: object,
        states: Iterable[object],
        cuts: Sequence[float] = (),
        spellings: Mapping[str, str] | None = None,
        notation: Notation = PLAIN,
        appearance: Appearance = UNADORNED,
    ) -> None:
        self.cuts, self.spellings, self.notation = tuple(cuts), dict(spellings or {}), notation
        self.name, self.appearance = str(name), appearance
        self.states = tuple(map(str, states))
        self.size = len(self.states)
        if not self.name.strip():
            raise ModelError("A variable has an empty name.")
        if not self.states:
            raise ModelError(f"{quoted(name)} has no states.")
        if self.size > MAX_STATES:
            raise TooLarge(f"{quoted(name)} has {self.size:,} states. The limit is {MAX_STATES:,}.")
        if not all(map(str.strip, self.states)):
            raise ModelError(f"{quoted(name)} has an empty state, which would read as a blank.")
        if (twice := repeated(self.states)) is not None:
            raise ModelError(f"{quoted(name)} has the state {quoted(twice)} twice.")
        if cuts or spellings or any(notation):
            self._check_codebook()
        self._codebook = _Codebook(self) if cuts or spellings else None
        self.lookup = self._codebook or States(self.states)

    def _check_codebook(self) -> None:
        name, (decimal, thousands, unit) = quoted(self.name), self.notation
        bins = list(pairwise((-math.inf, *self.cuts, math.inf)))
        is_rising = all(low < high for low, high in bins)
        if (self.cuts or any(self.notation)) and not (
            is_rising and len(self.cuts) == self.size - 1 > 0
        ):
            raise ModelError(f"{name} needs rising cuts, one fewer than its states.")
        for state, limits in zip(self.states, bins, strict=True) if self.cuts else ():
            if is_misnamed(state, *limits):
                raise ModelError(
                    f"{name} has the state {quoted(state)}, but its cuts make the bins "
                    f"{listing(bin_names(self.cuts))}. Change the cuts and the states together."
                )
        if decimal + thousands not in ("", ".", ",", ".,", ",.") or (thousands and not decimal):
            raise ModelError(f'{name} needs a decimal of "." or ",", and the other for thousands.')
        if (parse(f"1{unit}") or "?")[-1] != unit:
            raise ModelError(f"The unit of {name} must be a short word, % or a currency sign.")
        if self.cuts and not all(math.isnan(self.notation.read(state)) for state in self.states):
            raise ModelError(f"{name} has cuts, so a state that is a number would be ambiguous.")
        for state in self.spellings.values():
            if state != "?" and state not in self.states:
                raise ModelError(not_among(state, "state", self.states, self.name))

    def bins_of(self, numbers: Floats) -> Codes:
        bins = np.searchsorted(self.cuts, numbers, side="right").astype(np.int16)
        bins[np.isnan(numbers)] = BLANK
        for number, code in self.special_numbers.items():
            bins[numbers == number] = code
        return bins

    @property
    def special_numbers(self) -> Mapping[float, int]:
        """The numbers that a spelling gives another code than their bin's."""
        return self._codebook.special_numbers if self._codebook else {}

    def is_in_a_bin(self, value: object) -> bool:
        """Whether the value is one number of the many that share a state."""
        return bool(self.cuts) and not math.isnan(self.notation.read(str(value)))

    def spells_blank(self, value: object) -> bool:
        return self._codebook is not None and self._codebook.code(value) == BLANK

    @cached_property
    def yes(self) -> int | None:
        """The position of yes, if the states are a yes and a no."""
        truths = list(map(truth, self.states)) if self.size == 2 else []
        return truths.index(True) if set(truths) == {True, False} else None

    def position(self, state: object, failure: type[Error] = DataError) -> int:
        position = self.lookup.find(state)
        if position is None:
            hint = (
                f", or a number such as {self.cuts[0]:g}{self.notation.unit}" if self.cuts else ""
            )
            if failure is DataError and str(state).strip().lower() in ("", "?", "na", "n/a"):
                hint += "\nIf it is not known, leave the finding out."
            raise failure(not_among(state, "state", self.states, self.name) + hint)
        return position


class _Codebook(States):
    """States that declared spellings and numbers also lead to."""

    def __init__(self, variable: Variable) -> None:
        super().__init__(variable.states)
        self._cuts, self._notation = variable.cuts, variable.notation
        self._spellings = Labels(list(variable.spellings))
        self._meant = [self.positions.get(state, BLANK) for state in variable.spellings.values()]
        numbers = map(self._number, variable.spellings)
        # Such as -999 for a blank, which must hold for -999.0 too.
        self.special_numbers = {
            n: code for n, code in zip(numbers, self._meant, strict=True) if not math.isnan(n)
        }

    def find(self, value: object) -> int | None:
        code = self.code(value)
        return None if code == BLANK else code

    def code(self, value: object) -> int | None:
        number, text = self._number(value), str(value)
        if not math.isnan(number):
            return self.special_numbers.get(number, bisect_right(self._cuts, number))
        if tidy(text) not in self._spellings.positions:
            position = super().find(text)
            if position is not None:
                return position
        spelling = self._spellings.find(text)
        return None if spelling is None else self._meant[spelling]

    def _number(self, value: object) -> float:
        notation = self._notation if isinstance(value, str) else self._notation.with_decimal(".")
        return notation.read(str(value)) if self._cuts else math.nan


class Variables(Sequence[Variable]):
    """A model's variables. Everything below the public interface refers to them by position."""

    unread: frozenset[str] = frozenset()  # The decoration in the file that they came from.

    def __init__(self, variables: Iterable[Variable]) -> None:
        self._variables = tuple(variables)
        self.names = tuple(variable.name for variable in self._variables)
        self.sizes = tuple(variable.size for variable in self._variables)
        self.states = tuple(variable.states for variable in self._variables)
        self.lookup = Labels(self.names)
        if not self.names:
            raise ModelError("The model has no variables.")
        if (twice := repeated(self.names)) is not None:
            raise ModelError(f"The variable {quoted(twice)} is declared twice.")

    def __getitem__(self, position: int) -> Variable:  # type: ignore[override]
        return self._variables[position]

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    @cached_property
    def findings(self) -> dict[tuple[str, str], tuple[int, int]]:
        """Each pair of a name and a state, by position."""
        return {
            (variable.name, label): (position, state)
            for position, variable in enumerate(self._variables)
            for state, label in enumerate(variable.states)
        }

    def at(self, positions: Iterable[int]) -> list[Variable]:
        return [self._variables[position] for position in positions]

    def position(self, name: object, failure: type[Error] = DataError) -> int:
        position = self.lookup.find(name)
        if position is None:
            raise failure(not_among(name, "variable", self.names))
        return position


def repeated(labels: Sequence[str]) -> str | None:
    if len(set(labels)) == len(labels):
        return None
    return Counter(labels).most_common(1)[0][0]
