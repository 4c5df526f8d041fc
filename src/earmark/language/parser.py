"""A sentence to a Query: find the subject, then sort out what is said of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from earmark.core.query import Constraint, Detail, Kind, Query, Thing
from earmark.errors import InputError
from earmark.language import actions, nouns, places, timeline
from earmark.language import lexicon as lex
from earmark.language.chunker import read_clauses
from earmark.language.clauses import Clause, Part, is_peer
from earmark.language.phrases import NounPhrase, read_phrase
from earmark.language.reading import softly
from earmark.language.words import END, Word, read, spell

MOST_CHARACTERS = 5000  # five minutes of speech
_NOBODY = NounPhrase((), frozenset(), (), END)
_SAYS_NOTHING = lex.FILLERS | lex.PREPOSITIONS | lex.vocabulary("forward forwards back please away")


def parse(text: str) -> Query:
    """Any text with a word in it gives a Query; what is not understood is left to appearance."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The sentence has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}."
        )
    words = read(text)
    if not words:
        raise InputError("The sentence is empty. Say what to find, such as 'the dog on the left'.")
    subject, rest = _split_subject(_subject_first(_without_request(words)))
    clauses = read_clauses(rest, subject)
    thing, before_noun, manner = _subject(subject)
    if thing.noun in nouns.SAME_IN_PLURAL and thing.count is None and _has_plural_verb(rest):
        thing = replace(thing, plural=True)

    subjects, details = [thing], [Detail("of", owner.thing()) for owner in [subject.owner] if owner]
    told: list[tuple[Clause, list[Constraint]]] = []
    doing, unparsed, under_way = [manner], [], False
    for clause in clauses:
        if clause.joined:
            other, own, _ = _subject(clause.joined)
            subjects.append(other)
            # Constraints hold for all subjects alike, so those of just one are left to appearance.
            apart = not clause.joined.determiners & lex.POSSESSIVES
            if apart and (own or before_noun or any(found for _, found in told)):
                return _by_appearance(text, subjects, clauses, words)
        meaning = actions.meaning(clause, subject, under_way)
        told.append((clause, meaning.constraints))
        under_way = meaning.travels
        if clause.foreign:
            unparsed.append(spell(clause.words))
            continue
        left = [part for at, part in enumerate(clause.parts) if at not in meaning.used]
        companions = [part for part in left if _is_companion(part, clause)]
        subjects += [part.phrase.thing() for part in companions if part.phrase]
        left = [part for part in left if part not in companions]
        details += _details(clause, left, subject)
        loose = [w for part in left if _is_loose(part) or _is_pose(part) for w in part.words]
        if clause.verb is END or meaning.verb_used or clause.verb.verb in lex.WEARING:
            unparsed.append(spell([word for word in loose if word.text not in _SAYS_NOTHING]))
        elif clause.negated or clause.aspect in lex.INTENDING | lex.STOPPING:
            unparsed.append(spell(clause.words) * (not meaning.constraints))
        else:
            doing.append(spell([clause.verb, *loose]))
    for colour, negated in _stated_colours(clauses)[:2]:  # "the car that is red" is the red car
        phrase = f"{spell(colour.modifiers)} {subjects[0].phrase or 'object'}"
        coloured = replace(subjects[0], phrase=phrase, colours=colour.thing().colours)
        if negated:
            details.append(Detail("", coloured, worn=True, negated=True))
        else:
            subjects[0] = replace(coloured, colours=subjects[0].colours + coloured.colours)
    return Query(
        text=text,
        subjects=tuple(subjects),
        details=tuple(details),
        constraints=timeline.combine(before_noun, told),
        action=", ".join(filter(None, doing)),
        unparsed=", ".join(filter(None, unparsed)),
    )


