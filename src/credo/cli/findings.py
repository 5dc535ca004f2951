"""The options that describe one case."""

import re
from argparse import Namespace, _ArgumentGroup
from typing import Any

from credo.errors import DataError, quoted


def declare(group: _ArgumentGroup) -> None:
    declare_evidence(group)
    group.add_argument("--do", metavar="NAME=STATE", action="append", help="an intervention")


def declare_evidence(group: _ArgumentGroup) -> None:
    group.add_argument(
        "-e",
        "--evidence",
        metavar="NAME=STATE",
        action="append",
        help="a finding, or a formula such as 'cause!=stale_stock' or 'delay=yes or lost=yes'",
    )
    group.add_argument(
        "--likelihood", metavar="NAME=STATE:WEIGHT,...", action="append", help="a soft finding"
    )
    group.add_argument("--evidence-file", metavar="FILE", help="a UAI evidence file")


def read(net: Any, options: Namespace) -> dict[str, Any]:
    """The arguments `evidence` and `do`."""
    evidence = read_evidence(net, options)
    return {"evidence": evidence, "do": [finding(net, text) for text in options.do or ()]}


def read_evidence(net: Any, options: Namespace) -> list[Any]:
    from credo.network import read_uai_evidence

    evidence: list[Any] = [finding(net, text) for text in options.evidence or ()]
    evidence += [_likelihood(net, text) for text in options.likelihood or ()]
    evidence += [read_uai_evidence(options.evidence_file)] if options.evidence_file else []
    return evidence


def _splits(text: str) -> list[tuple[str, str]]:
    """Either side may hold "=", as the state >=60 does."""
    return [(text[:cut], text[cut + 1 :]) for cut, sign in enumerate(text) if sign == "="]


def finding(net: Any, text: str) -> dict[str, str] | str:
    return finding_among(net._model.columns, text)


def finding_among(variables: Any, text: str) -> dict[str, str] | str:
    """A plain NAME=STATE needs no quotes, whatever its labels hold. Anything else is a formula."""
    for name, state in _splits(text):
        position = variables.lookup.find(name)
        variable = None if position is None else variables[position]
        if variable and (variable.lookup.find(state) is not None or variable.spells_blank(state)):
            return {name: state}
    return text


def _likelihood(net: Any, text: str) -> dict[str, dict[str, str]]:
    splits = _splits(text) or [("", "")]
    name, rest = next((split for split in splits if split[0] in net.variables), splits[0])
    pairs = re.findall(r"(.+?):([^:,]+)(?:,|\Z)", rest)
    if not pairs or ",".join(map(":".join, pairs)) != rest or len(dict(pairs)) < len(pairs):
        raise DataError(f"Write a soft finding as in delay=yes:0.8,no:0.2, not {quoted(text)}.")
    return {name: dict(pairs)}
