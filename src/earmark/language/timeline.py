"""Clauses' constraints joined into one list: sequences made, repeats and conflicts dropped."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from earmark.core.query import OPPOSITE, Constraint, Kind
from earmark.language.clauses import Clause

MOST_STEPS = 6
_EVENTS = (Kind.ENTER, Kind.LEAVE, Kind.TURN)


def combine(
    before_noun: Sequence[Constraint], told: Sequence[tuple[Clause, list[Constraint]]]
) -> tuple[Constraint, ...]:
    story: list[list[Constraint]] = []
    in_order = False
    for clause, constraints in told:
        story.insert(len(story) - clause.earlier, _without_echoes(constraints))
        in_order |= clause.later or clause.earlier
    found = [*before_noun, *(constraint for constraints in story for constraint in constraints)]
    found = _as_sequence(
        found, [c for constraints in story for c in _stages(constraints)], in_order
    )
    return tuple(_without_echoes(_with_ranks(found)))


def _steps(constraint: Constraint) -> tuple[str, ...]:
    match constraint.kind:
        case Kind.MOVING:
            return ("still" if constraint.negated else "moving",)
        case Kind.DIRECTION if not constraint.negated:
            return (constraint.value,)
        case Kind.SEQUENCE if not constraint.negated:
            return constraint.steps
    return ()


def _stages(constraints: list[Constraint]) -> list[Constraint]:
    """A clause's part in a sequence. Its directions hold at once, unless they are opposed."""
    ways = [c for c in constraints if c.kind == Kind.DIRECTION]
    ways.sort(key=lambda c: c.soft)
    ways = [c for c in ways if c is ways[0] or (not c.soft and c.value == OPPOSITE[ways[0].value])]
    changes = [c for c in constraints if c.kind == Kind.SEQUENCE]
    starts = [c for c in changes if c.steps[0] == "still"]
    stops = [c for c in changes if c not in starts]
    plain = [c for c in constraints if c.kind == Kind.MOVING]
    return [c for c in [*starts, *ways, *stops] or plain[:1] if _steps(c)]


def _as_sequence(
    found: list[Constraint], stages: list[Constraint], in_order: bool
) -> list[Constraint]:
    steps: list[str] = []
    # "Slows down and stops" tells of one stop.
    for step in (step for told, _ in groupby(map(_steps, stages)) for step in told):
        if steps and steps[-1] == "moving" and step != "still":
            steps[-1] = step  # "starts moving, to the left"
        elif not steps or step != "moving" or steps[-1] == "still":
            steps.append(step)
    steps = [step for step, _ in groupby(steps)][:MOST_STEPS]
    opposed = any(OPPOSITE.get(step) in steps for step in steps)
    changes = any(stage.kind == Kind.SEQUENCE and not stage.soft for stage in stages)
    firm = [stage for stage in stages if not stage.soft]
    contradicts = {"still"} < {step for stage in firm for step in _steps(stage)}
    if len(set(map(_steps, stages))) < 2 or len(steps) < 2:
        # "Stands still, then turns" is still for only part of the time.
        return [replace(c, soft=c.soft or (in_order and _steps(c) == ("still",))) for c in found]
    if not (in_order or opposed or changes or contradicts):
        # "Sitting on a cart and moving left" happen at once, so the implied one gives way.
        if "still" in steps and firm:
            return [c for c in found if not (c.soft and c.kind == Kind.MOVING)]
        return found
    is_firm = changes or len(firm) == len(stages) or (in_order and _is_stated_start(stages))
    sequence = Constraint(Kind.SEQUENCE, steps=tuple(steps), soft=not is_firm)
    # A firm direction still holds for its stretch when the rest is only implied.
    staged = set(stages)
    kept = [
        c
        for c in found
        if c not in staged or (not is_firm and not c.soft and c.kind == Kind.DIRECTION)
    ]
    return [*(c for c in kept if c.kind != Kind.MOVING), sequence]


def _is_stated_start(stages: list[Constraint]) -> bool:
    """ "Waits, then starts moving": a rest and a start each bear the other out."""
    rests = stages[0].kind == Kind.MOVING and stages[0].negated
    return rests and stages[1].kind == Kind.SEQUENCE


def _with_ranks(found: list[Constraint]) -> list[Constraint]:
    """An ordinal counts from a side ("second from the left") or in time ("first to turn")."""
    ends = [c for c in found if c.kind == Kind.ORDER and c.value in ("front", "back")]
    ordinal = next((c for c in ends if not c.or_depth or c.rank > 1), None)
    if ordinal is None:
        return found
    rest = [c for c in found if c is not ordinal]
    rest.sort(key=lambda c: not (c.kind == Kind.POSITION and c.soft))  # "from the left" is soft
    for n, other in enumerate(rest):
        from_side = other.kind == Kind.POSITION and other.value != "middle" and not other.negated
        from_end = other.kind == Kind.ORDER and other.value == "back" and other.rank == 1
        if (from_side and (other.soft or ordinal.rank > 1)) or (from_end and ordinal.rank > 1):
            if ordinal.value == "front":
                rest[n] = replace(other, rank=ordinal.rank, soft=False)
                return rest
        elif from_side:  # "the first on the left", "the last one on the right"
            return rest
        elif (
            other.kind in _EVENTS
            and not other.negated
            and (other.value or other.kind != Kind.TURN or not other.soft)
        ):
            end = "first" if ordinal.value == "front" else "last"
            if other.kind == Kind.ENTER and end == "first":  # it may be there from the start
                del rest[n]
            return [*rest, Constraint(Kind.TIMING, end, rank=ordinal.rank, steps=(other.kind,))]
    return found


def _without_echoes(found: Sequence[Constraint]) -> list[Constraint]:
    """Drop repeats, and hints that a firm constraint already covers."""
    found = list(dict.fromkeys(found))
    firm = {c for c in found if not c.soft}
    travels = any(c.kind in (Kind.DIRECTION, Kind.SEQUENCE) and not c.negated for c in firm)
    return [
        c
        for c in found
        if not (c.soft and replace(c, soft=False) in firm)
        and not (travels and c.kind == Kind.MOVING and not c.negated)
    ]
