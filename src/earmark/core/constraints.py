"""Whether each look-alike does what the sentence says, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.core import events, ranking
from earmark.core.motion import Path
from earmark.core.query import Constraint, Kind

MET, FAILED = 0.75, 0.15  # the confident ends of one constraint's fit


@dataclass(frozen=True)
class Verdict:
    fit: float = 0.5  # 0 to 1; 0.5 is no evidence
    met: bool = False  # every stated constraint surely holds
    failed: bool = False  # one of them surely does not
    reason: str = ""  # what was measured: "moves right"


def judge(
    constraints: Sequence[Constraint], paths: Sequence[Path], wanted: int | None
) -> list[Verdict]:
    """One verdict for each of `paths`, which are all the look-alikes.

    `wanted` is the stated count, 1 for a singular, and None for an open plural.
    """
    if not constraints or not paths:
        return [Verdict() for _ in paths]
    # Comparisons come last, among those still in the running: "the second car going left".
    ordered = sorted(constraints, key=lambda c: (c.kind in ranking.KINDS, c.soft))
    fits = np.full((len(ordered), len(paths)), 0.5)
    running = [n for n, path in enumerate(paths) if len(path.frames)]
    for row, constraint in zip(fits, ordered, strict=True):
        if constraint.kind in ranking.KINDS and running:
            row[running] = ranking.standings(constraint, [paths[n] for n in running]).fits(wanted)
        elif constraint.kind not in ranking.KINDS:
            row[:] = [events.fit(constraint, path) for path in paths]
        if not constraint.soft:
            likely = [n for n in running if row[n] >= 0.4]
            running = likely or [n for n in running if row[n] > FAILED]
        elif constraint.kind == Kind.MOVING and not constraint.negated:
            running = [n for n in running if row[n] > FAILED] or running
    # What is only implied counts most where another look-alike plainly does it.
    implied = fits[[constraint.soft for constraint in ordered]]
    best = implied[:, running].max(axis=1, keepdims=True, initial=0)
    shortfalls = np.clip(best - implied, 0, 1).sum(axis=0).clip(max=1)
    return [_verdict(ordered, fits[:, n], shortfalls[n], path) for n, path in enumerate(paths)]


def horizontal(constraints: Sequence[Constraint]) -> tuple[Constraint, ...]:
    """What the paper's narrow correction uses: a stated direction, left or right."""
    return tuple(
        c
        for c in constraints
        if c.kind == Kind.DIRECTION and c.value in ("left", "right") and not (c.soft or c.negated)
    )


def asked(constraint: Constraint) -> str:
    is_still = constraint.kind == Kind.MOVING and constraint.negated
    text = "still" if is_still else "not " * constraint.negated + in_words(constraint)
    return text + " throughout" * (constraint.when == "always")


def in_words(constraint: Constraint) -> str:
    """What a constraint asks for, without its negation."""
    value = constraint.value
    nth = {1: "", 2: "2nd ", 3: "3rd "}.get(constraint.rank, f"{constraint.rank}th ")
    match constraint.kind:
        case Kind.DIRECTION:
            return "coming closer" if value == "toward" else f"moving {value}"
        case Kind.MOVING:
            return "moving"
        case Kind.SEQUENCE:
            return _CHANGES.get(constraint.steps) or events.in_words(constraint.steps)
        case Kind.JUMP:
            return "leaving the ground"
        case Kind.TURN:
            return f"turning {value}".strip()
        case Kind.ENTER:
            return f"entering from the {value}" if value else "entering"
        case Kind.LEAVE:
            return f"leaving at the {value}" if value else "leaving"
        case Kind.SIZE if value == "middle":
            return "medium-sized"
        case Kind.TIMING:
            return f"{nth}{'' if nth and value == 'first' else value + ' '}to {constraint.steps[0]}"
        case Kind.POSITION | Kind.ORDER if value not in _SUPERLATIVES and value != "following":
            place = f"{nth}from the {value}" if nth else f"at the {value}"
            place += (
                " of the line" if constraint.kind == Kind.ORDER and not constraint.or_depth else ""
            )
            return place + (f" at the {constraint.when}" if constraint.when else "")
    return nth + _SUPERLATIVES.get(value, value)


_CHANGES: dict[tuple[str, ...], str]
_CHANGES = {("moving", "still"): "stopping", ("still", "moving"): "starting to move"}
_SUPERLATIVES = {"big": "biggest", "small": "smallest", "fast": "fastest", "slow": "slowest"}
_SUPERLATIVES |= {"tall": "tallest", "short": "shortest", "near": "nearest", "far": "farthest"}


def _verdict(
    constraints: Sequence[Constraint], fits: np.ndarray, shortfall: float, path: Path
) -> Verdict:
    soft = np.array([constraint.soft for constraint in constraints])
    stated, implied = fits[~soft], fits[soft]
    if not len(stated):
        fit = min(0.5 + 0.4 * (implied.mean() - 0.5), 0.7 - 0.4 * shortfall)
        return Verdict(float(fit), reason=_reason(constraints, fits, path))
    # All must hold, so one miss outweighs any number of hits.
    fit = stated.min() if stated.min() < 0.5 else stated.mean()
    return Verdict(
        fit=float(fit * (1 - 0.4 * shortfall)),
        met=bool(stated.min() >= MET and shortfall < 0.5),
        failed=bool(stated.min() <= FAILED),
        reason=_reason(constraints, fits, path),
    )


def _reason(constraints: Sequence[Constraint], fits: np.ndarray, path: Path) -> str:
    found = []
    for constraint, fit in zip(constraints, fits, strict=True):
        if constraint.kind in (Kind.DIRECTION, Kind.MOVING, Kind.SEQUENCE, Kind.TURN):
            found.append(events.summary(path))
        elif abs(fit - 0.5) > 0.1:
            holds = (fit > 0.5) != constraint.negated
            found.append(("is " if holds else "is not ") + in_words(constraint))
    return "; ".join(dict.fromkeys(found)) or "nothing tells it from the others"
