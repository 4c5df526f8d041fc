"""Sorts what is said of one subject into looks, constraints, relations and actions."""

from collections.abc import Callable
from dataclasses import replace

from earmark.core.query import Action, Constraint, Detail, Link, Query, Relation, Thing
from earmark.language import actions, nouns, places, timeline
from earmark.language import lexicon as lex
from earmark.language.chunker import read_clauses
from earmark.language.clauses import Clause, Part
from earmark.language.landmarks import Landmark, is_worn, take_landmarks
from earmark.language.subject import read_subject, split_subject
from earmark.language.words import END, Word, participle, spell

_SAYS_NOTHING = lex.FILLERS | lex.PREPOSITIONS | lex.PICTURE | lex.PRONOUNS | lex.DETERMINERS
_SAYS_NOTHING |= lex.ABSTRACT | lex.vocabulary("side tow")
_SAYS_NOTHING |= lex.vocabulary("forward forwards back backward backwards please away , and")
_ASPECTS = lex.STARTING | lex.CONTINUING | lex.vocabulary("get do end")


class Predicates:
    def __init__(
        self,
        words: list[Word],
        peer: Thing | None,
        parse_landmark: Callable[[list[Word], Thing], Query | None],
    ) -> None:
        self._words, self._parse_landmark = words, parse_landmark
        self._phrase, self._rest = split_subject(words)
        self._thing, self._before_noun, verbs = read_subject(self._phrase)
        if peer and (not self._thing.noun or self._thing.noun in lex.PEERS):
            self._thing = _named(self._thing, peer.noun)
        self.companions: list[Thing] = []
        self._details: list[Detail] = []
        self._relations: list[Relation] = []
        self._actions = [Action(verb.text, verb.text) for verb in verbs]
        self._marked = list(self._phrase.modifiers)
        self._unread: list[str] = []

    def query(self) -> Query:
        clauses = read_clauses(self._rest, self._phrase)
        self._read_owner()
        landmarks = take_landmarks(clauses, self._rest, self._phrase)
        for landmark in landmarks:
            if not landmark.parts:
                self._relate(landmark)
        told: list[tuple[Clause, list[Constraint]]] = []
        under_way = False
        for at, clause in enumerate(clauses):
            own = [landmark for landmark in landmarks if landmark.clause is clause]
            when = _moment(clause, clauses[at - 1 : at], clauses[at + 1 : at + 2])
            reading = actions.meaning(_without(clause, own), self._phrase, under_way)
            under_way = reading.travels
            told.append((clause, reading.constraints))
            if clause.foreign or clause.joined or clause.aspect in lex.INTENDING:
                self._unread.append(spell(clause.words))
                continue
            used = [reading.parts[n] for n in reading.used if n < len(reading.parts)]
            left = [part for part in clause.parts if part not in used]
            loose = self._sort(clause, left, own, when)
            verb = clause.verb.verb
            is_plain = not verb or reading.verb_used or verb in lex.WEARING | _ASPECTS
            if (
                is_plain
                or clause.aspect in lex.STOPPING
                or (clause.negated and reading.constraints)
            ):
                words = [word for part in loose for word in part.words if word.text[0] != "#"]
                said = [word.text for word in words if word.text not in _SAYS_NOTHING]
                is_placed = places.sides(said) and places.is_only_a_place(said)
                if is_placed and not verb and self._words[0].text != "the":  # a note, no sentence
                    reading.constraints += places.place(said)
                elif said:
                    self._unread.append(spell(words))
            else:
                self._actions.append(_action(clause, left, when))
        return self._assembled(timeline.combine(self._before_noun, told))

    def _assembled(self, constraints: tuple[Constraint, ...]) -> Query:
        thing = self._thing
        has_plural_verb = any(word.text in ("are", "were", "together") for word in self._rest[:3])
        if thing.noun in nouns.SAME_IN_PLURAL and thing.count is None and has_plural_verb:
            thing = replace(thing, plural=True)
        is_dressed = any(detail.thing.noun in nouns.ATTIRE for detail in self._details)
        if not thing.noun and (is_dressed or any(a.verb == "riding" for a in self._actions)):
            thing = _named(thing, "person")
        marks = [spell([word]) for word in self._marked if word.text[0] == "#"]
        return Query(
            text=spell(self._words),
            subject=thing,
            details=tuple(self._details),
            constraints=constraints,
            relations=tuple(self._relations),
            actions=tuple(self._actions),
            marks=tuple(marks),
            unread=", ".join(filter(None, self._unread)),
        )

    def _read_owner(self) -> None:
        if not (owner := self._phrase.owner):
            return
        is_part = self._phrase.head.noun in nouns.PARTS | nouns.CLOTHES
        if found := self._parse_landmark(list(owner.words), self._thing):
            link = Link.IN if is_part else Link.NEAR
            self._relations.append(Relation(link, found, f"of {spell(owner.words)}"))

    def _sort(
        self, clause: Clause, parts: list[Part], landmarks: list[Landmark], when: str
    ) -> list[Part]:
        """Takes the parts that name a thing or a colour, and returns the others."""
        loose = []
        by_part = {part: landmark for landmark in landmarks for part in landmark.parts}
        for part in parts:
            if part not in by_part:
                self._marked += part.words
            if part.phrase and _is_companion(part, clause):
                self.companions.append(part.phrase.thing())
            elif part in by_part:
                if part is by_part[part].parts[-1]:
                    self._relate(by_part[part], _lacks(part, clause), when)
            elif part.phrase and is_worn(part, clause) and not _is_pose(part):
                self._details.append(_detail(part, clause))
            elif part.phrase and _is_own_colour(part, clause):
                self._paint(part.phrase.thing(), clause.negated)
            else:
                loose.append(part)
        return loose

    def _relate(self, landmark: Landmark, negated: bool = False, when: str = "") -> None:
        if found := self._parse_landmark(landmark.words, self._thing):
            said = landmark.said.replace("without", "with")
            self._relations.append(
                Relation(landmark.link, found, said, landmark.inverse, negated, when)
            )
        else:
            self._unread.append(landmark.said)

    def _paint(self, colour: Thing, negated: bool) -> None:
        """ "The car that is red" is the red car."""
        thing = self._thing
        phrase = colour.phrase.replace("object", thing.phrase or "object")
        if negated:
            self._details.append(Detail("", Thing(thing.noun, phrase, colour.colours), True))
        elif len(thing.colours) < 3:
            self._thing = replace(thing, phrase=phrase, colours=thing.colours + colour.colours)