def _without_request(words: list[Word]) -> list[Word]:
    """Drop "please find" and "show me", but not the noun of "the track" or "mask on the floor"."""
    at = next((n for n, word in enumerate(words) if word.text not in lex.REQUESTS), len(words))
    after = words[at] if at < len(words) else END
    if at and words[at - 1].noun and after.text not in {*lex.DETERMINERS, *lex.NUMBERS}:
        is_command = words[at - 1].text in ("find", "segment", "highlight", "blur", "show", "track")
        at -= not (is_command and (after.noun or after.adjective))
    return words[at:] or words


def _subject_first(words: list[Word]) -> list[Word]:
    """Move an opening phrase to the end: "walking left, the cat ...", "of the two, the one ..."."""
    first = words[0]
    if first.text not in lex.PREPOSITIONS | lex.JOINERS and not first.is_ing:
        return words
    for at, word in enumerate(words[:-1]):
        if word.text == "," and words[at + 1].text in ("the", "a", "an", "this", *lex.NUMBERS):
            return [*words[at + 1 :], word, *words[:at]]
    return words


def _split_subject(words: list[Word]) -> tuple[NounPhrase, list[Word]]:
    phrase = read_phrase(words, 0, is_subject=True)
    if phrase is None:
        return _NOBODY, words
    rest = words[len(phrase.words) :]
    # "A pair of dogs", "two of the dogs", "the bigger of the two dogs": the noun comes after.
    for _ in range(2):
        noun = phrase.head.noun
        inner = read_phrase(rest, 1, is_subject=True) if rest and rest[0].text == "of" else None
        if inner is None or (phrase.noun and noun not in lex.GROUPS):
            break
        phrase, rest = _part_of(phrase, inner), rest[1 + len(inner.words) :]
    if not phrase.noun:  # "among the dogs, the one that ..."
        among = (read_phrase(rest, n + 1) for n, w in enumerate(rest) if w.text in ("among", "of"))
        if (group := next(among, None)) and group.noun and group.head.is_plural:
            phrase = _part_of(phrase, replace(group, modifiers=()))
    return phrase, rest


def _part_of(outer: NounPhrase, inner: NounPhrase) -> NounPhrase:
    noun = outer.head.noun
    if noun in lex.GROUPS:
        if inner.head.noun in nouns.ALWAYS_PLURAL:  # "a pair of jeans"
            return inner
        count = inner.count or lex.GROUP_SIZES.get(noun)
        return replace(inner, count=count, determiners=inner.determiners | {"all"})
    every = outer.determiners & lex.EVERY
    is_several = bool(every or outer.head.is_plural or (outer.count or 1) > 1)
    head = inner.head if is_several else replace(inner.head, text=inner.head.noun)
    count = outer.count or (inner.count if every else None)
    return NounPhrase(outer.words, every, outer.modifiers + inner.modifiers, head, count)


def _subject(phrase: NounPhrase) -> tuple[Thing, list[Constraint], str]:
    """The thing, the constraints before its noun, and what it is doing: "the sleeping cat"."""
    constraints, used = places.of_modifiers(phrase)
    verbs = [word for word in phrase.modifiers if word.is_ing and word not in used]
    verbs = [word for word in verbs if word.text not in phrase.noun.split()]
    readings = [actions.meaning(Clause(verb), phrase) for verb in verbs]
    if nouns.is_mover(phrase.noun) or not phrase.noun:
        constraints += [constraint for reading in readings for constraint in reading.constraints]
        used += verbs
    else:  # a rolling ball moves, but a walking stick is a kind of stick
        constraints += [softly(c) for reading in readings for c in reading.constraints]
        readings = []
    if phrase.head.noun in ("leader", "frontrunner"):
        constraints.append(Constraint(Kind.ORDER, "front"))
    thing = replace(phrase, modifiers=tuple(w for w in phrase.modifiers if w not in used)).thing()
    if phrase.owner and phrase.head.noun in nouns.PARTS:
        thing = replace(thing, phrase=f"{phrase.owner.thing().phrase}'s {thing.phrase}")
    return thing, constraints, spell([r.clause.verb for r in readings if not r.verb_used])


