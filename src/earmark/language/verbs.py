"""Verbs that name an event by themselves: stopping, entering, turning, overtaking."""

from earmark.core.query import Constraint, Kind
from earmark.language import lexicon as lex
from earmark.language import nouns, places
from earmark.language.clauses import is_peer
from earmark.language.reading import MOVING, STARTS, STILL, STOPS, TURNS_BACK, Reading, softly

_COURSES = lex.vocabulary("direction course way path route")
_TIMES = lex.vocabulary("end beginning start while moment time second point")
_ASIDES = lex.FILLERS | lex.vocabulary(
    "late last left right up through on in off partway halfway offscreen"
)


def read_verb(reading: Reading) -> None:
    for rule in (_rest, _view, _turn, _order, _depth):
        if found := rule(reading):
            names_a_thing = nouns.is_mover(reading.object.noun) and not reading.of_peer
            reading.add(found, *[] if names_a_thing else [reading.object_at])
            reading.verb_used = True
            return


def _rest(reading: Reading) -> Constraint | None:
    verb, clause, noun = reading.verb, reading.clause, reading.object.noun
    if clause.verb.text in lex.PARKING:
        return softly(STILL, clause.later)
    if clause.verb.text == "stopped" and not clause.later:
        # "The car stopped at the light" may never be seen to move.
        return STILL if clause.passive else softly(STOPS)
    if verb in lex.STOPPING and reading.alone:
        return softly(STOPS, verb not in ("stop", "halt"))
    if verb == "slow" and reading.alone:
        return softly(STOPS)
    sets_off = verb in ("set", "take", "pull", "move") and clause.has("off")
    begins = verb in lex.STARTING and all(part.link in _ASIDES for part in reading.parts)
    if reading.alone and (sets_off or begins or verb == "accelerate"):
        return softly(STARTS)
    if verb == "change" and noun in lex.SPOTS:
        return softly(MOVING, not clause.negated)
    if verb == "leave" and noun in lex.SPOTS:
        return softly(MOVING)
    if verb in ("keep", "hold", "maintain") and noun in lex.SPOTS:
        return softly(STILL)
    return None


def _view(reading: Reading) -> Constraint | None:
    """ "Appears on the left" is about the view; "appears calm" and "left the room" are not."""
    verb, clause = reading.verb, reading.clause
    at_first = clause.has("initially") or any(
        lex.MOMENTS.get(p.noun) == "start" for p in clause.parts
    )
    if clause.negated and at_first and clause.has("there", "visible", "present"):
        return Constraint(Kind.ENTER, negated=True, soft=True)  # the clause's "not" undoes this
    of_the_view = reading.object.noun in lex.PICTURE and not clause.passive
    unqualified = all(
        places.is_place(part)
        or part.link in _ASIDES
        or part.noun in _TIMES
        or is_peer(part.phrase, reading.subject)
        for part in reading.parts
    )
    if not of_the_view and not (reading.alone and unqualified):
        return None
    if verb in lex.ENTERING or (verb in ("show", "turn", "pop") and clause.has("up")):
        return Constraint(Kind.ENTER, soft=not (of_the_view or clause.has("later", "late")))
    if verb in lex.LEAVING:
        return Constraint(Kind.LEAVE, soft=not (of_the_view or verb in ("disappear", "vanish")))
    return None


def _turn(reading: Reading) -> Constraint | None:
    verb, clause, noun, alone = reading.verb, reading.clause, reading.object.noun, reading.alone
    courses = [part for part in reading.parts if part.noun in _COURSES and part.phrase]
    other_way = any({"opposite", "other"} & set(part.terms) for part in courses)
    one_way = any(word.text in ("same", "one", "single") for part in courses for word in part.words)
    if noun == "u-turn" or verb == "retrace" or (verb == "reverse" and noun in _COURSES):
        return TURNS_BACK
    if verb in ("turn", "double") and alone and clause.has("back"):
        return TURNS_BACK
    if reading.travels and other_way and (clause.later or clause.has("back")):
        return TURNS_BACK
    if verb in ("change", "switch", "alter") and noun in _COURSES:
        return Constraint(Kind.TURN)
    # Turning round or coming back may happen on the spot, or out of view.
    if verb in lex.TURNING - {"circle"} and alone and clause.has("around", "round", "about"):
        return softly(TURNS_BACK)
    if alone and (
        verb in ("return", "reverse", "backtrack") or (reading.travels and clause.has("back"))
    ):
        return softly(TURNS_BACK)
    if (verb == "turn" and alone) or (reading.travels and noun in ("turn", "corner")):
        return Constraint(Kind.TURN, soft=True)
    if (reading.travels or verb == "keep") and (one_way or clause.has("straight")):
        return Constraint(Kind.TURN, negated=True, soft=True)
    return None


def _order(reading: Reading) -> Constraint | None:
    verb, passive = reading.verb, reading.clause.passive
    if verb == "bring" and any(part.terms == ["rear"] for part in reading.parts):
        return Constraint(Kind.ORDER, "back")
    if verb in ("pull", "get") and (
        reading.clause.has("ahead")
        or (reading.part(0).link == "ahead-of" and is_peer(reading.part(0).phrase, reading.subject))
    ):
        reading.used.add(0)
        return Constraint(Kind.OVERTAKE, "overtaking")
    if verb in ("take", "have", "hold") and reading.object.terms == ["lead"]:
        return Constraint(Kind.ORDER, "front", when="end" if verb == "take" else "")
    if not (reading.alone or reading.of_peer):  # following a man says nothing of other dogs
        return None
    if verb in lex.OVERTAKING and (verb != "pass" or reading.of_peer or passive):
        return Constraint(Kind.OVERTAKE, "overtaken" if passive else "overtaking")
    if verb in lex.FOLLOWING or (verb == "lead" and reading.part(0).link != "to"):
        leads = (verb == "lead") != passive
        return Constraint(Kind.ORDER, "front") if leads else places.behind(reading.object)
    return None


def _depth(reading: Reading) -> Constraint | None:
    verb, clause = reading.verb, reading.clause
    if verb in ("approach", "near") and (reading.alone or reading.object.noun in lex.VIEWER):
        return Constraint(Kind.DIRECTION, "toward", soft=reading.alone and bool(reading.parts))
    if verb in ("recede", "retreat") and reading.alone:
        return Constraint(Kind.DIRECTION, "away", soft=verb == "retreat")
    if verb in ("get", "grow", "become") and clause.has("bigger", "larger", "smaller"):
        return Constraint(Kind.DIRECTION, "away" if clause.has("smaller") else "toward", soft=True)
    if verb == "come" and clause.has("forward", "forwards"):
        return Constraint(Kind.DIRECTION, "toward", soft=True)
    if verb == "shrink" and reading.alone:
        return Constraint(Kind.DIRECTION, "away", soft=True)
    return None
