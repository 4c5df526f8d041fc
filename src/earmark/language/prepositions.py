"""Phrases in a clause: "to the left", "out of the frame", "behind the others", "in place"."""

from dataclasses import replace

from earmark.core.query import OPPOSITE, Constraint, Kind
from earmark.language import lexicon as lex
from earmark.language import places
from earmark.language.clauses import Part, is_peer
from earmark.language.phrases import NounPhrase
from earmark.language.reading import MOVING, STILL, STOPS, Reading, softly

_TOWARD = ("to", "toward", "towards", "into", "for")
_HEADING_OF = {"left": "left", "right": "right", "top": "up", "bottom": "down"}
_HEADING_OF |= {"near": "toward", "far": "away"}
_DEPTHS = lex.meanings(near="closest-to closer-to close-to near", far="farthest-from away-from")
_BESIDE_PEER = {
    "in-front-of": Constraint(Kind.ORDER, "front", or_depth=True),
    "ahead-of": Constraint(Kind.ORDER, "front"),
    "between": Constraint(Kind.POSITION, "middle"),
    "above": Constraint(Kind.POSITION, "top"),
    "below": Constraint(Kind.POSITION, "bottom"),
    "past": Constraint(Kind.OVERTAKE, "overtaking"),
}


def read_phrase(reading: Reading, at: int, phrase: NounPhrase) -> None:
    for rule in (_state, _view, _viewer, _moment, _place, _itself, _peer):
        rule(reading, at, phrase)
        if at in reading.used:
            return


def _state(reading: Reading, at: int, phrase: NounPhrase) -> None:
    part = reading.parts[at]
    link, noun, terms = part.link, part.noun, part.terms
    lacks = link == "without" or "no" in phrase.determiners
    if noun in lex.MOTION_NOUNS and set(terms[:-1]) <= {"constant", "continuous", "visible"}:
        is_another = reading.follows_a_thing(at) or phrase.determiners & lex.POSSESSIVES
        if lacks or (link in ("in", "on") and not is_another):
            reading.add(STILL if lacks else MOVING, at)
    elif noun in lex.REST_NOUNS and set(terms[:-1]) <= {"complete", "full", "dead", "sudden"}:
        if link == "to" and "the" not in phrase.determiners:
            reading.drop(Kind.SEQUENCE)
            reading.add(STOPS, at)
        elif link == "at" and noun in ("rest", "standstill") and not reading.follows_a_thing(at):
            reading.add(STILL, at)
    elif link in ("in", "on", "at", "to") and _is_own_spot(part, phrase):
        if reading.is_placed:
            reading.add(STILL, at)
        elif link != "to":  # "turning in place", "running on the spot"
            reading.constraints, reading.travels = [], False
            reading.add(softly(STILL), at)
    elif noun in ("speed", "pace") and phrase.modifiers:
        pace = phrase.modifiers[0]
        if speed := lex.SPEEDS.get(pace.adjective):
            reading.add(Constraint(Kind.SPEED, speed, soft=not pace.is_compared), at)


def _is_own_spot(part: Part, phrase: NounPhrase) -> bool:
    is_same = set(part.terms[:-1]) <= {"same", "original", "fixed", "own"}
    is_ready = part.terms == ["position"] and len(phrase.words) == 1  # "in position"
    return part.noun in lex.SPOTS and is_same and not is_ready and (phrase.count or 1) == 1


def _view(reading: Reading, at: int, phrase: NounPhrase) -> None:
    part = reading.parts[at]
    if part.noun not in lex.PICTURE - {"camera"} or places.sides(part.terms):
        return
    moves = reading.travels or reading.has(Kind.ENTER, Kind.LEAVE) or reading.verb == "get"
    leaves = part.link in ("out-of", "off", "out") or (
        part.link == "from" and reading.has(Kind.LEAVE)
    )
    if moves and (leaves or part.link in ("into", "onto")):
        kind = Kind.LEAVE if leaves else Kind.ENTER
        reading.drop(kind, Kind.SEQUENCE)
        reading.add(Constraint(kind), at)
    elif part.link not in _TOWARD and part.link not in _DEPTHS:  # "across the frame" adds nothing
        reading.used.add(at)


def _viewer(reading: Reading, at: int, phrase: NounPhrase) -> None:
    link, terms = reading.parts[at].link, phrase.terms
    if len(terms) != 1 or terms[0] not in lex.VIEWER or "a" in phrase.determiners:
        return
    is_vague = terms == ["front"]
    if not reading.is_of_the_picture(at):
        return
    if reading.travels and (link in (*_TOWARD, "closer-to") or (link == "at" and not is_vague)):
        reading.add(Constraint(Kind.DIRECTION, "toward", soft=is_vague), at)
    elif reading.travels and link in ("away-from", "from", "farthest-from"):
        reading.add(Constraint(Kind.DIRECTION, "away", soft=is_vague), at)
    elif link in _DEPTHS and reading.verb not in lex.FACING:
        reading.add(Constraint(Kind.POSITION, _DEPTHS[link]), at)


