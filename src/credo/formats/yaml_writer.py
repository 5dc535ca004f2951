"""Lays out a document as YAML. PyYAML quotes the labels, but is too slow for a table's numbers."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import orjson
import yaml

from credo.arrays import Floats
from credo.model.conditionals import Conditional, Table
from credo.model.variable import Variable

_WORD = re.compile(r"(?!(?i:yes|no|true|false|on|off|null)\Z)[A-Za-z_]\w*", re.ASCII)
_BARE_EXPONENT = re.compile(r"e(?<![.\d]\de)")
_LONGEST_KEY = 128  # YAML wants a "?" before a long one.
_COLLECTIONS = (dict, list, tuple)


class WholeTable(NamedTuple):
    """The parents' states and the numbers, to be written as the nested mappings would be."""

    states: Sequence[Sequence[str]]
    array: Floats


def conditional_definition(conditional: Conditional, parents: Sequence[Variable]) -> dict[str, Any]:
    states = [parent.states for parent in parents]
    is_plain = isinstance(conditional, Table) and conditional.is_in_floats
    if is_plain and parents and max(map(len, map(label, chain(*states)))) <= _LONGEST_KEY:
        return {"table": WholeTable(states, conditional.table(False))}
    return conditional.definition()


def render(document: Mapping[str, Any]) -> str:
    lines = ["%YAML 1.1", "---"]
    _add_mapping(document, "", lines)
    return "\n".join([*lines, "...", ""])


@lru_cache(4096)
def label(text: str) -> str:
    """On one line, and quoted if any YAML reader could take it for something else."""
    if _WORD.fullmatch(text):
        return text
    listed = yaml.dump(
        [text],
        Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper),
        default_flow_style=True,
        default_style=None if text.isprintable() else '"',
        allow_unicode=True,
        width=1 << 30,
    )
    return listed[1:-2]


def _add_mapping(mapping: Mapping[Any, Any], indent: str, lines: list[str]) -> None:
    for name, part in mapping.items():
        key = label(name) if isinstance(name, str) else _on_one_line(name)
        head = f"{indent}{key}:" if len(key) <= _LONGEST_KEY else f"{indent}? {key}\n{indent}:"
        if isinstance(part, WholeTable):
            lines.append(head + _table(part, indent + "  "))
        elif line := _on_one_line(part):
            lines.append(f"{head} {line}")
        elif isinstance(part, dict):
            lines.append(head)
            _add_mapping(part, indent + "  ", lines)
        else:
            lines.append(head)
            _add_list(part, indent, lines)


def _add_list(parts: list[Any], indent: str, lines: list[str]) -> None:
    for part in parts:
        if line := _on_one_line(part):
            lines.append(f"{indent}- {line}")
        else:
            first, inner = len(lines), indent + "  "
            (_add_mapping if isinstance(part, dict) else _add_list)(part, inner, lines)
            lines[first] = f"{indent}- {lines[first].removeprefix(inner)}"


def _on_one_line(part: Any) -> str:
    """Nothing for what takes several: a collection that holds others, or a list with `is_tall`."""
    if isinstance(part, str):
        return label(part)
    if isinstance(part, dict):
        if any(isinstance(value, _COLLECTIONS) for value in part.values()):
            return ""
        keys = list(map(_on_one_line, part))
        if any(len(key) > _LONGEST_KEY or key[0] == "[" for key in keys):
            return ""
        values = map(_on_one_line, part.values())
        return "{" + ", ".join(map("{}: {}".format, keys, values)) + "}"
    if not isinstance(part, _COLLECTIONS):
        return _number(part)
    if part and (hasattr(part, "is_tall") or any(isinstance(item, _COLLECTIONS) for item in part)):
        return ""
    return f"[{', '.join(map(_on_one_line, part))}]"


def _table(table: WholeTable, indent: str) -> str:
    rows = table.array.reshape(-1, table.array.shape[-1])
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    numbers = _BARE_EXPONENT.sub(".0e", text[2:-2]).replace(",", ", ").split("], [")
    pieces = zip(headings(table.states, indent), repeat(": ["), numbers, repeat("]"))
    return "".join(chain.from_iterable(pieces))


def headings(states: Sequence[Sequence[str]], indent: str) -> list[str]:
    """The text between one row's numbers and the next's, in a table with these parents."""
    found = [""]
    for level in reversed(range(len(states))):
        (first, *rest), start = found, f"\n{indent}{'  ' * level}"
        found = []
        for state in states[level]:
            found += [f"{start}{label(state)}{first and ':'}{first}", *rest]
    return found


def _number(number: float) -> str:
    """YAML 1.1 takes 1e-07 for text, and 1.0e-07 for a number."""
    text = str(number)
    return text if "." in text else text.replace("e", ".0e")
