"""SaSaSa2VA: a video and a sentence in, one mask for each frame out."""

from functools import partial
from typing import Any

import numpy as np
from PIL import Image


def load(folder: str) -> Any:
    import torch
    from transformers import AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(
        folder,
        trust_remote_code=True,
        torch_dtype=torch.bfloat16,
        device_map={"": 0},
        use_flash_attn=True,  # it falls back by itself when flash-attn is not installed
    )
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    return partial(segment, model.eval(), tokenizer)


def segment(model: Any, tokenizer: Any, frames: str, masks: str, text: str) -> bool:
    """Whether it found anything. If so, the masks are in the file `masks`."""
    import torch

    video = [Image.fromarray(frame) for frame in np.load(frames, mmap_mode="r")]
    prompt = f"<image>\nPlease segment {text}."
    try:
        with torch.no_grad():
            result = model.predict_forward(
                video=video, text=prompt, tokenizer=tokenizer, mode="uniform"
            )
    except IndexError as error:
        if "size 0" not in str(error):
            raise
        return False  # a reply with no [SEG] token makes the model index an empty tensor
    np.save(masks, result["prediction_masks"][0])
    return True


if __name__ == "__main__":
    from serving import serve

    serve(load)
