"""A model behind an OpenAI-compatible server, such as vLLM or llama.cpp."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from earmark.config import Model
from earmark.errors import ModelFailure, SetupError
from earmark.models.large.chat import Part, Reply, from_response, to_request, wav
from earmark.protocols import Samples

if TYPE_CHECKING:
    import httpx

TIMEOUT = 120.0
FIRST_PAUSE = 0.5  # seconds before the first retry; each later pause doubles, up to 8 s
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass
class Endpoint:
    """Both a `Chat` and a `Transcriber`. The key is read for each request and never kept."""

    model: Model

    def ask(self, parts: Sequence[Part], max_tokens: int, weigh: bool = False) -> Reply:
        request = to_request(parts, max_tokens, weigh) | {"model": self.model.name}
        return from_response(self._post("chat/completions", json=request))

    def transcribe(self, samples: Samples) -> str:
        recording = {"file": ("speech.wav", wav(samples), "audio/wav")}
        reply = self._post("audio/transcriptions", data={"model": self.model.name}, files=recording)
        if not isinstance(reply, dict) or not isinstance(reply.get("text"), str):
            raise ModelFailure(f"the reply from {self.model.url} is not a transcription")
        # A served Qwen3-ASR may leave in its own preamble: "language English<asr_text>".
        return reply["text"].rpartition("<asr_text>")[2].strip()

    def check(self) -> None:
        """Raise `SetupError` unless the server answers and accepts the key."""
        import httpx

        try:
            self._send("GET", "models")
        except httpx.RequestError as error:
            raise SetupError(
                f"no server answers at {self.model.url} ({type(error).__name__})"
            ) from None

    def _post(self, path: str, **body: Any) -> Any:
        import httpx

        for attempt in range(self.model.retries + 1):
            if attempt:
                time.sleep(min(FIRST_PAUSE * 2 ** (attempt - 1), 8))
            try:
                response = self._send("POST", path, **body)
            except httpx.RequestError as error:
                fault = type(error).__name__
                continue
            if response.is_success:
                try:
                    return response.json()
                except (ValueError, RecursionError):
                    raise ModelFailure(f"the reply from {self.model.url} is not JSON") from None
            fault = f"HTTP {response.status_code} {self._without_key(response.text)[:200]!r}"
            if response.status_code == 404 or response.is_redirect:
                raise SetupError(f"{self.model.url} does not serve {self.model.name}: {fault}")
            if response.status_code not in _WORTH_RETRYING:
                break
        raise ModelFailure(f"{self.model.name} at {self.model.url} failed: {fault}")

    def _send(self, method: str, path: str, **body: Any) -> "httpx.Response":
        import httpx

        url = f"{str(self.model.url).rstrip('/')}/{path}"
        key = self._key()
        response = httpx.request(
            method,
            url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=self.model.timeout or TIMEOUT,
            trust_env=urlsplit(url).hostname not in _LOOPBACK,  # no proxy sees local frames
            **body,
        )
        if response.status_code in (401, 403):
            needs = f"refused the key in {self.model.key_env}" if key else "needs a key (key_env)"
            raise SetupError(f"the server at {self.model.url} {needs}")
        return response

    def _key(self) -> str:
        if self.model.key_env is None:
            return ""
        key = os.environ.get(self.model.key_env, "").strip()
        if not key or not key.isascii() or not key.isprintable():
            raise SetupError(f"set {self.model.key_env} to the key for {self.model.url}")
        return key

    def _without_key(self, text: str) -> str:
        """Some servers quote the request in their errors, and errors end up in result.json."""
        key = self._key()
        return text.replace(key, "***") if key else text
