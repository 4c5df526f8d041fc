"""The four candidates of the cpu preset. They share tracks, and each sees the objects otherwise."""

from dataclasses import dataclass

from earmark.core.query import Query
from earmark.objects.lookup import table_for
from earmark.objects.scene import Scene
from earmark.objects.scene_features import SceneFeatures
from earmark.pipeline.roles import Proposal
from earmark.pipeline.small.chooser import Chooser

_PLACES = ("prominence.", "side.", "middle.", "depth.", "rank.", "implied rank.")
_PATHS = ("motion.", "implied motion.")
# The measures that each candidate's weights are fitted on, by how their names begin.
EVIDENCE = {
    "point": (
        *_PLACES,
        *_PATHS,
        "noun.found",
        "noun.heat",
        "sentence.heat",
        "landmark.fit",
        "relation.",
    ),
    "frame": (*_PLACES, "noun.pictured", "sentence.alone", "text."),
    "structured": (
        *(*_PLACES, *_PATHS, "noun.vouched", "noun.detected", "noun.labelled", "relation."),
        *("variety.", "role.", "sex.", "child.", "adult.", "colour.", "tone.", "quality."),
        *("worn.", "worn colour.", "text.", "landmark.fit"),
    ),
    "whole": (
        *_PLACES,
        *_PATHS,
        "sentence.setting",
        "action.",
        "sequence.",
        "scenery.",
        "relation.",
    ),
}


@dataclass(frozen=True)
class FromEvidence:
    chooser: Chooser
    name: str

    def propose(self, scene: Scene, query: Query) -> Proposal:
        features = SceneFeatures(self.chooser.models, scene)
        tables = [table_for(features, branch) for branch in query.branches]
        objects = tuple(each.instance for table in tables for each in table.objects)
        branches = self.chooser.branches(scene, query, self.name)
        return Proposal(
            self.chooser.throughout(scene, query, branches, self.name).track.instances,
            lookalikes=objects,
            objects=objects,
            notes=tuple(note for table in tables for note in table.notes),
        )
