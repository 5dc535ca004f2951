"""What a file holds that bears on no answer and is not read. Saving the model says it is gone."""

import re
from collections.abc import Collection

NAME = "the network's name"
# Each kind, and what the formats' own words for it have in them.
_KINDS = {
    NAME: NAME,
    "descriptions and notes": "comment$|desc|textbox|hr_state_",
    "labels": "label$|realname",
    "colours": "colou?r|interior|outline",
    "fonts": "font",
    "other settings": "",
}


def is_a_name(written: str) -> bool:
    """Programs write "unknown" for a network that has none."""
    return written.strip(' \t\n"') not in ("", "unknown")


def described(words: Collection[str]) -> str:
    """In plain terms, from the file's own words for those parts."""
    found = {
        next(kind for kind, sign in _KINDS.items() if re.search(sign, word.lower()))
        for word in words
    }
    return ", ".join(kind for kind in _KINDS if kind in found)
