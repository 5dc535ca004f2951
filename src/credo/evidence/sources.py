"""Named sources over one frame: what an evidence file holds."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self

from credo import notebook
from credo.arguments import with_keys
from credo.errors import ModelError, located, quoted
from credo.evidence.frame import Frame
from credo.evidence.mass import MassFunction
from credo.evidence.reading import read_masses, read_share
from credo.model.numbers import fraction

_KEYS = ("masses", "discount")
_MOST_DIGITS = 300


class Sources(Mapping[str, MassFunction]):
    """Each source's mass function, with its discount applied."""

    kind = "evidence"

    _repr_html_ = notebook.html

    def __init__(self, frame: Frame, entries: Mapping[Any, Any], place_of: Callable[[str], str]):
        self._frame, self._entries = frame, entries
        self._sources = {}
        for name, entry in entries.items():
            with located(f"{place_of(str(name))}: In the source {quoted(name)}"):
                self._sources[str(name)] = self._read(entry, exact=False)

    @classmethod
    def _of(cls, model: Self) -> Self:
        return model

    def __getitem__(self, name: str) -> MassFunction:
        return self._sources[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)

    def __repr__(self) -> str:
        return f"<Sources {', '.join(self)}>"

    def combine(self, *, rule: str = "dempster", exact: bool = False) -> MassFunction:
        """All of them pooled. `exact` reads the decimals as they were written, as Fractions."""
        first, *rest = self._all(exact).values()
        return first.combine(*rest, rule=rule)

    def _definition(self) -> dict[str, Any]:
        """The frame and sources as they were written."""
        entries = self._entries.items()
        sources = {name: {**entry, "masses": dict(entry["masses"])} for name, entry in entries}
        return {"frame": list(self._frame.names), "sources": sources}

    def _all(self, exact: bool) -> Mapping[str, MassFunction]:
        if not exact:
            return self._sources
        return {str(name): self._read(entry, exact) for name, entry in self._entries.items()}

    def _read(self, entry: Any, exact: bool) -> MassFunction:
        if not isinstance(entry, Mapping) or not isinstance(entry.get("masses"), Mapping):
            raise ModelError('"masses" must map sets of hypotheses to numbers, as in [a, b]: 0.6.')
        with_keys(entry, _KEYS)

        def number(text: Any, holder: str) -> Any:
            share = read_share(text, holder, ModelError)
            if share and isinstance(share, float) and len(str(text)) <= _MOST_DIGITS:
                share = min(Fraction(Decimal(str(text))), Fraction(1))
            # Nearly certain is not certain, even where a float cannot tell them apart.
            return fraction(share) if exact or share < float(share) == 1 else float(share)

        masses = {key: number(text, quoted(key)) for key, text in entry["masses"].items()}
        source = MassFunction._of(self._frame, *read_masses(masses, self._frame), 0)
        source = source.discount(number(entry.get("discount", 0), "The discount"))
        return MassFunction._of(self._frame, source._focal, exact, 0)
