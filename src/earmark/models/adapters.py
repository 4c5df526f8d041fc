"""Which class runs the model that the settings name for a role."""

from earmark.config import Model
from earmark.errors import SetupError
from earmark.models.catalogue import checkpoint_of, kind_of
from earmark.models.detr import Detr
from earmark.models.dino import Dino
from earmark.models.large.endpoint import Endpoint
from earmark.models.large.grounding import THRESHOLDS, ZeroShotDetector
from earmark.models.large.isolated import MolmoPoint, Sasasa2va, VllmChat
from earmark.models.large.qwen_asr import QwenAsr
from earmark.models.large.stock_sam import Sam3Tracker
from earmark.models.large.vlm import LocalChat
from earmark.models.owl import Owl
from earmark.models.sam import SamTracker
from earmark.models.siglip import Siglip
from earmark.models.whisper import Whisper

_ANY = "any other"
_CHATS: dict[str, type] = {"awq": VllmChat, _ANY: LocalChat}
_TRACKERS: dict[str, type] = {
    "sam2_video": SamTracker,
    "sam3_video": Sam3Tracker,
    "sam3_tracker_video": Sam3Tracker,
}
_BY_ROLE_AND_KIND: dict[str, dict[str, type]] = {
    "transcriber": {"whisper": Whisper, "qwen3_asr": QwenAsr},
    "tracker": _TRACKERS,
    "matcher": {"dinov2": Dino},
    "objects": {"detr": Detr},
    "finder": {"owlvit": Owl},
    "embedder": {"siglip": Siglip},
    "pointer": {"molmo_point": MolmoPoint, **_CHATS},
    "point_tracker": _TRACKERS,
    "grounder": _CHATS,
    "detector": {**dict.fromkeys(THRESHOLDS, ZeroShotDetector), **_CHATS},
    "segmenter": {"sasasa2va_chat": Sasasa2va},
    "judge": _CHATS,
    "listener": {"qwen2_5_omni": LocalChat},
}


def adapter_for(role: str, model: Model) -> type:
    if model.url:
        return Endpoint
    adapters = _BY_ROLE_AND_KIND[role]
    kind = kind_of(checkpoint_of(model))
    if adapter := adapters.get(kind, adapters.get(_ANY)):
        return adapter
    raise SetupError(
        f"{model.name} is a {kind} model, but the {role} role takes {' or '.join(adapters)}"
    )
