import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.pace import HEARTBEAT, Pace
from earmark.protocols import Event

STEPS = [("reading", 1), ("finding", 6), ("weighing", 3)]
STAGES = st.sampled_from(["reading", "finding", "weighing", "other"])


@given(
    st.lists(st.builds(Event, STAGES, st.integers(0, 12), st.integers(0, 10)) | st.just(HEARTBEAT))
)
def test_the_share_never_goes_back(events):
    seen = []
    pace = Pace(seen.append, STEPS)
    for event in events:
        pace(event)
    shares = [0, *(event.share for event in seen), 1]
    assert shares == sorted(shares)
    assert all(event.stage for event in seen)


def test_the_time_left_leaves_out_loading_and_what_was_cached(monkeypatch):
    now, seen = 0, []
    monkeypatch.setattr("earmark.pace.time.monotonic", lambda: now)
    pace = Pace(seen.append, STEPS)
    pace(Event("finding", 0, 6))
    for done, now in [(1, 50), (2, 52), (3, 54)]:  # noqa: B007
        pace(Event("finding", done, 6))
    assert (seen[-1].share, seen[-1].seconds_left) == pytest.approx((0.4, 12))
