"""What one path shows by itself. Each fit is 0 (surely not) to 1 (surely), 0.5 being unknown."""

from collections.abc import Sequence

import numpy as np

from earmark.core.camera import Floats
from earmark.core.motion import UNSURE, Path, ramp
from earmark.core.query import OPPOSITE, Constraint, Kind

HEADINGS = {
    "left": (-1, 0, 0),
    "right": (1, 0, 0),
    "up": (0, -1, 0),
    "down": (0, 1, 0),
    "away": (0, 0, -1),
    "toward": (0, 0, 1),
}
SIDES = ("left", "top", "right", "bottom")  # the columns of Path.clipped
_DEPTHS = ("toward", "away")
UNLIKELY = 0.3  # speaks against a path, but too weakly to fail it
LONG_REST_SECONDS = 4.0
_FLIGHT_SECONDS = 0.8  # the longest that a jump takes to go up, or to come down
_EVENT_SECONDS = 0.6  # either side of the moment of a turn, an entry or an exit
_SLOWEST = 0.3  # of its own brisk pace: any slower, and it is not under way


def fit(constraint: Constraint, path: Path) -> float:
    if len(path.frames) < 2:
        return 0.5
    match constraint.kind:
        case Kind.ENTER | Kind.LEAVE:
            value = _crosses(path, constraint.kind, constraint.value)
        case Kind.MOVING if constraint.negated:
            return 1 - path.mobility if constraint.when == "always" else _is_still(path)
        case Kind.MOVING:
            value = path.mobility
        case Kind.JUMP:
            value = max(path.temper(float(_airborne(path).max())), UNLIKELY)
        case Kind.DIRECTION:
            value = path.temper(_heads(path, constraint.value))
        case Kind.TURN:
            turns = _turns_back(path) if constraint.value else _bends(path)
            value = path.temper(max(turns, UNLIKELY * _may_turn_on_the_spot(path)))
        case _:
            value = path.temper(_in_order(path, constraint.steps))
    return 1 - value if constraint.negated else value


def during(constraint: Constraint, path: Path) -> np.ndarray:
    """Whether it holds at each of the path's moments."""
    seconds, kind = path.frames / path.fps, constraint.kind
    is_event = kind in (Kind.JUMP, Kind.TURN, Kind.ENTER, Kind.LEAVE)
    if len(seconds) < 2 or (is_event and constraint.negated):  # what never happens has no moment
        return np.ones(len(seconds), bool)
    velocity = np.gradient(path.course, seconds, axis=0)
    speed = np.linalg.norm(velocity, axis=1)
    least = max(_SLOWEST * np.percentile(speed, 90), UNSURE)
    # Of "moves and then stops", the change is what happens.
    step = constraint.steps[-1] if kind == Kind.SEQUENCE else constraint.value
    if kind == Kind.JUMP:
        holds = _airborne(path) > 0.3 * _airborne(path).max()
    elif kind in (Kind.TURN, Kind.ENTER, Kind.LEAVE):
        holds = np.abs(seconds - moment(path, kind) / path.fps) <= _EVENT_SECONDS
    elif step in HEADINGS:
        holds = velocity @ HEADINGS[step] > np.maximum(least, _SLOWEST * speed)
    else:
        holds = (speed > least) != (step == "still")
    return holds != constraint.negated


def summary(path: Path) -> str:
    """What the path does, in words."""
    if len(path.frames) < 2 or path.trust < 0.5:
        return "its motion could not be measured"
    if path.mobility < 0.5:
        return "stays in place"
    way = max(HEADINGS, key=lambda heading: _progress(path, heading).max())
    ways = [(way, OPPOSITE[way]), (OPPOSITE[way], way), (way, "still"), ("still", way)]
    steps = next((steps for steps in ways if _in_order(path, steps) > 0.75), (way,))
    return in_words(steps)


def in_words(steps: Sequence[str]) -> str:
    names = {"still": "stays in place", "moving": "moves", "toward": "comes closer"}
    return ", then ".join(names.get(step, f"moves {step}") for step in steps)


def moment(path: Path, event: str) -> float:
    """The frame on which it enters, leaves or turns."""
    if event == Kind.ENTER:
        return path.appearances[0][0]
    if event == Kind.LEAVE:
        return path.appearances[-1][1]
    course = path.course
    detour = np.linalg.norm(course - course[0], axis=1) + np.linalg.norm(
        course - course[-1], axis=1
    )
    return float(path.frames[detour.argmax()])


def _stretches(values: np.ndarray) -> Floats:
    """At [a, b], the change from moment a to a later moment b."""
    return np.triu(values[None, :] - values[:, None])


def _progress(path: Path, heading: str) -> Floats:
    return _stretches(path.course @ HEADINGS[heading])


