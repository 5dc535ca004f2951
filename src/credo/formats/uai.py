"""The model and evidence files of the UAI inference competitions.

Variables and states have no names there, so they are called "0", "1" and so on, unless a comment of
Credo's own gives them some.
"""

import math
import re
from contextlib import suppress
from itertools import islice
from urllib.parse import quote, unquote

import numpy as np

from credo import files
from credo.arrays import Floats
from credo.errors import DataError, Error, ModelError, TooLarge, located, notice, quoted
from credo.formats import AnyModel
from credo.model.directed import DirectedModel
from credo.model.factors import Factor, Scope
from credo.model.table import table_shape
from credo.model.undirected import UndirectedModel
from credo.model.variable import MAX_STATES, Variable, Variables

_LABELS = re.compile(r"# credo names:([^\r\n]*)")
# aGrUM leaves a space after the sizes, and follows each scope with its variable's name.
_SIGN_OF_AGRUM = re.compile(r"BAYES\r?\n\d++\r?\n(?:\d++ )++\r?\n\d++\r?\n\d++(?: \d++)++   # ")


class Words:
    def __init__(self, text: str, source: str, failure: type[Error]) -> None:
        self._text = re.sub(r"#[^\r\n]*", "", text)
        self._source, self._failure = source, failure
        self.words = self._text.split()
        self.position = 0

    def error(self, what: str) -> Error:
        word = next(islice(re.finditer(r"\S+", self._text), self.position, None), None)
        line = len(self._text[: word.end() if word else None].splitlines()) or 1
        found = f"found {quoted(word[0])}" if word else "the file ends"
        return self._failure(f"{self._source}, line {line}: Expected {what}, but {found}.")

    def integer(self, what: str, low: int = 0, high: int = 1 << 40) -> int:
        word = self.words[self.position] if self.position < len(self.words) else ""
        if not (word.isdecimal() and len(word) < 15 and low <= int(word) <= high):
            raise self.error(what)
        self.position += 1
        return int(word)

    def keyword(self, *choices: str) -> str:
        word = self.words[self.position].upper() if self.position < len(self.words) else ""
        if word not in choices:
            raise self.error(" or ".join(choices))
        self.position += 1
        return word

    def distinct(self, length: int, count: int, holder: str) -> Scope:
        """`length` different variables, out of `count`."""
        scope: dict[int, None] = {}
        for _ in range(length):
            variable = self.integer(f"a variable from 0 to {count - 1}", 0, count - 1)
            if variable in scope:
                self.position -= 1
                raise self.error(f"a variable that {holder} does not have yet")
            scope[variable] = None
        return tuple(scope)

    def numbers(self, count: int) -> Floats:
        numbers: list[float] = []
        with suppress(ValueError):
            numbers.extend(map(float, self.words[self.position : self.position + count]))
        self.position += len(numbers)
        if len(numbers) < count:
            raise self.error("a number")
        return np.array(numbers)

    def finish(self) -> None:
        if self.position < len(self.words):
            raise self.error("the end of the file")


def parse(text: str, source: str) -> AnyModel:
    words = Words(text, source, ModelError)
    kind = words.keyword("MARKOV", "BAYES", "ID")
    count = words.integer("the number of variables", 1)
    sizes = [
        words.integer(f"a count of 1 to {MAX_STATES} states", 1, MAX_STATES) for _ in range(count)
    ]
    if sum(sizes) > len(text) + MAX_STATES:
        raise TooLarge(f"{source}: declares more states than its tables could cover.")
    variables = _variables(sizes, text, source)
    scopes = [
        words.distinct(words.integer("the size of a factor", 0, count), count, "the factor")
        for _ in range(words.integer("the number of factors"))
    ]
    factors = []
    for scope in scopes:
        with located(source):
            shape = table_shape(variables.at(scope)) if scope else ()
        entries = math.prod(shape)
        words.integer(f"a table of {entries} entries", entries, entries)
        factors.append((scope, words.numbers(entries).reshape(shape)))
    words.finish()
    if kind == "ID":
        from credo.formats.uai_diagram import read_diagram

        return read_diagram(variables, factors, source)
    if kind == "BAYES":
        if _SIGN_OF_AGRUM.match(text) and max(map(len, scopes), default=0) > 2:
            notice(
                f"{source}: is laid out as aGrUM writes, so it is read as aGrUM means it: with the "
                "first parent fastest, against the standard."
            )
            factors = [(scope, _first_parent_fastest(table)) for scope, table in factors]
        try:
            return _directed(variables, factors)
        except ModelError as error:
            notice(f"{source}: is read as a Markov network, although it says BAYES. {error}")
    with located(source):
        return UndirectedModel(variables, factors)


