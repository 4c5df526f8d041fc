"""A sentence to a Query: split it at "except" and "and", then read each subject's own words."""

from dataclasses import replace
from itertools import pairwise

from earmark.core.query import Link, Query, Relation, Thing
from earmark.core.ranking import KINDS
from earmark.errors import InputError
from earmark.language import lexicon as lex
from earmark.language import nouns
from earmark.language.chunker import read_clauses
from earmark.language.fragments import as_a_phrase
from earmark.language.predicates import Predicates
from earmark.language.privacy import FACE, PLATE, as_meant, private_kind
from earmark.language.reading import softly
from earmark.language.subject import split_subject
from earmark.language.words import Word, read, spell

MOST_CHARACTERS = 5000  # five minutes of speech
_DEEPEST = 4  # "the cup on the table by the door"; what is nested deeper stays unread


def parse(text: str) -> Query:
    """Any text with a word in it gives a Query; what is not understood is kept as `unread`."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The sentence has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}."
        )
    words = read(text)
    if not words:
        raise InputError("The sentence is empty. Say what to find, such as 'the dog on the left'.")
    wanted, exceptions = _split_exceptions(words)
    query = as_meant(_union(wanted), any(word.text in ("the", "a", "an") for word in wanted))
    without = [branch for each in exceptions for branch in _union(each, query.subject).branches]
    return replace(query, text=text, without=tuple(_like(query, each) for each in without))


def _split_exceptions(words: list[Word]) -> tuple[list[Word], list[list[Word]]]:
    """At "except", and at "not the": "the cow, not the one that is lying down"."""
    is_about_all = any(word.text in ("all", "every") for word in words[:3])
    cuts = [
        at
        for at, (word, after) in enumerate(pairwise(words))
        if at
        and (
            word.text in lex.EXCEPTING
            or (word.text == "but" and after.text == "the" and is_about_all)
            or (word.text == "not" and after.text == "the" and words[at - 1].text in (",", "and"))
        )
    ]
    wanted, *others = (words[a + 1 : b] for a, b in pairwise([-1, *cuts, len(words)]))
    return wanted, [other for other in others if other]


def _like(query: Query, exception: Query) -> Query:
    """ "All faces except the speaker" leaves out the speaker's face."""
    noun, kind = exception.subject.noun, {"person": FACE, "vehicle": PLATE}
    owned = {kind[each] for each in kind.keys() & {noun, *nouns.kinds(noun)}}
    parts = [b.subject for b in query.branches if private_kind(b) in owned]
    parts += [query.subject] * (query.subject.noun in nouns.PARTS and nouns.is_mover(noun))
    if not parts:
        return exception
    part = replace(parts[0], count=exception.subject.count, plural=exception.subject.plural)
    owner = Relation(Link.IN, exception, f"of {exception.text}")
    return Query(f"{part.phrase} {owner.words}", part, relations=(owner,))


def _union(words: list[Word], peer: Thing | None = None, depth: int = 0) -> Query:
    """`peer` is what "the other one" means."""
    words = as_a_phrase(words)
    subject, rest = split_subject(words)
    opening = len(words) - len(rest)
    starts = [opening + c.start for c in read_clauses(rest, subject) if c.joined]
    pieces = [words[a:b] for a, b in pairwise([0, *starts, len(words)])]
    first, *companions = _branch(pieces[0], peer, depth)
    branches = [first, *companions]
    for piece in pieces[1:]:
        branch, *companions = _branch(as_a_phrase(piece), first.subject, depth)
        is_theirs = piece[0].text in lex.POSSESSIVES or any(a in spell(piece) for a in lex.ABOARD)
        branches += [_beside(branch, first) if is_theirs else branch, *companions]
    # "The man and the dog running left" may both run left, unless the man has his own words.
    shared = tuple(softly(c) for c in branches[-1].constraints if c.kind not in KINDS)
    bare = [not (b.constraints or b.actions or b.relations or b.details) for b in branches[:-1]]
    if shared and bare and all(bare):
        branches[:-1] = [replace(branch, constraints=shared) for branch in branches[:-1]]
    return replace(branches[0], also=tuple(branches[1:]))


def _branch(words: list[Word], peer: Thing | None, depth: int) -> list[Query]:
    """One subject's query, and then those of its companions: "the camel with its rider"."""
    while len(words) > 1 and words[-1].text in (",", "and"):
        words = words[:-1]

    def landmark(named: list[Word], of: Thing) -> Query | None:
        return _union(named, of, depth + 1) if depth < _DEEPEST and named else None

    predicates = Predicates(words, peer, landmark)
    query = predicates.query()
    return [query, *(_beside(Query(t.phrase, t), query) for t in predicates.companions)]


def _beside(query: Query, first: Query) -> Query:
    with_it = Relation(Link.NEAR, first, f"with {first.text}")
    return replace(query, relations=(*query.relations, with_it))
