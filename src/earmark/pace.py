"""From each stage's own progress to the whole job's, and the time that is left."""

import time
from collections.abc import Iterable
from dataclasses import replace

from earmark.protocols import Event, Progress

HEARTBEAT = Event("")  # says only that work goes on, so that it can be cancelled
_SETTLED_SECONDS = 1.5  # of work, before its rate is believed
_WARM = 0.07  # of a step, by when all its objects have been met and its networks loaded

Step = tuple[str, float]  # a stage, and its usual cost beside the others'


class Pace:
    """A `Progress` that adds `share` and `seconds_left`. Steps may be skipped, as when cached."""

    def __init__(self, progress: Progress | None, steps: Iterable[Step] = ()) -> None:
        self._progress, self._ahead = progress, list(steps)
        self._last = Event("starting")
        self._fraction: float | None = None  # of the first step ahead, once it has begun
        self._passed = self._share = 0.0
        self._worked = self._seconds = 0.0  # the cost that was seen being paid, and its time
        self._clock, self._is_settled = time.monotonic(), False

    def __call__(self, event: Event) -> None:
        if event is not HEARTBEAT:
            self._last = replace(event, preview=None, text=None)
            self._advance(event)
        if self._progress:
            shown = self._last if event is HEARTBEAT else event
            self._progress(replace(shown, share=self._share, seconds_left=self._seconds_left()))

    def _advance(self, event: Event) -> None:
        stages = [stage for stage, _ in self._ahead]
        if event.stage not in stages or not event.total or event.preview:
            return
        fraction, now = min(event.done / event.total, 1), time.monotonic()
        if at := stages.index(event.stage):
            self._passed += sum(cost for _, cost in self._ahead[:at])
            self._ahead, self._fraction = self._ahead[at:], None
            self._worked, self._seconds = self._worked / 2, self._seconds / 2
        cost = self._ahead[0][1]
        # A step's first moments load its models, and say nothing of the rest.
        if self._fraction and fraction > self._fraction:
            self._worked += cost * (fraction - self._fraction)
            self._seconds += now - self._clock
        if (self._fraction or 1) < _WARM <= fraction:
            self._worked, self._seconds = self._worked / 10, self._seconds / 10
        if self._fraction is None or fraction > self._fraction:
            self._fraction, self._clock = fraction, now
        done = self._passed + cost * self._fraction
        self._share = max(self._share, done / (done + self._cost_left()))

    def _cost_left(self) -> float:
        costs = [cost for _, cost in self._ahead]
        return sum(costs) - costs[0] * (self._fraction or 0)

    def _seconds_left(self) -> float | None:
        self._is_settled |= self._seconds >= _SETTLED_SECONDS
        if not self._is_settled:
            return None
        expected = self._cost_left() * self._seconds / self._worked
        return max(expected - (time.monotonic() - self._clock), 0.8 * expected)