def _has_plural_verb(rest: Sequence[Word]) -> bool:
    return any(word.text in ("are", "were", "together") for word in rest[:3])


def _by_appearance(
    text: str, subjects: list[Thing], clauses: list[Clause], words: list[Word]
) -> Query:
    others = [_subject(clause.joined)[0] for clause in clauses if clause.joined]
    return Query(text, (subjects[0], *others), unparsed=spell(words))


def _is_companion(part: Part, clause: Clause) -> bool:
    """ "With its rider" asks for the rider too; "with its head down" and "with a dog" do not."""
    if part.phrase is None or not part.phrase.noun or part.noun in nouns.PARTS | nouns.CLOTHES:
        return False
    if part.link == "along-with":
        return clause.verb is END
    is_aboard = any(spell(other.words) in ("on it", "in it", "on board") for other in clause.parts)
    is_aboard &= nouns.is_mover(part.noun)
    return part.link == "with" and ("its" in part.phrase.determiners or is_aboard)


def _is_colour(part: Part) -> bool:
    return part.phrase is not None and not part.phrase.noun and bool(part.phrase.thing().colours)


def _is_loose(part: Part) -> bool:
    """Whether it is neither a thing nor a colour, and so gives no detail."""
    if part.phrase is None or places.is_place(part):
        return True
    if part.noun in lex.ABSTRACT or part.link in ("during", "amid", "amidst"):
        return True
    is_pronoun = part.words[-1].text in lex.PRONOUNS | {"her"}
    return not (part.phrase.noun or _is_colour(part) or is_pronoun)


def _is_pose(part: Part) -> bool:
    """ "On his hands" tells how he is; it would tell nothing to look for hands."""
    if part.phrase is None or not part.phrase.determiners & lex.POSSESSIVES:
        return False
    return (
        part.terms[-1:] != [] and part.terms[-1] in nouns.PARTS and not part.phrase.thing().colours
    )


def _details(clause: Clause, parts: list[Part], subject: NounPhrase) -> list[Detail]:
    details = []
    verb = clause.verb.verb
    has_wearer = False  # the shirt in "beside the man in a red shirt" is not the subject's
    for before, part in pairwise([Part(""), *parts]):
        if part.phrase is None or _is_loose(part) or _is_pose(part):
            continue
        thing = part.phrase.thing()
        if _is_colour(part) and (part.link == "in" or verb in lex.WEARING):  # "the man in red"
            thing = Thing("clothes", thing.phrase.replace("object", "clothes"), thing.colours)
        elif not thing.noun or (part.link in ("of", "among") and is_peer(part.phrase, subject)):
            continue
        is_first = part is clause.parts[0] and verb not in lex.BEING_PLACED
        link = spell([clause.verb] * is_first + [Word(part.link.replace("without", "with"))])
        if part.link == "of" and places.is_place(before):  # "on the left of the tree"
            link = f"{spell(before.words)} of"
        on_it = thing.noun == "clothes" or part.noun in nouns.CLOTHES | nouns.PARTS
        worn = on_it and part.link in ("in", "with", "without", "")
        worn &= bool(part.link) or verb in lex.HOLDING
        worn |= verb in lex.WEARING and part.link in ("", "in")
        lacks = part.link == "without" or "no" in part.phrase.determiners
        if not (worn and has_wearer):
            details.append(Detail(link or clause.verb.text, thing, worn, lacks or clause.negated))
        has_wearer |= "person" in (part.noun, *nouns.kinds(part.noun))
    return details


def _stated_colours(clauses: list[Clause]) -> list[tuple[NounPhrase, bool]]:
    """The colours that the subject is said to be, and whether each is denied."""
    return [
        (part.phrase, clause.negated)
        for clause in clauses
        for part in clause.parts[:1]
        if clause.verb.verb in ("", "paint", "color", "colour") and not clause.foreign
        if part.phrase and not part.link and _is_colour(part)
    ]
