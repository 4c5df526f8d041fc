"""A sentence, understood: a tree of nouns, each with what is said of it."""

from dataclasses import dataclass, replace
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
    """What the subject wears or has, and so shows in its own picture: "in a red dress"."""

    link: str  # "in", "with", "wearing"; "" for a colour that the subject is said not to have
    thing: Thing
    negated: bool = False


@dataclass(frozen=True)
class Action:
    """What the subject does, or its pose, where only pictures can tell."""

    verb: str  # as a participle, with its particles: "lying down", "being ridden"
    words: str  # all of it: "lying down on the sofa"
    negated: bool = False
    when: str = ""  # "start" or "end", if it comes before or after something else


class Kind(StrEnum):
    """What a constraint is about, with the values that it takes."""

    # These are measured on one path alone.
    DIRECTION = "direction"  # left, right, up, down, toward, away
    MOVING = "moving"  # negated, it means still
    SEQUENCE = "sequence"  # `steps` in order: directions, "moving" and "still"
    TURN = "turn"  # "back" for a reversal, "" for any bend
    ENTER = "enter"  # the side of the frame, or ""
    LEAVE = "leave"
    JUMP = "jump"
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
    or_depth: bool = False  # where nothing moves in line, "front" is near and "back" is far


class Link(StrEnum):
    """How the subject stands to another thing."""

    LEFT = "left"
    RIGHT = "right"
    ABOVE = "above"
    BELOW = "below"
    BEHIND = "behind"
    FRONT = "front"
    NEAR = "near"
    NEAREST = "nearest"
    FARTHEST = "farthest"
    BETWEEN = "between"
    ON = "on"
    IN = "in"
    HOLDING = "holding"
    MEETS = "meets"  # near at some time, as any other verb implies: "biting a fish"
    TOWARD = "toward"
    AWAY = "away"
    FOLLOWING = "following"


@dataclass(frozen=True)
class Relation:
    link: Link
    landmark: "Query"
    words: str  # "left of the parked car"
    inverse: bool = False  # the landmark stands so to the subject: "ridden by a man"
    negated: bool = False
    when: str = ""  # "start" or "end"


@dataclass(frozen=True)
class Query:
    text: str
    subject: Thing
    details: tuple[Detail, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    relations: tuple[Relation, ...] = ()
    actions: tuple[Action, ...] = ()
    marks: tuple[str, ...] = ()  # numbers and words written on it
    unread: str = ""  # words that were not understood
    also: tuple["Query", ...] = ()  # "and": these are wanted too
    without: tuple["Query", ...] = ()  # "except": these are taken away

    @property
    def branches(self) -> tuple["Query", ...]:
        """Each wanted subject, with only what is said of itself."""
        return replace(self, also=(), without=()), *self.also

    @property
    def subjects(self) -> tuple[Thing, ...]:
        return tuple(branch.subject for branch in self.branches)
