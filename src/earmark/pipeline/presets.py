"""Builds the parts that the settings name."""

from pathlib import Path

from earmark.config import Settings
from earmark.core.presence import Weights
from earmark.errors import InputError
from earmark.models.detr import Detr
from earmark.models.hub import Checkpoint
from earmark.models.owl import Owl
from earmark.models.runtime import Runtime
from earmark.models.sam import SamTracker
from earmark.models.shelf import Shelf
from earmark.models.siglip import Siglip
from earmark.models.whisper import Whisper
from earmark.pipeline.roles import Parts
from earmark.pipeline.small import small_parts

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "data" / "presence-cpu.json"


def check(settings: Settings) -> None:
    """Raise `SetupError` if the settings need something that is missing. Downloads no weights."""
    presence_weights(settings)


def assemble(settings: Settings) -> Parts:
    shelf, runtime = Shelf(), Runtime(settings.device)
    checkpoints = {role: Checkpoint(m.name, m.revision) for role, m in settings.models.items()}
    transcriber = shelf.get(Whisper, checkpoints["transcriber"], runtime)
    tracker = shelf.get(SamTracker, checkpoints["tracker"], runtime, settings.quality)
    objects = shelf.get(Detr, checkpoints["objects"], runtime)
    finder = shelf.get(Owl, checkpoints["finder"], runtime)
    embedder = shelf.get(Siglip, checkpoints["embedder"], runtime)
    generators, scorers, visible = small_parts(objects, finder, embedder)
    seeing = " ".join(model.identity for model in (tracker, objects, finder, embedder))
    identities = dict.fromkeys([*generators, *scorers], seeing)
    identities["transcriber"] = transcriber.identity
    weights = presence_weights(settings)
    return Parts(
        transcriber, tracker, generators, scorers, weights, identities, shelf.release, visible
    )


def presence_weights(settings: Settings) -> Weights | None:
    """The weights fitted for these models, if there are any. Never another model's."""
    path = settings.weights or SHIPPED_WEIGHTS
    if settings.weights is None and not path.exists():
        return None
    try:
        weights = Weights.from_json(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read the presence weights {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, so it holds no presence weights") from None
    if weights.models == settings.scored_by:
        return weights
    if settings.weights is None:
        return None
    raise InputError(
        f"{path} was fitted on scores from {weights.models}, not {settings.scored_by}; "
        "fit weights for these models with `earmark calibrate`"
    )
