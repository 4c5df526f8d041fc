"""MolmoPoint in 4 bits: a video and a sentence in, points out."""

from functools import partial
from typing import Any

import numpy as np

# Quantising these harms pointing.
KEPT_IN_16_BITS = [
    "model.vit",
    "model.connector",
    "model.build_vit_embedding",
    "model.point_predictor",
]
MAX_TOKENS = 4096


def load(folder: str) -> Any:
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor, BitsAndBytesConfig

    four_bits = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.bfloat16,
        llm_int8_skip_modules=KEPT_IN_16_BITS,
    )
    model = AutoModelForImageTextToText.from_pretrained(
        folder,
        trust_remote_code=True,
        dtype=torch.bfloat16,
        device_map={"": 0},
        quantization_config=four_bits,
    )
    processor = AutoProcessor.from_pretrained(folder, trust_remote_code=True, padding_side="left")
    return partial(point, model.eval(), processor)


def point(model: Any, processor: Any, frames: str, fps: float, text: str) -> list[list[float]]:
    """Rows of object id, seconds, x and y."""
    import torch

    video = np.load(frames, mmap_mode="r")  # the processor reads only two frames a second
    length, height, width = video.shape[:3]
    content = [{"type": "text", "text": f"Track {text}."}, {"type": "video", "video": video}]
    inputs = processor.apply_chat_template(
        [{"role": "user", "content": content}],
        tokenize=True,
        add_generation_prompt=True,
        return_dict=True,
        return_tensors="pt",
        return_pointing_metadata=True,
        video_metadata=[{"fps": fps, "total_num_frames": length, "width": width, "height": height}],
    )
    metadata = inputs.pop("metadata")
    inputs = {name: value.to(model.device) for name, value in inputs.items()}
    with torch.inference_mode(), torch.autocast(model.device.type, dtype=torch.bfloat16):
        output = model.generate(
            **inputs,
            logits_processor=model.build_logit_processor_from_inputs(inputs),
            do_sample=False,
            max_new_tokens=MAX_TOKENS,
        )
    tokens = output[:, inputs["input_ids"].shape[1] :]
    if tokens.shape[1] >= MAX_TOKENS:
        raise ValueError("the reply was cut off")
    (reply,) = processor.post_process_image_text_to_text(
        tokens, skip_special_tokens=False, clean_up_tokenization_spaces=False
    )
    keys = ("token_pooling", "subpatch_mapping", "timestamps", "video_size")
    rows = model.extract_video_points(reply, *(metadata[key] for key in keys))
    return [[float(value) for value in row] for row in rows]


if __name__ == "__main__":
    from serving import serve

    serve(load)
