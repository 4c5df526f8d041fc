"""Candidates and presence scores from models small enough for a laptop."""

from collections.abc import Callable
from functools import partial

from earmark.models.detr import Detr
from earmark.models.owl import Owl
from earmark.models.siglip import Siglip
from earmark.pipeline.roles import Generator, Scorer
from earmark.pipeline.scene import Scene
from earmark.pipeline.small.generators import FrameLevel, PointGuided, Structured, WholeTrack
from earmark.pipeline.small.leads import prominent
from earmark.pipeline.small.likeness import named
from earmark.pipeline.small.scorers import RestScore, SentenceScore, SubjectScore
from earmark.pipeline.small.sight import Eyes, Sight

_MOST_NAMED = 6


def small_parts(
    objects: Detr, finder: Owl, embedder: Siglip
) -> tuple[dict[str, Generator], dict[str, Scorer], Callable[[Scene], list[str]]]:
    eyes = Eyes(objects, finder, embedder)
    generators: dict[str, Generator] = {
        "point": PointGuided(eyes),
        "frame": FrameLevel(eyes),
        "structured": Structured(eyes),
        "whole": WholeTrack(eyes),
    }
    scorers: dict[str, Scorer] = {
        "subject": SubjectScore(eyes),
        "rest": RestScore(eyes),
        "sentence": SentenceScore(eyes),
    }
    return generators, scorers, partial(_visible, eyes)


def _visible(eyes: Eyes, scene: Scene) -> list[str]:
    """Everyday names for the plainest things in view."""
    sight = Sight(eyes, scene)
    stills = [sight.still(lead.prompt) for lead in prominent(sight)[:_MOST_NAMED]]
    return list(
        dict.fromkeys(n for still in stills if still.masks for n in named(sight.looks(still)))
    )
