"""Nested `head { key = value; }` blocks: the syntax that Hugin's NET and Netica's DNE share."""

import re
from collections.abc import Set
from typing import NamedTuple

from credo.errors import ModelError, TooLarge, quoted
from credo.formats.nodes import MAX_DEPTH
from credo.formats.scanner import END, ESCAPED_STRING, Scanner

# A value holds "=" only in a comparison, so one that lacks its ";" cannot swallow the next.
_VALUE = rf'(?:[^;{{}}"=]++|{ESCAPED_STRING}|==|(?<=[<>!])=)*+'
_HEAD = r'\w++\s*+=\s*+\w*+\s*+|\w[^;{}"=]*+'
_STATEMENT = re.compile(rf"\s*+(?:([\w.]++)\s*+=\s*+({_VALUE});|(\}})(?:\s*+;)?|({_HEAD})\{{|;)")
_ITEM = re.compile(rf'{ESCAPED_STRING}|[^\s,()"]++')
# Netica breaks a long string with a backslash, and may mark where its indent ends with "\|".
_ESCAPE = re.compile(r"(?s)\\(?:\n\s*+(?:\\\|)?|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\", None: ""}


class Value(NamedTuple):
    written: str
    place: str


class Block:
    __slots__ = ("children", "head", "place", "values")

    def __init__(self, head: str, place: str) -> None:
        self.head, self.place = head, place
        self.values: dict[str, Value] = {}
        self.children: list[Block] = []

    def items(self, key: str) -> list[str]:
        """The words and strings of a value, however they are nested."""
        if key not in self.values:
            return []
        return list(map(_unquoted, _ITEM.findall(self.values[key].written)))

    def text(self, key: str) -> str:
        return "".join(self.items(key))

    def filled_keys(self, but: Set[str]) -> list[str]:
        return [key for key in self.values.keys() - but if self.text(key)]

    def flat(self, key: str) -> str:
        """A value without the brackets that group its numbers."""
        return self.values[key].written.replace("(", " ").replace(")", " ")


def _unquoted(item: str) -> str:
    if item[0] != '"':
        return item
    text = item[1:-1]
    return _ESCAPE.sub(lambda m: _ESCAPED.get(m[1], m[0]), text) if "\\" in text else text


def in_quotes(text: str) -> str:
    for letter in '\\"ntr':
        text = text.replace(_ESCAPED[letter], f"\\{letter}")
    return f'"{text}"'


def read_blocks(scanner: Scanner) -> list[Block]:
    open_blocks = [Block("", scanner.source)]
    while len(open_blocks) > 1 or not scanner.accept(END):
        is_inside = len(open_blocks) > 1
        expected = '"name = value;" or "}"' if is_inside else 'a name and "{"'
        statement = scanner.expect(_STATEMENT, expected)
        key, written, close, head = statement.groups()
        if head:
            block = Block(head.rstrip(), scanner.place(statement.start(4)))
            if len(open_blocks) > MAX_DEPTH:
                raise TooLarge(f"{block.place}: Nested over {MAX_DEPTH} levels deep.")
            open_blocks[-1].children.append(block)
            open_blocks.append(block)
        elif (key or close) and not is_inside:
            raise ModelError(f"{scanner.place()}: {quoted(key or close)} is outside every block.")
        elif close:
            open_blocks.pop()
        elif key:
            value = Value(written, scanner.place(statement.start(1)))
            if open_blocks[-1].values.setdefault(key, value).written != written:
                raise ModelError(f"{value.place}: {quoted(key)} is given twice.")
    return open_blocks[0].children
