"""Says what is missing before anything is downloaded or loaded."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from shutil import disk_usage, which

from earmark.config import Settings
from earmark.errors import SetupError
from earmark.models import hardware
from earmark.models.adapters import adapter_for
from earmark.models.catalogue import CARDS, check_access, checkpoint_of, kind_of, weights_gb
from earmark.models.hub import Checkpoint
from earmark.models.large.endpoint import Endpoint
from earmark.models.large.grounding import ZeroShotDetector
from earmark.models.large.isolated import Isolated
from earmark.models.large.qwen_asr import QwenAsr
from earmark.models.large.stock_sam import Sam3Tracker
from earmark.models.large.vlm import LocalChat

WORKING_GB = 2.5  # an estimate of what activations need beside the weights


def check_to_run(settings: Settings) -> None:
    """First this machine, then servers and the hub. Instant for the cpu preset as it comes."""
    _check_all(
        [
            partial(_check_device, settings),
            *(partial(_check_role, role, settings) for role in settings.models),
        ]
    )
    servers = {model for model in settings.models.values() if model.url}
    _check_all(Endpoint(model).check for model in servers)
    if settings.preset != "cpu":  # its models are small, open, and fetched only when needed
        _check_downloads(settings)


def check_to_fetch(settings: Settings) -> None:
    """A machine that only downloads needs no GPU."""
    _check_all(partial(_check_set_up, role, settings) for role in settings.models)
    _check_downloads(settings)


def memory_needed_gb(settings: Settings) -> float:
    """An estimate. A checkpoint that is neither listed nor on disk counts for nothing."""
    sizes = {}
    for model in settings.models.values():
        if model.url:
            continue
        if model.name in CARDS:
            sizes[model.name] = CARDS[model.name].loaded_gb
        elif folder := checkpoint_of(model).local_folder():
            sizes[model.name] = weights_gb(folder)
    return WORKING_GB + (max(sizes.values(), default=0) if settings.staged else sum(sizes.values()))


def _check_all(checks: Iterable[Callable[[], object]]) -> None:
    def problems() -> Iterator[str]:
        for check in checks:
            try:
                check()
            except SetupError as error:
                yield str(error)

    if found := list(dict.fromkeys(problems())):
        numbered = (f"({number}) {problem}" for number, problem in enumerate(found, 1))
        raise SetupError("; ".join(numbered) if len(found) > 1 else found[0])


def _check_device(settings: Settings) -> None:
    device = settings.device
    if not device.startswith(("cuda", "mps")):
        return
    if not hardware.has_device(device):
        raise SetupError(f"PyTorch finds no {device} GPU (the cpu preset needs none)")
    if device != "mps":
        needed, there = memory_needed_gb(settings), hardware.gpu_memory_gb(device)
        if needed > there:
            remedy = "a smaller model or a server" + (
                "" if settings.staged else ", or staged = true"
            )
            raise SetupError(
                f"the models need about {needed:.0f} GB and the GPU has {there:.0f}: "
                f"in --config, name {remedy}"
            )


def _check_role(role: str, settings: Settings) -> None:
    model = settings.models[role]
    adapter = adapter_for(role, model)
    if issubclass(adapter, Isolated):
        _check_worker(adapter, role, settings)
    elif adapter in (LocalChat, QwenAsr, Sam3Tracker, ZeroShotDetector):
        packages = ["accelerate"] if settings.device not in ("cpu", "openvino") else []
        if adapter is LocalChat:
            kind = kind_of(checkpoint_of(model))
            if not hardware.can_chat(kind):
                raise SetupError(f"{model.name} is a {kind} model, not a vision-language one")
            packages += ["torchvision"] if hardware.needs_torchvision(kind) else []
        _require(packages)


def _check_worker(adapter: type[Isolated], role: str, settings: Settings) -> None:
    model = settings.models[role]
    adapter.check_consent(role, model, settings.trust_remote_code)
    if model.python is not None:  # the user's own environment, so its needs are not known
        if not which(model.python):
            raise SetupError(f"there is no Python at {model.python} to run {model.name}")
    elif not settings.device.startswith("cuda"):
        raise SetupError(f'{model.name} runs only with device = "cuda"')
    elif not adapter.environment.is_ready:
        raise SetupError("run `earmark models --fetch` with the same options to set up the workers")


def _check_set_up(role: str, settings: Settings) -> None:
    model = settings.models[role]
    adapter = adapter_for(role, model)
    if issubclass(adapter, Isolated):
        adapter.check_consent(role, model, settings.trust_remote_code)
        if model.python is None and not adapter.environment.is_ready:
            _require(["uv"])


def _require(packages: list[str]) -> None:
    if not all(map(find_spec, packages)):
        raise SetupError("the extra earmark[gpu] is missing: pip install '.[gpu]' in a clone")


def _check_downloads(settings: Settings) -> None:
    checkpoints = dict.fromkeys(checkpoint_of(m) for m in settings.models.values() if not m.url)
    absent = [checkpoint for checkpoint in checkpoints if checkpoint.local_folder() is None]
    _check_all(partial(check_access, checkpoint) for checkpoint in absent)
    _check_disk(absent)


def _check_disk(absent: list[Checkpoint]) -> None:
    from huggingface_hub.constants import HF_HUB_CACHE

    cache = Path(HF_HUB_CACHE).absolute()
    needed = 0.0
    for name in {checkpoint.name for checkpoint in absent} & CARDS.keys():
        started = cache.glob(f"models--{name.replace('/', '--')}/blobs/*")  # downloads resume
        needed += CARDS[name].download_gb - sum(file.stat().st_size for file in started) / 1e9
    free = disk_usage(next(p for p in (cache, *cache.parents) if p.exists())).free / 1e9
    if needed > free:
        raise SetupError(
            f"the downloads need about {needed:.0f} GB and {cache} has {free:.0f} free; "
            "set HF_HOME to a larger disk"
        )
