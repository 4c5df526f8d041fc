"""What the installed PyTorch and transformers can do. Each question takes seconds to answer."""


def has_device(device: str) -> bool:
    import torch

    if device == "mps":
        return torch.backends.mps.is_available()
    return (
        torch.cuda.is_available() and (torch.device(device).index or 0) < torch.cuda.device_count()
    )


def gpu_memory_gb(device: str) -> float:
    import torch

    return torch.cuda.get_device_properties(device).total_memory / 1e9


def can_chat(kind: str) -> bool:
    from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

    return kind == "qwen2_5_omni" or kind in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES


def needs_torchvision(kind: str) -> bool:
    """A processor that can take video cannot be built without it, even to take only images."""
    from transformers.models.auto.video_processing_auto import VIDEO_PROCESSOR_MAPPING_NAMES

    return kind in VIDEO_PROCESSOR_MAPPING_NAMES