def _heads(path: Path, heading: str) -> float:
    """A clear stretch is enough, but the more of its travel goes that way, the better."""
    along, against = _progress(path, heading).max(), _progress(path, OPPOSITE[heading]).max()
    share = along / max(path.distances.max(), along, 1e-9)
    # A wobble on a long journey elsewhere is not a stretch; a few bodies always are.
    matters = max(ramp(share, 0.08, 0.35), ramp(along, 0.7, 1.5 if heading in _DEPTHS else 3))
    purity = along / max(along + against, 1e-9)
    value = float(path.clarity(along) * matters * (0.7 + 0.2 * purity + 0.1 * share))
    # Depth and height are hard to read on something that travels, unless it does the opposite.
    if heading not in ("left", "right"):
        unclear = path.clarity(path.distances.max()) * (1 - path.clarity(against - along))
        value = max(value, UNLIKELY * float(max(unclear, path.clipped.any(axis=1).mean())))
    return value


def _rests(path: Path) -> Floats:
    """At [a, b], how surely it rests from a to b, next to its own pace when it moves."""
    seconds = _stretches(path.frames / path.fps)
    distance = path.distances
    pace = np.percentile(np.diagonal(distance, 1) / np.diagonal(seconds, 1), 90)
    farthest = np.maximum.accumulate(distance, axis=1)  # there and back is not a rest
    slowness = 1 - ramp(farthest / np.maximum(pace * seconds, 1e-9), 0.12, 0.4)
    enough = min(1.0, 0.2 * seconds.max())
    return np.minimum(slowness, ramp(seconds, 0.5 * enough, enough))


def _is_still(path: Path) -> float:
    still = 1 - path.mobility
    if still >= 0.5:
        return still
    seconds = _stretches(path.frames / path.fps)
    rest = seconds[(_rests(path) > 0.75) & (path.clarity(path.distances) < 0.25)].max(initial=0)
    for_a_while = 0.45 * ramp(rest / seconds.max(), 0.15, 0.6)
    for_long = 0.7 * ramp(rest, LONG_REST_SECONDS / 2, LONG_REST_SECONDS)
    return max(still, path.temper(float(max(for_a_while, for_long))))


def _in_order(path: Path, steps: Sequence[str]) -> float:
    """The weakest step's evidence, under the best way to divide the path among the steps."""
    done_by = np.ones(len(path.frames))
    for step in steps:
        evidence = _evidence(path, step)
        done_by = np.maximum.accumulate(np.minimum(done_by[:, None], evidence).max(axis=0))
    return float(done_by[-1])


def _evidence(path: Path, step: str) -> Floats:
    if step == "still":
        return _rests(path)
    progress = path.distances if step == "moving" else _progress(path, step)
    whole = min(path.distances.max(), 10) + 1e-9  # a wobble on a long journey is no step
    return np.minimum(path.clarity(progress), ramp(progress / whole, 0.08, 0.25))


def _airborne(path: Path) -> Floats:
    """At each moment, how plainly it is higher than both shortly before and shortly after."""
    height, seconds = -path.course[:, 1], path.frames / path.fps
    ahead, above = seconds[None, :] - seconds[:, None], height[:, None] - height[None, :]
    is_near = np.abs(ahead) <= _FLIGHT_SECONDS
    up, down = ((above * (is_near & (way * ahead >= 0))).max(1) for way in (-1, 1))
    return ramp(np.minimum(up, down), 0.05, 0.4)


def _turns_back(path: Path) -> float:
    # Only a reversal along the main line of travel counts, not a jump on the way.
    way = max(HEADINGS, key=lambda heading: _progress(path, heading).max())
    there_and_back = (way, OPPOSITE[way])
    reverses = max(_in_order(path, there_and_back), _in_order(path, there_and_back[::-1]))
    return max(reverses, UNLIKELY * _bends(path))


def _may_turn_on_the_spot(path: Path) -> float:
    """A path cannot show a turn made while standing, or within a short way."""
    return float(max(_rests(path).max(), 1 - path.clarity(path.distances.max() / 2)))


def _bends(path: Path) -> float:
    course = path.course
    before, after = course - course[0], course[-1] - course
    lengths = np.linalg.norm([before, after], axis=2)
    cosine = (before * after).sum(axis=1) / np.maximum(lengths.prod(axis=0), 1e-9)
    long_enough = path.clarity(lengths.min(axis=0) - 0.1 * lengths.max(axis=0))
    return float(np.minimum(ramp(-cosine, -0.9, -0.5), long_enough).max())


def _crosses(path: Path, event: Kind, side: str) -> float:
    """Whether it comes into view or goes out of it, and through which side."""
    end = 0 if event == Kind.ENTER else -1
    unseen = abs(moment(path, event) - (0 if event == Kind.ENTER else path.length - 1))
    cut = path.clipped[end]
    absent = ramp(unseen, 0, max(3, min(0.3 * path.fps, 0.1 * path.length)))
    # Away from the frame's edge it went behind something, or the tracker lost it.
    value = absent * (1.0 if cut.any() else 0.8)
    if cut.any():
        shown = path.size[end] / path.size.max()
        crossing = (cut & ~path.clipped.all(axis=0)).any()
        value = max(value, UNLIKELY + (0.6 if crossing else 0.3) * (1 - ramp(shown, 0.6, 0.95)))
    gaps = [b[0] - a[1] for a, b in zip(path.appearances, path.appearances[1:], strict=False)]
    value = max(value, 0.6 * ramp(max(gaps, default=0) / path.fps, 0.3, 1))
    if side and not cut[SIDES.index(side)]:
        return float(min(value, 0.1 if cut.any() else 0.5))
    return float(value)
