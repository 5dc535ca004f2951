"""A network with continuous variables as plain mappings, the same in Python and in YAML."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from credo.arguments import with_keys
from credo.errors import Error, ModelError, listing, located, printable, quoted
from credo.model.appearance import Appearance, read_appearance
from credo.model.definition import check_keys, network_definition, read_network
from credo.model.directed import distinct_positions
from credo.model.hybrid import HybridModel, Normal
from credo.model.labels import tidy
from credo.model.measurements import Notation, parse
from credo.model.numbers import read_number
from credo.model.rows import as_list
from credo.model.table import row_name, table_shape
from credo.model.variable import Variable, Variables

_ROW_KEYS = ("mean", "intercept", "slopes", "sd", "variance")
_EXAMPLE = "{mean: 20, sd: 2}"


def read_hybrid(
    definition: Mapping[Any, Any], place_of: Callable[[str], str] | None = None
) -> HybridModel:
    def at(name: object) -> AbstractContextManager[None]:
        return located(place_of(str(name))) if place_of else nullcontext()

    entries = {n: e for n, e in definition.items() if isinstance(e, Mapping) and "normal" in e}
    others = {name: entry for name, entry in definition.items() if name not in entries}
    columns = Variables(Variable(name, ["any"]) for name in (*others, *entries))
    for name, entry in others.items():
        with at(name):
            _refuse_continuous_parents(name, entry, columns, len(others))
    discrete = read_network(others, place_of) if others else None
    variables = [*(discrete.variables if discrete else ()), *list(columns)[len(others) :]]
    normals = []
    for name, entry in entries.items():
        with at(name):
            normals.append(_normal(str(name), entry, columns, variables, len(others)))
    places = [place_of(str(name)) for name in entries] if place_of else ()
    return HybridModel(discrete, normals, list(map(str, definition)), places)


def hybrid_definition(model: HybridModel) -> dict[str, dict[str, Any]]:
    entries = network_definition(model.discrete) if model.discrete else {}
    for normal in model.normals:
        entries[normal.name] = normal.appearance.definition() | normal_definition(
            model, normal, True
        )
    return {name: entries[name] for name in model.names}


def normal_definition(model: HybridModel, normal: Normal, may_use_sd: bool) -> dict[str, Any]:
    switches = model.columns.at(normal.switches)
    parents = [model.normal_names[parent] for parent in normal.parents]

    def nested(row: tuple[int, ...]) -> dict[str, Any]:
        if len(row) < len(switches):
            return {state: nested((*row, k)) for k, state in enumerate(switches[len(row)].states)}
        variance = float(normal.variances[row])
        sd = math.sqrt(variance)
        is_plainer = may_use_sd and sd * sd == variance and len(repr(sd)) <= len(repr(variance))
        slopes = dict(zip(parents, normal.slopes[row].tolist(), strict=True))
        return {
            "intercept" if parents else "mean": float(normal.intercepts[row]),
            **({"slopes": slopes} if parents else {}),
            **({"sd": sd} if is_plainer else {"variance": variance}),
        }

    parts = {
        **normal.notation._asdict(),
        "spellings": {t: "?" if math.isnan(n) else n for t, n in normal.spellings.items()},
        "parents": [*(switch.name for switch in switches), *parents],
        "normal": nested(()),
    }
    return {key: part for key, part in parts.items() if part}


def _listed_parents(name: object, entry: Mapping[str, Any]) -> list[Any]:
    names = entry.get("parents")
    names = [] if names is None else [names] * bool(names) if isinstance(names, str) else names
    return as_list(names, f"The parents of {quoted(name)}")


def _refuse_continuous_parents(name: object, entry: object, columns: Variables, first: int) -> None:
    if not isinstance(entry, Mapping):
        return
    parents = _listed_parents(name, entry)
    for rule in ("noisy_or", "noisy_max"):
        parents += list(entry[rule]) if isinstance(entry.get(rule), Mapping) else []
    parents += re.findall(
        r"(?:^|\(|\b(?:and|or|not|implies) )\s*(\w+)", str(entry.get("formula", ""))
    )
    for position in map(columns.lookup.find, parents):
        if position is not None and position >= first:
            parent = quoted(columns.names[position])
            raise ModelError(
                f"{quoted(name)} is discrete and its parent {parent} is continuous, which leaves "
                f"no exact answer. Turn the arc around, or give {parent} states and cuts."
            )


def _normal(
    name: str, entry: Mapping[str, Any], columns: Variables, variables: list[Variable], first: int
) -> Normal:
    if "states" in entry:
        raise ModelError(f'{quoted(name)} has "normal", so it is continuous and has no "states".')
    optional = ["parents", *Notation._fields, "spellings", *Appearance._fields]
    check_keys(entry, quoted(name), ["normal"], optional)
    whose = f"The parents of {quoted(name)}"
    listed = distinct_positions(columns, _listed_parents(name, entry), whose)
    switches, parents = [v for v in listed if v < first], [v for v in listed if v >= first]
    family = [*(variables[v] for v in switches), Variable(name, map(str, range(len(parents) + 2)))]
    numbers = np.full(table_shape(family), np.nan)
    is_given = np.zeros(numbers.shape[:-1], bool)
    for row, written in _rows(family, (), entry["normal"]):
        if is_given[row]:
            raise ModelError(f"Under normal, {row_name(family, row)} is given twice.")
        try:
            numbers[row], is_given[row] = _row(written, columns, parents), True
        except Error as error:
            raise ModelError(f"In {row_name(family, row)}: {error}") from None
    if not is_given.all():
        missing = np.unravel_index(is_given.argmin(), is_given.shape)
        raise ModelError(f"Under normal, {row_name(family, missing)} is missing.")
    return Normal(
        name,
        tuple(switches),
        tuple(parent - first for parent in parents),
        numbers[..., 0],
        numbers[..., 2:],
        numbers[..., 1],
        *_codebook(name, entry),
        read_appearance(name, entry),
    )


def _rows(
    family: Sequence[Variable], row: tuple[int, ...], written: object
) -> Iterator[tuple[tuple[int, ...], object]]:
    *switches, variable = family
    if len(row) == len(switches):
        yield row, written
        return
    if not isinstance(written, Mapping):
        raise ModelError(
            f"{quoted(variable.name)} needs a mapping from each state of "
            f"{quoted(switches[len(row)].name)} to a row such as {_EXAMPLE}."
        )
    for key, part in written.items():
        states = key if isinstance(key, tuple) else (key,)
        if not 0 < len(states) <= len(switches) - len(row):
            raise ModelError(
                f"A row of {quoted(variable.name)} is named by ({listing(states)}), but its "
                f"discrete parents are: {listing(switch.name for switch in switches)}."
            )
        more = (
            v.position(s, ModelError) for v, s in zip(switches[len(row) :], states, strict=False)
        )
        yield from _rows(family, (*row, *more), part)


def _row(written: object, columns: Variables, parents: list[int]) -> list[float]:
    """The intercept, the variance and the slopes."""
    if not isinstance(written, Mapping):
        raise ModelError(f"It must be a mapping such as {_EXAMPLE}.")
    with_keys(written, _ROW_KEYS)
    if ("sd" in written) == ("variance" in written):
        raise ModelError('It needs either "sd" or "variance".')
    if ("mean" in written) == ("intercept" in written) or (parents and "mean" in written):
        raise ModelError('It needs a "mean" or, with continuous parents, an "intercept" instead.')
    spread_key = "sd" if "sd" in written else "variance"
    if (spread := _number(written[spread_key], f"The {spread_key}")) < 0:
        raise ModelError(f"The {spread_key} is negative.")
    variance = spread * spread if spread_key == "sd" else spread
    if spread and not variance:
        raise ModelError("The sd is too small to tell its square from 0.")
    given = written.get("slopes", {})
    slopes = {columns.position(p): given[p] for p in given} if isinstance(given, Mapping) else None
    if slopes is None or sorted(slopes) != sorted(parents) or len(given) != len(slopes):
        names = listing(columns.names[parent] for parent in parents) or "it has none"
        raise ModelError(f'"slopes" must map each continuous parent ({names}) to a number.')
    return [
        _number(written.get("mean", written.get("intercept")), "The mean or intercept"),
        variance,
        *(_number(slopes[parent], "A slope") for parent in parents),
    ]


def _number(value: object, holder: str) -> float:
    number = float(read_number(value, holder, ModelError))
    if not math.isfinite(number):
        raise ModelError(f"{holder} is {printable(str(value))}, which is not a finite number.")
    return number


def _codebook(name: str, entry: Mapping[str, Any]) -> tuple[Notation, dict[str, float]]:
    notation = Notation(*(str(entry.get(key, "")) for key in Notation._fields))
    if notation[:2] not in (("", ""), (".", ""), (",", ""), (".", ","), (",", ".")):
        raise ModelError(
            f'{quoted(name)} needs a decimal of "." or ",", and the other for thousands.'
        )
    if (parse(f"1{notation.unit}") or "?")[-1] != notation.unit:
        raise ModelError(f"The unit of {quoted(name)} must be a short word, % or a currency sign.")
    spellings, holder = entry.get("spellings", {}), f"A spelling of {quoted(name)}"
    if not isinstance(spellings, Mapping):
        raise ModelError(f'The spellings of {quoted(name)} must map each text to a number or "?".')
    return notation, {
        tidy(str(text)): math.nan if meant == "?" else _number(meant, holder)
        for text, meant in spellings.items()
    }
