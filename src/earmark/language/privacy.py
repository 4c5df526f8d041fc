"""Faces and number plates: which sentences name them, and which ask for every one."""

from dataclasses import replace

from earmark.core.query import Link, Query
from earmark.language import nouns
from earmark.language.lexicon import vocabulary

FACE, PLATE = "face", "license plate"
_PEOPLE = vocabulary("""
    person human everyone everybody individual bystander passerby pedestrian crowd head
""")
_OWNING = (Link.IN, Link.ON, Link.NEAR)


def private_kind(query: Query) -> str | None:
    """FACE or PLATE. A dog's face is neither, and nor is a plate that may be for dinner."""
    noun = query.subject.noun
    owners = [r.landmark.subject.noun for r in query.relations if r.link in _OWNING]
    if noun in (FACE, "human face", "person face"):
        animals = [r for r in query.relations if r.link == Link.IN and _is_no_person(r.landmark)]
        return None if animals else FACE
    rest, _, head = noun.rpartition(" ")
    is_on_vehicle = head == "plate" and any(map(_is_vehicle, (rest, *owners)))
    return PLATE if is_on_vehicle or PLATE in (noun, *nouns.kinds(noun)) else None


def is_whole_class(branch: Query) -> bool:
    """Whether it asks for all things of a kind, and so for no particular one."""
    thing = branch.subject
    is_bare = Query(branch.text, thing) == replace(branch, also=(), without=())
    return is_bare and thing.plural and not (thing.count or thing.colours)


def promised(query: Query) -> set[str]:
    """The kinds of which a blur for this sentence must leave none, its exceptions aside."""
    whole = filter(is_whole_class, query.branches)
    implied = dict.fromkeys(_PEOPLE, FACE) | {"plate": PLATE}
    kinds = (private_kind(branch) or implied.get(branch.subject.noun) for branch in whole)
    return {kind for kind in kinds if kind}


def as_meant(query: Query, has_article: bool) -> Query:
    """Beside faces, plates are number plates. "Everyone's face" and a bare "face" are all faces."""
    kinds = {private_kind(branch) for branch in query.branches}

    def meant(branch: Query) -> Query:
        thing = branch.subject
        if thing.noun == "plate" and FACE in kinds:
            thing = replace(thing, noun=PLATE, phrase=thing.phrase.replace("plate", PLATE))
        if not (kind := private_kind(replace(branch, subject=thing))):
            return branch
        own = tuple(r for r in branch.relations if not _owns_all(r.landmark, r.link, kind))
        if kind == PLATE and own != branch.relations:
            thing = replace(thing, noun=PLATE, phrase=PLATE)
        every = replace(branch, subject=replace(thing, plural=True), relations=own)
        is_every = own != branch.relations or not has_article
        return every if is_every and is_whole_class(every) else replace(branch, subject=thing)

    first, *others = map(meant, query.branches)
    return replace(first, also=tuple(others))


def _owns_all(landmark: Query, link: Link, kind: str) -> bool:
    noun = landmark.subject.noun
    is_all = noun in _PEOPLE if kind == FACE else noun in ("car", "vehicle")
    return link in _OWNING and is_all and is_whole_class(landmark) and not landmark.without


def _is_no_person(query: Query) -> bool:
    noun = query.subject.noun
    return nouns.is_known(noun) and not nouns.is_person(noun) and not _is_vehicle(noun)


def _is_vehicle(noun: str) -> bool:
    return "vehicle" in (noun, *nouns.kinds(noun))
