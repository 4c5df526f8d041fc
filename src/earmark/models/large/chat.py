"""One way to ask a vision-language model, wherever it runs, and OpenAI's wire format for it."""

import base64
import io
import math
import re
import wave
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol, TypeAlias

import av
import numpy as np
import PIL.Image

from earmark.core.rle import Image
from earmark.errors import ModelFailure
from earmark.media.audio import RATE
from earmark.protocols import Samples

TOP_TOKENS = 20  # vLLM's limit


@dataclass(frozen=True)
class Sound:
    samples: Samples


@dataclass(frozen=True)
class Film:
    """For a model that places video and sound on one clock. Others get timestamped images, which
    every server takes and none resamples."""

    frames: Sequence[Image]
    fps: float


Part: TypeAlias = str | Image | Sound | Film


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool = False
    first_tokens: tuple[tuple[str, float], ...] = ()  # the likeliest, with probabilities, if known


class Chat(Protocol):
    def ask(self, parts: Sequence[Part], max_tokens: int, weigh: bool = False) -> Reply:
        """The greedy reply to one message. `weigh` asks for `first_tokens` too."""


def plain(text: str) -> str:
    """A user's words without the marks that make control tokens such as <image> and [SEG]."""
    return " ".join(re.sub(r'[<>\[\]|"]', " ", text).split()).rstrip(". ")


def to_request(parts: Sequence[Part], max_tokens: int, weigh: bool) -> dict[str, Any]:
    message = {"role": "user", "content": [_content(part) for part in parts]}
    request = {"messages": [message], "max_tokens": max_tokens, "temperature": 0}
    return request | {"logprobs": True, "top_logprobs": TOP_TOKENS} if weigh else request


def from_response(response: Any) -> Reply:
    try:
        choice = response["choices"][0]
        tokens = (choice.get("logprobs") or {}).get("content") or [{}]
        first_tokens = tuple(
            (token["token"].strip(), math.exp(min(token["logprob"], 0)))
            for token in tokens[0].get("top_logprobs") or ()
        )
        text = (choice["message"]["content"] or "").strip()
        return Reply(text, choice.get("finish_reason") == "length", first_tokens)
    except (LookupError, TypeError, AttributeError, OverflowError):
        raise ModelFailure("the server's reply is not a chat completion") from None


def wav(samples: Samples) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(RATE)
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes())
    return buffer.getvalue()


def mp4(film: Film) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as container:
        height, width = (side + side % 2 for side in film.frames[0].shape[:2])
        rate = Fraction(film.fps).limit_denominator(1000)
        stream = container.add_stream("libx264", rate, {"crf": "16"}, width=width, height=height)
        for image in film.frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def _content(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, Sound):
        data = base64.b64encode(wav(part.samples)).decode()
        return {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}
    if isinstance(part, Film):
        data = base64.b64encode(mp4(part)).decode()
        return {"type": "video_url", "video_url": {"url": f"data:video/mp4;base64,{data}"}}
    jpeg = io.BytesIO()
    PIL.Image.fromarray(part).save(jpeg, "JPEG", quality=92)
    data = base64.b64encode(jpeg.getvalue()).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}
