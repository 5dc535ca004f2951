"""The API and command references list all that is public, and nothing else."""

import ast
import inspect
import re
from argparse import ArgumentParser
from collections import defaultdict
from importlib import import_module
from pkgutil import resolve_name

import pytest
from models import ROOT

import credo
from credo import cli

# What calls return, and no module exports.
RESULTS = {
    "calculator": "DiagnosticTest",
    "decision.deciding": "LookAhead",
    "decision.stability": "Stability",
    "diagrams.policy": "Policy Rule",
    "diagrams.solution": "Solution",
    "drawing": "Picture",
    "evidence.choice": "Choice Expectation",
    "evidence.mass": "Intersection",
    "explanation.parts": "BestAction Change Conflict Contribution Dependence Exclusion "
    "ExplainingAway Fit",
    "fuzzy.coverage": "Gap",
    "fuzzy.trace": "FiredRule Trace",
    "gaussian.mixture": "Component",
    "inference.answers": "ParameterCount Verdict",
    "inference.describing": "PlanSummary",
    "learning.evaluation": "Band Cause Evaluation Scores",
    "model.appearance": "Appearance",
}
# Other packages of Credo need these, so they have no underscore.
INTERNAL = {"Appearance": {"definition"}, "Sources": {"kind"}, "Trace": {"model"}}


def public_names():
    names = {"credo.sklearn.CredoClassifier"}
    for module in (credo, credo.fuzzy, credo.rules):
        names |= {f"{module.__name__}.{name}" for name in module.__all__}
    things = {name: resolve_name(name) for name in names}
    for module, classes in RESULTS.items():
        things |= {name: resolve_name(f"credo.{module}:{name}") for name in classes.split()}
    return things


def members(cls):
    """Its own and those from Credo's bases, including attributes that only instances have."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("credo.")]
    names = set()
    for base in ours:
        (definition,) = ast.parse(inspect.getsource(base)).body
        names |= {node.name for node in definition.body if isinstance(node, ast.FunctionDef)}
        names |= set(inspect.get_annotations(base))
        names |= {name for name, value in vars(base).items() if isinstance(value, str | int)}
        for node in ast.walk(definition):
            is_set = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_set and ast.unparse(node.value) == "self":
                names.add(node.attr)
    names -= {*INTERNAL.get(cls.__name__, ()), *(dir(dict) if issubclass(cls, dict) else ())}
    return {name for name in names if not name.startswith("_")}


def signature(function):
    parameters = inspect.signature(function).parameters
    bare = [p.replace(annotation=p.empty) for name, p in parameters.items() if name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"')


def entries(page):
    """The code in the first cell of each table's row, with the heading above it."""
    heading = ""
    for line in (ROOT / "docs" / page).read_text("utf-8").splitlines():
        if line.startswith("#"):
            heading = line
        elif line.startswith("| "):
            yield heading, re.findall(r"`(.+?)`", line.split(" | ")[0]), line


@pytest.fixture(scope="module")
def listed():
    """Each owner's entries, with the parameters written for them. Whole names have no owner."""
    found = defaultdict(dict)
    for heading, spans, _ in entries("api.md"):
        owners = re.findall(r"`(.+?)`", heading)
        for span in spans:
            name, parameters = re.fullmatch(r"([\w.]+)(\(.*\))?", span).groups()
            if name.startswith("."):
                for owner in owners:
                    found[owner][name[1:]] = parameters
            else:
                found[None][name], owners = parameters or found[None].get(name), [name]
    return found


def test_every_name_is_listed_with_its_parameters(listed):
    things = public_names()
    assert set(listed[None]) == {*things, "credo.__version__"}
    for name, thing in things.items():
        # A class without parameters is one that only Credo builds.
        if inspect.isfunction(thing) or listed[None][name]:
            assert listed[None][name] == signature(thing), name


def test_every_member_is_listed_with_its_parameters(listed):
    things, documented = public_names(), defaultdict(dict)
    for owner in listed.keys() - {None}:
        documented[things[owner]] |= listed[owner]
    for cls in filter(inspect.isclass, things.values()):
        expected = {
            name: signature(member) if inspect.isroutine(member) and callable(member) else None
            for name in members(cls)
            for member in [getattr(cls, name, None)]
        }
        assert documented[cls] == expected, cls


def test_every_option_is_listed_with_its_choices():
    documented = defaultdict(dict)
    for heading, spans, line in entries("commands.md"):
        # A table of shared options names their commands in its last column.
        title, last_cell = heading.strip("# "), line.split(" | ")[-1]
        for command in [title] if title in cli._COMMANDS else re.findall(r"\w+", last_cell):
            documented[command] |= {span.split()[0]: line for span in spans if span[0] == "-"}
    assert {command for command, options in documented.items() if options} == set(cli._COMMANDS)
    for command in cli._COMMANDS:
        parser = ArgumentParser(add_help=False)
        import_module(f"credo.cli.{command}").declare(parser)
        actions = {flag: action for action in parser._actions for flag in action.option_strings}
        assert set(documented[command]) == set(actions), command
        for flag, action in actions.items():
            for choice in action.choices or ():
                assert f"`{choice}`" in documented[command][flag], (command, flag)
