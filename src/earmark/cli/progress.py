"""One progress line on stderr."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from earmark.protocols import Event, Progress


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A live bar in a terminal; in a log, one line when each stage first starts."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.SpinnerColumn(),
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.fields[left]}"),
    )
    announced = set()
    with rich.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting", total=None, left="")

        def show(event: "Event") -> None:
            share = event.done / (event.total or 1) if event.share is None else event.share
            left = f"{event.seconds_left:.0f} s left" if event.seconds_left else ""
            bar.update(task, description=event.stage, completed=share, total=1, left=left)
            if not console.is_terminal and event.stage not in announced:
                announced.add(event.stage)
                console.print(event.stage, markup=False, highlight=False)

        yield show
