"""Long work in a thread of its own, so that the page can show its progress and cancel it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from earmark.core.rle import Image, Mask
from earmark.errors import Cancelled
from earmark.protocols import Event, Progress

_GLANCE = 0.2  # seconds between looks at a job
_ABANDONED = 60  # seconds without a look: the page was closed, not just reloaded


class BackgroundJob:
    def __init__(self, work: Callable[[Progress], object]) -> None:
        self.event = Event("starting")
        self.preview: tuple[Image, Mask] | None = None
        self.outcome: Future[object] = Future()
        self.warnings: list[str] = []  # such as the frames that a blur is unsure of
        self._cancelled = False
        self._looked_at = time.monotonic()
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        """The work stops when it next reports progress."""
        self._cancelled = True

    def is_done(self, wait: float | None = _GLANCE) -> bool:
        self._looked_at = time.monotonic()
        self._thread.join(wait)
        return self.outcome.done()

    def _run(self, work: Callable[[Progress], object]) -> None:
        listener = _Listener(self.warnings)
        logging.getLogger("earmark").addHandler(listener)
        try:
            self.outcome.set_result(work(self._report))
        except BaseException as error:
            self.outcome.set_exception(error)
        finally:
            logging.getLogger("earmark").removeHandler(listener)

    def _report(self, event: Event) -> None:
        if self._cancelled or time.monotonic() - self._looked_at > _ABANDONED:
            raise Cancelled("cancelled")
        self.event = event
        self.preview = event.preview or self.preview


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
