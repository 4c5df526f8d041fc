"""A vision-language model in this process: Qwen3-VL, Qwen2.5-Omni, SmolVLM and their like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import PIL.Image

from earmark.models.catalogue import kind_of
from earmark.models.hub import Checkpoint
from earmark.models.large.chat import TOP_TOKENS, Film, Part, Reply, Sound
from earmark.models.large.pretrained import load_model, load_processor, running
from earmark.models.runtime import Runtime


@dataclass
class LocalChat:
    checkpoint: Checkpoint
    runtime: Runtime

    def ask(self, parts: Sequence[Part], max_tokens: int, weigh: bool = False) -> Reply:
        rates = [{"fps": p.fps, "do_sample_frames": False} for p in parts if isinstance(p, Film)]
        with running(self.checkpoint):
            inputs = self._processor.apply_chat_template(
                [{"role": "user", "content": [_content(part) for part in parts]}],
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                **({"processor_kwargs": rates[0]} if rates else {}),
            ).to(self._model.device, dtype=self._model.dtype)
            output = self._model.generate(
                **inputs,
                max_new_tokens=max_tokens,
                do_sample=False,
                repetition_penalty=1.0,  # coordinates repeat digits, and rightly so
                eos_token_id=self._stops,
                output_logits=weigh,
                return_dict_in_generate=True,
            )
        tokens = output.sequences[0, inputs["input_ids"].shape[1] :].tolist()
        tokenizer = self._processor.tokenizer
        first_tokens: tuple[tuple[str, float], ...] = ()
        if weigh:
            top = output.logits[0][0].float().softmax(-1).topk(TOP_TOKENS)
            words = [tokenizer.decode([token]).strip() for token in top.indices.tolist()]
            first_tokens = tuple(zip(words, top.values.tolist(), strict=True))
        text = tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return Reply(text, tokens[-1] not in self._stops, first_tokens)

    @cached_property
    def _model(self) -> Any:
        # Omni's thinker alone gives the text, without the weights that would speak it.
        omni = kind_of(self.checkpoint) == "qwen2_5_omni"
        name = (
            "Qwen2_5OmniThinkerForConditionalGeneration" if omni else "AutoModelForImageTextToText"
        )
        return load_model(name, self.checkpoint, self.runtime)

    @cached_property
    def _processor(self) -> Any:
        processor = load_processor(self.checkpoint)
        if hasattr(processor.image_processor, "do_image_splitting"):
            processor.image_processor.do_image_splitting = False  # or each frame costs 13 images
        return processor

    @cached_property
    def _stops(self) -> list[int]:
        """Some checkpoints name the end of a turn only in the tokenizer, some only in the model."""
        named = self._model.generation_config.eos_token_id
        stops = [*named] if isinstance(named, list) else [named]
        stops.append(self._processor.tokenizer.eos_token_id)
        return [token for token in stops if token is not None]


def _content(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, Sound):
        return {"type": "audio", "audio": part.samples}
    if isinstance(part, Film):
        return {"type": "video", "video": np.stack(part.frames)}
    return {"type": "image", "image": PIL.Image.fromarray(part)}
