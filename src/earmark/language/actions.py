"""One clause's meaning, as far as a track can show it.

A wrong constraint can reject a query, and a missed one only leaves it to appearance. So a
constraint is firm only where the words state it of the subject, and soft where they imply it.
"""

from dataclasses import dataclass, field, replace

from earmark.core.query import OPPOSITE, Constraint, Kind
from earmark.language import lexicon as lex
from earmark.language import nouns, places
from earmark.language.clauses import Clause, Part, is_peer
from earmark.language.phrases import NounPhrase

MOVING = Constraint(Kind.MOVING)
STILL = Constraint(Kind.MOVING, negated=True)
STOPS = Constraint(Kind.SEQUENCE, steps=("moving", "still"))
STARTS = Constraint(Kind.SEQUENCE, steps=("still", "moving"))
TURNS_BACK = Constraint(Kind.TURN, "back")

_HEADING_OF = {"left": "left", "right": "right", "top": "up", "bottom": "down"}
_HEADING_OF |= {"near": "toward", "far": "away"}
_TOWARD = ("to", "toward", "towards", "into", "for")
_EDGES = ("left", "right", "top", "bottom")
_COURSE = lex.vocabulary("direction course way path route")
_SPOT = lex.vocabulary("place position spot location")
_JOURNEY = lex.vocabulary("way step walk stroll distance turn corner u-turn")


def softly(constraint: Constraint) -> Constraint:
    return replace(constraint, soft=True)


@dataclass
class Meaning:
    constraints: list[Constraint] = field(default_factory=list)
    used: set[int] = field(default_factory=set)  # the parts that the constraints account for
    verb_used: bool = False  # a picture has nothing to add about the verb
    travels: bool = False  # the subject itself goes wherever the clause says

    def add(self, constraint: Constraint, *parts: int) -> None:
        self.constraints.append(constraint)
        self.used.update(parts)

    def has(self, *kinds: Kind) -> bool:
        return any(constraint.kind in kinds for constraint in self.constraints)


def meaning(clause: Clause, subject: NounPhrase, under_way: bool) -> Meaning:
    """`under_way` carries a verb of travel into a clause without one: "... and then right"."""
    if clause.foreign or clause.aspect in lex.INTENDING:
        return Meaning()
    reading = _Reading(clause, subject, under_way)
    reading.read_verb()
    for at, part in enumerate(clause.parts):
        if at not in reading.used:
            (reading.read_phrase if part.phrase else reading.read_word)(at, part)
    reading.settle()
    return reading


