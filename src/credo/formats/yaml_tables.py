"""A short cut for tables that stand as Credo saved them, since a YAML parser is slow on numbers.

They are cut out of the text, and come back into the document as arrays. If one of them is in any
other form, the whole text is left to the parser, which also says what is wrong.
"""

import math
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import orjson

from credo.arrays import Floats
from credo.errors import Error
from credo.formats.yaml_writer import headings
from credo.model.table import MAX_PARENTS

_INDENT = 6
_TABLE = re.compile(rf"\n    table:((?:\n {{{_INDENT}}}[^\n]*+(?<=[\]:]))++)(?=\n(?! {{5}}))")
_ROW = re.compile(r": \[([-+.e\d, ]++)\]", re.ASCII)
_MAY_UNDERFLOW = re.compile(r"e-(?:[3-9]\d\d|\d{4})")


def document_with_arrays(text: str, parsed: Callable[[str], Any]) -> Any:
    """What `parsed` would give but for the arrays, or None if there is no short cut."""
    pieces = _TABLE.split(text.replace("\r\n", "\n") if "\r" in text else text)
    prefix = f"t{os.urandom(8).hex()}_"  # So that no text of the file's own passes for a mark.
    blocks = {f"{prefix}{number}": block for number, block in enumerate(pieces[1::2])}
    if not blocks:
        return None
    # Every other line keeps its number.
    pieces[1::2] = [f"\n    table: {mark}" + "\n" * b.count("\n") for mark, b in blocks.items()]
    try:
        document = parsed("".join(pieces))
        variables = document["variables"]
        for entry in variables.values():
            if isinstance(mark := entry.get("table"), str) and mark in blocks:
                family = [*map(variables.__getitem__, entry["parents"]), entry]
                states = [member.get("states") or member["actions"] for member in family]
                entry["table"] = _array(blocks.pop(mark), states)
    except (Error, AttributeError, KeyError, TypeError, ValueError):
        return None
    return None if blocks else document


def _array(block: str, states: Sequence[Sequence[str]]) -> Floats:
    shape, pieces = tuple(map(len, states)), _ROW.split(block)
    if not (
        1 < len(shape) <= MAX_PARENTS + 1
        and len(pieces) == 2 * math.prod(shape[:-1]) + 1
        and pieces[::2] == [*headings(states[:-1], " " * _INDENT), ""]
        and not ("0" * 20 in block or _MAY_UNDERFLOW.search(block))
    ):
        raise ValueError("Not a table as it was saved.")
    return np.array(orjson.loads(f"[[{'],['.join(pieces[1::2])}]]"), float).reshape(shape)
