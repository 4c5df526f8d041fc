"""Asks every source about a subject's objects. A new source is one file, and one line here."""

from functools import partial

from earmark.core.choice import UNREAD, Evidence, Sheet
from earmark.core.correction import wanted
from earmark.core.query import Query
from earmark.evidence.actions import actions
from earmark.evidence.looks import looks
from earmark.evidence.motion import motion
from earmark.evidence.noun import noun
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.order import order
from earmark.evidence.prominence import prominence
from earmark.evidence.relations import relations
from earmark.evidence.sentence import sentence
from earmark.evidence.subject import Subject
from earmark.evidence.text import text
from earmark.objects.lookup import table_for
from earmark.objects.scene_features import SceneFeatures


def gather(features: SceneFeatures, query: Query) -> tuple[Subject, Sheet]:
    """The table's objects for one branch of a query, with the evidence about them."""

    def compute() -> tuple[Subject, Sheet]:
        table = table_for(features, query)
        things = [
            ObjectFeatures.of(features, o.instance, o.detected, o.owner) for o in table.objects
        ]
        subject = Subject(features, query, things)
        return subject, sheet_of(subject)

    return features.scene.memo.hold(("evidence", query), compute)


def sheet_of(subject: Subject) -> Sheet:
    related = partial(relations, gather=partial(gather, subject.features))
    sources = prominence, noun, looks, text, motion, related, actions, order, sentence
    evidence = [each for source in sources if subject.objects for each in source(subject)]
    if subject.query.unread:
        evidence.append(Evidence(UNREAD, subject.query.unread))
    return Sheet(len(subject.objects), wanted(subject.query.subject), tuple(evidence))
