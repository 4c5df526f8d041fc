"""Builds the parts that the settings name."""

from functools import partial
from pathlib import Path
from typing import Any

from earmark.cache.keys import code_of, key_of
from earmark.config import Settings
from earmark.core.choice import ChoiceWeights
from earmark.core.presence import Weights
from earmark.errors import InputError
from earmark.models.adapters import adapter_for
from earmark.models.catalogue import checkpoint_of
from earmark.models.large.endpoint import Endpoint
from earmark.models.large.isolated import Isolated
from earmark.models.large.stock_sam import Sam2Tracker
from earmark.models.model_pool import ModelPool
from earmark.models.runtime import Runtime
from earmark.models.sam import SamTracker
from earmark.objects.scene_features import Models
from earmark.pipeline import preflight
from earmark.pipeline.candidates import CORRECTOR
from earmark.pipeline.hearing import HEARING, hear
from earmark.pipeline.large import large_parts
from earmark.pipeline.roles import Parts
from earmark.pipeline.small import shipped_choice, small_parts, visible
from earmark.pipeline.small.chooser import Chooser

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "data" / "presence-cpu.json"


def check(settings: Settings) -> None:
    """Raise `SetupError` naming all that the settings need and lack. Downloads no weights."""
    presence_weights(settings)
    preflight.check_to_run(settings)


def assemble(
    settings: Settings, choice: ChoiceWeights | None = None, pool: ModelPool | None = None
) -> Parts:
    """`choice` takes the place of the shipped weights, for scores that are out of fold."""
    pool = pool or ModelPool()
    models = {role: build(role, settings, pool) for role in settings.models}
    sees, corrector = None, None
    seers: tuple[str, ...]
    uses: dict[str, tuple[str, ...]]  # the roles that each generator and scorer depends on
    if "embedder" in models:
        seers, code = ("objects", "finder", "embedder"), small_parts.__module__
        choice = choice or shipped_choice()
        chooser = Chooser(Models(*(models[role] for role in seers)), choice, models.get("judge"))
        generators, corrector, scorers = small_parts(chooser)
        sees = partial(visible, chooser.models)
        uses = dict.fromkeys(generators, ("tracker", "matcher", *seers))
        uses |= dict.fromkeys([CORRECTOR, *scorers], tuple(r for r in models if r != HEARING))
    else:
        generators, scorers, uses = large_parts(models, settings, pool)
        seers, code = (), large_parts.__module__

    def identity(code: str, roles: tuple[str, ...], *more: object) -> str:
        used = [_identity(role, models[role], settings) for role in roles]
        return key_of(settings.peers, code_of(code), used, *more)

    identities = {name: identity(code, roles, choice) for name, roles in uses.items()}
    identities[HEARING] = identity(hear.__module__, (HEARING, *seers), code_of(code))
    return Parts(
        models[HEARING],
        models["tracker"],
        models["matcher"],
        generators,
        scorers,
        presence_weights(settings),
        identities,
        pool.release,
        sees,
        corrector,
    )


def build(role: str, settings: Settings, pool: ModelPool) -> Any:
    """The adapter for one role. Roles that name the same model share it."""
    model, runtime = settings.models[role], Runtime(settings.device)
    adapter = adapter_for(role, model)
    if adapter is Endpoint:
        return pool.get(adapter, model)
    if issubclass(adapter, Isolated):
        adapter.check_consent(role, model, settings.trust_remote_code)
        return pool.get(adapter, model, runtime)
    if adapter is SamTracker and settings.quality == "stock":
        adapter = Sam2Tracker
    if adapter is SamTracker:
        return pool.get(adapter, checkpoint_of(model), runtime, settings.quality)
    return pool.get(adapter, checkpoint_of(model), runtime)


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
    source = f"{model.name} at {model.url}" if model.url else checkpoint_of(model).fingerprint
    return (
        f"{role} {source} {getattr(adapter, 'identity', None) or code_of(type(adapter).__module__)}"
    )
