"""What is known about the presets' checkpoints before any of them is downloaded."""

import json
from dataclasses import dataclass
from pathlib import Path

from earmark.config import Model
from earmark.errors import SetupError
from earmark.models.hub import Checkpoint


@dataclass(frozen=True)
class Card:
    kind: str  # the model_type in its config.json, or "awq"
    download_gb: float
    loaded_gb: float  # an estimate of the weights on a GPU, as earmark loads them
    licence: str = "Apache-2.0"
    gated: bool = False


CARDS = {
    "openai/whisper-tiny": Card("whisper", 0.2, 0.2),
    "openai/whisper-base": Card("whisper", 0.3, 0.3),
    "openai/whisper-small": Card("whisper", 1.0, 1.0),
    "facebook/sam2.1-hiera-tiny": Card("sam2_video", 0.2, 0.2),
    "facebook/sam2.1-hiera-large": Card("sam2_video", 0.9, 0.9),
    "facebook/detr-resnet-50": Card("detr", 0.2, 0.2),
    "facebook/dinov2-small": Card("dinov2", 0.1, 0.1),
    "google/owlvit-base-patch32": Card("owlvit", 0.6, 0.6),
    "google/siglip-base-patch16-224": Card("siglip", 0.8, 0.8),
    "IDEA-Research/grounding-dino-base": Card("grounding-dino", 0.9, 0.9),
    "Qwen/Qwen3-ASR-0.6B-hf": Card("qwen3_asr", 1.6, 1.6),
    "Qwen/Qwen3-ASR-1.7B-hf": Card("qwen3_asr", 4.1, 4.1),
    "Qwen/Qwen3-VL-4B-Instruct": Card("qwen3_vl", 8.9, 8.9),
    "Qwen/Qwen3-VL-8B-Instruct": Card("qwen3_vl", 18, 18),
    "QuantTrio/Qwen3-VL-30B-A3B-Instruct-AWQ": Card("awq", 18, 18),
    "Qwen/Qwen2.5-Omni-7B": Card("qwen2_5_omni", 22, 18),
    "allenai/MolmoPoint-8B": Card("molmo_point", 35, 9),
    "QuanzhuNiu/SaSaSa2VA-26B": Card("sasasa2va_chat", 92, 52, "see its model card"),
    "facebook/sam3": Card("sam3_video", 3.4, 1, "SAM License", gated=True),
}
# The commits that the documented figures were measured with, taken unless another is asked for.
COMMITS = {
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}


def checkpoint_of(model: Model) -> Checkpoint:
    return Checkpoint(model.name, model.revision or COMMITS.get(model.name))


def is_folder(checkpoint: Checkpoint) -> bool:
    return Path(checkpoint.name).is_absolute()  # settings hold folders as absolute paths


def kind_of(checkpoint: Checkpoint) -> str:
    """What sort of model it is. For an unlisted name this fetches config.json, and no more."""
    if checkpoint.name in CARDS:
        return CARDS[checkpoint.name].kind
    path = Path(checkpoint.name, "config.json") if is_folder(checkpoint) else _config(checkpoint)
    try:
        config = json.loads(path.read_bytes())
        quantised = (config.get("quantization_config") or {}).get("quant_method")
        return "awq" if quantised == "awq" else str(config["model_type"])
    except (OSError, ValueError, KeyError, AttributeError):
        raise SetupError(f"{checkpoint.name} has no config.json that gives a model_type") from None


def check_access(checkpoint: Checkpoint) -> None:
    """Raise `SetupError` unless the hub will let this user download it."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(
            hf_hub_url(checkpoint.name, "config.json", revision=checkpoint.revision)
        )
    except Exception as error:
        raise _refusal(checkpoint, error) from None


def weights_gb(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.glob("*.safetensors")) / 1e9


def _config(checkpoint: Checkpoint) -> Path:
    try:
        return checkpoint.config_file()
    except Exception as error:
        raise _refusal(checkpoint, error) from None


def _refusal(checkpoint: Checkpoint, error: Exception) -> SetupError:
    from huggingface_hub import errors

    name = checkpoint.name
    if isinstance(error, errors.GatedRepoError):
        return SetupError(
            f"{name} is gated: ask for access at https://huggingface.co/{name}, "
            "then run `hf auth login`"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return SetupError(f"{name} has no revision {checkpoint.revision}")
    if isinstance(error, errors.RepositoryNotFoundError):
        return SetupError(f"{name} is neither a folder nor a model that the hub shows you")
    return SetupError(
        f"{name} is not downloaded, and the hub did not offer it ({type(error).__name__})"
    )
