"""Explanations and diagnoses: minimal sets of assumables, to take on or to give up."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import prod
from typing import Any, NamedTuple

from credo.errors import DataError, TooLarge, not_among, notice, quoted
from credo.model.numbers import fraction, read_number
from credo.rules.assumables import Assumable, assumables, open_nodes
from credo.rules.jtms import Names, names_in
from credo.rules.labels import IN
from credo.rules.program import Program
from credo.rules.reasons import lines_of
from credo.rules.rewriting import ASSUMED
from credo.rules.solver import Clock, Solver, residues
from credo.rules.syntax import ALWAYS, Marks, Rule
from credo.rules.terms import Atom

MAX_HYPOTHESES = 10_000
_SMALLEST = "--opt-mode=optN", "--opt-strategy=usc", "--project=show"
# Try the shown atoms false before all else, and rule out the supersets of each answer.
_SUBSET_MINIMAL = "--heuristic=Domain", "--dom-mod=false,show", "--enum-mode=domRec"


class Hypothesis(NamedTuple):
    """`probability` is that of all its members, taken as independent. `cost` is their sum.

    Each is None unless every member has one."""

    atoms: frozenset[str]
    probability: float | None = None
    cost: float | None = None

    def __str__(self) -> str:
        figures = {"probability": self.probability, "cost": self.cost}
        shown = (f"  {name} {value:.4g}" for name, value in figures.items() if value is not None)
        return "{" + ", ".join(sorted(self.atoms)) + "}" + "".join(shown)


class Hypotheses(list[Hypothesis]):
    """Likeliest first, then cheapest, then smallest. `is_complete` is False if time ran out."""

    is_complete = True

    def __str__(self) -> str:
        ending = [] if self.is_complete else ["Time ran out, and others are not ruled out."]
        return lines_of([*map(str, self), *ending]) or "There is none."


def minimal_sets(
    program: Program,
    observations: list[tuple[Atom, bool]],
    is_giving_up: bool,
    smallest: bool,
    seconds: float | None,
) -> Hypotheses:
    clock, nodes = Clock(seconds), open_nodes(program)
    assumed = assumables(program, nodes)
    # To pick an assumable is to take it on, or in a diagnosis to give it up.
    picks = {-1 - node: node for node in assumed}
    solver = Solver(clock, picks, "--models=0", *(_SMALLEST if smallest else _SUBSET_MINIMAL))
    solver.add(residues(program, nodes))
    with solver.control.backend() as backend:
        atoms = {pick: solver.atom(backend, pick) for pick in picks}
        for pick, atom in atoms.items():
            backend.add_rule([atom], choice=True)
            backend.add_rule([solver.atom(backend, picks[pick])], [-atom if is_giving_up else atom])
        for observed, holds in observations:
            if (node := program.grounder.nodes.get(observed, -1)) in nodes:
                backend.add_rule([], [solver.atom(backend, node) * (-1 if holds else 1)])
            elif (program.label(observed) == IN) != holds:
                backend.add_rule([], [])
        if smallest:
            backend.add_minimize(0, [(atom, 1) for atom in atoms.values()])
    found, is_complete = _search(solver)
    if len(found) > MAX_HYPOTHESES:
        advice = "Observe more." if smallest else "Ask for the smallest."
        raise TooLarge(f"There are more than the limit of {MAX_HYPOTHESES:,} answers. {advice}")
    if not is_complete:
        notice("Time ran out, so other answers, and better ones, are not ruled out.")
    weighed = [_weighed([assumed[picks[p]] for p in picked], is_giving_up) for picked in found]
    ranked = Hypotheses(hypothesis for _, hypothesis in sorted(weighed, key=lambda pair: pair[0]))
    if all(a.marks.prior is None for a in assumed.values()):
        ranked[:] = [hypothesis._replace(probability=None) for hypothesis in ranked]
    if all(a.marks.cost is None for a in assumed.values()):
        ranked[:] = [hypothesis._replace(cost=None) for hypothesis in ranked]
    ranked.is_complete = is_complete
    return ranked


def _search(solver: Solver) -> tuple[list[frozenset[int]], bool]:
    found: dict[frozenset[int], None] = {}

    def keep(model: Any) -> bool:
        if model.optimality_proven or not model.cost:
            found[solver.read(model)] = None
        return len(found) <= MAX_HYPOTHESES and frozenset() not in found

    is_complete = solver.solve(keep) is not None
    return list(found), is_complete


def _weighed(members: list[Assumable], is_giving_up: bool) -> tuple[tuple[Any, ...], Hypothesis]:
    """A hypothesis, after its place in the ranking, which is exact."""
    priors = [m.marks.prior for m in members if m.marks.prior is not None]
    costs = [m.marks.cost for m in members if m.marks.cost is not None]
    has_prior, has_cost = len(priors) == len(members), len(costs) == len(members)
    probability, cost = prod(1 - prior if is_giving_up else prior for prior in priors), sum(costs)
    names = sorted(member.atom for member in members)
    rank = -probability if has_prior else 1, not has_cost, cost * has_cost, len(names), names
    figures = float(probability) if has_prior else None, float(cost) if has_cost else None
    return rank, Hypothesis(frozenset(names), *figures)


def set_cover(
    causes: Mapping[str, Names],
    observed: Names,
    priors: Mapping[str, float] | None = None,
    *,
    smallest: bool = False,
    seconds: float | None = None,
) -> Hypotheses:
    """The irredundant sets of causes whose effects cover all that is observed (Reggia, 1983).

    >>> print(set_cover({"flu": ["fever", "cough"], "cold": ["cough"]}, ["fever", "cough"]))
    {flu}
    """
    effects = {cause: names_in(causes[cause]) for cause in names_in(causes)}
    known = dict.fromkeys(effect for group in effects.values() for effect in group)
    observed, priors = names_in(observed), priors or {}
    _check_among(observed, "effect", known)
    _check_among(priors, "cause", effects)
    rules = [Rule.noted("", ALWAYS)]
    for cause, group in effects.items():
        assumption = (f"{ASSUMED} {cause}",)
        marks = Marks(prior=_prior(cause, priors[cause]) if cause in priors else None)
        rules.append(Rule.noted("", assumption, outs=(ALWAYS,))._replace(marks=marks))
        rules += [Rule.noted("", ("effect", effect), (assumption,)) for effect in group]
    program = Program()
    program.change(rules)
    observations = [(("effect", effect), True) for effect in observed]
    return minimal_sets(program, observations, False, smallest, seconds)


def _check_among(names: Iterable[str], kind: str, known: Mapping[str, object]) -> None:
    for name in names:
        if name not in known:
            raise DataError(not_among(name, f"known {kind}", list(known)))


def _prior(cause: str, value: float) -> Fraction:
    prior = read_number(value, f"The prior of {quoted(cause)}", DataError)
    if not 0 <= prior <= 1:
        raise DataError(f"The prior of {quoted(cause)} lies from 0 to 1, not {value}.")
    return fraction(prior)