def _first_parent_fastest(table: Floats) -> Floats:
    if table.ndim < 3:
        return table
    return np.moveaxis(table.reshape(*table.shape[-2::-1], -1).T, 0, -1)


def _variables(sizes: list[int], text: str, source: str) -> Variables:
    if not (saved := _LABELS.search(text)):
        return Variables(Variable(name, range(size)) for name, size in enumerate(sizes))
    line = text.count("\n", 0, saved.start()) + 1
    with located(f"{source}, line {line}"):
        labels = [list(map(unquote, entry.split(","))) for entry in saved[1].split()]
        if [len(own) - 1 for own in labels] != sizes:
            raise ModelError("These names do not fit the variables. Delete the line.")
        return Variables(Variable(name, states) for name, *states in labels)


def tables_by_child(factors: list[Factor], children: set[int]) -> dict[int, Factor]:
    """Each child's parents and table."""
    by_child = {scope[-1]: (scope[:-1], table) for scope, table in factors if scope}
    if len(by_child) != len(factors) or by_child.keys() != children:
        raise ModelError("Not every variable comes last in exactly one table.")
    return by_child


def _directed(variables: Variables, factors: list[Factor]) -> DirectedModel:
    by_child = tables_by_child(factors, set(range(len(variables))))
    parents, tables = zip(*(by_child[child] for child in range(len(variables))), strict=True)
    return DirectedModel.of_tables(variables, parents, tables)


def render(model: AnyModel) -> str:
    from credo.formats.saving import nodes_of, note_losses, note_rounded_factors, rows, wrong_kind

    if not isinstance(model, DirectedModel | UndirectedModel):
        raise wrong_kind("UAI", model)
    if isinstance(model, DirectedModel):
        kind, scopes, tables = "BAYES", model.scopes, model.tables
        note_losses("UAI", nodes_of(model, "UAI"), shown=())
    else:
        note_rounded_factors("UAI", model)
        # Any order is standard, and pyAgrum reads only this one correctly.
        kind, scopes = "MARKOV", tuple(tuple(sorted(own, reverse=True)) for own in model.scopes)
        tables = tuple(
            table.astype(float).transpose(np.argsort(scope)[::-1])
            for scope, table in zip(model.scopes, model.written, strict=True)
        )
    variables = model.variables
    lines = [kind, str(len(variables)), " ".join(map(str, variables.sizes)), str(len(tables))]
    lines += [" ".join(map(str, (len(scope), *scope))) for scope in scopes]
    for table in tables:
        lines += ["", str(table.size), *rows(np.atleast_1d(table))]
    labels = [(variable.name, *variable.states) for variable in variables]
    if labels != [tuple(map(str, (k, *range(size)))) for k, size in enumerate(variables.sizes)]:
        # It comes last, where a solver that knows no comments has stopped reading.
        lines += ["", "# credo names: " + " ".join(",".join(map(quote, own)) for own in labels)]
    return "\n".join(lines) + "\n"


def read_evidence(path: files.Path) -> dict[str, str]:
    words = Words(files.read_text(path, DataError), str(path), DataError)
    # The older form puts a count of cases first, which makes the count of numbers even.
    if len(words.words) % 2 == 0:
        words.integer("one case", 1, 1)
    evidence: dict[str, str] = {}
    for _ in range(words.integer("the number of findings")):
        variable, state = str(words.integer("a variable")), str(words.integer("a state"))
        if evidence.setdefault(variable, state) != state:
            raise DataError(f"{path}: gives variable {variable} two states.")
    words.finish()
    return evidence
