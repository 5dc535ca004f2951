"""Combine sources of Dempster-Shafer evidence."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from credo.cli.terminal import aligned
from credo.errors import DataError, counted

if TYPE_CHECKING:
    from credo.evidence.mass import MassFunction

USAGE = "SOURCES [--rule RULE] [--given HYPOTHESIS ...]"
_RULES = ("dempster", "unnormalised", "disjunctive", "yager", "dubois-prade", "pcr5", "cautious")
_SETS_SHOWN, _LONGEST_RATIO = 20, 60


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", metavar="SOURCES", help="a YAML file of kind: evidence")
    add("--rule", choices=_RULES, default=_RULES[0], help="default: dempster")
    add("--exact", action="store_true", help="answer in fractions")
    a_set: dict[str, Any] = {"nargs": "+", "metavar": "HYPOTHESIS", "action": "append"}
    add("--given", **a_set, help="the truth is one of these")
    add("--set", **a_set, help="bound this set too")
    add("--intersections", action="store_true", help="show their table, source by source")
    stakes = parser.add_mutually_exclusive_group().add_argument
    stakes("--utilities", metavar="TABLE", help="a column 'action', and one for each hypothesis")
    stakes("--costs", metavar="TABLE", help="the same, where lower is better")
    add("--by", choices=["pignistic", "lower", "upper"], help="which expected utility decides")


def run(options: Namespace) -> None:
    import json

    from credo import formats

    if options.given and len(options.given) > 1:
        raise DataError("Give --given once, with every hypothesis that may be the truth.")
    sources: Any = formats.read_one_of(options.sources, "evidence")
    result = sources.combine(rule=options.rule, exact=options.exact)
    facts = {"rule": options.rule, "sources": list(sources), "conflict": result.conflict}
    if options.intersections:
        facts["intersections"] = _tables(sources._all(options.exact), options.rule)
    if options.given:
        result = result.condition(options.given[0])
        facts["given"] = {"set": _named(result, options.given)[0], "conflict": result.conflict}
    facts |= _bounds(result, options.set or [], None if options.json else _SETS_SHOWN + 1)
    if options.utilities or options.costs or options.by:
        choice = result.decide(options.utilities, costs=options.costs, by=options.by or "pignistic")
        expectations = {action: each._asdict() for action, each in choice.expectations.items()}
        facts["decision"] = vars(choice) | {"expectations": expectations}
    print(json.dumps(facts, indent=2, default=_ratio) if options.json else "\n".join(_lines(facts)))


def _tables(sources: dict[str, "MassFunction"], rule: str) -> dict[str, list[dict[str, Any]]]:
    """Each source after the first, against those before it."""
    if rule in ("disjunctive", "cautious") or (rule == "dubois-prade" and len(sources) > 2):
        raise DataError(f"The rule {rule} does not work from a table of intersections here.")
    (_, so_far), *rest = sources.items()
    tables = {}
    for name, source in rest:
        tables[name] = [
            {key: [h for h in source.frame if h in getattr(row, key)] for key in row._fields[:3]}
            | {"mass": row.mass}
            for row in so_far.intersections(source)
        ]
        so_far = so_far.combine(source, rule=rule if rule == "dempster" else "unnormalised")
    return tables


def _named(result: "MassFunction", sets: list[list[str]]) -> list[list[str]]:
    """As the frame spells and orders them."""
    frame = result._frame
    return frame.named(frame.rows(map(frame.bits, sets)))


def _bounds(result: "MassFunction", asked: list[list[str]], most: int | None) -> dict[str, Any]:
    bets = result.pignistic() if result.plausibility(result.frame) else {}
    sets = [*([name] for name in result.frame), *_named(result, asked)]
    bounds = [*result._each_alone(), *((result.belief(s), result.plausibility(s)) for s in asked)]
    return {
        "masses": [{"set": names, "mass": mass} for names, mass in result._largest(most)],
        "bounds": [
            {
                "set": names,
                "belief": belief,
                "pignistic": sum(map(bets.__getitem__, names)) if bets else None,
                "plausibility": plausibility,
            }
            for names, (belief, plausibility) in zip(sets, bounds, strict=True)
        ],
    }


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    from credo.evidence.frame import written

    def cells(record: dict[str, Any]) -> list[str]:
        return [written(v) if isinstance(v, list) else _figure(v) for v in record.values()]

    for name, rows in facts.get("intersections", {}).items():
        yield from aligned([("So far", name, "In common", "Mass"), *map(cells, rows)], texts=3)
        yield ""
    sources, conflict = counted(len(facts["sources"]), "source"), _figure(facts["conflict"])
    yield f"Combined {sources} by the rule {facts['rule']}. Their conflict is {conflict}."
    if given := facts.get("given"):
        yield "Given {}, with which their conflict is {}.".format(*cells(given))
    yield ""
    yield from aligned([("Set", "Mass"), *map(cells, facts["masses"][:_SETS_SHOWN])])
    if len(facts["masses"]) > _SETS_SHOWN:
        yield "  The smaller masses are in --json."
    yield ""
    yield from aligned([("", "Belief", "Pignistic", "Plausibility"), *map(cells, facts["bounds"])])
    if decision := facts.get("decision"):
        yield f"\nBest by {decision['by']} expected utility: {decision['action']}\n"
        rows = [(action, *cells(each)) for action, each in decision["expectations"].items()]
        yield from aligned([("Action", "Lower", "Pignistic", "Upper"), *rows])


def _ratio(number: Any) -> str:
    """`str` refuses a whole number of over 4,300 digits, and a Decimal does not."""
    from decimal import Decimal

    return f"{Decimal(number.numerator)}/{Decimal(number.denominator)}".removesuffix("/1")


def _figure(number: Any) -> str:
    if number is None:
        return "-"
    if not isinstance(number, float):
        text = _ratio(number)
        return text if len(text) <= _LONGEST_RATIO else f"about {_figure(float(number))}"
    # Rounding must not turn nearly certain into certain.
    return (
        repr(number)
        if 0.9999 < number < 1
        else f"{number:.4g}"
        if abs(number) < 1000
        else f"{number:,.1f}"
    )