def _moment(reading: Reading, at: int, phrase: NounPhrase) -> None:
    part, after = reading.parts[at], reading.part(at + 1)
    of_the_clip = after.link != "of" or after.noun in ("video", "clip", "footage", "shot", "scene")
    if part.link not in ("at", "in") or len(part.terms) != 1 or not of_the_clip:
        return
    if (when := lex.MOMENTS.get(part.noun)) and (reading.constraints or when == "start"):
        placed = (Kind.POSITION, Kind.ORDER)
        reading.constraints = [
            replace(c, when=when) if c.kind in placed else c for c in reading.constraints
        ]
        reading.used.add(at)


def _place(reading: Reading, at: int, phrase: NounPhrase) -> None:
    part, after = reading.parts[at], reading.part(at + 1)
    link, terms = part.link, part.terms
    if not places.is_place(part) or link == "of" or not reading.is_of_the_picture(at):
        return
    used = [at, at + 1] if after.link == "of" else [at]
    sides = [side for side in places.sides(terms) if side != "middle"]
    edge = next((side for side in reversed(sides) if side not in ("near", "far")), "")
    headings = [lex.HEADING_WORDS[term] for term in terms if term in lex.HEADING_WORDS]
    headings += [_HEADING_OF[side] for side in sides if not edge or side not in ("near", "far")]
    is_goal = link in (*_TOWARD, "", "off") or (
        link == "in" and terms[-1] in ("direction", "motion")
    )
    # A verb that is not known may well be one of travel: "the bear galumphing to the left".
    may_travel = reading.verb not in lex.NOT_TRAVEL and reading.alone and not reading.is_placed
    crossing = next((c for c in reading.constraints if c.kind in (Kind.ENTER, Kind.LEAVE)), None)
    has_origin = any(c.kind == Kind.DIRECTION and c.soft for c in reading.constraints)
    if crossing and not crossing.value and edge:
        is_way = (link in _TOWARD) if crossing.kind == Kind.ENTER else link == "from"
        side = OPPOSITE.get(edge, "") if is_way else edge
        reading.drop(crossing.kind)
        reading.add(replace(crossing, value=side), *used)
    elif link in ("off", "out-of") and reading.travels and terms[-1] in ("edge", "side"):
        reading.add(Constraint(Kind.LEAVE, edge, soft=after.link != "of"), *used)
    elif is_goal and (reading.travels or may_travel):
        beside_peer = after.link == "of" and after.noun not in lex.PICTURE
        for heading in headings:
            # Of "the upper left", the sideways part is the one that a path must show.
            is_minor = heading in ("up", "down") and len(headings) > 1
            soft = beside_peer or is_minor or not (reading.travels or has_origin)
            reading.add(Constraint(Kind.DIRECTION, heading, soft=soft), *used)
    elif link in ("from", "away-from") and (reading.travels or may_travel or after.link == "to"):
        # Where it goes says more than where it starts, so an origin alone is only a hint.
        reading.add([Constraint(Kind.DIRECTION, OPPOSITE[h], soft=True) for h in headings], *used)
        reading.travels |= not reading.verb
    elif link == "from" and reading.is_placed:
        reading.add(map(softly, places.place(terms)), *used)
    elif link in ("on", "in", "at", "as") or (reading.is_placed and (is_goal or link in _DEPTHS)):
        in_line = after.noun in lex.GROUPS - {"row", "pair", "group"}
        # Where its seat or its coat is, it is too; a neighbour may be elsewhere.
        soft = reading.follows_a_thing(at) and reading.parts[at - 1].link not in (
            "on",
            "in",
            "with",
        )
        reading.add([softly(c, soft) for c in places.place(terms, in_line)], *used)


def _itself(reading: Reading, at: int, phrase: NounPhrase) -> None:
    """ "Which is the biggest", "except the leftmost one"."""
    is_named_again = not phrase.noun or phrase.head.noun == reading.subject.head.noun
    is_of_speed = reading.travels and phrase.words[-1].adjective in lex.SPEEDS
    if (is_of_speed or not reading.verb) and not reading.parts[at].link and is_named_again:
        reading.add(places.of_modifiers(phrase)[0], at)


def _peer(reading: Reading, at: int, phrase: NounPhrase) -> None:
    part = reading.parts[at]
    if not is_peer(phrase, reading.subject):
        return
    found = places.behind(part) if part.link in ("behind", "after") else _BESIDE_PEER.get(part.link)
    is_event = reading.has(Kind.TURN, Kind.ENTER, Kind.LEAVE)
    if is_event and found and found.value == "following":  # "enters after the others"
        found = Constraint(Kind.ORDER, "back")
    if found and (reading.travels or reading.is_placed or is_event):
        if found.kind == Kind.ORDER:
            reading.drop(Kind.ORDER)
        reading.add(found, at)
    elif part.link in ("of", "among", "than") or part.noun in lex.GROUPS:
        reading.used.add(at)
