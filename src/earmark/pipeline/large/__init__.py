"""The generators and scorers of the gpu and paper presets."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from earmark.config import Settings
from earmark.models.model_pool import ModelPool
from earmark.pipeline.large.generators import (
    EndToEnd,
    FrameLevel,
    Measured,
    PointGuided,
    Structured,
)
from earmark.pipeline.large.gpu_swap import GpuSwap
from earmark.pipeline.large.questions import ChatDetector, ChatPointer
from earmark.pipeline.large.scorers import DirectScorer, VisualScorer
from earmark.pipeline.roles import Generator, Scorer


def large_parts(
    models: Mapping[str, Any], settings: Settings, pool: ModelPool
) -> tuple[dict[str, Generator], dict[str, Scorer], dict[str, tuple[str, ...]]]:
    """The generators and scorers that `models` allow, and the roles that each of them uses."""
    generators: dict[str, Generator] = {}
    scorers: dict[str, Scorer] = {}
    uses: dict[str, tuple[str, ...]] = {}

    def add(parts: dict[str, Any], name: str, part: Any, *roles: str) -> None:
        uses[name] = tuple(role for role in ("tracker", "matcher", *roles) if role in models)
        make_room = partial(pool.keep_only, [models[role] for role in uses[name]])
        parts[name] = GpuSwap(part, make_room) if settings.staged else part

    # A chat model can stand in for a pointer or a detector.
    pointer, grounder = models.get("pointer"), models["grounder"]
    detector = models.get("detector", grounder)
    if not hasattr(detector, "detect"):
        detector = ChatDetector(detector)
    if pointer is not None:
        pointer = pointer if hasattr(pointer, "point") else ChatPointer(pointer)
        guided = PointGuided(pointer, models.get("point_tracker"))
        add(generators, "point", guided, "pointer", "point_tracker")
    add(generators, "frame", FrameLevel(grounder), "grounder")
    add(generators, "structured", Structured(detector, grounder), "grounder", "detector")
    if "detector" in models:
        add(generators, "measured", Measured(detector), "detector")
    if "segmenter" in models:
        add(generators, "end-to-end", EndToEnd(models["segmenter"]), "segmenter")

    decoys = settings.peers == "decoys"
    add(scorers, "visual", VisualScorer(models["judge"], decoys), "judge")
    role = "listener" if "listener" in models else "judge"
    add(scorers, "direct", DirectScorer(models[role], decoys, hears=role == "listener"), role)
    return generators, scorers, uses