class _Reading(Meaning):
    def __init__(self, clause: Clause, subject: NounPhrase, under_way: bool) -> None:
        super().__init__()
        self.clause, self.subject, self.parts = clause, subject, clause.parts
        self.verb = verb = clause.verb.verb
        objects = [
            (at, part)
            for at, part in enumerate(self.parts)
            if part.phrase and part.link == ("by" if clause.passive else "")
        ]
        self.object_at, self.object = objects[0] if objects else (-1, Part(""))
        self.of_peer = is_peer(self.object.phrase, subject)
        self.is_placed = verb in lex.BEING_PLACED or verb in lex.RESTING or verb in lex.STAYING
        self.is_placed |= not verb or clause.verb.text == "parked"
        self.travels = self._travels() if verb else under_way
        self.is_placed &= not self.travels

    def _travels(self) -> bool:
        """Whether the subject itself goes wherever the clause says."""
        verb, noun = self.verb, self.object.noun
        if self.clause.passive:
            return verb in lex.PROPELLING or self.clause.verb.text == "headed"
        if verb in ("make", "take", "cover", "work"):
            return noun in _JOURNEY or (verb == "take" and self.clause.has("off"))
        if verb in ("get", "pull", "set", "back", "draw", "grow") and not self.object.phrase:
            return self.clause.has("away", "off", "closer", "nearer", "farther", "further", "ahead")
        if noun in nouns.PARTS or verb == "hold":
            return False
        if self.object.phrase and not places.is_place(self.object) and noun not in _JOURNEY:
            # "Moving a chair" and "rolling a ball" move something else.
            return verb in lex.ESCORTING - {"move", "shift", "roll", "slide", "drop", "bounce"}
        return verb in lex.TRAVEL or verb in lex.TURNING or verb in lex.ESCORTING

    def read_verb(self) -> None:
        verb, clause, noun = self.verb, self.clause, self.object.noun
        alone = self.object.phrase is None
        into_view = noun in lex.PICTURE and not clause.passive
        found = None
        if clause.verb.text == "parked":
            found = STILL
        elif verb in lex.STOPPING and alone:
            found = STILL if clause.passive else STOPS
            if clause.verb.text == "stopped" and not (clause.lead_in or clause.later):
                found = softly(STILL)  # "the car stopped at the light" may never be seen to move
        elif (verb in lex.STARTING or verb == "accelerate") and not self.parts:
            found = softly(STARTS)
        elif verb in ("set", "take", "pull", "move") and alone and clause.has("off"):
            found = softly(STARTS)
        elif verb == "slow" and alone:
            found = softly(STOPS)
        elif verb in lex.ENTERING and (into_view or (alone and self._only_of_the_picture())):
            found = Constraint(Kind.ENTER, soft=not (into_view or self.parts))
        elif verb in ("show", "turn", "pop") and alone and clause.has("up"):
            found = Constraint(Kind.ENTER, soft=not clause.has("later", "late"))
        elif verb in lex.LEAVING and (into_view or (alone and self._only_of_the_picture())):
            found = Constraint(Kind.LEAVE, soft=not (into_view or verb in ("disappear", "vanish")))
        elif turn := self._turn():
            found = turn
        elif order := self._order():
            found = order
        elif verb in ("approach", "near") and (alone or noun in lex.VIEWER):
            found = Constraint(Kind.DIRECTION, "toward", soft=alone)
        elif verb in ("recede", "retreat") and alone:
            found = Constraint(Kind.DIRECTION, "away", soft=verb == "retreat")
        elif verb == "change" and noun in _SPOT:
            found = MOVING
        elif verb in ("keep", "hold", "maintain") and noun in _SPOT:
            found = softly(STILL)
        elif verb in ("get", "grow", "become") and (clause.has("bigger", "larger", "smaller")):
            found = softly(
                Constraint(Kind.DIRECTION, "away" if clause.has("smaller") else "toward")
            )
            self.used.update(range(len(self.parts)))
        if found:
            self.add(found, *[self.object_at] * (not nouns.is_mover(noun) or self.of_peer))
            self.verb_used = True

    def _only_of_the_picture(self) -> bool:
        """ "Appears on the left" is about the view; "appears calm" and "exits to a yard" are not."""
        return all(
            places.is_place(part) or part.link in lex.FILLERS | {"late", "last", "left", "right"}
            or part.noun in ("end", "beginning", "while", "moment", "time")
            for part in self.parts
        )  # fmt: skip

    def _turn(self) -> Constraint | None:
        verb, clause, noun = self.verb, self.clause, self.object.noun
        alone = self.object.phrase is None
        other_way = any(
            {"opposite", "other"} & set(p.terms) and p.noun in _COURSE for p in self.parts
        )
        if noun == "u-turn" or (verb == "reverse" and noun in _COURSE):
            return TURNS_BACK
        if verb in ("change", "switch", "alter") and noun in _COURSE:
            return softly(TURNS_BACK)
        if verb in ("turn", "double") and alone and clause.has("back"):
            return TURNS_BACK
        if verb == "retrace" or (
            self.travels and other_way and (clause.later or clause.has("back"))
        ):
            return TURNS_BACK
        # Turning round or coming back may happen on the spot, or out of view.
        if verb in lex.TURNING and alone and clause.has("around", "round", "about"):
            return softly(TURNS_BACK)
        if alone and (verb in ("return", "reverse") or (self.travels and clause.has("back"))):
            return softly(TURNS_BACK)
        if (verb == "turn" and alone) or (self.travels and noun in ("turn", "corner")):
            return softly(Constraint(Kind.TURN))
        return None

    def _order(self) -> Constraint | None:
        verb, passive = self.verb, self.clause.passive
        if self.object.phrase and not self.of_peer:
            return None
        if verb in lex.OVERTAKING and (verb != "pass" or self.of_peer or passive):
            return Constraint(Kind.OVERTAKE, "overtaken" if passive else "overtaking")
        if verb in lex.FOLLOWING or verb == "lead":
            leads = (verb == "lead") != passive
            return Constraint(Kind.ORDER, "front" if leads else "following")
        if (
            verb == "bring"
            and self.clause.has("up")
            or any(p.terms == ["rear"] for p in self.parts)
        ):
            return Constraint(Kind.ORDER, "back") if verb == "bring" else None
        return None

    def read_word(self, at: int, part: Part) -> None:
        text, word = part.link, part.words[0]
        after = self.parts[at + 1] if at + 1 < len(self.parts) else Part("")
        plain = self.verb in lex.PLAIN_TRAVEL | {"fly", "float", "climb", "swim", *lex.VERTICAL}
        # "Right behind it", "right at the camera" and "left of the tree" give no direction.
        is_emphasis = text == "right" and after.link in lex.PREPOSITIONS - {
            "to",
            "of",
            "with",
            "at",
        }
        is_emphasis &= after.link not in ("across", "along", "on", "in", "from")
        is_emphasis |= text == "right" and (after.link in ("now", "away", "here", "there", "back"))
        is_emphasis |= text == "right" and after.noun in lex.VIEWER and after.link in ("at", "to")
        if text in lex.STILL or (text == "still" and self.is_placed and self._ends_thought(after)):
            self.add(STILL, at)
        elif text == "put" and self.verb == "stay":
            self.add(STILL, at)
        elif text == "back-and-forth" and self.travels:
            self.add(softly(TURNS_BACK), at)
        elif text in lex.HEADING_WORDS and self.travels:
            self.add(Constraint(Kind.DIRECTION, lex.HEADING_WORDS[text]), at)
        elif text in ("left", "right") and self.travels and not is_emphasis and after.link != "of":
            if after.link == "to" and places.sides(after.terms) == [OPPOSITE[text]]:
                self.used.add(at)  # "left to right" starts at the left
            else:
                self.add(Constraint(Kind.DIRECTION, text), at)
        elif text in ("up", "down") and self.travels and plain and not self.object.phrase:
            self.add(Constraint(Kind.DIRECTION, text, soft=self.verb not in ("move", "go")), at)
        elif text in ("closer", "nearer") and self.travels:
            self.add(Constraint(Kind.DIRECTION, "toward"), at)
        elif text in ("away", "farther", "further") and self.travels:
            # To run or fly away is to leave, whichever way.
            soft = self.verb not in lex.PLAIN_TRAVEL | {"get"}
            self.add(Constraint(Kind.DIRECTION, "away", soft=soft), at)
        elif text in ("in", "out") and self.travels and self._only_of_the_picture_after(at):
            self.add(Constraint(Kind.ENTER if text == "in" else Kind.LEAVE, soft=True), at)
        elif text in ("ahead", "behind") and (self.travels or self.is_placed):
            if not any(p.link == "straight" for p in self.parts):
                self.add(Constraint(Kind.ORDER, "front" if text == "ahead" else "following"), at)
        elif text == "past" and self.travels:
            self.used.add(at)
        elif (text in lex.ORDINALS or text == "last") and not self.parts[:at] and self.verb:
            self.used.add(at)  # "first moves left, then right"
        elif text in lex.ORDINALS or text == "last":
            if self.travels or self.is_placed or self.has(Kind.ENTER, Kind.LEAVE, Kind.TURN):
                self._add_all(places.place([text]), at)
        elif self.is_placed and text in lex.SIDES and (word.is_compared or text.endswith("most")):
            if after.phrase is None or after.noun in lex.VIEWER or after.link == "than":
                self._add_all(places.place([text]), at)
        elif text in ("left", "right") and self.is_placed and after.link == "of":
            if is_peer(after.phrase, self.subject):
                self._add_all(places.place([text]), at, at + 1)
        elif (compared := places.compared(word, self.clause.has("more", "most"))) and (
            self.is_placed or (self.travels and compared.kind == Kind.SPEED)
        ):
            than_other = after.link == "than" and not is_peer(after.phrase, self.subject)
            self.add(softly(compared) if than_other else compared, at)
        elif text in ("late", "later") and self.has(Kind.ENTER):
            self.constraints[0] = replace(self.constraints[0], soft=False)
            self.used.add(at)

    @staticmethod
    def _ends_thought(after: Part) -> bool:
        """ "Standing still" against "is still on the ground", once a verb is ruled out."""
        return after.phrase is None or after.link != ""

    def _only_of_the_picture_after(self, at: int) -> bool:
        return all(p.phrase is None or places.is_place(p) for p in self.parts[at + 1 :])

    def _add_all(self, constraints: list[Constraint], *parts: int) -> None:
        for constraint in constraints:
            self.add(constraint, *parts)

    def read_phrase(self, at: int, part: Part) -> None:
        link, noun, terms = part.link, part.noun, part.terms
        assert part.phrase is not None
        lacks = link == "without" or "no" in part.phrase.determiners
        in_view = noun in lex.PICTURE - {"camera"} and not places.sides(terms)
        moves = self.travels or self.has(Kind.ENTER, Kind.LEAVE)
        if noun in lex.MOTION_NOUNS and (lacks or link in ("in", "on")):
            if not part.phrase.determiners & lex.POSSESSIVES:
                self.add(STILL if lacks else MOVING, at)
        elif noun in lex.REST_NOUNS and len(terms) <= 2 and not nouns.is_mover(terms[0]):
            if link == "to" and "the" not in part.phrase.determiners:
                self.add(STOPS, at)
                self.verb_used = True
            elif link == "at" and noun in ("rest", "standstill"):
                self.add(STILL, at)
        elif link in ("in", "on", "at") and self._is_own_spot(part):
            if self.is_placed:
                self.add(STILL, at)
            else:  # "turning in place", "running on the spot"
                self.constraints, self.travels = [softly(STILL)], False
        elif noun in ("speed", "pace") and terms[0] in {*lex.SPEEDS, "higher", "lower"}:
            self.add(
                softly(Constraint(Kind.SPEED, lex.SPEEDS.get(terms[0].removesuffix("er"), "fast"))),
                at,
            )
        elif in_view and moves and link in ("into", "onto"):
            self._cross(Kind.ENTER, at)
        elif in_view and (moves or self.verb == "get") and link in ("out-of", "off", "out"):
            self._cross(Kind.LEAVE, at)
        elif in_view and link == "from" and self.has(Kind.LEAVE):
            self._cross(Kind.LEAVE, at)
        elif self._is_viewer(part) and link in (*_TOWARD, "at", "closer-to") and self.travels:
            if places.is_of_the_picture(self.parts, at, self.subject):
                self.add(
                    Constraint(
                        Kind.DIRECTION, "toward", soft=noun != "camera" and "front" in terms
                    ),
                    at,
                )
        elif self._is_viewer(part) and link in ("away-from", "from") and self.travels:
            self.add(Constraint(Kind.DIRECTION, "away"), at)
        elif self._is_viewer(part) and link in _DEPTHS:
            self.add(Constraint(Kind.POSITION, _DEPTHS[link]), at)
        elif link in ("closest-to", "closer-to") and places.is_place(part):
            self._add_all(places.place(terms), at)
        elif link in ("at", "in") and noun in lex.MOMENTS and self._is_of_the_clip(at):
            self.constraints = [replace(c, when=lex.MOMENTS[noun]) for c in self.constraints]
            self.used.add(at)
            if not self.constraints and noun == "end":
                self.add(softly(Constraint(Kind.ORDER, "back")))
        elif places.is_place(part):
            self._read_place(at, part)
        elif is_peer(part.phrase, self.subject) and (
            self.travels or self.is_placed or self.constraints
        ):
            self._read_peer(at, part)

    def _is_own_spot(self, part: Part) -> bool:
        assert part.phrase is not None
        if part.noun not in _SPOT:
            return False
        same = {"same", "one", "original"} & set(part.terms) or part.phrase.count == 1
        bare = len(part.terms) == 1 and (part.noun != "position" or bool(part.phrase.determiners))
        return bool(same or bare)

    @staticmethod
    def _is_viewer(part: Part) -> bool:
        return (
            len(part.terms) == 1
            and part.terms[0] in lex.VIEWER
            and "a" not in part.words[1].text.split()
        )

    def _is_of_the_clip(self, at: int) -> bool:
        after = self.parts[at + 1] if at + 1 < len(self.parts) else Part("")
        return after.link != "of" or after.noun in ("video", "clip", "footage", "shot", "scene")

    def _cross(self, kind: Kind, at: int) -> None:
        self.constraints = [c for c in self.constraints if c.kind not in (kind, Kind.SEQUENCE)]
        self.add(Constraint(kind), at)

    def _read_place(self, at: int, part: Part) -> None:
        link, terms = part.link, part.terms
        if link == "of" or not places.is_of_the_picture(self.parts, at, self.subject):
            return
        after = self.parts[at + 1] if at + 1 < len(self.parts) else Part("")
        used = [at, at + 1] if after.link == "of" else [at]
        sides = [side for side in places.sides(terms) if side != "middle"]
        headings = [lex.HEADING_WORDS[t] for t in terms if t in lex.HEADING_WORDS]
        headings += [_HEADING_OF[side] for side in sides]
        crossing = next((c for c in self.constraints if c.kind in (Kind.ENTER, Kind.LEAVE)), None)
        beside_peer = after.link == "of" and after.noun not in lex.PICTURE
        if (
            crossing
            and sides
            and sides[-1] in _EDGES
            and not crossing.value
            and not (link == ("to" if crossing.kind == Kind.ENTER else "from") and self.travels)
        ):
            self.constraints.remove(crossing)
            self.add(replace(crossing, value=sides[-1]), *used)
        elif self.travels and (link in (*_TOWARD, "") or "direction" in terms) and link != "from":
            # Of "the upper left", the sideways part is the one that a path must show.
            for heading in headings:
                soft = beside_peer or (heading in ("up", "down") and len(headings) > 1)
                self.add(Constraint(Kind.DIRECTION, heading, soft=soft), *used)
        elif link in ("from", "away-from") and (self.travels or after.link == "to"):
            # Where it goes says more than where it starts, so an origin alone is only a hint.
            for heading in headings:
                self.add(softly(Constraint(Kind.DIRECTION, OPPOSITE[heading])), *used)
            self.travels = self.travels or not self.verb
        elif link == "from" and self.is_placed:
            self._add_all([softly(c) for c in places.place(terms)], *used)
        elif link in ("on", "in", "at") or (
            self.is_placed and link in ("to", "toward", "towards", "")
        ):
            is_race = after.noun in lex.GROUPS and after.noun not in ("row", "pair", "group")
            self._add_all(places.place(terms, in_a_group=is_race), *used)
        if self.verb and noun_is_only_the_picture(terms):
            self.used.add(at)

    def _read_peer(self, at: int, part: Part) -> None:
        found = {
            "in-front-of": Constraint(Kind.ORDER, "front"),
            "ahead-of": Constraint(Kind.ORDER, "front"),
            "behind": Constraint(Kind.ORDER, "following"),
            "after": Constraint(Kind.ORDER, "following"),
            "between": Constraint(Kind.POSITION, "middle"),
            "past": Constraint(Kind.OVERTAKE, "overtaking"),
            "above": Constraint(Kind.POSITION, "top"),
            "below": Constraint(Kind.POSITION, "bottom"),
        }.get(part.link)
        earlier = [lex.ORDINALS[term] for term in part.terms if term in lex.ORDINALS]
        if found and found.value == "following" and (earlier or part.noun == "leader"):
            found = Constraint(Kind.ORDER, "front", rank=max(earlier, default=1) + 1)
        if found:
            self.constraints = [c for c in self.constraints if c.kind != found.kind]
            self.add(found, at)
        elif part.link in ("of", "among", "than") or part.noun in lex.GROUPS:
            self.used.add(at)

    def settle(self) -> None:
        """Add what the verb implies by itself, then apply aspect and negation."""
        clause, verb = self.clause, self.verb
        stated = self.has(Kind.DIRECTION, Kind.MOVING, Kind.SEQUENCE, Kind.ENTER, Kind.LEAVE)
        is_plain = self.travels and verb in lex.PLAIN_TRAVEL
        self.verb_used |= is_plain or verb in lex.BEING_PLACED or (verb in lex.STAYING and stated)
        if verb in lex.TURNING:  # a driver's left is not the viewer's
            self.constraints = [
                softly(c) if c.kind == Kind.DIRECTION else c for c in self.constraints
            ]
        if verb in lex.VERTICAL and self.travels and not stated:
            self.add(softly(Constraint(Kind.DIRECTION, lex.VERTICAL[verb])))
        elif self.travels and verb and not stated and not self.has(Kind.TURN):
            is_stated = verb in ("move", "travel") or (verb == "go" and bool(clause.aspect))
            self.add(MOVING if is_stated and not self.has(Kind.ORDER) else softly(MOVING))
        elif (verb in lex.RESTING or verb in ("stay", "remain")) and not stated:
            if not clause.has("up") and not any(nouns.is_mover(p.noun) for p in self.parts):
                self.add(softly(STILL))
        if verb in lex.HURRYING and self.travels and not self.has(Kind.SPEED, Kind.ORDER):
            self.add(softly(Constraint(Kind.SPEED, "fast")))
        if clause.aspect in lex.STOPPING:
            self.constraints = [replace(STOPS, soft=verb != "move")] * self.travels
        elif clause.aspect in lex.STARTING and self.travels:
            # It may have set off just before the clip did.
            self.add(softly(STARTS))
        elif clause.aspect == "intend" or clause.has("barely", "hardly", "almost", "nearly"):
            self.constraints = [softly(c) for c in self.constraints if clause.aspect]
        if clause.negated:
            self._negate()

    def _negate(self) -> None:
        """ "Not walking left" denies the direction, and says nothing of walking."""
        firm = [c for c in self.constraints if not c.soft]
        specific = [c for c in firm or self.constraints if c.kind != Kind.MOVING]
        denied = specific[:1] or (firm or self.constraints)[:1]
        # "Not moving toward the tree" and "not moving fast" may well be moving.
        narrowed = len(self.constraints) > 1 or any(
            at not in self.used and part.phrase and part.noun not in _SPOT | {"inch", "bit", ""}
            and part.link in (*_TOWARD, "with", "away-from")
            for at, part in enumerate(self.parts)
        )  # fmt: skip
        if [c.kind for c in denied] == [Kind.MOVING] and narrowed:
            denied = [c for c in self.constraints if c.kind != Kind.MOVING][:1]
        self.constraints = [replace(c, negated=not c.negated) for c in denied]


_DEPTHS = {"closest-to": "near", "closer-to": "near", "close-to": "near", "near": "near"}
_DEPTHS |= {"farthest-from": "far", "away-from": "far"}


def noun_is_only_the_picture(terms: list[str]) -> bool:
    return len(terms) == 1 and terms[0] in lex.PICTURE - {"camera"}
