"""Long work in a thread of its own, so that the page can show its progress and cancel it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from earmark.errors import Cancelled
from earmark.protocols import Event, Progress
from earmark.studio.thumbnails import thumbnail

_GLANCE = 0.2  # seconds between looks at a job
_ABANDONED = 60  # seconds without a look: the page was closed, not just reloaded
_MOST_SHOWN = 12


class BackgroundJob:
    def __init__(self, work: Callable[[Progress], object], after: "BackgroundJob | None") -> None:
        """`after` was cancelled, and may still be in a step that cannot be stopped."""
        self.event = Event("starting")
        self.share = 0.0
        self.found: list[bytes] = []  # the latest objects, as small JPEGs
        self.outcome: Future[object] = Future()
        self.warnings: list[str] = []  # such as the frames that a blur is unsure of
        self.is_cancelled = False
        self._after, self._looked_at = after, time.monotonic()
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        """The work stops when it next reports progress, as it does before it changes anything."""
        self.is_cancelled = True

    def is_done(self, wait: float | None = _GLANCE) -> bool:
        self._looked_at = time.monotonic()
        self._thread.join(wait)
        return self.outcome.done()

    def is_over(self, wait: float | None = _GLANCE) -> bool:
        """Whether there is no more to wait for."""
        return self.is_cancelled or self.is_done(wait)

    def _run(self, work: Callable[[Progress], object]) -> None:
        listener = _Listener(self.warnings)
        logging.getLogger("earmark").addHandler(listener)
        try:
            if self._after:
                self._after.is_done(None)
                self._after = None
            self.outcome.set_result(work(self._report))
        except BaseException as error:
            self.outcome.set_exception(error)
        finally:
            logging.getLogger("earmark").removeHandler(listener)

    def _report(self, event: Event) -> None:
        if self.is_cancelled or time.monotonic() - self._looked_at > _ABANDONED:
            raise Cancelled("cancelled")
        self.event, self.share = event, max(self.share, event.share or 0)
        if event.preview:
            self.found = [*self.found, thumbnail(*event.preview)][-_MOST_SHOWN:]


class _Listener(logging.Handler):
    """Collects the warnings of the thread that made it, and of no other visitor's."""

    def __init__(self, warnings: list[str]) -> None:
        super().__init__(logging.WARNING)
        self._warnings, self._thread = warnings, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._warnings.append(record.getMessage())


@contextmanager
def taking_turns(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """Hold the lock. The wait for it is reported, and so can be cancelled."""
    while not lock.acquire(timeout=_GLANCE):
        progress(Event("waiting for another visitor"))
    try:
        yield
    finally:
        lock.release()
