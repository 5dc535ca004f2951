"""What `credo rules` can be asked. Its options and its prompt have the same verbs."""

from argparse import Namespace
from typing import Any, NamedTuple

from credo.cli import findings, models
from credo.errors import DataError, counted, notice

VERBS = {
    "tell": ("TEXT", "add facts or rules"),
    "retract": ("TEXT", "take back facts or rules, or the rule [name]"),
    "status": ("ATOM", "in, out or undecided"),
    "why": ("ATOM", "the proof, and what it assumed"),
    "why-not": ("ATOM", "what blocks each rule"),
    "how": ("ATOM", "the certainty factor, and what each rule adds to it"),
    "beliefs": ("", "all that is in or undecided"),
    "conflicts": ("", "the contradictions, and what they rest on"),
    "extensions": ("", "the consistent ways to settle what is undecided"),
    "conclusions": ("", "what holds in every extension, and in some"),
    "abduce": ("ATOMS", "the minimal sets of assumables that explain these"),
    "diagnose": ("", "the minimal sets of assumables to give up"),
    "environments": ("ATOM", "the minimal sets of assumables that it follows from"),
    "nogoods": ("", "the minimal sets of assumables that contradict"),
}


class Answer(NamedTuple):
    verb: str
    argument: str
    result: Any
    text: str

    def plain(self) -> dict[str, Any]:
        return {"verb": self.verb, "argument": self.argument, "result": _plain(self.result)}


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if hasattr(value, "__dataclass_fields__"):
        return _plain(vars(value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, frozenset):
        return sorted(value)
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


class Session:
    def __init__(self, options: Namespace) -> None:
        from credo import formats
        from credo.rules import KnowledgeBase

        self._options = options
        if options.memory_limit is not None and not options.model:
            raise DataError("--memory-limit goes with --model.")
        self.kb = KnowledgeBase._of(formats.read_one_of(options.file, "rules"), options.facts or ())
        self._network = models.network(options.model, options) if options.model else None
        if options.model or options.evidence or options.likelihood or options.evidence_file:
            self.consult(options)

    def consult(self, options: Namespace) -> Any:
        if self._network is None:
            raise DataError("Evidence is for a network. Name one with --model, or tell a fact.")
        return self.kb.consult(self._network, findings.read_evidence(self._network, options))

    def answer(self, verb: str, argument: str) -> Answer:
        result, text = self._ask(verb, argument)
        if verb in ("status", "why", "why-not", "how") and (
            count := len(self.kb._program.violated())
        ):
            notice(f"The beliefs hold {counted(count, 'contradiction')}. Ask for the conflicts.")
        return Answer(verb, argument, result, text)

    def _ask(self, verb: str, argument: str) -> tuple[Any, str]:
        from credo.rules.reasons import lines_of

        kb, options = self.kb, self._options
        method, arguments = getattr(kb, verb.replace("-", "_")), [argument] * bool(VERBS[verb][0])
        if verb == "beliefs":
            believed, undecided, conflicts = kb.beliefs(), kb.beliefs("undecided"), kb.conflicts()
            lines = [*sorted(believed), *(f"{atom} is undecided" for atom in sorted(undecided))]
            text = "\n".join([lines_of(lines) or "Nothing is in.", *map(str, conflicts)])
            return {"in": believed, "undecided": undecided, "conflicts": conflicts}, text
        if verb == "extensions":
            found = kb.extensions(seconds=options.seconds)
            text, first = found._described(options.top), found[: options.top + 1]
            is_complete = found.is_complete and len(first) <= options.top
            listed = first[: options.top]
            return {"extensions": listed, "is_complete": is_complete, "clash": found.clash}, text
        if verb in ("abduce", "diagnose"):
            ranked = method(*arguments, smallest=options.smallest, seconds=options.seconds)
            return {"hypotheses": ranked, "is_complete": ranked.is_complete}, str(ranked)
        result = method(seconds=options.seconds) if verb == "conclusions" else method(*arguments)
        if verb == "status":
            return result, lines_of([f"{argument} is {result}"])
        if verb in ("environments", "nogoods"):
            sets = ("{" + ", ".join(sorted(atoms)) + "}" for atoms in result)
            return result, lines_of(sets) or "There is none."
        if verb == "conflicts":
            return result, "\n".join(map(str, result)) or "There is no contradiction."
        return result, str(result)
