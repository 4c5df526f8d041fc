"""A Query in words, for people to check."""

from earmark.core.constraints import in_words
from earmark.core.query import Constraint, Kind, Query, Thing
from earmark.core.ranking import KINDS


def describe(query: Query) -> dict[str, str]:
    """What was understood, by heading. A heading with nothing under it is left out."""
    among = [c for c in query.constraints if c.kind in KINDS]
    headings = {
        "subject": " and ".join(thing.phrase or "anything" for thing in query.subjects),
        "number": " and ".join(map(_number, query.subjects)),
        "details": "; ".join(
            " ".join(["not"] * detail.negated + detail.link.split() + [detail.thing.phrase])
            for detail in query.details
        ),
        "motion": "; ".join(_constraint(c) for c in query.constraints if c not in among),
        "among look-alikes": "; ".join(map(_constraint, among)),
        "action": query.action,
        "left to appearance": query.unparsed,
    }
    return {heading: text for heading, text in headings.items() if text}


def _number(thing: Thing) -> str:
    return str(thing.count) if thing.count else "all that fit" if thing.plural else "1"


def _constraint(constraint: Constraint) -> str:
    is_still = constraint.kind == Kind.MOVING and constraint.negated
    text = "still" if is_still else "not " * constraint.negated + in_words(constraint)
    text += " throughout" * (constraint.when == "always")
    return text + " (preferred)" * constraint.soft
