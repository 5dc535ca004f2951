"""A node's appearance in the free-text properties of BIF and XMLBIF."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

from credo.errors import ModelError
from credo.model.appearance import Appearance, read_point

# JavaBayes and Weka write the position, and aGrUM calls a title its description.
_PROPERTY = re.compile(r"(?s)(position|description|title|comment|submodel)\s*+=\s*+(.*)")
_UNSAFE = re.compile(r"""["';{}()/\\]|%(?=[\da-fA-F]{2})|^ | \Z|[^\w -~]""")


def read_properties(texts: Iterable[str], unread: set[str]) -> Appearance:
    """The keys of the other properties are added to `unread`."""
    found: dict[str, Any] = {}
    for text in filter(None, texts):
        if not (match := _PROPERTY.fullmatch(text)):
            unread.add(text.partition("=")[0].strip())
            continue
        key, value = match[1], match[2].strip('"')
        if key == "position":
            with suppress(ModelError):  # Free text, so it may mean something else.
                found[key] = read_point(value.strip("()").split(","), "")
        elif key == "submodel":
            found[key] = tuple(map(unquote, filter(None, value.split("/"))))
        else:
            found[key.replace("description", "title")] = unquote(value)
    return Appearance(**found)


def properties(appearance: Appearance, quote_mark: str = "") -> Iterator[str]:
    title, position, comment, submodel = appearance
    if position:
        yield "position = ({}, {})".format(*(repr(part).removesuffix(".0") for part in position))
    texts = _escaped(title), _escaped(comment), "/".join(map(_escaped, submodel))
    for key, text in zip(("description", "comment", "submodel"), texts, strict=True):
        if text:
            yield f"{key} = {quote_mark}{text}{quote_mark}"


def _escaped(text: str) -> str:
    """BIF has no escapes of its own, so what could end a property is written as in a URL."""
    return _UNSAFE.sub(lambda match: quote(match[0], safe=""), text)
