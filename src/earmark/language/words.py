"""Text to words, each with the parts of speech that it could be."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from earmark.language import lexicon as lex
from earmark.language import nouns
from earmark.language.idioms import join_idioms
from earmark.language.spelling import mend

_TOKEN = re.compile(r"'s\b|#[^\W_]+(?:-[^\W_]+)*|[^\W_]+|,")  # "#7" is what is written on a thing
_LIST_MARK = re.compile(r"^\s*(?:\(?(?:\d{1,3}|[a-z])[.):]|[-*\N{BULLET}])\s+(?=\S)")
_WRITTEN = re.compile(
    r"(?:(?:that|which) )?(?:says?|saying|reads?|reading|marked|labell?ed|with(?: the \w+)?) "
    r"[\"\N{LEFT DOUBLE QUOTATION MARK}]([^\W_][\w ]{0,39})[\"\N{RIGHT DOUBLE QUOTATION MARK}]"
    r"(?: (?:written )?on it)?"
)
_NUMBERED = re.compile(
    r"(?:\b(?:with|wearing|in) (?:the |a )?)?"
    r"(?:\b(?:number|numbered|labell?ed)(?: as)? |\bno\. ?|# ?)"
    rf"(\d{{1,4}}|{'|'.join(lex.NUMBERS)})\b|^(\d{{1,4}})$"
)
_CONTRACTIONS = {"can't": "can not", "won't": "will not", "n't": " not", "'re": " are", "'d": ""}
_NUMERALS = {str(n): word for word, n in lex.NUMBERS.items()}
_NUMERALS |= {"1st": "first", "2nd": "second", "3rd": "third"}
_NUMERALS |= {f"{n}th": word for word, n in lex.ORDINALS.items() if n > 3}
_IRREGULAR = {"people": "person", "folks": "person", "passersby": "passerby", "leaves": "leaf"}
_IRREGULAR |= {"cattle": "cow", "others": "other", "ones": "one", "graffiti": "graffiti"}
_CLOSED = lex.DETERMINERS | lex.PRONOUNS | lex.RELATIVES | lex.AUXILIARIES | lex.NEGATIONS
_CLOSED |= lex.JOINERS | lex.LATER | lex.PREPOSITIONS | lex.EXCEPTING


@dataclass(frozen=True)
class Word:
    """`noun`, `verb` and `adjective` hold its base form as each, or "" if it cannot be one."""

    text: str
    noun: str = ""
    verb: str = ""
    adjective: str = ""
    adverb: bool = False

    @property
    def is_plural(self) -> bool:
        return bool(self.noun) and self.noun != self.text

    @property
    def is_ing(self) -> bool:
        return self.verb not in ("", self.text) and self.text.endswith("ing")

    @property
    def is_past(self) -> bool:
        return self.verb not in ("", self.text) and not self.text.endswith(("ing", "s"))

    @property
    def is_compared(self) -> bool:
        return self.adjective not in ("", self.text)


_PLAINER = {
    r"^\W*whoever\b": "the person who",
    r"\btwo[- ]wheeler": "bike",  # not a count
    r"^(?:him|he)\b": "the man",
    r"^(?:she\b|her(?= in\b| on\b| with\b|$))": "the woman",
    r"\basleep\b": "sleeping",
}
_EMPHASISED = lex.vocabulary("beside behind next-to in-front-of above below under underneath")
END = Word("")


def read(text: str) -> list[Word]:
    text = (
        unicodedata.normalize("NFKC", text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )
    text = _WRITTEN.sub(lambda m: "#" + "-".join(m[1].split()), _LIST_MARK.sub("", text).strip())
    text = _NUMBERED.sub(lambda m: f"#{lex.NUMBERS.get(m[1], m[1]) or m[2]}", text)
    for short, full in _CONTRACTIONS.items():
        text = text.replace(short, full)
    text = re.sub(r"\b(is|are|was|does|do|did|has)nt\b", r"\1 not", text.replace("&", " and "))
    for wording, plain in _PLAINER.items():
        text = re.sub(wording, plain, text)
    tokens = _TOKEN.findall(re.sub(r"[.;:!?()\n\N{EM DASH}]| -+ ?|--", ",", text))
    tokens = [token for token, _ in groupby(mended for token in tokens for mended in mend(token))]
    words = [look_up(token) for token in join_idioms(_mend_homophones(tokens))]
    while words and words[-1].text == ",":
        words.pop()
    trios = zip([END, *words], words, [*words[1:], END], strict=False)
    return [_in_context(*trio) for trio in trios]


def _in_context(before: Word, word: Word, after: Word) -> Word:
    """A few grammar words also name or describe things: "a trash can", "the round table"."""
    is_auxiliary = after.verb == after.text != "" or after.text in {*lex.PRONOUNS, "not", "be"}
    if word.text == "can" and not is_auxiliary:
        return Word("can", noun="can")
    is_placed = before.text in ("the", "on", "to", "far", *lex.SIDES)
    if word.text == "right" and after.text in _EMPHASISED and not is_placed:
        return look_up("just")  # "right beside the bowl"
    if word.text in ("round", "near", "opposite") and before.text in ("the", "a"):
        return Word(word.text, adjective=word.text)
    return word


@lru_cache(maxsize=4096)
def look_up(text: str) -> Word:
    from lemminflect import getAllLemmas  # its dictionary takes a tenth of a second to load

    if text in _CLOSED:
        return Word(text)
    if text.startswith("#"):
        return Word(text, adjective=text)
    if text in lex.HEADING_WORDS or text in (
        "back-and-forth",
        "initially",
        "variously",
        "offscreen",
    ):
        return Word(text, adjective=text, adverb=True)
    found = {part: lemmas[0] for part, lemmas in getAllLemmas(text).items()}
    if text.endswith("ing") and "VERB" in found and not nouns.is_known(text):
        found.pop("NOUN", None)
    found = found or _guess(text)
    noun = _IRREGULAR.get(text, found.get("NOUN", ""))
    if nouns.is_known(text) and (not noun or text in nouns.ALWAYS_PLURAL):
        noun = text
    elif not noun and nouns.is_known(text.removesuffix("s")):
        noun = text.removesuffix("s")
    adjective = found.get("ADJ", "")
    is_side = text in lex.SIDES and not noun
    if text in lex.COLOUR_OF or text in lex.ORDINALS or text in lex.STILL or is_side:
        adjective = adjective or text
    if len(text) > 7 and text.endswith(("able", "ible")) and not nouns.is_known(text):
        adjective = text
    verb = "" if text in _IRREGULAR and text != "leaves" else found.get("VERB", "")
    return Word(
        text, noun, {"has": "have", "had": "have"}.get(text, verb), adjective, "ADV" in found
    )


def _guess(text: str) -> dict[str, str]:
    """The part of speech of a word that the dictionary lacks, from its ending."""
    if nouns.is_known(text) or len(text) < 4:
        return {"NOUN": text}
    if text.endswith(("ing", "ed")):
        stem = text.removesuffix("ing").removesuffix("ed")
        return {"VERB": next((v for v in (stem + "e", stem[:-1]) if v in lex.VERBS), stem)}
    if text.endswith("ly"):
        return {"ADV": text}
    if text.endswith(("most", "less", "ful", "ish", "ous", "able", "ible")):
        return {"ADJ": text}
    return {"NOUN": re.sub(r"(?<=[cs]h)es$|(?<![sui])s$", "", text)}


def _mend_homophones(tokens: list[str]) -> list[str]:
    """Undo the spellings that speech recognition confuses, where grammar leaves no doubt."""
    mended: list[str] = []
    for n, token in enumerate(tokens):
        before = mended[-1] if mended else ""
        after = tokens[n + 1] if n + 1 < len(tokens) else ""
        token = token if before == "number" else _NUMERALS.get(token, token)
        moving = bool(before) and look_up(before).verb in lex.TRAVEL
        opens_phrase = before in ("", "the") and any(
            look_up(word).is_plural or word in nouns.SAME_IN_PLURAL
            for word in tokens[n + 1 : n + 4]
        )
        names_a_thing = any(nouns.is_known(look_up(word).noun) for word in tokens[n + 2 : n + 4])
        if token in ("to", "too", "for") and opens_phrase and after not in lex.DETERMINERS:
            token = "four" if token == "for" else "two"
        elif token in ("two", "too") and (
            after == "the" or (after in ("left", "right") and (moving or before in lex.SIDES))
        ):
            token = "to"
        elif token in ("write", "rite", "wright") and (moving or before in ("the", "to", "then")):
            token = "right"
        elif token == "stationery" and after not in ("", ",") and after not in lex.PREPOSITIONS:
            token = "stationary"
        elif token == "it" and after == "'s" and before in ("and", "with") and names_a_thing:
            token = "its"
        elif token == "'s" and before == "its":
            continue
        mended.append(token)
    return mended


def spell(words: list[Word] | tuple[Word, ...]) -> str:
    text = " ".join(word.text for word in words).strip(", ")
    return text.replace("-", " ").replace("#", "").replace(" 's", "'s").replace(" ,", ",")


def participle(verb: Word) -> str:
    from lemminflect import getInflection

    return verb.text if verb.is_ing else next(iter(getInflection(verb.verb, "VBG")), verb.text)
