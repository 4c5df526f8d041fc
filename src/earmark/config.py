"""Settings: a preset, changed by a TOML file, changed by options."""

import hashlib
import os
import re
import tomllib
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from earmark.errors import InputError

MAX_CONFIG_BYTES = 1 << 20

_SMALL_QWEN = {"name": "Qwen/Qwen3-VL-4B-Instruct"}
_MATCHER = {"name": "facebook/dinov2-small"}
PRESETS: dict[str, dict[str, Any]] = {
    "cpu": {
        "models": {
            "transcriber": {"name": "openai/whisper-small"},
            "tracker": {"name": "facebook/sam2.1-hiera-tiny"},
            "matcher": _MATCHER,
            "objects": {"name": "facebook/detr-resnet-50"},
            "finder": {"name": "google/owlvit-base-patch32"},
            "embedder": {"name": "google/siglip-base-patch16-224"},
        },
    },
    "gpu": {
        "device": "cuda",
        "models": {
            "transcriber": {"name": "Qwen/Qwen3-ASR-0.6B-hf"},
            "tracker": {"name": "facebook/sam2.1-hiera-large"},
            "matcher": _MATCHER,
            "pointer": _SMALL_QWEN,
            "grounder": _SMALL_QWEN,
            "detector": {"name": "IDEA-Research/grounding-dino-base"},
            "judge": _SMALL_QWEN,
        },
    },
    "paper": {
        "device": "cuda",
        "quality": "stock",
        "correction": "paper",
        "peers": "video",
        "work_side": None,
        "span_frames": None,
        "staged": True,
        "models": {
            "transcriber": {"name": "Qwen/Qwen3-ASR-1.7B-hf"},
            "tracker": {"name": "facebook/sam2.1-hiera-large"},
            "matcher": _MATCHER,
            "pointer": {
                "name": "allenai/MolmoPoint-8B",
                "revision": "188130f961c8e0888a34e11121a1423c461a01ba",
            },
            "point_tracker": {"name": "facebook/sam3"},
            "grounder": {"name": "QuantTrio/Qwen3-VL-30B-A3B-Instruct-AWQ"},
            "segmenter": {"name": "QuanzhuNiu/SaSaSa2VA-26B"},
            "judge": {"name": "Qwen/Qwen3-VL-8B-Instruct"},
            "listener": {"name": "Qwen/Qwen2.5-Omni-7B"},
        },
    },
}
OPTIONAL_ROLES = ("pointer", "point_tracker", "detector", "segmenter", "listener")
SERVABLE_ROLES = ("transcriber", "pointer", "grounder", "detector", "judge", "listener")
_ON_REQUEST = {"cpu": ("judge",)}  # roles that a preset leaves empty until a model is named
_SMALL_SCORERS, _LARGE_SCORERS = ("objects", "finder", "embedder"), ("judge", "listener")
_ORIGINALS = {
    "5e86689007c1b069": "facebook/detr-resnet-50",
    "a425a1e566e0d26a": "google/owlvit-base-patch32",
    "e6dd71e4d884484d": "google/siglip-base-patch16-224",
}


class _Table(BaseModel):
    # A mistyped key is an error, and the value is left out of it because it may be a secret.
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )


class Model(_Table):
    """What fills a role: a checkpoint on the hub, a folder, or a model on a server."""

    name: str = Field(min_length=1)
    revision: str | None = None
    url: str | None = None  # of an OpenAI-compatible server, up to and including /v1
    key_env: str | None = None  # the environment variable that holds the server's key
    timeout: float | None = Field(None, gt=0, le=86_400)  # seconds for a server or worker to reply
    retries: int = Field(2, ge=0, le=10)
    python: Path | None = None  # a worker's interpreter, in place of the one earmark sets up

    @model_validator(mode="after")
    def _check_server(self) -> Self:
        if self.url is not None:
            url = urlsplit(self.url)
            if not re.fullmatch(r"https?://[!-~]+", self.url) or not url.hostname or url.port == 0:
                raise ValueError("url should look like http://localhost:8000/v1")
            if "@" in url.netloc or url.query or url.fragment:
                raise ValueError("url should hold no password or query; give a key with key_env")
        if self.key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_env):
            raise ValueError("key_env should name a variable, such as MY_KEY, not hold the key")
        return self


