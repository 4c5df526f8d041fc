"""Which table holds what a sentence's subject names."""

from earmark.core.query import Query
from earmark.language.privacy import FACE, PLATE, private_kind
from earmark.objects.detect import may_be_in_view, objects_of
from earmark.objects.faces import faces_of
from earmark.objects.plates import VEHICLES, plates_of
from earmark.objects.scene_features import SceneFeatures
from earmark.objects.table import ObjectTable


def table_for(features: SceneFeatures, branch: Query) -> ObjectTable:
    if kind := own_detector(features, branch):
        return faces_of(features) if kind == FACE else plates_of(features)
    return objects_of(features, branch.subject.noun)


def own_detector(features: SceneFeatures, branch: Query) -> str | None:
    """FACE or PLATE. "Plates" are number plates where there are some, and else for dinner."""
    is_in_traffic = branch.subject.noun == "plate" and any(
        may_be_in_view(features, kind) for kind in VEHICLES
    )
    return private_kind(branch) or (
        PLATE if is_in_traffic and plates_of(features).objects else None
    )
