"""What the commands share: the progress bar, aligned text, output, and care for input files."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from credo import progress
from credo.errors import DataError
from credo.printing import aligned as aligned


@contextmanager
def progress_bar(is_wanted: bool = True) -> Iterator[None]:
    """Show long work on standard error, if a person is watching it."""
    if not (is_wanted and sys.stderr.isatty()):
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:

        def show(task: str, share_done: float | None) -> None:
            if not bar.tasks or bar.tasks[0].description != task:
                for finished in bar.task_ids:
                    bar.remove_task(finished)
                bar.add_task(task, total=None if share_done is None else 1)
            if share_done is not None:
                bar.update(bar.task_ids[0], completed=max(share_done, bar.tasks[0].completed))

        show("Starting", None)
        token = progress.listener.set(show)
        try:
            yield
        finally:
            progress.listener.reset(token)


def table_writer(options: Namespace) -> Callable[[Any, Any], None]:
    """It takes names and batches, for `-o` or standard output. A bad extension is refused now."""
    from credo import files
    from credo.tables.writing import write_csv, write_json, writer_for

    output = options.output
    write = writer_for(output) if output else write_json if options.json else write_csv

    def write_table(names: Any, batches: Any) -> None:
        with files.writing(output) if output else nullcontext(sys.stdout.buffer) as stream:
            write(stream, names, batches)
        sys.stdout.flush()

    return write_table


def protect_inputs(output: str | None, *inputs: str | None) -> None:
    for path in inputs:
        exist = output and path and os.path.isfile(output) and os.path.exists(path)
        if exist and os.path.samefile(str(output), str(path)):
            raise DataError(f"{output}: is also an input. Write the result to another file.")