def _named(thing: Thing, noun: str) -> Thing:
    looks = thing.phrase.removesuffix(thing.noun or "object")
    return replace(thing, noun=noun, phrase=f"{looks}{noun}") if noun else thing


def _without(clause: Clause, landmarks: list[Landmark]) -> Clause:
    """The rules for look-alikes know "behind the other one", but not "left of the white one"."""
    described = [
        part
        for landmark in landmarks
        if landmark.is_peer and not landmark.is_bare and landmark.parts[-1].link
        for part in landmark.parts
    ]
    return replace(clause, parts=[part for part in clause.parts if part not in described])


def _moment(clause: Clause, before: list[Clause], after: list[Clause]) -> str:
    """Whether the clause tells of the start or the end."""
    timed = (part for part in clause.parts if part.link in ("at", "in", "initially"))
    stated = [lex.MOMENTS.get(part.noun or part.link) for part in timed]
    if "start" in stated or clause.verb.verb == "start" or any(c.later for c in after):
        return "start"
    is_later = (clause.later and any(c.verb is not END for c in before)) or any(
        c.earlier for c in after
    )
    return "end" if "end" in stated or is_later else "start" * clause.earlier


def _action(clause: Clause, parts: list[Part], when: str) -> Action:
    verb = f"being {clause.verb.text}" if clause.passive else participle(clause.verb)
    told = [p for p in parts if p.noun not in lex.MOMENTS and p.link not in lex.FILLERS]
    particles = [p.link for p in told[:1] if p.phrase is None and p.link in ("up", "down", "over")]
    words = spell([Word(verb), *(word for part in told for word in part.words)])
    return Action(" ".join([verb, *particles]), words, clause.negated, when)


def _detail(part: Part, clause: Clause) -> Detail:
    assert part.phrase
    thing = part.phrase.thing()
    if not thing.noun:  # "the man in red"
        thing = Thing("clothes", thing.phrase.replace("object", "clothes"), thing.colours)
    elif thing.plural and not thing.count:
        thing = replace(thing, phrase=thing.phrase.removesuffix(part.noun) + part.words[-1].text)
    return Detail("in" if part.link == "in" else "with", thing, _lacks(part, clause))


def _lacks(part: Part, clause: Clause) -> bool:
    has_none = bool(part.phrase and "no" in part.phrase.determiners)
    return clause.negated or part.link == "without" or has_none


def _is_companion(part: Part, clause: Clause) -> bool:
    """ "With its rider" asks for the rider too; "with its head down" and "with a dog" do not."""
    if part.phrase is None or not part.phrase.noun or part.noun in nouns.PARTS | nouns.CLOTHES:
        return False
    if part.link == "along-with":
        return clause.verb is END
    is_aboard = any(spell(other.words) in lex.ABOARD for other in clause.parts)
    is_theirs = "its" in part.phrase.determiners and clause.verb is END
    return part.link == "with" and (is_theirs or (is_aboard and nouns.is_mover(part.noun)))


def _is_own_colour(part: Part, clause: Clause) -> bool:
    if part.phrase is None or part.phrase.noun or not part.phrase.thing().colours:
        return False
    return part.link in ("", "with") and clause.verb.verb in ("", "paint", "color", "colour")


def _is_pose(part: Part) -> bool:
    """ "With its head down" tells how it is; it would tell nothing to look for a head."""
    if part.phrase is None or not part.phrase.determiners & lex.POSSESSIVES:
        return False
    return part.noun in nouns.PARTS and not part.phrase.modifiers
