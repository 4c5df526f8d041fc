"""Words of position, size and order, as constraints that choose among look-alikes."""

from collections.abc import Sequence
from dataclasses import replace

from earmark.core.query import Constraint, Kind
from earmark.language import lexicon as lex
from earmark.language import nouns
from earmark.language.clauses import Part
from earmark.language.phrases import NounPhrase
from earmark.language.words import Word

_PLACE_TERMS = {*lex.SIDES, *lex.LINE_ENDS, *lex.ORDINALS, *lex.HEADING_WORDS, *lex.PLACE_WORDS}
_PLACE_TERMS |= (
    lex.FILLERS | lex.PICTURE | lex.vocabulary("extreme opposite other same and motion row")
)
_DEPTH_TOO = lex.vocabulary("front back rear frontmost backmost rearmost")
_AFTER_A_PLACE = lex.vocabulary("hand side place placed ranked row corner edge")  # "left hand car"


def is_place(part: Part) -> bool:
    """Whether it names only a place, as "the far left side" does and "its left leg" does not."""
    if part.phrase is None or not part.terms or part.phrase.owner:
        return False
    own = part.phrase.determiners & lex.POSSESSIVES and "way" not in part.terms
    is_hand = part.noun == "hand" and part.link not in ("on", "to")
    terms = part.terms[:-1] if part.link == "as" else part.terms  # "as the fourth one"
    if own or is_hand or terms == ["other"]:
        return False
    return is_only_a_place(terms)


def is_only_a_place(terms: Sequence[str]) -> bool:
    return _PLACE_TERMS.issuperset(terms)


def sides(terms: Sequence[str]) -> list[str]:
    return [side for term in terms if (side := lex.SIDES.get(term))]


def place(terms: Sequence[str], in_a_group: bool = False) -> list[Constraint]:
    """ "Upper left", "second", "second last", "front"."""
    rank = next((lex.ORDINALS[term] for term in terms if term in lex.ORDINALS), None)
    if found := sides(terms):
        if in_a_group and found == ["middle"]:
            return [Constraint(Kind.ORDER, "middle")]
        depth = place([term for term in terms if term in _DEPTH_TOO])  # "front left"
        return [Constraint(Kind.POSITION, side, rank=rank or 1) for side in found] + depth
    end = next((lex.LINE_ENDS[term] for term in terms if term in lex.LINE_ENDS), None)
    or_depth = not _DEPTH_TOO.isdisjoint(terms) and not in_a_group
    order = Constraint(Kind.ORDER, end or "front", rank=rank or 1, or_depth=or_depth)
    return [order] if end or rank else []


def behind(part: Part) -> Constraint:
    """Behind the leader is second, and behind the third is fourth."""
    ahead = [lex.ORDINALS[term] for term in part.terms if term in lex.ORDINALS]
    if ahead or {"leader", "leading", "lead", "frontmost"} & set(part.terms):
        return Constraint(Kind.ORDER, "front", rank=max(ahead, default=1) + 1)
    return Constraint(Kind.ORDER, "following", or_depth=part.link == "behind")


def compared(word: Word, emphatic: bool = False) -> Constraint | None:
    """ "Biggest" picks one out; "big" may only describe it."""
    base = word.adjective or word.text
    soft = not (word.is_compared or emphatic)
    if base in lex.SIZES:
        return Constraint(Kind.SIZE, lex.SIZES[base], soft=soft)
    if base in lex.SPEEDS and base not in ("high", "low"):
        return Constraint(Kind.SPEED, lex.SPEEDS[base], soft=soft)
    return None


def of_modifiers(phrase: NounPhrase) -> tuple[list[Constraint], list[Word]]:
    """The constraints before a noun, and the words that say nothing of its looks."""
    found: list[Constraint] = []
    used: list[Word] = []
    placed: list[str] = []
    name = phrase.noun.split()
    terms = phrase.terms
    heads = any(word.is_ing and word.verb in lex.TRAVEL for word in phrase.modifiers[1:2])
    heads &= len(phrase.modifiers) > 1 and phrase.modifiers[0].text in ("left", "right")
    for word in phrase.modifiers:
        text, constraint = word.text, None
        if text in name and len(name) > 1 and nouns.is_known(phrase.noun):
            continue
        if text in lex.STILL | lex.PARKING or text == "still":
            constraint = Constraint(Kind.MOVING, negated=True)
        elif text in lex.HEADING_WORDS and "facing" not in terms:
            constraint = Constraint(Kind.DIRECTION, lex.HEADING_WORDS[text])
        elif text in ("left", "right") and (heads or "bound" in terms):
            constraint = Constraint(Kind.DIRECTION, text)
        elif text in ("moving", "mobile") and phrase.head.noun not in ("phone", "home"):
            constraint = Constraint(Kind.MOVING, negated="not" in terms)
        elif text in lex.SIDES or text in lex.LINE_ENDS or text in lex.ORDINALS:
            # A left hand is the person's left, wherever it is in the picture.
            is_own_side = phrase.head.noun in nouns.PARTS and not text.endswith("most")
            if not is_own_side and "facing" not in terms and text not in ("head", "tail", "end"):
                placed.append(text)
                used.append(word)
        elif text in ("not", "bound", "going", "next") or (placed and text in _AFTER_A_PLACE):
            used.append(word)
        else:
            constraint = compared(word, emphatic="most" in terms)
        if constraint:
            found.append(constraint)
            if not (constraint.soft and constraint.kind == Kind.SIZE):
                used.append(word)
    ranked = [n for n, c in enumerate(found) if c.kind in (Kind.SIZE, Kind.SPEED) and not c.soft]
    if ranked and len(placed) == 1 and placed[0] in lex.ORDINALS:  # "second largest"
        found[ranked[0]] = replace(found[ranked[0]], rank=lex.ORDINALS[placed.pop()])
    return found + place(placed), used
