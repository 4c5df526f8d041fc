"""Phrases that act as one word, or that the grammar knows in a plainer form."""

_ONE_WORD = """
    in front of, ahead of, next to, on top of, out of, away from, close to, closer to, closest to,
    farthest from, along with, no longer, instead of, rather than, u turn, t shirt, runner up
"""
_PLAINER = {
    "and": "as well as, plus, including",
    "along-with": "together with",
    "except": "other than, apart from, excluding, except for, but not, aside from, not including",
    "everyone except": "everyone but, everybody but",
    "everyone": "anyone, anybody",
    "every face": "any face",
    "all except": "all but",
    "others": "each other, one another",
    "every": "each and every",
    "six": "half a dozen",
    "can not": "cannot",
    "passerby": "passer by",
    "passersby": "passers by",
    # Places
    "closest-to": "nearest to",
    "closest-to the": "nearest the, closest the",
    "closer-to": "nearer to",
    "farthest-from": "furthest from, farthest away from, furthest away from",
    "away-from": "farther from, further from, far from",
    "faraway": "far away, far off",
    "offscreen": "off screen, off camera",
    "between": "in between",
    "in front": "out in front, up front",
    "frontmost": "front most",
    "in-front-of": "infront of",
    "second last": "second to last, next to last, last but one",
    "vest": "tank top, tanktop, crop top",
    "far": "all the way",
    "cropped": "cut off, cut out of the picture, cut out of picture, cutoff",
    "left side": "left hand side",
    "right side": "right hand side",
    "left corner": "left hand corner",
    "right corner": "right hand corner",
    "leftmost": "left most",
    "rightmost": "right most",
    "in place": "where it is, where it was, where they are, where he is, where she is",
    # Ways
    "to": "over to, off to, across to",
    "off": "off of",
    "toward": "in the direction of",
    "the rightward": "the left to right",
    "the leftward": "the right to left",
    "from left to right": "from the left to right",
    "from right to left": "from the right to left",
    "back-and-forth": """
        back and forth, to and fro, side to side, left and right, right and left,
        one way and then the other, one way then the other
    """,
    "variously": "up and down, in and out, here and there, side by side, one after another",
    "going": "on its way, on his way, on her way, on their way",
    "in motion": "underway, under way",
    "nonmoving": "non moving",
    # Times
    "then": "after that, after which, only to, ends up, ending up, ended up",
    "initially": "at first, first of all, to begin with",
    "continues": "carries on, carry on, carrying on, keeps on, goes on",
    "starts moving": "gets going, gets moving, getting going",
    "later": ", ".join(
        ["later on, after a while, after a pause, after a delay, after a moment, at some point"]
        + [
            f"{point} through{what}"
            for point in ("partway", "part way", "halfway", "midway")
            for what in ("", " the video", " the clip")
        ]
    ),
}

IDIOMS = {tuple(phrase.split()): ["-".join(phrase.split())] for phrase in _ONE_WORD.split(",")}
IDIOMS |= {
    tuple(phrase.split()): plain.split()
    for plain, phrases in _PLAINER.items()
    for phrase in phrases.split(",")
}
_LONGEST = max(map(len, IDIOMS))


def join_idioms(tokens: list[str]) -> list[str]:
    joined: list[str] = []
    at = 0
    while at < len(tokens):
        phrases = (tuple(tokens[at : at + length]) for length in range(_LONGEST, 0, -1))
        phrase = next((phrase for phrase in phrases if phrase in IDIOMS), (tokens[at],))
        joined += IDIOMS.get(phrase, phrase)
        at += len(phrase)
    return joined
