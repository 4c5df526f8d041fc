"""A sentence, understood."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Thing:
    """Something that a sentence names."""

    noun: str  # singular head, compounds whole ("flower pot"); "" for "the one moving left"
    phrase: str  # the noun with its visible attributes, singular, no article: "red toy car"
    colours: tuple[str, ...] = ()
    count: int | None = None  # only when stated: "two", "both", "a pair of"
    plural: bool = False


@dataclass(frozen=True)
class Detail:
    """A thing that describes the subject: "in a red dress", "pushing a stroller"."""

    link: str  # the words that join it to the subject: "in", "with", "pushing"
    thing: Thing
    worn: bool = False  # on or part of the subject, so visible in its own picture
    negated: bool = False


class Kind(StrEnum):
    """What a constraint is about, with the values that it takes."""

    # These are measured on one path alone.
    DIRECTION = "direction"  # left, right, up, down, toward, away
    MOVING = "moving"  # negated, it means still
    SEQUENCE = "sequence"  # `steps` in order: directions, "moving" and "still"
    TURN = "turn"  # "back" for a reversal, "" for any bend
    ENTER = "enter"  # the side of the frame, or ""
    LEAVE = "leave"
    # These compare look-alikes, so they only ever choose among them.
    POSITION = "position"  # left, right, top, bottom, middle, near, far
    SIZE = "size"  # big, small
    SPEED = "speed"  # fast, slow
    ORDER = "order"  # counted from the "front" or "back" of a moving line; middle; following
    OVERTAKE = "overtake"  # overtaking, overtaken
    TIMING = "timing"  # "first" or "last" to do the event in `steps`: enter, leave, turn


OPPOSITE = {"left": "right", "right": "left", "up": "down", "down": "up"}
OPPOSITE |= {"toward": "away", "away": "toward"}


@dataclass(frozen=True)
class Constraint:
    """Something that can be measured on a track: motion, position, size or order."""

    kind: Kind
    value: str = ""
    negated: bool = False
    soft: bool = False  # only implied ("walking", "big"): it prefers, and is never met or failed
    rank: int = 1  # 2 in "second from the left"
    steps: tuple[str, ...] = ()
    when: str = ""  # "start" or "end", in "on the left at the start"; "always", in "never moves"


@dataclass(frozen=True)
class Query:
    text: str
    subjects: tuple[Thing, ...]  # at least one; several when joined: "the horse and its rider"
    details: tuple[Detail, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    action: str = ""  # what the subject does or its pose, if only pictures can tell: "lying down"
    unparsed: str = ""  # words left to appearance; they never cause a rejection
