"""What `credo show` draws for each kind of model file."""

from argparse import Namespace
from typing import Any

from credo.cli import findings, models
from credo.cli.fuzzy import read_inputs
from credo.errors import DataError, listing, located, not_among

_CASE = ("evidence", "memory_limit")
_STAKES = ("utilities", "costs", "hand_over")

# Each kind's views, with the default first, and the options that each of them takes.
_OF_NETWORKS = {
    "network": _CASE,
    "distribution": (*_CASE, "target"),
    "waterfall": (*_CASE, "target"),
    "tornado": (*_CASE, "target", *_STAKES),
}
_VIEWS: dict[str, dict[str, tuple[str, ...]]] = {
    "network": _OF_NETWORKS,
    "markov network": _OF_NETWORKS,
    "influence diagram": {"diagram": ()},
    "fuzzy system": {"memberships": (), "rules": ("evidence",), "surface": ("evidence",)},
    "evidence": {"intervals": (), "sources": ()},
    "rules": {"justifications": ("target", "network", *_CASE)},
}


def picture(options: Namespace) -> str:
    from credo import formats
    from credo.drawing import draw
    from credo.loading import _face_of

    model = formats.read_any(options.model)
    kind, view, thing = model.kind, _view(model.kind, options), _face_of(model)
    with located(options.model):
        if _VIEWS[kind] is _OF_NETWORKS:
            return _of_network(models.limited(thing, options), view, options)
        if kind == "fuzzy system":
            return draw(thing, view, evidence=read_inputs(options.evidence or [])).svg
        if kind == "rules":
            return draw(_of_rules(thing, options)).svg
        return draw(thing.combine() if view == "intervals" else thing).svg


def _view(kind: str, options: Namespace) -> str:
    views = _VIEWS[kind]
    usual = "rules" if "rules" in views and options.evidence else next(iter(views))
    view: str = options.view or usual
    if view not in views:
        raise DataError(f"{options.model}: {not_among(view, 'view', list(views))}")
    for name in (*_CASE, "target", "network", *_STAKES, "ask_cost"):
        if getattr(options, name) is not None and name not in views[view]:
            others = [f"--view {other}" for other, takes in views.items() if name in takes]
            places = ["a page"] * (views is _OF_NETWORKS and name != "network") + others
            use = f"is for {' or '.join(places)}, and " if places else ""
            raise DataError(f'--{name.replace("_", "-")} {use}does not go with the view "{view}".')
    if view in ("waterfall", "tornado") and options.target is None:
        raise DataError(f"A {view} explains one variable. Name it with --target.")
    return view


def _of_network(net: Any, view: str, options: Namespace) -> str:
    from credo.drawing import draw
    from credo.report.distribution_pictures import distribution_picture, marginals_picture

    evidence = _findings(net, options)
    if view == "network":
        return draw(net, evidence=evidence).svg
    if view != "distribution":
        stakes = {name: getattr(options, name) for name in _STAKES}
        return draw(net.explain(options.target, evidence, **stakes), view).svg
    given = f"Given {listing(options.evidence, 12)}" if evidence else ""
    if options.target is None:
        return marginals_picture(net.marginals(evidence), given)
    answer = net.query(options.target, evidence)
    return distribution_picture(answer, f"The distribution of {options.target}", given)


def _of_rules(kb: Any, options: Namespace) -> Any:
    if options.network:
        net = models.network(options.network, options)
        kb.consult(net, _findings(net, options))
    elif options.evidence:
        raise DataError("With rules, -e gives findings to a network. Name it with --network.")
    elif options.memory_limit is not None:
        raise DataError("With rules, --memory-limit goes with --network.")
    return kb if options.target is None else kb.why(options.target)


def _findings(net: Any, options: Namespace) -> list[Any] | None:
    return [findings.finding(net, text) for text in options.evidence or ()] or None
