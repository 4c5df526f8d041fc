"""What follows the subject, cut into clauses, each knowing whom it is about."""

from collections.abc import Sequence
from dataclasses import replace

from earmark.language import lexicon as lex
from earmark.language import nouns
from earmark.language.clauses import Clause, Part, is_peer
from earmark.language.phrases import LONGEST, NounPhrase, read_phrase
from earmark.language.words import END, Word

_DIRECTION_WORDS = {*lex.SIDES, *lex.HEADING_WORDS, *lex.SPEEDS, *lex.FILLERS, *lex.ORDINALS}
_DIRECTION_WORDS |= lex.vocabulary("back away ahead forward backward last put behind opposite")
_DIRECTION_WORDS -= {"distance", "background", "foreground", "high", "low"}
_PARTICLES = lex.vocabulary("up down off out around round about along over by in on past across")
_DRIFTERS = {
    "sports ball",
    "kite",
    "balloon",
    "frisbee",
    "stroller",
    "skateboard",
    "cloud",
    "robot",
}


def read_clauses(words: Sequence[Word], subject: NounPhrase) -> list[Clause]:
    reader = _Reader([*words], subject)
    while reader.at < len(words):
        reader.step()
    return [clause for clause in reader.clauses if not clause.is_blank or clause.joined]


def _can_move(part: Part) -> bool:
    noun = part.phrase.noun if part.phrase else ""
    drifts = not _DRIFTERS.isdisjoint({noun, *nouns.kinds(noun)})
    return nouns.is_mover(noun) or drifts or part.noun in ("one", "other")


