"""The peer: transformers' `Sam2VideoModel`, driven as its documentation drives it."""

import time

import numpy as np
import torch
from torch.nn.functional import interpolate
from transformers import Sam2VideoConfig, Sam2VideoInferenceSession, Sam2VideoModel

CHECKPOINT = "facebook/sam2.1-hiera-tiny"
MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
STD = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


def load(side=1024, dtype=torch.float32):
    config = Sam2VideoConfig.from_pretrained(CHECKPOINT)
    config.image_size = config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // s] * 2 for s in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [side // 16] * 2
    return Sam2VideoModel.from_pretrained(CHECKPOINT, config=config, dtype=dtype).eval()


def variant(name):
    return {"stock": load, "stock-512": lambda: load(512, torch.bfloat16)}[name]()


def track(model, frames, first_masks):
    """Masks as (objects, frames, height, width), and the seconds that each frame took."""
    height, width = frames[0].shape[:2]

    # Sam2VideoProcessor does the same, but needs torchvision, which earmark does without.
    def squared(picture):
        return interpolate(picture[None], (model.image_size,) * 2, mode="bilinear", antialias=True)

    video = [(squared(torch.tensor(f).permute(2, 0, 1) / 255)[0] - MEAN) / STD for f in frames]
    session = Sam2VideoInferenceSession(
        video=torch.stack(video), video_height=height, video_width=width, dtype=model.dtype
    )
    for number, mask in enumerate(first_masks):
        prompt = (squared(torch.tensor(mask)[None].float()) >= 0.5).float()
        session.add_mask_inputs(session.obj_id_to_idx(number), 0, prompt)
    session.obj_with_new_inputs = list(range(len(first_masks)))

    masks, seconds, last = [], [], time.perf_counter()
    for output in model.propagate_in_video_iterator(session, start_frame_idx=0):
        logits = interpolate(output.pred_masks.float(), (height, width), mode="bilinear")
        masks.append((logits[:, 0] > 0).numpy())
        seconds.append(time.perf_counter() - last)
        last = time.perf_counter()
    return np.stack(masks, axis=1), seconds


def seconds_for(name, frames, first_masks, timed=9):
    """Seconds as a function of frame count. Once its memory is full, each frame costs the same."""
    _, seconds = track(variant(name), frames[:timed], first_masks)
    return lambda count: sum(seconds) + (count - timed) * min(seconds[7:])
