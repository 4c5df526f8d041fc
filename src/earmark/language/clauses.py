"""A clause and its parts."""

from dataclasses import dataclass, field

from earmark.language import lexicon as lex
from earmark.language import nouns
from earmark.language.phrases import NounPhrase
from earmark.language.words import END, Word


@dataclass(frozen=True)
class Part:
    """A preposition with its object, a direct object (`link` is ""), or one word alone."""

    link: str
    phrase: NounPhrase | None = None
    words: tuple[Word, ...] = ()
    start: int = 0  # its position among the words after the subject

    @property
    def terms(self) -> list[str]:
        return self.phrase.terms if self.phrase else []

    @property
    def noun(self) -> str:
        return self.phrase.head.noun if self.phrase else ""


@dataclass
class Clause:
    verb: Word = END
    parts: list[Part] = field(default_factory=list)
    lead_in: list[Word] = field(default_factory=list)  # the words before the verb
    negated: bool = False
    passive: bool = False
    aspect: str = ""  # the verb that governs this one: "start" in "starts to walk"
    before_verb: int = 0  # how many parts come before the verb
    later: bool = False  # it comes after the clause before: "then", "before"
    earlier: bool = False  # "after"
    hedged: bool = False  # its words can be read another way
    foreign: bool = False  # it is about something other than the subject
    joined: NounPhrase | None = None  # another subject, which this clause begins with
    start: int = 0
    is_inverted: bool = False  # the subject is its object: "that the man is pushing"

    @property
    def is_blank(self) -> bool:
        return self.verb is END and not self.parts

    @property
    def words(self) -> list[Word]:
        verb = [] if self.verb is END else [self.verb]
        return [*self.lead_in, *verb, *(word for part in self.parts for word in part.words)]

    def has(self, *links: str) -> bool:
        """Whether one of these words stands alone in it."""
        return any(part.phrase is None and part.link in links for part in self.parts)


def is_peer(phrase: NounPhrase | None, subject: NounPhrase) -> bool:
    """Whether a phrase names the subject's look-alikes: "the other one", "the herd"."""
    if phrase is None:
        return False
    noun = phrase.head.noun
    if not noun:
        return bool(
            phrase.count or phrase.determiners & {"another", "all"} or "other" in phrase.terms
        )
    same = noun in ("other", subject.head.noun) or noun in nouns.kinds(subject.noun)
    return same or noun in lex.PEERS or "other" in phrase.terms or "another" in phrase.determiners
