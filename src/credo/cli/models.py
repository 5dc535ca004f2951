"""Loading a command's model, under the memory limit that its options set."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup
from typing import Any


def declare_limit(parser: ArgumentParser | _ArgumentGroup) -> None:
    parser.add_argument("--memory-limit", metavar="SIZE", help="for one question; default: 2GB")


def limited(model: Any, options: Namespace) -> Any:
    limit = getattr(options, "memory_limit", None)
    return model if limit is None else model.with_memory_limit(limit)


def network(path: str, options: Namespace) -> Any:
    from credo.network import load

    return limited(load(path), options)
