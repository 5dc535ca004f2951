"""Facts from the rows of a table."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import NamedTuple

from credo.errors import DataError, Error, counted, notice, quoted
from credo.model import measurements
from credo.model.labels import Labels, tidy, truth
from credo.rules import terms
from credo.rules.parser import parse_atom
from credo.rules.syntax import PLAIN, Rule, Text
from credo.rules.terms import Operation, Predicate, Term
from credo.tables.blanks import is_blank
from credo.tables.cells import texts_of
from credo.tables.opening import open_table
from credo.tables.source import Source
from credo.tables.spreadsheet import unguarded

_PATTERN = re.compile(r"\s*([^\s(]+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_COLUMN = re.compile(r'\s*(?:"([^"]*)"\s*|([^,]*))(?:,|\Z)')
# 007, 12e3 and a long run of digits are codes, not amounts.
_CODE = re.compile(rf"0\d|\d+[eE]\d+\Z|\d{{{terms.MAX_DIGITS + 1}}}")


class _Rows(NamedTuple):
    name: str

    def place(self, start: int) -> str:
        return f"{self.name}, data row {start + 1}"

    def wording(self, rule: Rule) -> str:
        return f"{terms.text_of(rule.head)}."


def read_facts(
    table: object, pattern: str, rules: Collection[Rule]
) -> tuple[Predicate, list[Rule]]:
    """`pattern` is a predicate over columns. Cells take the spelling that `rules` give them."""
    match = _PATTERN.fullmatch(pattern)
    if not match:
        raise DataError(
            f"{quoted(pattern)} is not a predicate over columns, as order(id, amount) is."
        )
    (name,) = parse_atom(match[1])
    names = [a or b.strip() for a, b in _COLUMN.findall(match[2] or "") if a or b.strip()]
    source = open_table(table, names)
    positions = list(map(source.position, names))
    positions = positions or [p for p, column in enumerate(source.columns) if column.strip()]
    cells: dict[int, list[str]] = {position: [] for position in positions}
    for batch in source.batches(list(cells)):
        for column, array in zip(cells.values(), batch.arrays, strict=True):
            column += texts_of(array)

    written = [rule for rule in rules if isinstance(rule.origin, Text)]
    atoms = [atom for rule in written for atom in (rule.head, *rule.ins, *rule.outs)]
    tests = [test[:3] for rule in written for test in rule.comparisons]
    known = Labels(_labels(part for atom in (*atoms, *tests) for part in atom[1:]))
    own = [atom for atom in atoms if terms.predicate_of(atom) == (name, len(positions))]
    columns = [
        _Column(source, position, cells[position], known, _labels(atom[k] for atom in own)).terms()
        for k, position in enumerate(positions, 1)
    ]
    return (name, len(positions)), _facts(name, columns, source)


def _labels(parts: Iterable[Term]) -> list[str]:
    labels: dict[str, None] = {}
    for part in parts:
        if isinstance(part, Operation):
            labels |= dict.fromkeys(_labels(part.operands))
        elif type(part) is str:
            labels[terms.label_of(part)] = None
    return list(labels)


def _facts(name: str, columns: list[list[Term]], source: Source) -> list[Rule]:
    origin, facts, skipped = _Rows(source.name), [], []
    for row, values in enumerate(zip(*columns, strict=True)):
        if None not in values:
            facts.append(Rule((name, *values), (), (), (), PLAIN, True, origin, row, row))
        elif any(value is not None for value in values):
            skipped.append(row)
    if skipped:
        rows = counted(len(skipped), "row")
        notice(f"{source.place(skipped[0])}: a blank gives no {name} fact. That holds for {rows}.")
    return facts


class _Column:
    """`known` are all labels of the rules, and `expected` those that they have in this place."""

    def __init__(
        self, source: Source, position: int, cells: list[str], known: Labels, expected: list[str]
    ) -> None:
        self._source, self._position, self._cells, self._known = source, position, cells, known
        self._expected = Labels(expected)
        is_yes_or_no = {"yes", "no", "true", "false"}.issuperset(expected)
        self._truths = {truth(label): label for label in expected} if is_yes_or_no else {}
        notation = measurements.PLAIN
        if mark := source.decimal_mark:
            notation = notation.with_decimal(mark)
        self._notation = notation.beside(set(cells))
        self._may_group_with_dots = source.separator == ";" and self._notation == measurements.PLAIN

    def terms(self) -> list[Term]:
        """None for each blank."""
        found: dict[str, Term] = {}
        for row, cell in enumerate(self._cells):
            if cell not in found:
                try:
                    found[cell] = self._term(tidy(unguarded(cell)))
                except Error as error:
                    column = quoted(self._source.columns[self._position])
                    raise DataError(
                        f"{self._source.place(row)}, column {column}: {error}"
                    ) from None
        return [found[cell] for cell in self._cells]

    def _term(self, text: str) -> Term:
        if text in self._expected.positions:
            return terms.constant(text)
        if is_blank(text):
            return None
        if label := self._truths.get(truth(text)):
            return terms.constant(label)
        if _CODE.match(text):
            return terms.constant(text)
        written = measurements.parse(text)
        if written and written.unit in ("", *measurements.CURRENCIES):
            return self._number(text, written)
        for labels in (self._expected, self._known):
            if (position := labels.find(text)) is not None:
                return terms.constant(labels.labels[position])
        return terms.constant(text)

    def _number(self, text: str, written: measurements.Written) -> Term:
        plain = self._notation.plain(written)
        if plain is None or (written.is_ambiguous and self._may_group_with_dots):
            raise DataError(
                f"{quoted(text)} could be {written.point} or {written.comma}. "
                "Write it without a thousands mark, or with other than three decimals."
            )
        if abs(Decimal(plain).adjusted()) > terms.MAX_DECIMALS:
            raise DataError(f"{quoted(text)} is out of range.")
        return terms.number(format(Decimal(plain), "f"))
