"""Mends a word that no dictionary has, if it is one slip away from a word that earmark knows."""

from difflib import get_close_matches
from functools import cache, lru_cache

from earmark.language import lexicon as lex
from earmark.language import nouns

_SHORTHAND = {"r": "right", "rt": "right", "l": "left", "lt": "left", "frt": "front", "w": "with"}
_SHORTHAND |= {"mid": "middle", "bot": "bottom", "btm": "bottom", "blk": "black", "wht": "white"}
_SHORTHAND |= {"nxt": "next", "pic": "picture", "photo": "picture", "ppl": "people"}
_ALIKE = 0.8  # difflib's ratio: one wrong letter in five, or one missing from three
_SHORTEST, _LONGEST = 3, 20


@lru_cache(maxsize=4096)
def mend(word: str) -> tuple[str, ...]:
    """One word, or two that were run together."""
    if word in _SHORTHAND:
        return (_SHORTHAND[word],)
    if not (word[0].isalpha() and _SHORTEST <= len(word) <= _LONGEST) or is_spelled(word):
        return (word,)
    known = _known()
    if word[:-1] in known and word.endswith("s"):
        return (word,)
    swaps = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
    if swapped := next((swap for swap in swaps if swap in known), None):
        return (swapped,)
    for halves in ((word[:n], word[n:]) for n in range(2, len(word) - 2)):
        if all(half in known for half in halves):  # "rightside", but a "seahorse" is no horse
            is_phrase = halves[0] in {*lex.SIDES, *lex.LINE_ENDS, *lex.COLOUR_OF, "on", "in"}
            if is_phrase or nouns.is_known(" ".join(halves)):
                return halves
    cut_short = [name for name in known if name.startswith(word) and nouns.is_known(name)]
    least = _ALIKE + 0.02 * (len(word) < 7)  # short words are often one letter apart
    close = get_close_matches(word, [name for name in known if name[0] == word[0]], 1, least)
    return (close[0] if close else cut_short[0] if len(cut_short) == 1 else word,)


def is_spelled(word: str) -> bool:
    from lemminflect import getAllLemmas  # its dictionary takes a tenth of a second to load

    return word in _known() or bool(getAllLemmas(word))


@cache
def _known() -> frozenset[str]:
    classes = (words for words in vars(lex).values() if isinstance(words, frozenset | dict))
    single = (word for name in nouns.names() for word in name.split())
    return frozenset({*single, "people", "men", "women", "children"}.union(*classes))
