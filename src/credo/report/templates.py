"""Fills in the templates under `web`. Every value is escaped unless it is one of our own files."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from credo.errors import counted, listing, printable
from credo.printing import amount, percent


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def asset(*paths: str) -> Markup:
    """Our own styles or scripts, end to end."""
    return Markup("\n".join(files(__package__).joinpath(path).read_text("utf-8") for path in paths))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"asset": asset, "zip": zip}
    environment.filters |= {
        "amount": amount,
        "counted": counted,
        "listing": listing,
        "percent": percent,
        "printable": printable,
        "whole": "{:,.0f}".format,
    }
    # This filter also writes <, > and & as escapes, so no label can end its script element.
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
