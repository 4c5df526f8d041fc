"""What a preset's models are, whether they are here, and getting them."""

from dataclasses import dataclass

from earmark.config import Settings
from earmark.models.adapters import adapter_for
from earmark.models.catalogue import CARDS, checkpoint_of, is_folder, weights_gb
from earmark.models.large.isolated import Isolated
from earmark.models.model_pool import ModelPool
from earmark.models.yunet import YuNet
from earmark.pipeline import preflight, presets
from earmark.protocols import Event, Progress


@dataclass(frozen=True)
class Entry:
    role: str
    name: str
    gigabytes: float | None
    licence: str | None
    state: str


def inventory(settings: Settings) -> list[Entry]:
    """Answers from what is on disk, without the network."""
    return [_entry(role, settings) for role in settings.models]


def fetch(settings: Settings, progress: Progress) -> None:
    """Download, convert and set up all that the settings need to run offline."""
    preflight.check_to_fetch(settings)
    pool = ModelPool()
    YuNet().prepare()  # every preset audits a blur with it
    for done, (role, model) in enumerate(settings.models.items()):
        if model.url:
            continue
        progress(Event(f"fetching {model.name}", done, len(settings.models)))
        adapter = presets.build(role, settings, pool)
        if isinstance(adapter, Isolated) and model.python is None:
            adapter.environment.create()
        _ = checkpoint_of(model).folder
        if settings.device in ("auto", "openvino") and hasattr(adapter, "prepare"):
            adapter.prepare()


def _entry(role: str, settings: Settings) -> Entry:
    model = settings.models[role]
    if model.url:
        return Entry(role, model.name, None, None, f"served at {model.url}")
    checkpoint, card = checkpoint_of(model), CARDS.get(model.name)
    folder = checkpoint.local_folder()
    states = ["folder" if is_folder(checkpoint) else "downloaded" if folder else "not downloaded"]
    if card and card.gated and not folder:
        states.append("gated")
    if (card or folder) and issubclass(adapter := adapter_for(role, model), Isolated):
        states += ["runs its own code"] if adapter.remote_code else []
        if model.python is None and not adapter.environment.is_ready:
            states.append("worker not set up")
    size = weights_gb(folder) if folder else card.download_gb if card else None
    return Entry(role, model.name, size, card.licence if card else None, ", ".join(states))
