"""The fixed words that a sentence competes against, so that no answer depends on other queries."""

from functools import lru_cache

import numpy as np

from earmark.language.lexicon import vocabulary
from earmark.language.nouns import is_known, is_person, kinds
from earmark.models.siglip import SIGLIP_SCALE, Siglip

# Everyday things, at the level where people name them.
_THINGS = """
    person dog cat horse cow sheep goat pig donkey camel deer bear elephant rhino hippo zebra
    giraffe lion tiger leopard wolf fox monkey kangaroo rabbit squirrel rat seal dolphin whale
    bird duck goose swan chicken pigeon seagull parrot eagle owl penguin flamingo ostrich peacock
    fish turtle lizard snake crocodile frog crab butterfly bee spider
    car truck bus motorcycle bicycle train airplane helicopter boat tractor drone cart stroller
    wheelchair skateboard surfboard snowboard skis parachute kite balloon umbrella flag tent
    sports-ball tennis-racket baseball-bat frisbee goal net backpack handbag suitcase helmet hat
    shoe glasses bottle cup bowl plate knife spoon pan box basket bucket book laptop cell-phone
    keyboard tv camera guitar clock lamp candle scissors teddy-bear doll robot chair couch bed
    dining-table bench shelf refrigerator oven sink toilet potted-plant flower apple banana
    carrot pizza cake sandwich bread traffic-light fire-hydrant sign street-lamp trash-can
    statue fountain ladder barrel rope hand wheel orange lemon strawberry grape tomato broccoli egg
    donut cookie fork vase jar tin-can pillow towel blanket mirror painting pen paper microphone
    drum piano hammer shovel broom traffic-cone tripod swing slide leaf mushroom hamster otter
    raccoon llama buffalo antelope jellyfish octopus snail ant
"""
_SCENERY = """
    tree bush grass rock log mountain sand snow water sky road floor wall fence gate pole door
    window stairs building bridge tower graffiti shadow
"""
_REGIONS = vocabulary("""
    sky cloud water sea ocean lake river pond pool grass lawn field meadow sand beach snow ice
    road street pavement sidewalk path floor ground dirt carpet wall ceiling mountain hill forest
""")
NOUNS = tuple(name.replace("-", " ") for name in (_THINGS + _SCENERY).split())
# Words that name a whole class, however they are qualified: "furry creature", "farm vehicle".
_GENERAL = dict.fromkeys(["animal", "creature", "beast", "mammal", "pet", "cub"], "animal")
_GENERAL |= {name: name for name in ("vehicle", "furniture", "fruit", "food")}
_GENERAL |= {"fowl": "bird", "waterfowl": "bird"}
_WORN = ("helmet", "hat", "backpack", "handbag", "glasses", "shoe", "hand")
# A duck is no swan, but small models cannot tell a puppy from a dog, or a taxi from a car.
_TOO_BROAD = ("bird", "fish")
_NEAR_SYNONYMS = 3

DECOYS = tuple(
    f"a photo of {sentence}"
    for sentence in (
        "a man walking",
        "a woman in a coat",
        "a child playing",
        "a person riding a bicycle",
        "a dog running",
        "a cat sleeping",
        "a horse grazing",
        "a cow in a field",
        "a wild animal eating",
        "a bird flying",
        "a fish swimming",
        "a car driving",
        "a parked truck",
        "a train at a station",
        "a boat on the water",
        "an airplane taking off",
        "a ball rolling",
        "a cup on a table",
        "a wooden chair",
        "a bag on the floor",
        "a green tree",
        "a large rock",
        "a sign on a wall",
        "a building",
    )
)


def a(phrase: str) -> str:
    return f"{'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"


def photo_of(phrase: str) -> str:
    return f"a photo of {a(phrase or 'thing')}"


PHOTOS = tuple(map(photo_of, NOUNS))


def names_a_thing(noun: str) -> bool:
    return is_known(noun) or bool(kinds(noun)) or noun.rpartition(" ")[2] in NOUNS


def is_region(noun: str) -> bool:
    """Whether it has no shape of its own, so that a detector draws no box round it."""
    return noun.rpartition(" ")[2] in _REGIONS


def counts_as(name: str, noun: str) -> bool:
    """Whether something that a model calls `name` may be what a person calls `noun`."""
    return not noun or name == noun or noun in kinds(name) or name in kinds(noun)


def basic_kinds(noun: str) -> list[str]:
    """The nouns of `NOUNS` that stand in for a more particular one: boat, for a canoe."""
    if not noun or noun in NOUNS:
        return []
    return [name for name in kinds(noun) if name in NOUNS and name not in _TOO_BROAD]


@lru_cache(1024)
def relatives(noun: str) -> tuple[np.ndarray, np.ndarray]:
    """Which of `NOUNS` speak for this noun, and which against it. Some do neither."""
    if not noun:  # "the one moving left" is anything but scenery
        scenery = np.isin(NOUNS, _SCENERY.split())
        return ~scenery, scenery
    head = _GENERAL.get(noun.split()[-1], noun)
    narrower = np.array([name == noun or head in kinds(name) for name in NOUNS])
    if noun not in NOUNS:  # a traffic cone is a cone, but a teddy bear is no bear
        narrower |= np.char.endswith(NOUNS, f" {noun}")
    broader = np.isin(NOUNS, [*kinds(noun), *noun.split()[-1:]])
    same = narrower if narrower.any() else broader & ~np.isin(NOUNS, _TOO_BROAD)
    worn = np.isin(NOUNS, _WORN) & is_person(noun)
    # A "lamp post" is no less one for looking like a "street lamp".
    reworded = [not set(noun.split()).isdisjoint(name.split()) for name in NOUNS]
    return same, ~(same | broader | worn | (np.array(reworded) & (" " in noun)))


def rivals_of(embedder: Siglip, noun: str) -> np.ndarray:
    same, rivals = relatives(noun)
    if not noun or same.any() or kinds(noun):
        return rivals
    # An unknown word may be another name for the nouns nearest to it: mural, graffiti.
    nearness = embedder.embed_bank(PHOTOS) @ embedder.embed_text(photo_of(noun))
    return rivals & (nearness < np.sort(nearness)[-_NEAR_SYNONYMS])


def pictured_margins(embedder: Siglip, portrait: np.ndarray, noun: str) -> np.ndarray:
    """By how many logits each of `NOUNS`, and last the noun itself, beats the noun's best rival."""
    texts = np.vstack([embedder.embed_bank(PHOTOS), embedder.embed_text(photo_of(noun))])
    logits = SIGLIP_SCALE * texts @ portrait
    logits[-1] = logits[np.append(relatives(noun)[0], True)].max()
    return logits - logits[:-1][rivals_of(embedder, noun)].max(initial=logits.min())
