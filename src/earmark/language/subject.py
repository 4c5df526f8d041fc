"""The phrase that a sentence begins with: what it names, and how many."""

from dataclasses import replace

from earmark.core.query import Constraint, Kind, Thing
from earmark.language import actions, nouns, places
from earmark.language import lexicon as lex
from earmark.language.clauses import Clause
from earmark.language.phrases import NounPhrase, read_phrase
from earmark.language.reading import softly
from earmark.language.words import END, Word

_NOBODY = NounPhrase((), frozenset(), (), END)


def split_subject(words: list[Word]) -> tuple[NounPhrase, list[Word]]:
    phrase = read_phrase(words, 0, is_subject=True)
    if phrase is None:
        return _NOBODY, words
    rest = words[len(phrase.words) :]
    # "A pair of dogs", "two of the dogs", "a slice of pizza": the noun comes after.
    for _ in range(2):
        noun = phrase.head.noun
        inner = read_phrase(rest, 1, is_subject=True) if rest and rest[0].text == "of" else None
        if inner is None or (phrase.noun and noun not in lex.GROUPS | lex.PORTIONS):
            break
        if inner.head.noun in lex.PICTURE:
            break
        phrase, rest = _part_of(phrase, inner), rest[1 + len(inner.words) :]
    if not phrase.noun:  # "among the dogs, the one that ..."
        among = (read_phrase(rest, n + 1) for n, w in enumerate(rest) if w.text in ("among", "of"))
        if (group := next(among, None)) and group.noun and group.head.is_plural:
            phrase = _part_of(phrase, replace(group, modifiers=()))
    return phrase, rest


def read_subject(phrase: NounPhrase) -> tuple[Thing, list[Constraint], list[Word]]:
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
    return thing, constraints, [r.clause.verb for r in readings if not r.verb_used]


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
    # "The back of the chair" says which part shows, and not which chair.
    own = () if outer.words[-1].text in lex.PORTIONS and not noun else outer.modifiers
    return NounPhrase(outer.words, every, own + inner.modifiers, head, count, inner.owner)
