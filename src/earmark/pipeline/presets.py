"""Builds the parts that the settings name."""

from pathlib import Path
from typing import Any

from earmark.config import Settings
from earmark.core.presence import Weights
from earmark.errors import InputError
from earmark.models.adapters import adapter_for
from earmark.models.catalogue import checkpoint_of, fingerprint
from earmark.models.large.endpoint import Endpoint
from earmark.models.large.isolated import Isolated
from earmark.models.runtime import Runtime
from earmark.models.sam import SamTracker
from earmark.models.shelf import Shelf
from earmark.pipeline import preflight
from earmark.pipeline.large import large_parts
from earmark.pipeline.roles import Parts
from earmark.pipeline.small import small_parts

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "data" / "presence-cpu.json"


def check(settings: Settings) -> None:
    """Raise `SetupError` naming all that the settings need and lack. Downloads no weights."""
    presence_weights(settings)
    preflight.check_to_run(settings)


def assemble(settings: Settings) -> Parts:
    shelf = Shelf()
    models = {role: build(role, settings, shelf) for role in settings.models}
    visible = None
    uses: dict[str, tuple[str, ...]]  # the roles that each generator and scorer depends on
    if settings.preset == "cpu":
        seers = ("objects", "finder", "embedder")
        generators, scorers, visible = small_parts(*(models[role] for role in seers))
        uses = dict.fromkeys([*generators, *scorers], ("tracker", *seers))
    else:
        generators, scorers, uses = large_parts(models, settings, shelf)
    identities = {
        name: ", ".join([settings.peers, *(_identity(r, models[r], settings) for r in roles)])
        for name, roles in uses.items()
    }
    identities["transcriber"] = _identity("transcriber", models["transcriber"], settings)
    return Parts(
        models["transcriber"],
        models["tracker"],
        generators,
        scorers,
        presence_weights(settings),
        identities,
        shelf.release,
        visible,
    )


def build(role: str, settings: Settings, shelf: Shelf) -> Any:
    """The adapter for one role. Roles that name the same model share it."""
    model, runtime = settings.models[role], Runtime(settings.device)
    adapter = adapter_for(role, model)
    if adapter is Endpoint:
        return shelf.get(adapter, model)
    if issubclass(adapter, Isolated):
        adapter.check_consent(role, model, settings.trust_remote_code)
        return shelf.get(adapter, model, runtime)
    if adapter is SamTracker:
        return shelf.get(adapter, checkpoint_of(model), runtime, settings.quality)
    return shelf.get(adapter, checkpoint_of(model), runtime)


def presence_weights(settings: Settings) -> Weights | None:
    """The weights fitted for these models, if there are any. Never another model's."""
    path = settings.weights or SHIPPED_WEIGHTS
    if settings.weights is None and not path.exists():
        return None
    try:
        weights = Weights.from_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the presence weights {path}: {error.strerror}") from None
    if weights.models == settings.scored_by:
        return weights
    if settings.weights is None:
        return None
    raise InputError(
        f"{path} was fitted on scores from {weights.models}, not {settings.scored_by}; "
        "fit weights for these models with `earmark calibrate`"
    )


def _identity(role: str, adapter: Any, settings: Settings) -> str:
    model = settings.models[role]
    source = f"{model.name} at {model.url}" if model.url else fingerprint(checkpoint_of(model))
    return f"{role} {source} {getattr(adapter, 'identity', '')}"
