"""Rewrites the notes that people type ("blue shirt far left") as phrases that the grammar knows."""

from earmark.language import lexicon as lex
from earmark.language import nouns
from earmark.language.phrases import LONGEST, NounPhrase, read_phrase
from earmark.language.words import END, Word, look_up

_PLACES = {*lex.SIDES, "front", "back", "rear", "frontmost"} - {"distance", "lower", "higher"}
_ROUND_A_PLACE = lex.vocabulary("side corner edge half far very lower row")
_HAIR = {"blonde": "blond", "blond": "blond", "brunette": "brown", "redhead": "red"}


def as_a_phrase(words: list[Word]) -> list[Word]:
    words = _subject_first(_without_request(words))
    return _with_links(_with_relative(_wearer_first(words)))


def _say(text: str) -> list[Word]:
    return [look_up(word) for word in text.split()]


def _without_request(words: list[Word]) -> list[Word]:
    """Drop "please find" and "show me", but not the noun of "the track" or "mask on the floor"."""
    at = next((n for n, word in enumerate(words) if word.text not in lex.REQUESTS), len(words))
    if at and words[at - 1].text == "on" and words[0].text != "click":
        at -= 1
    after = words[at] if at < len(words) else END
    if at and words[at - 1].noun and after.text not in {*lex.DETERMINERS, *lex.NUMBERS}:
        at -= not (words[at - 1].text in lex.COMMANDS and (after.noun or after.adjective))
    return words[at:] or words


def _subject_first(words: list[Word]) -> list[Word]:
    """Move an opening that names no thing to the end: "walking left, the cat", "far right, boy"."""
    first, opening = words[0], read_phrase(words, 0, is_subject=True)
    is_aside = first.text in lex.PREPOSITIONS | lex.JOINERS or first.is_ing
    if not is_aside and (_names_a_thing(opening) or first.text in ("the", "a", "an")):
        return words
    for at, word in enumerate(words[:-1]):
        if word.text != ",":
            continue
        has_article = words[at + 1].text in ("the", "a", "an", "this", *lex.NUMBERS)
        if (is_aside and has_article) or _names_a_thing(read_phrase(words, at + 1, True)):
            return [*words[at + 1 :], word, *words[:at]]
    return words


def _names_a_thing(phrase: NounPhrase | None) -> bool:
    return bool(phrase and (nouns.is_known(phrase.head.noun) or nouns.kinds(phrase.noun)))


def _wearer_first(words: list[Word]) -> list[Word]:
    """ "Blue shirt", "blue shirt boy" and "the blonde" are people; "the blue shirt" is a shirt."""
    if not (phrase := read_phrase(words, 0, is_subject=True)) or phrase.owner:
        return words
    said, rest = list(phrase.words), words[len(phrase.words) :]
    placed = [w for w in phrase.modifiers if w.text in {*_PLACES, *lex.ORDINALS, "far"} - {"top"}]
    is_person = nouns.is_person(phrase.head.noun)
    hair = next((word for word in said if word.text.removesuffix("s") in _HAIR), None)
    if hair and (is_person or hair is said[-1]):
        wearer = [] if is_person else _say("people" if hair.text.endswith("s") else "person")
        colour = _HAIR[hair.text.removesuffix("s")]
        return [*(w for w in said if w is not hair), *wearer, *_say(f"with {colour} hair"), *rest]
    worn = [at for at, word in enumerate(said) if word.noun in nouns.ATTIRE]
    if not worn or (nouns.is_known(phrase.noun) and " " in phrase.noun):
        return words
    articles = [word for word in said if word.text in phrase.determiners]
    attire = [word for word in said[: worn[-1] + 1] if word not in (*placed, *articles)]
    if is_person:
        return [*articles, *placed, *said[worn[-1] + 1 :], *_say("with"), *attire, *rest]
    is_bare = not (articles or phrase.count or phrase.head.is_plural)
    if is_bare and said[worn[-1]] is phrase.head and (phrase.modifiers or rest):
        return [*placed, *_say("person with"), *attire, *rest]
    return words


def _with_relative(words: list[Word]) -> list[Word]:
    """ "The chair the boy is sitting on" has lost its "that"."""
    ends_in_verb = any(word.is_ing for word in words[-2:]) and not words[-1].noun
    if not ends_in_verb or not any(word.text in ("is", "are") for word in words[-3:]):
        return words
    for at, word in enumerate(words[1:LONGEST], 1):
        if word.text in lex.PREPOSITIONS | lex.RELATIVES:
            break
        follows_a_noun = words[at - 1].noun and not words[at - 1].adjective
        if follows_a_noun and (word.text == "the" or nouns.is_person(word.noun)):
            return [*words[:at], *_say("that"), *words[at:]]
    return words


def _with_links(words: list[Word]) -> list[Word]:
    """ "Woman right" and "bag bottom left" are places, unless something is said to travel."""
    linked: list[Word] = []
    has_noun = False
    for at, word in enumerate(words):
        is_inflected = word.text not in (word.verb, "left")
        if is_inflected and word.verb in lex.TRAVEL | lex.TURNING | lex.FACING:
            return [*linked, *words[at:]]
        before = linked[-1] if linked else END
        is_named = bool(before.noun) and before.text not in _PLACES | _ROUND_A_PLACE
        is_named &= not (before.adjective or before.verb) or nouns.is_known(before.noun)
        has_noun |= is_named
        if (is_named or (has_noun and before.text == ",")) and _is_place(words, at):
            linked += _say("on the")
        linked.append(word)
    return linked


def _is_place(words: list[Word], at: int) -> bool:
    run = []
    for word in words[at : at + LONGEST]:
        if word.text not in _PLACES | _ROUND_A_PLACE:
            break
        run.append(word.text)
    after = words[at + len(run)] if at + len(run) < len(words) else END
    before = {word.text for word in words[max(at - 3, 0) : at]}
    if _PLACES.isdisjoint(run) or (run == ["top"] and before & {"in", "wearing"}):
        return False
    if run == ["back"] and words[at - 2].text in lex.POSSESSIVES:  # "with its ears back"
        return False
    if run == ["left"] and words[0].text == "the" and after.text in ("on", "in", "by", "behind"):
        return False  # "the bag left on the table"
    if run[-1] in ("nearest", "closest", "farthest", "furthest", "nearer", "closer"):
        return False  # "nearest the door"
    return after.text in {"", ",", *lex.PREPOSITIONS} - {"to"} or after.is_ing
