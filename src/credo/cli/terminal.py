"""What the commands share: the progress bar, aligned text, and tables as output."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from credo import progress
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
    from credo.tables.writing import file_writer, write_csv, write_json

    def print_table(names: Any, batches: Any) -> None:
        (write_json if options.json else write_csv)(sys.stdout.buffer, names, batches)
        sys.stdout.flush()

    return file_writer(options.output) if options.output else print_table
