"""The public mass function."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self, TypeAlias

import numpy as np

from credo import notebook
from credo.arrays import Flags
from credo.errors import DataError, ImpossibleEvidence, ModelError, counted, not_among
from credo.evidence import focal
from credo.evidence.focal import Focal, alike, merged
from credo.evidence.frame import Frame, are_filled, holding, written
from credo.evidence.reading import read_masses, read_share
from credo.evidence.rules import RULES, Combination, normalised
from credo.model.numbers import Number, fraction
from credo.printing import short_of_one

if TYPE_CHECKING:
    from credo.evidence.choice import Choice

Hypotheses: TypeAlias = str | Iterable[str]

MAX_TABLE_ENTRIES = 100_000


class Intersection(NamedTuple):
    first: frozenset[str]
    second: frozenset[str]
    common: frozenset[str]
    mass: Number


class MassFunction:
    """What one body of evidence says: a mass for sets of hypotheses. It never changes.

    Mass that is not assigned goes to the whole frame. Answers are Fractions if no mass is a float.

    >>> fever = MassFunction({("cold", "flu"): 0.6}, frame=["cold", "flu", "allergy"])
    >>> fever.belief({"cold", "flu"}), fever.plausibility("allergy")
    (0.6, 0.4)
    """

    __slots__ = ("_conflict", "_focal", "_frame", "_is_exact")
    _conflict: Number
    _focal: Focal
    _frame: Frame
    _is_exact: bool

    _repr_html_ = notebook.html

    def __init__(self, masses: Mapping[Any, Any], *, frame: Iterable[str]) -> None:
        hypotheses = Frame(frame)
        self._hold(hypotheses, *read_masses(masses, hypotheses), 0)

    @classmethod
    def simple_support(cls, hypotheses: Hypotheses, mass: Any, *, frame: Iterable[str]) -> Self:
        """`mass` for one set, and the rest for the whole frame."""
        whole = Frame(frame)
        certain = Focal(whole.rows([whole.bits(hypotheses, ModelError)]), np.array([Fraction(1)]))
        return cls._of(whole, certain, True, 0)._mixed(read_share(mass, "The mass", ModelError))

    @classmethod
    def _of(cls, frame: Frame, sets: Focal, is_exact: bool, conflict: Any) -> Self:
        function = object.__new__(cls)
        function._hold(frame, sets, is_exact, conflict)
        return function

    def _hold(self, frame: Frame, sets: Focal, is_exact: bool, conflict: Any) -> None:
        state = conflict, sets if is_exact else sets.rounded(), frame, is_exact
        for name, value in zip(MassFunction.__slots__, state, strict=True):
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A mass function cannot be changed. Build a new one.")

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._frame, self._focal, self._is_exact, self._conflict)

    def __repr__(self) -> str:
        count = len(self._focal.masses)
        shown = [f"{written(names, 5)} {_figure(mass)}" for names, mass in self._largest(5)]
        rest = [counted(count - 5, "other set")] if count > 5 else []
        conflict = f"; conflict {_figure(self.conflict)}" if self._conflict else ""
        return f"<MassFunction {', '.join(shown + rest)}{conflict}>"

    @property
    def frame(self) -> tuple[str, ...]:
        return self._frame.names

    @property
    def conflict(self) -> Number:
        """How much of the sources' joint mass was contradictory, in the step that made this."""
        return self._number(self._conflict)

    def focal_sets(self) -> dict[frozenset[str], Number]:
        """The sets that have mass, largest mass first."""
        return {frozenset(names): mass for names, mass in self._largest(None)}

    def mass(self, hypotheses: Hypotheses) -> Number:
        return self._total(~are_filled(self._focal.sets ^ self._row(hypotheses)))

    def belief(self, hypotheses: Hypotheses) -> Number:
        """The mass that implies the set."""
        sets = self._focal.sets
        return self._total(are_filled(sets) & ~are_filled(sets & ~self._row(hypotheses)))

    def plausibility(self, hypotheses: Hypotheses) -> Number:
        """The mass that does not contradict the set."""
        return self._total(are_filled(self._focal.sets & self._row(hypotheses)))

    def commonality(self, hypotheses: Hypotheses) -> Number:
        """The mass that leaves all of the set open."""
        return self._total(~are_filled(self._row(hypotheses) & ~self._focal.sets))

    def pignistic(self) -> dict[str, Number]:
        """The probabilities to bet by: each mass is shared equally within its set."""
        bets = focal.pignistic(normalised(self._focal), self._frame.size)
        return dict(zip(self.frame, map(self._number, bets), strict=True))

    def discount(self, rate: Any) -> Self:
        """With the share `rate` of every mass moved to the whole frame: 0 is full trust."""
        rate = read_share(rate, "The discount", DataError)
        return self._mixed(1 - fraction(rate), is_exact=not isinstance(rate, float))

    def _mixed(self, trust: Number, is_exact: bool = True) -> Self:
        """A mixture with total ignorance."""
        is_exact = is_exact and self._is_exact and not isinstance(trust, float)
        shares = np.array([fraction(trust), 1 - fraction(trust)])
        own = self._focal.in_fractions() if 0 < shares.min() < 1e-100 else self._focal
        shares = shares.astype(own.masses.dtype)
        parts = [Focal(own.sets, own.masses * shares[0]), Focal(self._frame.whole, shares[1:])]
        return self._of(self._frame, merged(parts), is_exact, 0)

    def condition(self, hypotheses: Hypotheses) -> Self:
        """Given that the truth is in the set, by Dempster's rule."""
        row = self._row(hypotheses)
        if not are_filled(self._focal.sets & row).any():
            name = written(self._frame.named(row)[0])
            raise ImpossibleEvidence(f"The evidence rules out {name}: its plausibility is 0.")
        certain = Focal(row, np.array([Fraction(1) if self._is_exact else 1.0]))
        return self.combine(self._of(self._frame, certain, self._is_exact, 0))

    def combine(self, *others: "MassFunction", rule: str = "dempster") -> Self:
        """Pool any number of sources. The result has their `conflict`.

        The other rules are "unnormalised", "disjunctive", "yager", "dubois-prade", "pcr5", and
        "cautious", which alone does not need the sources to be independent.
        """
        if rule not in list(RULES):
            raise DataError(not_among(rule, "rule", list(RULES)))
        sources = self._aligned(others)
        is_exact = self._is_exact and all(other._is_exact for other in others)
        sources = sources if is_exact else [source.rounded() for source in sources]
        result, conflict = RULES[rule](Combination(self._frame, sources, is_exact))
        return self._of(self._frame, result, is_exact, conflict)

    def intersections(self, other: "MassFunction") -> list[Intersection]:
        """The table behind a combination: each pair of focal sets, and the product of masses."""
        first, second = alike(*self._aligned([other]))
        focal.check_pairs(first, second, MAX_TABLE_ENTRIES)
        ours, theirs = (list(map(frozenset, self._frame.named(f.sets))) for f in (first, second))
        masses = iter(focal.products(first, second).masses.tolist())
        number = Fraction if self._is_exact and other._is_exact else float
        return [Intersection(a, b, a & b, number(next(masses))) for a in ours for b in theirs]

    def decide(
        self, utilities: Any = None, *, costs: Any = None, by: str = "pignistic"
    ) -> "Choice":
        """The action with the best "pignistic", "lower" or "upper" expected utility."""
        from credo.evidence.choice import decide

        return decide(self._frame, normalised(self._focal), self._is_exact, utilities, costs, by)

    def _aligned(self, others: Iterable["MassFunction"]) -> list[Focal]:
        if not all(isinstance(other, MassFunction) for other in others):
            raise DataError("Only mass functions combine. Give several as separate arguments.")
        return [
            each._focal._replace(sets=self._frame.adopted(each._focal.sets, each._frame))
            for each in (self, *others)
        ]

    def _largest(self, most: int | None) -> list[tuple[list[str], Number]]:
        sets, masses = self._focal.largest(most)
        return list(zip(self._frame.named(sets), map(self._number, masses), strict=True))

    def _each_alone(self) -> list[tuple[Number, Number]]:
        """Every hypothesis's belief and plausibility, without a pass over all bits for each."""
        lone = self._focal.where(np.bitwise_count(self._focal.sets).sum(axis=1) == 1)
        beliefs, plausibilities = (
            [self._number(part.total(holding(part.sets, k))) for k in range(self._frame.size)]
            for part in (lone, self._focal)
        )
        return list(zip(beliefs, plausibilities, strict=True))

    def _row(self, hypotheses: Hypotheses) -> Any:
        return self._frame.rows([self._frame.bits(hypotheses)])

    def _total(self, flags: Flags) -> Number:
        return self._number(self._focal.total(flags))

    def _number(self, value: Any) -> Number:
        return Fraction(value) if self._is_exact else min(float(value), 1.0)


def _figure(number: Number) -> str:
    is_short = isinstance(number, Fraction) and number.denominator < 10**12
    if is_short:
        return str(number)
    return short_of_one(number, ".4g")
