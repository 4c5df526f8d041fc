"""Candidates, correction and presence scores from models small enough for a laptop."""

import json
from dataclasses import replace
from pathlib import Path

from earmark.core.choice import ALL, ChoiceWeights
from earmark.core.track import Instance
from earmark.evidence.judge import UNFITTED_WEIGHTS
from earmark.evidence.noun import named
from earmark.evidence.object_features import ObjectFeatures
from earmark.objects.detect import prominent
from earmark.objects.scene import Scene
from earmark.objects.scene_features import Models, SceneFeatures
from earmark.pipeline.roles import Corrector, Generator, Scorer
from earmark.pipeline.small.chooser import Chooser
from earmark.pipeline.small.correction import ByEvidence
from earmark.pipeline.small.generators import EVIDENCE, FromEvidence
from earmark.pipeline.small.scorers import RestScore, SentenceScore, SubjectScore

SHIPPED_CHOICE = Path(__file__).parents[2] / "data" / "choice-cpu.json"
_MOST_NAMED = 6


def small_parts(chooser: Chooser) -> tuple[dict[str, Generator], Corrector, dict[str, Scorer]]:
    generators: dict[str, Generator] = {name: FromEvidence(chooser, name) for name in EVIDENCE}
    scorers: dict[str, Scorer] = {
        "subject": SubjectScore(chooser),
        "rest": RestScore(chooser),
        "sentence": SentenceScore(chooser),
    }
    return generators, ByEvidence(chooser), scorers


def shipped_choice() -> ChoiceWeights:
    weights = ChoiceWeights(**json.loads(SHIPPED_CHOICE.read_bytes()))
    rank = {**weights.rank, ALL: {**weights.rank[ALL], **UNFITTED_WEIGHTS}}
    return replace(weights, rank=rank, hold={**weights.hold, **UNFITTED_WEIGHTS})


def visible(models: Models, scene: Scene) -> list[str]:
    """Everyday names for the plainest things in view."""
    features = SceneFeatures(models, scene)
    outlines = ((p.frame, scene.outline(p)) for p in prominent(features)[:_MOST_NAMED])
    things = [ObjectFeatures(features, Instance({f: runs})) for f, runs in outlines if runs]
    return list(dict.fromkeys(noun for thing in things for noun in named(thing)))
