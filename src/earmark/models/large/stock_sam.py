"""SAM 3's and SAM 2.1's own trackers, run by transformers a frame at a time to bound memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from earmark.cache.keys import code_of
from earmark.core import rle
from earmark.core.prompt import Prompt
from earmark.core.rle import Image, Size
from earmark.core.track import Instance
from earmark.models.hub import Checkpoint
from earmark.models.large.pretrained import load_model, running
from earmark.models.runtime import Runtime

_REMEMBERED = 16  # frames; tracking reads no further back
_BOX_LABELS = [2, 3]  # SAM takes a box as two specially labelled corners


@dataclass
class Sam3Tracker:
    checkpoint: Checkpoint
    runtime: Runtime

    family = "Sam3TrackerVideo"
    mean, deviation = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)

    @property
    def identity(self) -> str:
        return f"{self.checkpoint.fingerprint} {self.runtime.backend} {code_of(__name__)}"

    def track(self, frames: Sequence[Image], prompt: Prompt, tick: Callable[[], None]) -> Instance:
        from torch.nn.functional import interpolate

        size = frames[prompt.frame].shape[:2]
        order = [*range(prompt.frame, len(frames)), *reversed(range(prompt.frame))]
        masks, confidence = {}, {}
        with running(self.checkpoint):
            session = self._prompted_session(prompt, size)
            remembered = session.output_dict_per_obj[0]["non_cond_frame_outputs"]
            for frame in order:
                reverse = frame < prompt.frame
                pixels = self._pixels(frames[frame])
                output = self._model(session, frame_idx=frame, frame=pixels, reverse=reverse)
                logits = interpolate(output.pred_masks.float(), size, mode="bilinear")
                mask = (logits[0, 0] > 0).cpu().numpy()
                if mask.any():
                    masks[frame] = rle.encode(mask)
                    confidence[frame] = output.object_score_logits.sigmoid().item()
                del session.processed_frames[frame]
                stale = frame + _REMEMBERED if reverse else frame - _REMEMBERED
                if abs(stale - prompt.frame) > _REMEMBERED:  # the way back starts from those
                    remembered.pop(stale, None)
                tick()
        return Instance(dict(sorted(masks.items())), confidence)

    def _prompted_session(self, prompt: Prompt, size: Size) -> Any:
        import torch
        import transformers

        session = getattr(transformers, f"{self.family}InferenceSession")(
            video_height=size[0],
            video_width=size[1],
            inference_device=self._model.device,
            inference_state_device=self._model.device,
            video_storage_device=self._model.device,
            dtype=self._model.dtype,
        )
        index = session.obj_id_to_idx(0)
        session.obj_with_new_inputs = [0]
        box = prompt.box
        if prompt.mask is not None:
            if not prompt.clicks:
                mask = self._squared(rle.decode(prompt.mask, size)[..., None]) >= 0.5
                session.add_mask_inputs(index, prompt.frame, mask.float())
                return session
            box = rle.box(prompt.mask, size)  # a first frame takes a mask or points, not both
        points = [box[:2], box[2:]] if box else []
        points += [(click.x, click.y) for click in prompt.clicks]
        labels = (_BOX_LABELS if box else []) + [int(click.on_object) for click in prompt.clicks]
        scale = self._model.image_size / torch.tensor(size[::-1])
        inputs = {
            "point_coords": (torch.tensor(points) * scale)[None, None],
            "point_labels": torch.tensor(labels, dtype=torch.int32)[None, None],
        }
        session.add_point_inputs(index, prompt.frame, inputs)
        return session

    def _pixels(self, image: Image) -> Any:
        """What the processor would give. It cannot be built without torchvision."""
        pixels = self._squared(image) / 255
        mean, deviation = pixels.new_tensor([self.mean, self.deviation])[..., None, None]
        return (pixels - mean) / deviation

    def _squared(self, picture: np.ndarray) -> Any:
        import torch
        from torch.nn.functional import interpolate

        planes = torch.tensor(picture, device=self._model.device).permute(2, 0, 1)[None].float()
        return interpolate(planes, (self._model.image_size,) * 2, mode="bilinear", antialias=True)

    @cached_property
    def _model(self) -> Any:
        return load_model(f"{self.family}Model", self.checkpoint, self.runtime)


class Sam2Tracker(Sam3Tracker):
    """Every whole frame at the model's own size, with none of earmark's short cuts."""

    family = "Sam2Video"
    mean, deviation = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
