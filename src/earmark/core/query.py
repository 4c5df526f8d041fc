"""A sentence, understood."""

from dataclasses import dataclass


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


@dataclass(frozen=True)
class Constraint:
    """Something that can be measured on a track: motion, position, size or order."""

    kind: str
    negated: bool = False


@dataclass(frozen=True)
class Query:
    text: str
    subjects: tuple[Thing, ...]  # at least one; several when joined: "the horse and its rider"
    details: tuple[Detail, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    action: str = ""  # what the subject does or its pose, if only pictures can tell: "lying down"
    unparsed: str = ""  # words left to appearance; they never cause a rejection