class Settings(_Table):
    """Everything that a user can set. docs/presets.md describes each field."""

    preset: str
    models: dict[str, Model]  # by role
    device: str = Field("auto", pattern=r"^(auto|openvino|cpu|mps|cuda(:\d+)?)$")
    quality: Literal["fast", "balanced", "best", "stock"] = "balanced"
    correction: Literal["wide", "paper"] = "wide"
    peers: Literal["decoys", "video"] = "decoys"
    work_side: int | None = Field(1024, ge=64)
    span_frames: int | None = Field(160, ge=8)
    staged: bool = False
    weights: Path | None = None
    cache_gb: float = Field(5.0, ge=0)
    trust_remote_code: bool = False

    @property
    def scored_by(self) -> str:
        """What made the presence features. Weights fit only the features they were fitted on."""
        roles = _SMALL_SCORERS if "embedder" in self.models else _LARGE_SCORERS
        models = [self.models[role] for role in roles if role in self.models]
        names = [f"{m.name}@{m.revision}" if m.revision else _original(m.name) for m in models]
        return f"{' + '.join(names)} (peers: {self.peers})"


def _original(name: str) -> str:
    """The hub name of a folder that holds one of the models whose presence weights are shipped."""
    weights = Path(name, "model.safetensors")
    if not weights.is_absolute() or not weights.is_file():
        return name
    digest, size = hashlib.sha256(), weights.stat().st_size
    with weights.open("rb") as file:
        for part in range(64):  # a sample, since reading it all would slow every start
            file.seek(size * part // 64)
            digest.update(file.read(4096))
    return _ORIGINALS.get(digest.hexdigest()[:16], name)


def load_settings(
    preset: str | None = None, config: str | os.PathLike[str] | None = None, **overrides: Any
) -> Settings:
    """Overrides take the file's keys and win over it. One that is None is not given."""
    written = _read(Path(config)) if config is not None else {}
    given = {key: value for key, value in overrides.items() if value is not None}
    name = preset or written.get("preset", "cpu")
    if not isinstance(name, str) or name not in PRESETS:
        raise InputError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")

    models = PRESETS[name]["models"]
    for changes, base in ((written, Path(config or ".").parent), (given, Path())):
        models = _swap(name, models, changes.get("models", {}), base)
        if isinstance(changes.get("weights"), str | Path):
            changes["weights"] = _path(changes["weights"], base)
    values = PRESETS[name] | written | given | {"preset": name, "models": models}
    for limit in ("work_side", "span_frames"):
        if values.get(limit) is False:  # TOML has no null
            values[limit] = None
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        problem = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"setting {where!r}: {problem.removeprefix('Value error, ')}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise InputError(f"{path} is over 1 MiB, so it is not a settings file")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _swap(preset: str, models: dict[str, Any], changes: Any, base: Path) -> dict[str, Any]:
    """The roles with `changes` applied. Relative paths in them start from `base`."""
    if not isinstance(changes, dict):
        raise InputError("setting 'models' should be a table of roles")
    on_request = _ON_REQUEST.get(preset, ())
    roles = PRESETS[preset]["models"] | {role: {"name": None} for role in on_request}
    models = dict(models)
    for role, change in changes.items():
        if role not in roles:
            raise InputError(f"the {preset} preset has no role {role!r}, only {', '.join(roles)}")
        if change is False and role in (*OPTIONAL_ROLES, *on_request):
            models.pop(role, None)
            continue
        if isinstance(change, str | Path):
            change = {"name": str(change)}
        if not isinstance(change, dict):
            raise InputError(f"the {role} role needs a model: a name, a folder or a table")
        if "url" in change and role not in SERVABLE_ROLES:
            raise InputError(f"a server cannot fill the {role} role; name a checkpoint or a folder")
        current = models.get(role, roles[role])
        # A revision or a server belongs to the model that it was given for.
        model = current | change if change.get("name") in (None, current["name"]) else dict(change)
        if isinstance(change.get("name"), str) and change["name"] and "url" not in model:
            model["name"] = _checkpoint_name(change["name"], base)
        if isinstance(change.get("python"), str | Path):
            model["python"] = _path(change["python"], base)
        models[role] = model
    return models


def _checkpoint_name(name: str, base: Path) -> str:
    folder = _path(name, base)
    if os.path.isdir(folder):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        return str(folder.resolve())
    if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name, re.ASCII):
        raise InputError(f"the model {name!r} is neither a folder nor a name on the hub")
    return name


def _path(name: str | Path, base: Path) -> Path:
    # Not resolved: following the link to a virtual environment's Python would leave it.
    return (base / os.path.expanduser(name)).absolute()  # noqa: PTH111  (never raises)
