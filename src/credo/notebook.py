"""The one way up from any layer to the pictures. A class says `_repr_html_ = notebook.html`."""

from importlib import import_module

from credo.errors import Error


def html(thing: object) -> str | None:
    """None makes a notebook show the plain text. `credo.draw` says what went wrong."""
    try:
        return str(import_module("credo.drawing").glance(thing)._repr_html_())
    except Error:
        return None
