"""A clause while its meaning is worked out.

A wrong constraint can reject a query, and a missed one only leaves it to appearance. So a
constraint is firm only where the words state it of the subject, and soft where they imply it.
"""

from collections.abc import Iterable
from dataclasses import replace

from earmark.core.query import Constraint, Kind
from earmark.language import lexicon as lex
from earmark.language import nouns, places
from earmark.language.clauses import Clause, Part, is_peer
from earmark.language.phrases import NounPhrase

MOVING = Constraint(Kind.MOVING)
STILL = Constraint(Kind.MOVING, negated=True)
STOPS = Constraint(Kind.SEQUENCE, steps=("moving", "still"))
STARTS = Constraint(Kind.SEQUENCE, steps=("still", "moving"))
TURNS_BACK = Constraint(Kind.TURN, "back")
NO_PART = Part("")

_JOURNEYS = lex.vocabulary("way step walk stroll jump leap run dash distance turn corner u-turn")
_MEASURES = lex.vocabulary("""
    little bit lot inch inches meter meters metre metres yard yards time times while moment again
""")
_ONWARD = lex.vocabulary(
    "away off closer nearer farther further ahead ahead-of closer-to away-from"
)


def softly(constraint: Constraint, soft: bool = True) -> Constraint:
    return replace(constraint, soft=soft)


def _is_object(part: Part) -> bool:
    """Not a measure, as in "moves a little", "goes the fastest" or "runs the whole time"."""
    last = part.words[-1]
    return (
        part.phrase is not None and last.text not in _MEASURES and last.adjective not in lex.SPEEDS
    )


class Reading:
    def __init__(self, clause: Clause, subject: NounPhrase, under_way: bool) -> None:
        """`under_way` carries travel into a clause that has no verb: "... and then right"."""
        self.clause, self.subject, self.parts = clause, subject, clause.parts
        self.verb = clause.verb.verb
        self.constraints: list[Constraint] = []
        self.used: set[int] = set()  # the parts that the constraints account for
        self.verb_used = False  # a picture has nothing to add about the verb

        link = "by" if clause.passive else ""
        objects = (
            at for at, part in enumerate(self.parts) if part.link == link and _is_object(part)
        )
        self.object_at = next(objects, len(self.parts))
        self.object = self.part(self.object_at)
        self.alone = self.object.phrase is None or self.object.terms == ["way"]
        self.of_peer = is_peer(self.object.phrase, subject)
        # The subject itself goes wherever the clause says...
        self.travels = self._travels() if self.verb else under_way
        # ... or the clause says where it is.
        self.is_placed = not self.travels and (not self.verb or self.verb in lex.PLACING)

    def part(self, at: int) -> Part:
        return self.parts[at] if at < len(self.parts) else NO_PART

    def add(self, constraints: Constraint | Iterable[Constraint], *parts: int) -> None:
        found = [constraints] if isinstance(constraints, Constraint) else [*constraints]
        self.constraints += found
        self.used.update(parts if found else ())

    def drop(self, *kinds: Kind) -> None:
        self.constraints = [c for c in self.constraints if c.kind not in kinds]

    def has(self, *kinds: Kind) -> bool:
        return any(constraint.kind in kinds for constraint in self.constraints)

    def is_of_the_picture(self, at: int) -> bool:
        """False for the left "of the tree"; true for "the left", or that of the frame or herd."""
        after = self.part(at + 1)
        if after.link != "of" or after.phrase is None:
            return True
        return after.noun in lex.PICTURE or is_peer(after.phrase, self.subject)

    def follows_a_thing(self, at: int) -> bool:
        """Whether a phrase may describe the noun before it: "beside the car on the left"."""
        before = self.parts[at - 1] if at else NO_PART
        is_thing = bool(before.noun) and not places.is_place(before)
        is_thing &= before.noun not in lex.GROUPS | lex.PICTURE | _JOURNEYS
        return is_thing and before.link not in ("of", "among")

    def _travels(self) -> bool:
        verb, noun, clause = self.verb, self.object.noun, self.clause
        if clause.passive:
            return verb in lex.PROPELLING or verb == "head"
        if verb in ("make", "take", "cover", "work", "do") and noun in _JOURNEYS:
            self.used.add(self.object_at)
            self.verb_used = True
            return True
        if verb in ("get", "pull", "set", "take", "back", "draw", "grow") and self.alone:
            self.verb_used = any(part.link in _ONWARD for part in self.parts)
            return self.verb_used
        if noun in nouns.PARTS or verb == "hold":
            return False
        if noun in _JOURNEYS | lex.SPOTS:
            self.used.add(self.object_at)
        elif not self.alone and not places.is_place(self.object):
            return verb in lex.ESCORTING
        return verb in lex.TRAVEL or verb in lex.TURNING or verb in ("continue", "pull", "push")
