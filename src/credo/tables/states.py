"""Finding a column's states among its spellings."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from typing import NamedTuple

from credo.arrays import BLANK
from credo.errors import DataError, listing, nearest, not_among, quoted
from credo.model.labels import States, folded, meaning, number, tidy, truth
from credo.tables.blanks import is_blank
from credo.tables.spreadsheet import unguarded

_REGIONS = frozenset(("eu", "emea", "apac", "latam", "amer", "anz", "mea", "sa", "as", "af", "oc"))
_INITIALS = ("mfux", "ynu", "lmh", "sml", "lr")  # Sex, answer, level, size and side.
_MOST_BESIDE_YES_AND_NO = 3


class Found(NamedTuple):
    """`codes` has each text's state, `counts` each state's rows, and `merged` its other spellings.

    `spellings` are those that a model must store, since no rule leads from them to their state.
    """

    states: list[str]
    codes: dict[str, int]
    counts: list[int]
    merged: dict[str, list[str]]
    spellings: dict[str, str]


def states_of(
    texts: Mapping[str, int],
    declared: Mapping[str, str] | None = None,
    is_exact: bool = False,
    may_hold_na: bool = True,
) -> Found:
    """The sorted states of a column that has each text so many times.

    `declared` maps spellings to states or to "?". With `is_exact`, nothing is merged.
    """
    typed = {text: tidy(unguarded(text)) for text in texts}
    meant = _matched(declared, typed.values()) if declared else {}
    read = {text: meant.get(spelling, spelling) for text, spelling in typed.items()}
    kept = set(meant.values()) - {"", "?"}
    if may_hold_na:
        kept |= _north_america(read.values())
    counts: Counter[str] = Counter()
    for text, spelling in read.items():
        if spelling not in ("", "?") if is_exact else spelling in kept or not is_blank(spelling):
            counts[spelling] += texts[text]

    key = str if is_exact else _key_for(counts)
    groups: dict[Hashable, list[str]] = {}
    for spelling in sorted(counts, key=lambda text: (-counts[text], not text.islower(), text)):
        groups.setdefault(key(spelling), []).append(spelling)
    names = [min(group, key=lambda s: folded(s) not in ("yes", "no")) for group in groups.values()]
    members = dict(zip(names if is_exact else _plainest(names), groups.values(), strict=True))
    states = sorted(members, key=lambda s: (number(s) is None, number(s), folded(s), s))
    positions = {text: k for k, state in enumerate(states) for text in members[state]}
    codes = {text: positions.get(spelling, BLANK) for text, spelling in read.items()}

    lookup, merged, spellings = States(states), dict[str, list[str]](), {}
    for spelling, code in sorted({typed[text]: code for text, code in codes.items()}.items()):
        state = "?" if code == BLANK else states[code]
        if spelling != state and (code != BLANK or spelling in meant):
            merged.setdefault(state, []).append(spelling)
            if spelling in meant or lookup.find(spelling) != code:
                spellings[spelling] = state
    totals = [sum(counts[text] for text in members[state]) for state in states]
    return Found(states, codes, totals, merged, spellings)


def _matched(declared: Mapping[str, str], spellings: Collection[str]) -> dict[str, str]:
    """What is declared of a spelling holds for those that are the same."""
    by_key = {_sameness(spelling): state for spelling, state in declared.items()}
    keys = {spelling: _sameness(spelling) for spelling in spellings}
    for spelling in declared:
        if _sameness(spelling) not in keys.values():
            raise DataError(not_among(spelling, "value", list(filter(None, keys))))
    return {text: declared.get(text, by_key[key]) for text, key in keys.items() if key in by_key}


def _north_america(spellings: Collection[str]) -> set[str]:
    """Beside EU or APAC, NA is a region. Beside other words it is how R writes a blank."""
    regions = [text for text in spellings if text.lower() in _REGIONS]
    return {
        "NA" if text.isupper() else "na"
        for text in regions
        if text.isupper() or text == "eu" or len(text) > 2
    }


def _key_for(spellings: Collection[str]) -> Callable[[str], Hashable]:
    """What the spellings of one state share. In a yes/no column, that is the answer."""
    answers = {text: answer for text in spellings if (answer := truth(text)) is not None}
    letters = {text.lower() for text in answers if len(text) == 1 and text.isalpha()}
    in_words = {answer for text, answer in answers.items() if len(text) > 1 and text.isalpha()}
    others = {folded(text) for text in spellings if text not in answers}
    if others:  # Such as "unsure". But beside 2 or U, 1 and Y may be a count and a code.
        are_words = all(len(text) > 1 and number(text) is None for text in others)
        is_yes_or_no = len(in_words) == 2 and are_words and len(others) <= _MOST_BESIDE_YES_AND_NO
    else:
        is_yes_or_no = bool(in_words) or letters <= {"y", "n"} or letters <= {"t", "f"}
    same: dict[str, Hashable] = {text: text.lower() for text in _caseless_codes(spellings)}
    if is_yes_or_no:
        same |= answers
    return lambda text: same[text] if text in same else _sameness(text)


def _caseless_codes(spellings: Collection[str]) -> list[str]:
    """UK is uk and M is m, unless a code such as Ab shows that letter case matters."""
    codes = [text for text in spellings if len(text) <= 2 and text.isalpha()]
    if not all(text.isupper() or text.islower() or text in ("No", "Ok") for text in codes):
        return []
    letters = {text.lower() for text in codes if len(text) == 1}
    are_initials = len(letters) > 1 and any(letters <= set(own) for own in _INITIALS)
    return [text for text in codes if (are_initials if len(text) == 1 else text[0] != text[1])]


def _sameness(text: str) -> str:
    """Getafe is GETAFE and 2.0 is 2. But AA, Aa and aa are codes, and so are 1.1 and 1.10."""
    if number(text) is not None:
        return re.sub(r"\.0+$", "", text.replace(",", "."))
    is_code = len(text) <= 2 or re.fullmatch(r"(?i)(([a-z])\2)+", text) is not None
    return text if is_code and folded(text) not in ("no", "ok") else folded(text)


def _plainest(names: list[str]) -> list[str]:
    """Numbers are named alike whichever program wrote them: 0.5 for 0,5, and 1, 2 for 1.0, 2.0."""
    if any(number(name) is None for name in names):
        return names
    plain = list(map(_sameness, names))
    return [name.replace(",", ".") for name in names] if "." in "".join(plain) else plain


def doubts(found: Found) -> Iterator[str]:
    """What a person should know about states that could have been read another way."""
    alike: dict[Hashable, list[str]] = {}
    for state in found.states:
        alike.setdefault(meaning(state), []).append(state)
    if groups := [listing(group) for group in alike.values() if len(group) > 1]:
        yield f"{'; '.join(groups[:5])} are kept as different states. If not so, spell them alike."
    if "NA" in found.states or "na" in found.states:
        yield "NA stands among regions, so it is read as a state. Leave blank cells empty."
    counts = dict(zip(found.states, found.counts, strict=True))
    for state in [state for state, count in counts.items() if count <= 2][:20]:
        common = [other for other, count in counts.items() if count >= 10 * counts[state]]
        common = [other for other in common if abs(len(other) - len(state)) <= 2]
        if not re.search(r"\d", state) and (guess := nearest(state, common, cutoff=0.85)):
            yield f"{quoted(state)} is rare and much like {quoted(guess)}. It is kept as a state."
