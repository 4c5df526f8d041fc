"""The other things that a sentence names, and how the subject stands to each."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.core.query import Link
from earmark.language import lexicon as lex
from earmark.language import nouns, places
from earmark.language.clauses import Clause, Part, is_peer
from earmark.language.phrases import NounPhrase
from earmark.language.words import END, Word, spell

_BY_PREPOSITION = lex.meanings(
    above="above over",
    below="below under beneath underneath",
    behind="behind beyond",
    front="in-front-of ahead-of",
    near="next-to beside besides near nearby by close-to alongside against "
    "at opposite among amongst along-with",
    nearest="closer-to closest-to",
    farthest="farthest-from",
    between="between",
    on="on on-top-of atop upon",
    meets="past around round into onto through across along up down from off out-of",
    toward="to toward towards for",
    away="away-from",
) | dict.fromkeys(["in", "inside", "within", "of"], "in")
_BY_SIDE = {"left": Link.LEFT, "right": Link.RIGHT, "top": Link.ABOVE, "bottom": Link.BELOW}
_BY_VERB = dict.fromkeys(lex.HOLDING | {"have"}, Link.HOLDING)
_BY_VERB |= dict.fromkeys(lex.RIDING, Link.ON) | dict.fromkeys(lex.FOLLOWING, Link.FOLLOWING)
_BY_VERB |= {"approach": Link.TOWARD, "flee": Link.AWAY, "escape": Link.AWAY}
_NO_THINGS = {*lex.ABSTRACT, *lex.PICTURE, *lex.GROUPS, *lex.MOMENTS}
_NO_THINGS |= lex.MOTION_NOUNS | lex.REST_NOUNS | lex.vocabulary("tow room path midst")
_AT_SOME_TIME = lex.JUMPING | lex.vocabulary("pass fly step cross")


@dataclass(frozen=True)
class Landmark:
    link: Link
    words: list[Word]  # they name the other thing, and are parsed as a query of their own
    said: str
    clause: Clause
    parts: tuple[Part, ...]  # those of the clause that it stands for
    inverse: bool = False
    is_peer: bool = False  # one of the subject's look-alikes
    is_bare: bool = False  # "the other one", of which nothing more is said


def take_landmarks(
    clauses: list[Clause], words: Sequence[Word], subject: NounPhrase
) -> list[Landmark]:
    """Also removes from the clauses what describes a landmark and not the subject."""
    found: list[Landmark] = []
    at = 0
    while at < len(clauses):
        clause = clauses[at]
        stop = at + 1
        while stop < len(clauses) and clauses[stop].foreign and _goes_on(clauses[stop], words):
            stop += 1
        end = clauses[stop].start if stop < len(clauses) else len(words)
        if clause.is_inverted and (inverted := _inverted(clauses[at:stop], words[:end])):
            found.append(inverted)
            del clauses[at:stop]
            continue
        if not clause.foreign:
            goes_on = stop > at + 1 and words[clauses[at + 1].start].text not in lex.JOINERS - {","}
            taken, absorbs = _in_clause(clause, words[:end], subject, goes_on)
            found += taken
            if absorbs:
                del clauses[at + 1 : stop]
        at += 1
    return found


def _goes_on(clause: Clause, words: Sequence[Word]) -> bool:
    """False after "while" or "so", which begin something new."""
    opening = {word.text for word in words[clause.start : clause.start + 2]}
    return not opening & lex.JOINERS - {",", "and", "or", "whose"}


def is_worn(part: Part, clause: Clause) -> bool:
    """Whether it names clothes, a part of the body, or only a colour to be dressed in."""
    if part.phrase is None or part.link not in ("in", "with", "without", ""):
        return False
    wears = clause.verb.verb in lex.WEARING - {"have"}
    if not part.phrase.noun:
        return bool(part.phrase.thing().colours) and (part.link == "in" or wears)
    on_it = part.noun in nouns.CLOTHES | nouns.PARTS
    is_had = bool(part.link) or clause.verb is END or clause.verb.verb in lex.HOLDING | {"have"}
    return (on_it and is_had) or (wears and part.link in ("", "in"))


def _in_clause(
    clause: Clause, words: Sequence[Word], subject: NounPhrase, goes_on: bool
) -> tuple[list[Landmark], bool]:
    """With `goes_on`, the next clauses describe the last landmark. Says if one took them."""
    found, parts, at, absorbs = [], clause.parts, 0, False
    while at < len(parts):
        part, before = parts[at], parts[at - 1] if at else Part("")
        at += 1
        if part.phrase is None or not _is_landmark(part, clause, subject):
            continue
        if not (link := _link(clause, before, part, subject)):
            continue
        stop = at
        while stop < len(parts) and _describes(parts[stop], part, clause, subject):
            stop += 1
        absorbs = goes_on and stop == len(parts)
        end = len(words) if absorbs else parts[stop - 1].start + len(parts[stop - 1].words)
        named = list(words[part.start + len(part.words) - len(part.phrase.words) : end])
        if (owner := part.phrase.owner) and nouns.is_mover(owner.noun or subject.noun):
            named = list(owner.words)  # "over the man's head" is over the man
        is_side = part.link == "of" and _side(before) is not None
        own = (before, part) if is_side else (part,)
        verb = [clause.verb] * (not part.link or (part.link == "by" and clause.passive))
        said = spell([*verb, *words[own[0].start : end]]).removeprefix("and ")
        inverse = clause.passive and part.link == "by" and clause.verb.verb not in lex.PLACING
        inverse ^= clause.verb.verb == "lead" and link == Link.FOLLOWING
        is_bare = len(named) == len(part.phrase.words)
        is_bare &= all(
            word.text in {*lex.LINE_ENDS, *lex.ORDINALS, "other"} for word in part.phrase.modifiers
        )
        peer = is_peer(part.phrase, subject)
        found.append(Landmark(link, named, said, clause, own, inverse, peer, is_bare))
        del parts[at:stop]
    return found, absorbs


def _is_landmark(part: Part, clause: Clause, subject: NounPhrase) -> bool:
    phrase = part.phrase
    if phrase is None or places.is_place(part) or is_worn(part, clause):
        return False
    is_abstract = part.noun.endswith(("ness", "tion", "sion"))
    if part.noun in _NO_THINGS or (is_abstract and not nouns.is_known(part.noun)):
        return False
    is_own = phrase.determiners & lex.POSSESSIVES or not part.link  # "raises a leg"
    if part.link in ("among", "than") or (part.noun in nouns.PARTS | lex.PLACE_WORDS and is_own):
        return False
    if phrase.terms == ["other"] and any(
        "end" in p.terms or "side" in p.terms for p in clause.parts
    ):
        return False  # "from one end to the other"
    if is_peer(phrase, subject) or phrase.owner:
        return part.noun != "way"
    is_named = bool(phrase.noun) or any(word.text[0] == "#" for word in phrase.modifiers)
    return is_named or (part.noun == "one" and bool(part.link))


def _link(clause: Clause, before: Part, part: Part, subject: NounPhrase) -> Link | None:
    verb = clause.verb.verb
    if part.link == "of":
        if side := _side(before):
            return side
        if before.link in ("to", "toward", "towards") and places.is_place(before):
            return Link.MEETS  # "toward the back of the tiger"
        is_part = subject.head.noun in nouns.PARTS | {"plate"} or places.is_place(before)
        return None if is_peer(part.phrase, subject) else Link.IN if is_part else Link.NEAR
    if not part.link or (part.link == "by" and clause.passive and verb not in lex.PLACING):
        if verb in lex.FACING or (verb in lex.PLACING | {""} and not nouns.is_known(part.noun)):
            return None
        is_led = verb == "lead" and nouns.is_mover(part.noun)
        return Link.FOLLOWING if is_led else _BY_VERB.get(verb, Link.MEETS if verb else Link.NEAR)
    if part.link in ("with", "without"):
        goes_about = nouns.is_mover(part.noun) or is_peer(part.phrase, subject) or not part.noun
        return Link.NEAR if goes_about else Link.MEETS if verb else Link.HOLDING
    if part.link not in _BY_PREPOSITION or verb in lex.FACING - {"lean"}:
        return None
    if part.link == "for" and verb not in lex.TRAVEL:
        return None
    link = Link(_BY_PREPOSITION[part.link])
    if link in (Link.TOWARD, Link.AWAY) and verb not in lex.TRAVEL | lex.ESCORTING | {"get"}:
        return Link.FARTHEST if link == Link.AWAY else Link.NEAR
    return Link.MEETS if verb in _AT_SOME_TIME and link in (Link.ABOVE, Link.ON) else link


def _side(part: Part) -> Link | None:
    """The "left" of "left of the tree" or of "on the left side of the tree"."""
    terms = part.terms if places.is_place(part) else [part.link] * (part.phrase is None)
    if part.link == "on" and terms == ["back"]:
        return Link.ON
    sides = [_BY_SIDE[side] for side in places.sides(terms) if side in _BY_SIDE]
    is_within = not {"corner", "half", "edge", "part", "end"}.isdisjoint(terms)
    return sides[-1] if sides and not is_within else None


def _describes(part: Part, landmark: Part, clause: Clause, subject: NounPhrase) -> bool:
    """Whether a phrase after a landmark is about it: "beside the man in a red shirt"."""
    if part.link == "of" or (part.link == "between" and landmark.link == "between"):
        return True
    if is_worn(part, clause):
        return nouns.is_person(landmark.noun) or is_peer(landmark.phrase, subject)
    is_vague = landmark.noun in ("one", "") or landmark.noun == subject.head.noun
    is_moment = part.noun in lex.MOMENTS
    return is_vague and not is_moment and part.link in ("in", "on", "at", "with")


def _inverted(clauses: Sequence[Clause], words: Sequence[Word]) -> Landmark | None:
    """ "That the girl walks over to": the landmark does it to the subject."""
    first = clauses[0].parts[0].start if clauses[0].parts else len(words)
    said = list(words[first:])
    while said and said[-1].text == ",":
        said.pop()
    ends = (at for at in range(len(said) - 1, 0, -1) if said[at].text not in lex.PREPOSITIONS)
    if (at := next(ends, None)) is None or not said[at].verb:
        return None
    verb, last = said[at].verb, said[-1].text
    link = _BY_VERB.get(verb, Link.MEETS)
    if last in _BY_PREPOSITION and verb not in lex.FACING:
        link = Link(_BY_PREPOSITION[last])
    named = [word for word in said[:at] if word.text not in lex.AUXILIARIES]
    return Landmark(link, named, f"that {spell(said)}", clauses[0], (), True) if named else None
