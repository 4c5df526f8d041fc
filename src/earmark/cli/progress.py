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
    )
    announced = set()
    with rich.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting", total=None)

        def show(event: "Event") -> None:
            bar.update(task, description=event.stage, completed=event.done, total=event.total or 1)
            if not console.is_terminal and event.stage not in announced:
                announced.add(event.stage)
                console.print(event.stage, markup=False, highlight=False)

        yield show
