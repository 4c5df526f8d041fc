"""Qwen3-ASR. It writes the language that was spoken, and does not translate."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from earmark.errors import ModelFailure
from earmark.media.audio import RATE
from earmark.models.hub import Checkpoint
from earmark.models.large.pretrained import load_model, load_processor, running
from earmark.models.runtime import Runtime
from earmark.protocols import Samples

_TOKENS_PER_SECOND = 12  # about three times as many as brisk speech needs


@dataclass
class QwenAsr:
    checkpoint: Checkpoint
    runtime: Runtime

    def transcribe(self, samples: Samples) -> str:
        limit = 32 + _TOKENS_PER_SECOND * len(samples) // RATE
        with running(self.checkpoint):
            inputs = self._processor.apply_transcription_request(samples, return_tensors="pt")
            inputs = inputs.to(self._model.device, dtype=self._model.dtype)
            output = self._model.generate(**inputs, max_new_tokens=limit, do_sample=False)
        tokens = output[0, inputs["input_ids"].shape[1] :]
        if len(tokens) >= limit:
            raise ModelFailure(f"{self.checkpoint.name} did not finish its transcript")
        return self._processor.decode(tokens, return_format="parsed")["transcription"]

    @cached_property
    def _model(self) -> Any:
        return load_model("Qwen3ASRForConditionalGeneration", self.checkpoint, self.runtime)

    @cached_property
    def _processor(self) -> Any:
        return load_processor(self.checkpoint)