class _Reader:
    def __init__(self, words: list[Word], subject: NounPhrase) -> None:
        self.words, self.subject, self.at = words, subject, 0
        self.clauses = [Clause()]

    @property
    def clause(self) -> Clause:
        return self.clauses[-1]

    def peek(self, offset: int = 0) -> Word:
        return self.words[at] if 0 <= (at := self.at + offset) < len(self.words) else END

    def step(self) -> None:
        word, after = self.peek(), self.peek(1)
        text = word.text
        if len(self.clause.parts) >= LONGEST:
            self._open(foreign=True)
        if text == "as" and self.peek(2).text in (*lex.ORDINALS, "last"):
            self._take_part()
        elif text in lex.PREPOSITIONS - {"after"} and self._is_before_gerund():
            self._open(foreign=self._is_taken() and text != "by")
            self._take_lead_in()
        elif text in lex.JOINERS or text in lex.LATER or (text == "after" and after.is_ing):
            self._join(word)
        elif text in lex.RELATIVES:
            self._open(foreign=self._belongs_to_another(relative=True))
            self._take_lead_in()
            if self._starts_a_subject():  # "that the man is pushing"
                self.clause.is_inverted = not self.clause.foreign
                self.clause.foreign = True
                self._take_own_subject()
                self._turn_passive()
        elif text in lex.AUXILIARIES or (word.verb in ("have", "get") and self._is_auxiliary()):
            if not self.clause.is_blank:  # the main verb, unless a "where the dog" came first
                self._open(foreign=self._awaits_verb() or (text == "being" and self._is_taken()))
            self.clause.passive |= word.verb != "have" and text not in ("do", "does", "did")
            self._take_lead_in()
        elif text in lex.NEGATIONS and (text != "without" or after.is_ing):
            if not self.clause.is_blank:
                self._open(foreign=self.clause.foreign)
            self.clause.negated = True
            self._take_lead_in()
        elif text == "to" and after.verb == after.text and self._is_infinitive(after):
            self._take_verb(offset=1)
        elif self._is_verb(word):
            self._take_verb()
        else:
            self._take_part()

    def _open(self, foreign: bool = False) -> None:
        if self.clause.is_blank and not self.clause.joined:
            self.clause.foreign |= foreign
        else:
            self.clauses.append(Clause(foreign=foreign, start=self.at))

    def _take_lead_in(self) -> None:
        self.clause.lead_in.append(self.peek())
        self.at += 1

    def _join(self, word: Word) -> None:
        text, before = word.text, self.clause
        ends_in_right = bool(before.parts) and before.parts[-1].link == "right"
        before.hedged |= ends_in_right and text in ("after", "before", "as", "when", "where")
        goes_on = text in ("and", "or", "then") and before.verb is not END
        goes_on &= (
            bool(before.lead_in) or not before.verb.is_past
        )  # not "with its head lowered and"
        self._open(foreign=before.foreign and goes_on)
        self.clause.negated |= before.negated and text == "or"
        if text == "or" and not before.negated:  # either may be the one that holds
            before.hedged = self.clause.hedged = True
        self.clause.later |= text in lex.LATER
        self.clause.earlier |= text == "after"
        self.at += 1
        if text in ("whose", "where", "because"):
            self.clause.foreign = True
            self.clause.lead_in.append(word)
            self._take_own_subject()
        elif self.peek().text in ("it", "he", "she", "they"):
            self.at += 1
        elif self._starts_a_subject() and (phrase := read_phrase(self.words, self.at, True)):
            self._take_noun_after_joiner(text, phrase, before)

    def _take_noun_after_joiner(self, joiner: str, phrase: NounPhrase, before: Clause) -> None:
        last = before.parts[-1] if before.parts else Part("")
        noun, words = phrase.head.noun, phrase.words
        is_worn = noun in nouns.CLOTHES or noun in nouns.PARTS
        next_word = self.peek(len(words))
        # "The cat, the dog and the bird" is a list, but "the cat, a tabby" is one animal.
        goes_on = any(word.text == "and" for word in self.words[self.at : self.at + 4 * LONGEST])
        in_list = joiner == "and" or (joiner == "," and before.verb is END and goes_on)
        is_definite = bool(phrase.determiners & ({"the"} | lex.POSSESSIVES))
        has_room = len(before.parts) < LONGEST
        carries_on = (
            last.phrase and has_room and (last.link == "between" or is_worn or not is_definite)
        )
        if joiner in ("and", ",") and carries_on and not (joiner == "," and next_word.verb):
            word = Word("and")  # "a hat and coat"
            before.parts.append(Part(last.link, phrase, (word, *words), self.at - 1))
            self.clauses[-1:] = [] if self.clause is not before else [before]
        elif joiner == "," and is_worn and not is_definite:  # "the man, blue shirt"
            self.clause.parts.append(Part("with", phrase, words, self.at))
        elif in_list and (phrase.noun or is_definite) and (is_definite or not before.foreign):
            self.clauses.append(Clause(joined=phrase, start=self.at))
        else:
            self.clause.foreign = True
            self.clause.parts.append(Part("", phrase, words, self.at))
        self.at += len(words)

    def _take_own_subject(self) -> None:
        if phrase := read_phrase(self.words, self.at, is_subject=True):
            self.clause.parts.append(Part("", phrase, phrase.words, self.at))
            self.at += len(phrase.words)

    def _turn_passive(self) -> None:
        """ "That the other one overtakes" says that the subject is overtaken."""
        ahead = self.peek().text in lex.AUXILIARIES
        verb, clause = self.peek(ahead), self.clause
        is_of_order = verb.verb in lex.OVERTAKING | lex.FOLLOWING
        if is_of_order and clause.parts and is_peer(clause.parts[0].phrase, self.subject):
            clause.verb, clause.passive = verb, True
            clause.foreign = clause.is_inverted = False
            clause.parts[0] = replace(clause.parts[0], link="by")
            self.at += ahead + 1

    def _is_before_gerund(self) -> bool:
        """ "By pushing it", against "near moving cars" and "goes on walking"."""
        link, after = self.peek().text, self.peek(1)
        takes_gerund = link in ("by", "in", "of", "for", "from", "upon")
        return (
            takes_gerund and after.is_ing and not (after.noun or nouns.is_known(self.peek(2).noun))
        )

    def _starts_a_subject(self) -> bool:
        word = self.peek()
        if word.text in lex.DETERMINERS - {"that", "no"} or word.text in lex.NUMBERS:
            phrase = read_phrase(self.words, self.at)
            return bool(phrase and phrase.head.noun and phrase.head.noun not in lex.PLACE_WORDS)
        is_action = word.verb in lex.VERBS or word.text in _DIRECTION_WORDS
        if nouns.is_known(f"{word.text} {self.peek(1).noun}") or (word.is_plural and not word.verb):
            return not word.adverb
        if self.peek(1).noun in nouns.ATTIRE and (word.adjective or word.is_past):
            return True
        if word.text in lex.COLOUR_OF or word.text in lex.SIZES:
            return nouns.is_known(self.peek(1).noun)
        return nouns.is_known(word.noun) and not is_action

    def _is_auxiliary(self) -> bool:
        """ "Has stopped" and "gets overtaken", against "has a hat" and "gets up"."""
        after = self.peek(1)
        is_participle = after.is_past and not nouns.is_known(self.peek(2).noun)
        return is_participle or after.text in ("not", "never", "been", "just", "already")

    def _awaits_verb(self) -> bool:
        return self.clause.foreign and self.clause.verb is END

    def _is_taken(self) -> bool:
        return self._belongs_to_another(relative=False)

    def _belongs_to_another(self, relative: bool) -> bool:
        """Whether a verb here may be said of a noun just before it that goes its own way."""
        clause = self.clause
        last = clause.parts[-1] if clause.parts else Part("")
        if clause.foreign or last.phrase is None:
            return clause.foreign
        if last.noun in nouns.PARTS and last.phrase.determiners & lex.POSSESSIVES:
            return not relative  # "with its tail swinging left"
        if self.peek().text in ("parked", "stopped") and _can_move(last):
            return True
        is_watched = not last.link and clause.verb.verb in lex.FACING
        # Not only the last noun: "beside the man in a red shirt walking left".
        return is_watched or any(map(self._goes_its_own_way, clause.parts))

    def _goes_its_own_way(self, part: Part) -> bool:
        if part.link in ("of", "among") and is_peer(part.phrase, self.subject):
            return False
        aboard = part.link in ("on", "in", "on-top-of", "atop", "inside", "of", "with")
        escorted = part.link in ("", "by") and self.clause.verb.verb in lex.ESCORTING - {"hold"}
        return _can_move(part) and not (aboard or escorted)

    def _is_infinitive(self, verb: Word) -> bool:
        if verb.text in _DIRECTION_WORDS or verb.text in lex.PICTURE or nouns.is_known(verb.noun):
            return verb.verb in lex.TRAVEL and self.clause.verb.verb not in lex.TRAVEL
        is_ranked = self.peek(-1).text in (*lex.ORDINALS, "last")
        has_object = self.peek(2).text in lex.DETERMINERS | _PARTICLES
        return not verb.noun or verb.verb in lex.VERBS or has_object or is_ranked

    def _is_verb(self, word: Word) -> bool:
        clause, after = self.clause, self.peek(1)
        if word.text == "left":  # only before an object, or straight after "that" or "has"
            opened = clause.is_blank and (self.peek(-1).text in lex.RELATIVES | {"has", "have"})
            goes_on = self.peek(-1).text == "and" and self.clauses[-2:][0].verb.is_past
            return (
                opened
                or (goes_on and after is END)
                or (clause.verb is END and after.text in lex.DETERMINERS - {"that"})
            )
        if not word.verb or word.text in _DIRECTION_WORDS or word.text in lex.COLOUR_OF:
            return False
        if word.text in lex.STILL and clause.verb.verb in lex.STAYING:
            return False
        if word.text in nouns.PARTS and after.text in ("up", "down"):  # "head down"
            return False
        if word.adjective and word.text == word.verb and word.verb not in lex.VERBS:
            return False
        if word.is_ing or not word.noun:
            return not (nouns.is_known(word.text) and clause.verb is not END)
        if clause.verb is END:
            return clause.is_blank or word.text != word.verb or word.verb in lex.VERBS
        # A second verb needs a finished phrase before it: "the man wearing a hat walks left".
        ends_phrase = bool(clause.parts) and word.text != word.verb
        may_be_a_noun = nouns.is_known(word.noun) or after is END  # "wearing a hat and beads"
        return ends_phrase and (word.verb in lex.VERBS or not may_be_a_noun)

    def _take_verb(self, offset: int = 0) -> None:
        verb, before = self.peek(offset), self.clause
        governs = lex.STARTING | lex.STOPPING | lex.CONTINUING | lex.INTENDING | {"come", "go"}
        only_adverbs = all(
            part.phrase is None and part.link not in lex.SIDES for part in before.parts
        )
        stops_for = (
            offset and before.verb.verb in lex.STOPPING
        )  # "stops to eat" does not end eating
        if before.verb.verb in governs and only_adverbs and not stops_for:
            if before.verb.verb in ("come", "go") and not offset:  # "comes running"
                self.at += 1
                return
            before.aspect = before.verb.verb
            before.lead_in += [before.verb, *self.words[self.at : self.at + offset]]
        elif offset and before.has("about"):
            before.aspect = "prepare"
        elif not (before.verb is END and only_adverbs):
            is_main = not (verb.is_ing or verb.is_past or offset) and not self._awaits_verb()
            self._open(foreign=not is_main and self._is_taken())
            if offset and before.verb is not END and before.verb.verb not in lex.BEING_PLACED:
                self.clause.aspect = "purpose"
        clause = self.clause
        clause.verb, clause.before_verb = verb, len(clause.parts)
        clause.parts[:] = [part for part in clause.parts if part.link != "still"]  # "still walking"
        by_follows = "by" in (self.peek(offset + 1).text, self.peek(offset + 2).text)
        clause.passive = verb.is_past and (clause.passive or by_follows)
        self.at += offset + 1

    def _take_part(self) -> None:
        word, after = self.peek(), self.peek(1)
        link, phrase = "", None
        if word.text in lex.PREPOSITIONS or word.text in ("without", "as"):
            link = word.text
            # "walking off left" and "heading out slowly" have no object.
            is_particle = link in _PARTICLES - {"on", "in"} and after.text in _DIRECTION_WORDS
            is_verb = (
                after.is_ing and after.verb in lex.VERBS and not nouns.is_known(self.peek(2).noun)
            )
            if not is_particle and not is_verb:
                phrase = self._phrase_at(self.at + 1)
        elif self._begins_object(word, after):
            phrase = self._phrase_at(self.at)
        length = bool(link) + len(phrase.words) if phrase else 1
        words = tuple(self.words[self.at : self.at + length])
        self.clause.parts.append(Part(link if phrase else word.text, phrase, words, self.at))
        self.at += length

    def _begins_object(self, word: Word, after: Word) -> bool:
        if word.text in _DIRECTION_WORDS or word.text in lex.STILL:
            return (
                nouns.is_known(after.noun)
                and after.text not in _DIRECTION_WORDS
                and not (after.verb in lex.VERBS and after.noun not in nouns.PARTS)
            )
        return not word.adverb or word.text in lex.SIZES or word.text in lex.SHADES

    def _phrase_at(self, at: int) -> NounPhrase | None:
        if at < len(self.words) and (word := self.words[at]).text in lex.PRONOUNS:
            return NounPhrase((word,), frozenset(), (word,), END)
        return read_phrase(self.words, at)
