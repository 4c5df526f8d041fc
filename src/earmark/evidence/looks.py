"""Colours, clothes and other looks, each against fixed contrasts: red against other colours."""

from collections.abc import Iterator

import numpy as np

from earmark.core.choice import Evidence
from earmark.core.query import Detail
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject
from earmark.language import COLOURS
from earmark.language.description import in_words
from earmark.language.lexicon import COLOUR_OF, SHADES, SIZES, vocabulary

_USUAL_SHARE = 0.1  # of an object's pixels, for a colour that it is named by
# Which quarters of a standing figure, from the top, show a thing.
_BANDS = dict.fromkeys(vocabulary("hat cap helmet hair beanie hood head visor"), slice(0, 1))
_BANDS |= dict.fromkeys(vocabulary("pants trousers jeans shorts skirt leggings shoe"), slice(2, 4))
_TORSO, _WHOLE = slice(0, 3), slice(0, 4)
_MARKINGS = vocabulary("patch spot stripe marking pattern")
_ATTIRE = ("a hat", "glasses", "a jacket", "a shirt", "long hair", "a bag", "shorts", "stripes")
_QUALITIES = ("old", "young", "large", "small", "striped", "plain", "blurry", "dark", "bright")


def looks(subject: Subject) -> Iterator[Evidence]:
    thing, noun = subject.query.subject, subject.noun
    if thing.colours:
        # A "white man" may be white, or wear it.
        source = "tone" if noun == "person" else "colour"
        # "A white dog with black patches" is a black and white dog.
        marked = (
            d.thing for d in subject.query.details if d.thing.noun in _MARKINGS and not d.negated
        )
        colours = tuple(dict.fromkeys(c for each in (thing, *marked) for c in each.colours))
        yield _coloured(subject, source, " and ".join(thing.colours), colours, f"{{}} {noun}")
    ignored = {*thing.noun.split(), *COLOUR_OF, *SIZES, "and", "object"}
    ignored |= SHADES if thing.colours else set()
    if qualities := " ".join(word for word in thing.phrase.split() if word not in ignored):
        others = [f"{quality} {noun}" for quality in _QUALITIES]
        yield _contrasted(subject, "quality", qualities, f"{qualities} {noun}", others)
    for detail in subject.query.details:
        yield _detail(subject, detail)


def _detail(subject: Subject, detail: Detail) -> Evidence:
    noun, thing, words = subject.noun, detail.thing, in_words(detail)
    if not detail.link:
        return _coloured(subject, "colour", words, thing.colours, f"{{}} {noun}", detail)
    if thing.colours and thing.noun not in (
        "hair",
        "ponytail",
        "beard",
    ):  # hair has colours of its own
        pattern = f"{noun} {detail.link} {{}} {thing.noun}"
        return _coloured(subject, "worn colour", words, thing.colours, pattern, detail)
    others = [f"{noun} with {attire}" for attire in _ATTIRE]
    return _contrasted(
        subject, "worn", words, f"{noun} with {thing.phrase}", others, detail.negated
    )


def _coloured(
    subject: Subject,
    source: str,
    words: str,
    colours: tuple[str, ...],
    pattern: str,
    detail: Detail | None = None,
) -> Evidence:
    """The pixels say whether the colour is there at all, and SigLIP whether it is on that thing."""
    bank, said = subject.bank(*map(pattern.format, COLOURS)), np.isin(COLOURS, colours)
    bands = _BANDS.get(detail.thing.noun, _TORSO) if detail and detail.link else _WHOLE
    # A red coat is no less red for being worn with blue jeans.
    named = (subject.query.subject, *(d.thing for d in subject.query.details if not d.negated))
    is_rival = ~said & ~np.isin(COLOURS, [colour for each in named for colour in each.colours])

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        shares, logits = thing.colours(bands), bank @ thing.portrait
        share = np.mean([np.log((shares[name] + 0.005) * len(colours)) for name in colours])
        return {
            "pixels": share - np.log(_USUAL_SHARE),
            "share": 4 * (sum(shares[name] for name in colours) - 2 * _USUAL_SHARE),
            "margin": np.clip(logits[said].max() - logits[is_rival].max(initial=-20), -6, 3) / 2,
            "centred": (logits[said].mean() - logits.mean()) / 2,
        }

    return Evidence(source, words, subject.measure(measure), bool(detail and detail.negated))


def _contrasted(
    subject: Subject, source: str, words: str, phrase: str, others: list[str], negated: bool = False
) -> Evidence:
    said, plain = subject.texts(phrase, subject.noun)
    usual = subject.bank(*others).mean(0)

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        return {
            "plain": (said - plain) @ thing.portrait / 2,
            "centred": (said - usual) @ thing.portrait / 2,
            "setting": (said - usual) @ thing.setting / 2,
        }

    return Evidence(source, words, subject.measure(measure), negated)
