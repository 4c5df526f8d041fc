"""Words that stand alone in a clause: "left", "away", "still", "faster", "last"."""

from earmark.core.query import OPPOSITE, Constraint, Kind
from earmark.language import lexicon as lex
from earmark.language import places
from earmark.language.clauses import is_peer
from earmark.language.reading import STILL, TURNS_BACK, Reading, softly

_GOES_UP_OR_DOWN = lex.PLAIN_TRAVEL | {"fly", "float", "climb", "swim", *lex.VERTICAL}
# After "right", these make it mean "just": "right behind it", "right away".
_AFTER_EMPHASIS = lex.PREPOSITIONS - lex.vocabulary("to of with at across along on in from")
_AFTER_EMPHASIS |= lex.vocabulary("now away here there back ahead")


def read_adverb(reading: Reading, at: int) -> None:
    for rule in (_sideways, _course, _state, _rank):
        if found := rule(reading, at):
            reading.add(found, at)
            return


def _sideways(reading: Reading, at: int) -> list[Constraint]:
    text, after = reading.parts[at].link, reading.part(at + 1)
    heading = lex.HEADING_WORDS.get(text, text if text in ("left", "right") else "")
    at_the_viewer = after.link in ("at", "to") and after.noun in lex.VIEWER
    if not heading or (text == "right" and (after.link in _AFTER_EMPHASIS or at_the_viewer)):
        return []
    if after.link == "of":  # "left of the other one", "left of the tree"
        is_among = reading.is_placed and is_peer(after.phrase, reading.subject)
        return places.place([text]) if is_among else []
    if after.link == "to" and places.sides(after.terms) == [OPPOSITE[heading]]:
        reading.used.add(at)  # "left to right" only starts at the left
        reading.travels |= not reading.verb
        return []
    if reading.travels or (reading.alone and reading.verb not in lex.NOT_TRAVEL and reading.verb):
        return [Constraint(Kind.DIRECTION, heading, soft=not reading.travels)]
    return places.place([text]) if reading.is_placed and at and not reading.verb else []


def _course(reading: Reading, at: int) -> list[Constraint]:
    text, verb = reading.parts[at].link, reading.verb
    if not reading.travels:
        return []
    if text == "back-and-forth":
        return [softly(TURNS_BACK)]
    if text in ("up", "down") and verb in _GOES_UP_OR_DOWN and reading.alone:
        return [Constraint(Kind.DIRECTION, text, soft=verb not in ("move", "go"))]
    if text in ("closer", "nearer"):
        return [Constraint(Kind.DIRECTION, "toward")]
    if text in ("away", "farther", "further", "faraway") and reading.part(at + 1).link != "to":
        # To run or fly away is to leave, whichever way.
        is_stated = verb in lex.PLAIN_TRAVEL | {"get"} and text in ("away", "farther")
        return [Constraint(Kind.DIRECTION, "away", soft=not is_stated)]
    if text == "offscreen":
        return [Constraint(Kind.LEAVE)]
    if text in ("in", "out") and all(
        part.phrase is None or places.is_place(part) for part in reading.parts[at + 1 : at + 4]
    ):
        kind = Kind.ENTER if text == "in" else Kind.LEAVE
        return [Constraint(kind, soft=not reading.clause.has("later", "late"))]
    return []


def _state(reading: Reading, at: int) -> list[Constraint]:
    text, after = reading.parts[at].link, reading.part(at + 1)
    # "Standing still" and "is still", but not "is still on the ground" or "still walking".
    ends = after.phrase is None and after.link in ("", *lex.FILLERS)
    is_still = text == "still" and reading.is_placed and (ends or bool(reading.verb))
    if (
        is_still
        or (text in lex.STILL and not reading.travels)
        or (text, reading.verb) == ("put", "stay")
    ):
        return [STILL]
    if text == "past" and reading.travels and reading.verb in ("pull", "speed", "zoom", "race"):
        return [Constraint(Kind.OVERTAKE, "overtaking", soft=True)]
    return []


def _rank(reading: Reading, at: int) -> list[Constraint]:
    part, after = reading.parts[at], reading.part(at + 1)
    text, word = part.link, part.words[0]
    located = reading.travels or reading.is_placed
    if text in ("ahead", "behind") and located and not reading.clause.has("straight"):
        end = "front" if text == "ahead" else "following"
        return [Constraint(Kind.ORDER, end, or_depth=text == "behind")]
    if text in lex.ORDINALS or text == "last":
        # Not the "first" of "first moves left, then right".
        before_verb = reading.verb and at < reading.clause.before_verb
        is_event = reading.has(Kind.ENTER, Kind.LEAVE, Kind.TURN)
        return places.place([text]) if (located or is_event) and not before_verb else []
    if reading.is_placed and text in lex.SIDES and text not in ("left", "right"):
        if after.link in ("left", "right") or places.is_place(after):  # "farthest to the left"
            reading.used.add(at)
            return []
        return places.place([text]) if after.phrase is None or after.link in ("than", "of") else []
    compared = places.compared(word, emphatic=reading.clause.has("more", "most"))
    if compared and (reading.is_placed or (reading.travels and compared.kind == Kind.SPEED)):
        than_another = after.link == "than" and not is_peer(after.phrase, reading.subject)
        return [softly(compared, compared.soft or than_another)]
    return []
