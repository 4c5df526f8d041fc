"""All that a picture can show of the sentence, at once. It helps to rank, and checks nothing."""

from collections.abc import Iterator

from earmark.core.choice import Evidence
from earmark.core.query import Query
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject
from earmark.objects.vocabulary import photo_of


def sentence(subject: Subject) -> Iterator[Evidence]:
    query, words = subject.query, description(subject.query)
    if words == query.subject.noun and query.subject.plural and not query.subject.count:
        return  # "all the people" leaves nothing to choose
    said, plain = subject.texts(words, subject.noun)
    asked = subject.features.models.finder.embed_texts([photo_of(words), photo_of(subject.noun)])

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        heat, plain_heat = thing.heat(asked)
        return {
            "alone": max(said @ portrait for portrait in thing.portraits) / 2,
            "alone centred": (said - plain) @ thing.portrait / 2,
            "setting": said @ thing.setting / 2,
            "setting centred": (said - plain) @ thing.setting / 2,
            "heat": heat,
            "heat centred": heat - plain_heat,
        }

    yield Evidence("sentence", measures=subject.measure(measure))


def description(query: Query) -> str:
    details = [f"{d.link} {d.thing.phrase}" for d in query.details if not d.negated]
    doing = [action.words for action in query.actions if not action.negated]
    related = [r.words for r in query.relations if not (r.negated or doing)]
    marks = [f"with {mark} on it" for mark in query.marks]
    said = [query.subject.phrase or "thing", *details, *marks, *doing, *related, query.unread]
    return " ".join(filter(None, said))
