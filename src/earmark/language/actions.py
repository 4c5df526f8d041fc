"""One clause's meaning, as far as a track can show it."""

from dataclasses import replace

from earmark.core.query import Constraint, Kind
from earmark.language import lexicon as lex
from earmark.language import nouns
from earmark.language.adverbs import read_adverb
from earmark.language.clauses import Clause
from earmark.language.phrases import NounPhrase
from earmark.language.prepositions import read_phrase
from earmark.language.reading import MOVING, STARTS, STILL, STOPS, Reading, softly
from earmark.language.verbs import read_verb

# After these, "not moving" denies only one way of moving: "not moving toward the tree".
_NARROWING = lex.vocabulary("to toward towards into with away-from like across through")


def meaning(clause: Clause, subject: NounPhrase, under_way: bool = False) -> Reading:
    reading = Reading(clause, subject, under_way)
    if clause.foreign or clause.aspect in lex.INTENDING:
        reading.travels = False
        return reading
    read_verb(reading)
    for at, part in enumerate(clause.parts):
        if at in reading.used:
            continue
        if part.phrase:
            read_phrase(reading, at, part.phrase)
        else:
            read_adverb(reading, at)
    _add_what_the_verb_implies(reading)
    _apply_aspect(reading)
    if clause.negated:
        _negate(reading)
    return reading


def _add_what_the_verb_implies(reading: Reading) -> None:
    clause, verb, travels = reading.clause, reading.verb, reading.travels
    stated = reading.has(Kind.DIRECTION, Kind.MOVING, Kind.SEQUENCE, Kind.ENTER, Kind.LEAVE)
    reading.verb_used |= verb in lex.BEING_PLACED or (travels and verb in lex.PLAIN_TRAVEL)
    reading.verb_used |= stated and verb in lex.STAYING
    # A driver's left is not the viewer's, and one can pull a rope left without going there.
    is_wheeled = nouns.is_mover(noun := reading.object.noun) or "stroller" in (
        noun,
        *nouns.kinds(noun),
    )
    strains = verb in ("push", "pull", "drag") and not (clause.passive or is_wheeled)
    if verb in lex.TURNING or strains:
        reading.constraints = [
            softly(c, c.soft or c.kind == Kind.DIRECTION) for c in reading.constraints
        ]
    if (
        stated
        or not verb
        or any(c.kind == Kind.TURN and not c.negated for c in reading.constraints)
    ):
        pass
    elif travels and verb in lex.VERTICAL and not reading.has(Kind.ORDER):
        reading.add(Constraint(Kind.DIRECTION, lex.VERTICAL[verb], soft=True))
    elif travels:
        is_stated = verb in ("move", "travel", "budge", "shift") or (
            verb == "go" and bool(clause.aspect)
        )
        reading.add(softly(MOVING, not is_stated or reading.has(Kind.ORDER)))
    elif verb in lex.RESTING or verb in ("stay", "remain"):
        is_carried = any(
            nouns.is_mover(part.noun) and part.link in ("on", "in") for part in clause.parts
        )
        in_view = any(part.noun in lex.PICTURE and part.link == "in" for part in clause.parts)
        if not (clause.has("up", "out") or is_carried or (in_view and verb in lex.STAYING)):
            reading.add(softly(STILL))
    if verb in lex.JUMPING and not clause.passive:
        reading.add(Constraint(Kind.JUMP, soft=True))
    if travels and verb in lex.HURRYING and not reading.has(Kind.SPEED, Kind.ORDER, Kind.OVERTAKE):
        reading.add(Constraint(Kind.SPEED, "fast", soft=True))


def _apply_aspect(reading: Reading) -> None:
    clause = reading.clause
    if clause.aspect in lex.STOPPING:
        goes_on = reading.has(Kind.DIRECTION, Kind.TURN, Kind.ORDER)  # perhaps another way
        reading.constraints = [softly(STOPS, goes_on)] * reading.travels
    elif clause.aspect in lex.STARTING and reading.travels:
        reading.add(softly(STARTS))  # it may have set off just before the clip began
    elif clause.aspect == "purpose":  # "turns round to run left"
        reading.constraints = [softly(constraint) for constraint in reading.constraints]
    if clause.has("barely", "hardly", "scarcely"):
        reading.constraints = [softly(STILL)] * reading.travels
    elif clause.hedged or clause.has(
        "almost", "nearly", "mostly", "slightly", "briefly", "maybe", "perhaps"
    ):
        reading.constraints = [softly(constraint) for constraint in reading.constraints]


def _negate(reading: Reading) -> None:
    """ "Not walking left" denies the direction, and says nothing of walking."""
    found = sorted(reading.constraints, key=lambda c: (c.kind == Kind.MOVING, c.soft))
    if STILL in found:  # "not standing still on the left"
        found = [STILL]
    is_narrowed = any(
        at not in reading.used
        and (part.link in _NARROWING or part.link.endswith(("ward", "wards")))
        for at, part in enumerate(reading.parts)
    )
    if found and found[0] == MOVING and is_narrowed:
        found = []
    elif MOVING in found and found[0].kind == Kind.POSITION:  # "not moving, on the left"
        reading.constraints = [STILL, found[0]]
        return
    reading.constraints = [replace(c, negated=not c.negated) for c in found[:1]]
    if reading.constraints == [STILL] and any(w.text == "never" for w in reading.clause.words):
        reading.constraints = [replace(STILL, when="always")]
