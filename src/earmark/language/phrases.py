"""Noun phrases: where each ends, and what thing it names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from earmark.core.query import Thing
from earmark.language import lexicon as lex
from earmark.language import nouns
from earmark.language.words import END, Word, spell

LONGEST = 12  # words; a bound keeps parsing linear
# These describe a noun, or stand for a place, and never end a compound as "dog" ends "guide dog".
_DESCRIBING = {*lex.COLOUR_OF, *lex.SHADES, *lex.SIZES, *lex.ORDINALS, *lex.SIDES, *lex.STILL}
_DESCRIBING |= lex.FILLERS | lex.vocabulary("front back rear lead last final fast slow next young")
_DESCRIBING -= {"distance", "background", "foreground"}
_ADVERBS = lex.vocabulary("forward forwards backward backwards home away ahead later today")
_VAGUE = lex.vocabulary("piece slice part section chunk area corner side edge half space")
# An -ing word that names a kind of the next noun, where it could be a verb and its object.
_ING_COMPOUNDS = lex.vocabulary("room lot pool shoe cart rod stick pad ground board trunk suit")


@dataclass(frozen=True)
class NounPhrase:
    words: tuple[Word, ...]  # all of it
    determiners: frozenset[str]
    modifiers: tuple[Word, ...]
    head: Word  # END where it has none: "the leftmost", "in red"
    count: int | None = None
    owner: "NounPhrase | None" = None  # "the dog" in "the dog's tail"

    @property
    def terms(self) -> list[str]:
        """Its modifiers and head."""
        return [word.text for word in self.modifiers] + [self.head.noun] * bool(self.head.noun)

    @property
    def noun(self) -> str:
        is_vague = self.head.noun in _VAGUE and not (
            self.modifiers and nouns.is_known(self.modifiers[-1].noun)  # a pizza slice is not
        )
        if is_vague or self.head.noun in lex.PLACEHOLDERS:
            return ""
        parts = [self.head.noun]
        for word in reversed(self.modifiers):
            name = " ".join([word.text, *parts])
            if not nouns.is_known(name) and (not word.noun or word.adjective or _describes(word)):
                break
            parts.insert(0, word.text)
        return " ".join(parts).replace("-", " ").strip()

    def thing(self) -> Thing:
        looks = [w for w in self.modifiers if w.text not in lex.FILLERS]
        looks = [word for word in looks if word.text not in (",", "other") and word.text[0] != "#"]
        noun = self.noun
        head = self.head.noun if noun else "object" * bool(looks)
        in_name = noun.split() if nouns.is_known(noun) else ()
        colours = [lex.COLOUR_OF.get(word.text) for word in looks if word.text not in in_name]
        plural = self.head.is_plural or bool(self.determiners & lex.EVERY)
        plural |= self.head.noun in ("everyone", "everybody", "everything")
        plural |= bool(self.owner and self.owner.thing().plural)  # "everyone's face"
        return Thing(
            noun=noun,
            phrase=spell([*looks, Word(head)]).removeprefix("and "),
            colours=tuple(dict.fromkeys(filter(None, colours))),
            count=self.count,
            plural=plural if self.count is None else self.count > 1,
        )


def read_phrase(words: Sequence[Word], start: int, is_subject: bool = False) -> NounPhrase | None:
    """The noun phrase that begins at `start`, if one does."""
    ahead = [*words[start : start + LONGEST], END, END]
    at, count, determiners = 0, None, set()
    while ahead[at].text in lex.DETERMINERS or (at == 0 and ahead[at].text in ("only", "just")):
        determiners.add(ahead[at].text)
        at += 1
    body: list[Word] = []
    while (word := ahead[at]) is not END:
        after = ahead[at + 1]
        number = lex.NUMBERS.get(word.text) or (word.text.isdecimal() and int(word.text[:3]))
        is_open = not _has_head(body) or body[-1].text == "other"  # "the other two"
        if number and is_open and not (word.text == "one" and _is_pronoun(ahead, at)):
            # "A 1965 coupe" and "the three legged dog" are one each.
            names_a_kind = after.noun in nouns.PARTS and not after.is_plural
            names_a_kind |= after.text in ("legged", "wheeled", "eyed", "seater", "tone", "storey")
            if (
                determiners & {"a", "an"}
                or number > 99
                or (names_a_kind and _is_nominal(ahead[at + 2]))
            ):
                body.append(Word(word.text, adjective=word.text))
            else:
                count = number
        elif word.text == "one" and is_open:
            body.append(Word("one", "one"))
        elif determiners and not body and _is_bare_verb(word, after):
            body.append(Word(word.text, word.text))  # "the crossing", "the act"
        elif _continues(body, word, after, bool(determiners or count), is_subject):
            body.append(word)
        else:
            break
        at += 1
    while body and not (body[-1].noun or body[-1].adjective):
        body, at = body[:-1], at - 1
    if not body and count is None and not determiners - {"that", "only", "just", "no"}:
        return None
    head = body.pop() if body and _can_be_head(body, bool(determiners), is_subject) else END
    if "both" in determiners and (head.is_plural or head.noun in ("", *nouns.SAME_IN_PLURAL)):
        count = 2  # but not in "both the horse and its rider"
    phrase = NounPhrase(tuple(ahead[:at]), frozenset(determiners), tuple(body), head, count)
    if ahead[at].text == "'s" and head is not END and not ahead[at + 1].is_ing:
        owned = read_phrase(ahead[:-2], at + 1, is_subject=True)
        if owned and not owned.determiners:
            return replace(owned, words=tuple(ahead[: at + 1 + len(owned.words)]), owner=phrase)
    return phrase


def _describes(word: Word) -> bool:
    return word.text in _DESCRIBING or word.is_compared


def _has_head(body: list[Word]) -> bool:
    if not body or not body[-1].noun or _describes(body[-1]):
        return False
    noun = body[-1].noun
    return not body[-1].adjective or nouns.is_known(noun) or noun == "one" or noun in lex.PICTURE


def _can_be_head(body: list[Word], has_determiner: bool, is_subject: bool) -> bool:
    last = body[-1]
    if not _describes(last):
        return bool(last.noun)
    # "the orange", "a red top", "its back", "the traffic light"
    if last.text == "top":
        return len(body) > 1 and body[-2].text not in lex.SIDES and body[-2].text not in lex.FILLERS
    return (has_determiner or is_subject) and last.text in ("orange", "light")


def _is_bare_verb(word: Word, after: Word) -> bool:
    is_verb_only = word.verb and not word.noun and not word.is_past and not _describes(word)
    leads_on = _is_nominal(after) or after.is_ing or after.text in ("and", ",", "one")
    return bool(is_verb_only and not leads_on and after.text not in lex.SIDES)


def _is_pronoun(words: Sequence[Word], at: int) -> bool:
    """ "The one moving left" against "one dog"."""
    after = words[at + 1]
    return not _is_nominal(after) or (at > 0 and not nouns.is_known(after.noun))


def _is_nominal(word: Word) -> bool:
    """Whether it could go on a noun phrase, and is not a direction or an adverb."""
    if word.text in _ADVERBS or word.text in lex.HEADING_WORDS or word.is_ing:
        return nouns.is_known(word.text)
    if any(word.text in words for words in (lex.SIDES, lex.SPEEDS, lex.FILLERS, ("last",))):
        return False
    if word.adverb and word.text not in lex.SIZES and word.text not in lex.SHADES:
        return False
    return bool(word.noun or word.adjective)


def _continues(
    body: list[Word], word: Word, after: Word, is_opened: bool, is_subject: bool
) -> bool:
    is_opened |= is_subject
    last = body[-1] if body else END
    if word.text in (",", "and", "or"):  # "blue and white bus"
        both_colours = last.text in lex.COLOUR_OF and after.text in {*lex.COLOUR_OF, *lex.SHADES}
        listed = is_opened and last.adjective and after.adjective and not _has_head(body)
        if is_subject and last.is_ing and (after.is_ing or after.is_past):  # "moving and running"
            return not _has_head(body)
        return both_colours or bool(listed and last.text not in lex.SIDES and _is_nominal(after))
    if word.text == "not" and is_opened and not body:
        return after.verb == "move"
    if not (word.noun or word.verb or word.adjective or word.adverb):
        return False
    if word.text in _ADVERBS:
        return is_opened and not body and (_is_nominal(after) or after.is_ing or after.is_past)
    if _has_head(body):
        return _extends_noun(last, word, after, is_subject)
    if (word.is_ing or word.is_past) and not (_describes(word) or nouns.is_known(word.noun)):
        if word.noun and not _is_nominal(after):
            return is_opened  # "the ground", "the shot"
        if word.verb == "have" or word.text == "wearing":
            return False
        # Before a noun it describes ("the moving car"), unless the phrase has ended ("in red").
        if last.text in lex.SIDES and not is_subject:
            return False  # "on the right stood a dog"
        leads_on = _is_nominal(after) or after.text in ("and", "one") or (after.is_ing and not body)
        return leads_on and (is_opened or not body or after.noun in _ING_COMPOUNDS)
    if body and word.verb in lex.VERBS and word.is_plural and not nouns.is_known(word.noun):
        return after is END and word.verb not in lex.TRAVEL  # "the biggest walks away"
    if last.text in lex.SIDES and not is_subject:  # "to the left slowly"
        return (
            word.text in lex.SIDES
            or word.text in lex.PLACE_WORDS
            or word.text in ("speed", "pace")
            or (_is_nominal(word) and word.verb not in lex.VERBS and word.text not in lex.STILL)
        )
    return bool(word.noun or word.adjective or (word.adverb and (is_opened or not body)))


def _extends_noun(head: Word, word: Word, after: Word, is_subject: bool) -> bool:
    """Whether `word` makes a compound with the noun before it, or begins what is said of it."""
    if nouns.is_known(f"{head.text} {word.noun}"):
        return True
    if head.noun == "one" or word.text in lex.NUMBERS or word.text == "number":
        return False
    if nouns.is_person(head.noun) and word.noun in nouns.ATTIRE:  # "man hat"
        return False
    if word.text.isdecimal():
        return head.text == "number"
    acts = nouns.is_mover(head.noun) or head.noun == "other"
    if _describes(word) or not word.noun:
        # "baby blue car", "long haired dog", "red top", but not "dog left" or "person wearing hats"
        if word.text in ("top", "light") and not acts:
            return not head.is_plural
        if word.is_ing:
            return not acts and after.noun in _ING_COMPOUNDS
        return (
            bool(head.adjective or head.text == "baby") and _is_nominal(word) and not word.is_past
        )
    if (word.adverb or (word.adjective and acts)) and not nouns.is_known(word.noun):
        return False
    if not word.verb:
        return not head.is_plural or nouns.is_known(word.noun)
    if word.is_past or (word.is_ing and acts):
        return False
    if nouns.is_known(word.noun):
        return not (acts and word.verb in lex.VERBS and word.noun not in nouns.PARTS)
    if word.text != word.verb:  # "dog barks" against "graffiti letters"
        acts &= is_subject or after is not END  # "throwing dog snacks"
        return not (acts or word.verb in lex.VERBS or after.text in lex.DETERMINERS)
    bare_verb = acts and word.verb in lex.VERBS and after is not END  # "dog walk left"
    return not (head.is_plural or bare_verb or head.noun in nouns.SAME_IN_PLURAL)
