"""The statements that are in force, and the justifications that each has put in the graph."""

from collections.abc import Iterable, Iterator, Mapping

from credo.errors import Error
from credo.garbage import uncollected
from credo.rules.certainty import Weigher
from credo.rules.graph import Graph
from credo.rules.grounder import Grounder, Schema
from credo.rules.labels import IN, OUT, Justification
from credo.rules.rewriting import Priorities, is_plain, rewritten
from credo.rules.syntax import CONTRADICTION, Key, Preference, Rule
from credo.rules.terms import Atom, predicate_of, text_of


class Program:
    def __init__(self) -> None:
        self._start({}, {})

    def __getstate__(self) -> tuple[dict[Key, Rule], Mapping[Preference, str]]:
        return self.rules, self.preferences

    def __setstate__(self, state: tuple[dict[Key, Rule], Mapping[Preference, str]]) -> None:
        self._start(*state)

    def _start(self, rules: dict[Key, Rule], preferences: Mapping[Preference, str]) -> None:
        self.graph, self.grounder = Graph(), Grounder()
        self.rules: dict[Key, Rule] = {}
        self.named: dict[Key, Rule] = {}
        self.preferences: Mapping[Preference, str] = {}
        self.priorities = Priorities({}, ())
        self._parts: dict[Key, list[Justification | Schema]] = {}
        self._has_leftovers = False  # The grounder keeps what followed from retracted statements.
        with uncollected():
            self._change(list(rules.values()), [], preferences)

    def label(self, atom: Atom) -> int:
        node = self.grounder.nodes.get(atom)
        return OUT if node is None else self.graph.labels[node]

    def text(self, node: int) -> str:
        return text_of(self.grounder.atoms[node])

    def nodes_named(self, start: str) -> list[int]:
        """The possible atoms of our own whose names start so."""
        groups = (group for (name, _), group in self.grounder.entries.items() if " " in name)
        return [entry[-1] for group in groups for entry in group if entry[0].startswith(start)]

    def violated(self) -> list[int]:
        """The contradictions that are in."""
        nodes, atoms = self.nodes_named(CONTRADICTION), self.grounder.atoms
        return [n for n in nodes if self.graph.labels[n] == IN and atoms[n][0] is CONTRADICTION]

    def change(
        self,
        told: Iterable[Rule] = (),
        retracted: Iterable[Key] = (),
        preferences: Mapping[Preference, str] | None = None,
    ) -> dict[int, int]:
        """The former label of each node that has another now. A failure changes nothing."""
        arguments = list(told), list(retracted), preferences
        try:
            return self._change(*arguments)
        except Error:
            if not self._has_leftovers:
                raise
        # The cause may be something that is no longer told.
        self._start(self.rules, self.preferences)
        return self._change(*arguments)

    def _change(
        self, told: list[Rule], retracted: list[Key], preferences: Mapping[Preference, str] | None
    ) -> dict[int, int]:
        old = dict.fromkeys(retracted)
        new = {key: rule for rule in told if (key := rule.key) not in self.rules or key in old}
        preferences = self.preferences if preferences is None else preferences
        named, priorities = self.named, self.priorities
        newly_named = {key: rule for key, rule in new.items() if rule.marks.name}
        if newly_named or preferences is not self.preferences or any(key in named for key in old):
            named = {key: rule for key, rule in named.items() if key not in old} | newly_named
            priorities = Priorities(preferences, named.values())
            if preferences or self.preferences:
                affected = {k: r for k, r in self._affected_by(priorities) if k not in old}
                old, new = old | dict.fromkeys(affected), affected | new
        added, removed = self._replace(old, new, priorities)
        self.named, self.preferences, self.priorities = named, preferences, priorities
        if not self.graph.weigher and any(rule.marks.cf is not None for rule in new.values()):
            self.graph.weigher = Weigher(self.graph)
        self.graph.grow_to(len(self.grounder.atoms))
        self._has_leftovers |= bool(old)
        try:
            return self.graph.update(added, removed)
        except KeyboardInterrupt:  # Leave no half-labelled graph behind.
            self._start(self.rules, self.preferences)
            raise

    def _affected_by(self, priorities: Priorities) -> Iterator[tuple[Key, Rule]]:
        contested = priorities.contested | self.priorities.contested
        for key, rule in self.rules.items():
            if rule.marks.name or predicate_of(rule.head) in contested:
                yield key, rule

    def _replace(
        self, old: Iterable[Key], new: dict[Key, Rule], priorities: Priorities
    ) -> tuple[list[Justification], list[Justification]]:
        parts: dict[Key, list[Justification | Schema]] = {}
        ground: list[Rule] = []
        owners: list[list[Justification | Schema]] = []
        schemas: list[Schema] = []
        for key, rule in new.items():
            own = parts[key] = []
            is_kept = is_plain(rule) and not priorities.contested
            for part in (rule,) if is_kept else rewritten(rule, priorities):
                if part.is_ground:
                    ground.append(part)
                    owners.append(own)
                else:
                    schemas.append(Schema(part, self.grounder))
                    own.append(schemas[-1])
        gone = [part for key in old for part in self._parts[key]]
        added = self.grounder.change(ground, schemas, [p for p in gone if isinstance(p, Schema)])
        for own, justification in zip(owners, added, strict=False):
            own.append(justification)
        for key in old:
            del self.rules[key], self._parts[key]
        self.rules |= new
        self._parts |= parts
        removed = [j for p in gone for j in (p.instances if isinstance(p, Schema) else [p])]
        self.grounder.size -= len(removed)
        return added, removed
