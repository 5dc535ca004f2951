"""The knowledge base: rules and facts that change, and the beliefs that follow from them."""

from collections.abc import Iterable
from typing import Any, Self

from credo.errors import DataError, ModelError, nearest, not_among, notice, quoted
from credo.garbage import uncollected
from credo.rules.abduction import Hypotheses, minimal_sets
from credo.rules.assumables import environments
from credo.rules.beliefs import Beliefs
from credo.rules.labels import IN, UNDECIDED
from credo.rules.parser import parse, parse_atom, parse_literals
from credo.rules.posteriors import Consultation
from credo.rules.program import Program
from credo.rules.reasons import Changes, Why
from credo.rules.rewriting import negation_constraint
from credo.rules.syntax import ALWAYS, Key, Posterior, Rule, Statements, Text
from credo.rules.terms import Atom, text_of
from credo.rules.vocabulary import Vocabulary, predicates_of


class KnowledgeBase(Beliefs):
    """Unlike a model it changes, so give each thread its own. A refused change leaves no trace.

    >>> kb = KnowledgeBase("snow. ski :- snow, unless exam. #defined exam/0.")
    >>> print(kb.tell("exam"))
    In: exam
    Out: ski
    """

    def __init__(self, rules: str = "") -> None:
        super().__init__()
        self._vocabulary = Vocabulary()
        self._conditions: dict[Atom, Posterior] = {}
        self._verdicts: dict[Atom, Key] = {}
        self._consultation: Consultation | None = None
        self._program.change([Rule.noted("", ALWAYS)])
        self._load(_text(rules))

    @classmethod
    def _of(cls, file: Any, tables: Iterable[tuple[object, str]] = ()) -> Self:
        kb = cls()
        kb._load(Text(file.text, file.source), tables)
        return kb

    def _load(self, text: Text, tables: Iterable[tuple[object, str]] = ()) -> None:
        with uncollected():
            statements = parse(text)
            if text.name and not any(statements):
                notice(f"{text.name}: holds no facts or rules.")
            written = statements.rules.copy()
            for table, pattern in tables:
                _add_table(statements, table, pattern, written)
            self._add(statements)

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {self._program.grounder.size - 1:,} ground rules>"

    def tell(self, statements: str) -> Changes:
        """Add facts, rules or priorities. The last full stop may be left out."""
        with uncollected():
            told = parse(_text(statements))
            is_one_fact = len(told.rules) == 1 and not told.rules[0].ins + told.rules[0].outs
            if doubt := is_one_fact and self._vocabulary.doubt_about(told.rules[0].head):
                notice(doubt)
            return self._changes(self._add(told))

    def tell_table(self, table: object, pattern: str) -> Changes:
        """Add a fact for each row: `pattern` is such as "order(id, amount)", with column names."""
        with uncollected():
            statements = Statements.of()
            _add_table(statements, table, pattern, list(self._program.rules.values()))
            return self._changes(self._add(statements))

    def retract(self, statements: str) -> Changes:
        """Take back what was told, written the same way. "[name]" stands for a named rule."""
        program, text = self._program, _text(statements)
        name = text.content.strip().removesuffix(".")
        if name.startswith("[") and name.endswith("]"):
            self._check_names({name[1:-1].strip(): ""}, [], DataError)
            keys = [k for k, rule in program.named.items() if rule.marks.name == name[1:-1].strip()]
            return self._changes(self._remove(keys, None))
        gone = parse(text)
        for rule in gone.rules:
            if rule.key not in program.rules:
                raise self._never_told(rule)
        for winner, loser in gone.preferences.keys() - program.preferences.keys():
            raise DataError(
                f"prefer {winner} over {loser} was not told, so it cannot be retracted."
            )
        kept = gone.preferences and {
            pair: place
            for pair, place in program.preferences.items()
            if pair not in gone.preferences
        }
        keys = [rule.key for rule in gone.rules]
        return self._changes(self._remove(keys, kept if gone.preferences else None))

    def consult(self, network: Any, evidence: Any = None) -> Changes:
        """Decide each condition P(...) by this network and evidence, in place of any before."""
        consultation = Consultation(network, evidence)
        verdicts = list(map(consultation.verdict, self._conditions.values()))
        before = self._program.change(verdicts, self._verdicts.values())
        self._consultation = consultation
        self._verdicts = {rule.head: rule.key for rule in verdicts}
        return self._changes(before)

    def certainty(self, atom: str) -> float:
        """The certainty factor, from -1 to 1. An atom is in if that is above 0.2."""
        program, asked = self._ready(), self._decided(atom)
        node, weigher = program.grounder.nodes.get(asked), program.graph.weigher
        if node is None or weigher is None:
            return float(program.label(asked) == IN)
        return float(weigher.certainty(node))

    def how(self, atom: str) -> Why:
        """What each rule adds to a certainty, and the evidence that counts more than once."""
        self._ready()
        return self._tracer.why(self._decided(atom))

    def abduce(
        self,
        observations: str | Iterable[str],
        *,
        smallest: bool = False,
        seconds: float | None = None,
    ) -> Hypotheses:
        """The minimal sets of assumables with which an extension holds the observations."""
        texts = [observations] if isinstance(observations, str) else observations
        literals = [literal for text in texts for literal in parse_literals(text)]
        for atom, _ in literals:
            self._vocabulary.check_asked(atom)
        return minimal_sets(self._ready(), literals, False, smallest, seconds)

    def diagnose(self, *, smallest: bool = False, seconds: float | None = None) -> Hypotheses:
        """The minimal sets of assumables to give up, for all the others to be consistent."""
        return minimal_sets(self._ready(), [], True, smallest, seconds)

    def environments(self, atom: str) -> list[frozenset[str]]:
        """The ATMS label: the minimal consistent sets of assumables from which the atom follows."""
        return environments(self._ready(), self._atom(atom))

    def nogoods(self) -> list[frozenset[str]]:
        """The minimal sets of assumables from which a contradiction follows."""
        return environments(self._ready(), None)

    def _atom(self, text: str) -> Atom:
        atom = parse_atom(text)
        self._vocabulary.check_asked(atom)
        return atom

    def _ready(self) -> Program:
        if self._conditions and not self._consultation:
            raise DataError(
                f"A rule tests {text_of(next(iter(self._conditions)))}, and there is no network to "
                "ask. Call consult(network, evidence), or use --model (with show, --network)."
            )
        return self._program

    def _decided(self, text: str) -> Atom:
        atom = self._atom(text)
        if self._program.label(atom) == UNDECIDED:
            cycle = " <- ".join(self._tracer.cycle(self._program.grounder.nodes[atom]))
            cause = f"the cycle {cycle}" if cycle else "the certainty factors 1 and -1 together"
            raise ModelError(f"{text_of(atom)} has no certainty, since it rests on {cause}.")
        return atom

    def _add(self, told: Statements) -> dict[int, int]:
        program, vocabulary = self._program, self._vocabulary
        defined = predicates_of([rule.head for rule in told.rules]) | told.declared
        negative = sorted(
            p for p in defined if p[0].startswith("-") and p not in vocabulary.defined
        )
        conditions = [c for atom, c in told.posteriors.items() if atom not in self._verdicts]
        verdicts = list(map(self._consultation.verdict, conditions)) if self._consultation else []
        places = {name: f"{place}: " for pair, place in told.preferences.items() for name in pair}
        self._check_names(places, told.rules, ModelError)
        before = program.change(
            [*told.rules, *map(negation_constraint, negative), *verdicts],
            preferences={**program.preferences, **told.preferences} if told.preferences else None,
        )
        self._conditions |= told.posteriors
        self._verdicts |= {rule.head: rule.key for rule in verdicts}
        vocabulary.point_out(vocabulary.learn(told.rules, defined))
        for (winner, loser), place in told.preferences.items():
            if not program.priorities.has_effect(winner, loser):
                notice(
                    f"{place}: This priority has no effect, as [{loser}] concludes neither the "
                    f"negation of [{winner}] nor one of its exceptions."
                )
        return before

    def _remove(self, keys: list[Key], preferences: Any) -> dict[int, int]:
        rules = self._program.rules
        tested = {atom for key in keys for atom in rules[key].ins + rules[key].outs}
        before = self._program.change(retracted=keys, preferences=preferences)
        if not tested.isdisjoint(self._conditions):
            tested = {atom for rule in rules.values() for atom in rule.ins + rule.outs}
            self._conditions = {a: c for a, c in self._conditions.items() if a in tested}
        return before

    def _check_names(
        self, places: dict[str, str], told: list[Rule], failure: type[Exception]
    ) -> None:
        rules = (*self._program.named.values(), *told) if places else ()
        names = dict.fromkeys(rule.marks.name for rule in rules if rule.marks.name)
        for name, place in places.items():
            if name not in names:
                raise failure(place + not_among(name, "rule name", list(names)))

    def _never_told(self, rule: Rule) -> DataError:
        message = f"{quoted(rule.text)} was not told, so it cannot be retracted."
        alike = [r.text for r in self._program.rules.values() if r.head[0] == rule.head[0]]
        node = self._program.grounder.nodes.get(rule.head)
        if node is not None and not rule.ins and (support := self._program.graph.supports[node]):
            return DataError(f"{message} It follows from: {self._tracer.instance(support)}")
        guess = nearest(rule.text, alike[:1000])
        return DataError(message + (f" Did you mean {quoted(guess)}?" if guess else ""))


def _text(statements: object) -> Text:
    if not isinstance(statements, str):
        raise DataError(f"Rules and facts are text, not a {type(statements).__name__}.")
    return Text(statements)


def _add_table(statements: Statements, table: object, pattern: str, rules: list[Rule]) -> None:
    from credo.rules.table_facts import read_facts

    predicate, facts = read_facts(table, pattern, rules)
    statements.rules.extend(facts)
    statements.declared.add(predicate)
