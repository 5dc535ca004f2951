"""Text that a spreadsheet would run as a formula is written after an apostrophe."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

_FORMULA = r"^\s*[=+@-]"
_HARMLESS = r"^\s*([+-]?[0-9.,]+([eE][+-]?[0-9]+)?%?|[+-]+)\s*$"
_GUARDED = re.compile(r"'\s*[=+@-]")


def guarded(cells: "pa.Array") -> "pa.Array":
    import pyarrow.compute as pc

    is_suspect = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(is_suspect).as_py():
        return cells
    is_formula = pc.and_not(is_suspect, pc.match_substring_regex(cells, _HARMLESS))
    return pc.if_else(is_formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell
