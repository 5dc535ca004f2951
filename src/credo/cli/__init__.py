"""The `credo` command. Each module declares its arguments cheaply, and imports the rest to run."""

import argparse
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

import credo
from credo.errors import Error, Notice, without_passwords

_COMMANDS = (
    *("diagnose", "learn", "evaluate", "query", "explain", "decide", "solve", "sample"),
    *("sql", "convert", "show", "rules", "fuzzy", "combine"),
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # A fixed width spares every run the imports that measure the terminal.
        formatter = partial(argparse.HelpFormatter, width=80)
        # An abbreviation that works today would break when an option is added.
        super().__init__(formatter_class=formatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        lists = [a.option_strings[-1] for a in self._actions if a.option_strings and a.nargs == "+"]
        if lists and "are required" in message:
            message += f". Name it first, since {' and '.join(lists)} take every word that follows"
        self.exit(2, f"Error: {without_passwords(message)}. See: {self.prog} --help\n")


def _parse(arguments: Sequence[str]) -> argparse.Namespace | None:
    parser = _Parser(prog="credo", description="Reason and decide under uncertainty.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    named = [name for name in arguments[:1] if name in _COMMANDS]
    for name in named or _COMMANDS:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if named:
            command.usage = f"credo {name} {module.USAGE} [options]"
            module.declare(command)
            command.add_argument("--json", action="store_true", help="print JSON")
            command.set_defaults(run=module.run)
            # Only a command's own parser lets options stand between its other arguments.
            return command.parse_intermixed_args(arguments[1:])
    if parser.parse_args(arguments).version:
        print(f"credo {credo.__version__}")
    else:
        parser.print_help()
    return None


def _keep_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a callback, as Numba has many. So send it again."""
    if not issubclass(lost.exc_type, KeyboardInterrupt):
        sys.__unraisablehook__(lost)
        return
    import threading

    # Sent at once, it would land in this hook and be dropped too.
    again = threading.Timer(0.01, signal.raise_signal, [signal.SIGTERM])
    again.daemon = True
    again.start()


def program() -> int:
    """The process's entry point. Being told to end unwinds like Ctrl-C, so drafts are removed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # Unless run by nohup.
    # A scheduler may start us with a stream closed. The next file opened would take its number.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    sys.unraisablehook = _keep_interrupt
    # Importing makes many objects and no garbage. Searching them, then and at exit, is a good part
    # of a small query's time.
    gc.set_threshold(200_000)
    # Idle BLAS threads would otherwise spin through the whole of a short run.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        return main(sys.argv[1:])
    except KeyboardInterrupt:  # Before the command began, or a second one.
        return 130
    except OSError:  # Not even the message could be written.
        return 1
    finally:
        _drop_unwritten()
        gc.freeze()


def _drop_unwritten() -> None:
    """Or Python would try again as it exits, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _show_note(message: object, *_: object, **__: object) -> None:
    with suppress(OSError):  # That nobody reads the notes is no reason to drop the work.
        print(f"Note: {message}", file=sys.stderr)


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    if options is None:
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label may hold any character.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", Notice)
            warnings.showwarning = _show_note
            options.run(options)
        sys.stdout.flush()
    except Error as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except OSError as error:  # Files raise Error, so this is standard output.
        if not isinstance(error, BrokenPipeError):
            print(f"Error: cannot write the output: {error.strerror}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    return 0
