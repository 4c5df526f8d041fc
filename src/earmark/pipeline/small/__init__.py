"""Candidates and presence scores from models small enough for a laptop."""

from collections.abc import Callable
from functools import partial

from earmark.core.track import Instance
from earmark.evidence.noun import named
from earmark.evidence.object_features import ObjectFeatures
from earmark.models.detr import Detr
from earmark.models.owl import Owl
from earmark.models.siglip import Siglip
from earmark.objects.detect import prominent
from earmark.objects.scene import Scene
from earmark.objects.scene_features import Models, SceneFeatures
from earmark.pipeline.roles import Generator, Scorer
from earmark.pipeline.small.generators import FrameLevel, PointGuided, Structured, WholeTrack
from earmark.pipeline.small.scorers import RestScore, SentenceScore, SubjectScore

_MOST_NAMED = 6


def small_parts(
    objects: Detr, finder: Owl, embedder: Siglip
) -> tuple[dict[str, Generator], dict[str, Scorer], Callable[[Scene], list[str]]]:
    models = Models(objects, finder, embedder)
    generators: dict[str, Generator] = {
        "point": PointGuided(models),
        "frame": FrameLevel(models),
        "structured": Structured(models),
        "whole": WholeTrack(models),
    }
    scorers: dict[str, Scorer] = {
        "subject": SubjectScore(models),
        "rest": RestScore(models),
        "sentence": SentenceScore(models),
    }
    return generators, scorers, partial(_visible, models)


def _visible(models: Models, scene: Scene) -> list[str]:
    """Everyday names for the plainest things in view."""
    features = SceneFeatures(models, scene)
    outlines = ((p.frame, scene.outline(p)) for p in prominent(features)[:_MOST_NAMED])
    things = [ObjectFeatures(features, Instance({f: runs})) for f, runs in outlines if runs]
    return list(dict.fromkeys(noun for thing in things for noun in named(thing)))
