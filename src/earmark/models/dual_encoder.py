"""What SigLIP and OWL-ViT share: a picture tower, and a text tower whose outputs are kept."""

import hashlib
import io
import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import cv2
import numpy as np
from tokenizers import Tokenizer

from earmark.core.rle import Image
from earmark.files import write_whole
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Networks, Runtime


class DualEncoder:
    recipes: ClassVar[str]  # the module in `models.graphs`
    text_length: ClassVar[int]
    picture_side: ClassVar[int]  # unless the checkpoint's config gives another
    padding: ClassVar[int]

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self._checkpoint, self._runtime = checkpoint, runtime
        self._networks = Networks(checkpoint, runtime)
        self.embed_text = lru_cache(4096)(self._embed_text)
        self.embed_bank = lru_cache(16)(self._embed_bank)

    @cached_property
    def identity(self) -> str:
        return self._networks.identity(type(self).__module__, self.recipes)

    def prepare(self) -> None:
        self._networks.prepare([f"{self.recipes}.picture", f"{self.recipes}.words"])

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return np.stack([self.embed_text(text) for text in texts])

    def _embed_text(self, text: str) -> np.ndarray:
        """One at a time, so that rounding never depends on what else was asked."""
        tokens = np.array(self._tokenizer.encode(text.lower()).ids, np.int32)
        return unit(self._networks[f"{self.recipes}.words"](tokens)[0])

    def _embed_bank(self, texts: tuple[str, ...]) -> np.ndarray:
        """A fixed list of phrases, embedded once per machine."""
        name = hashlib.sha256(repr(texts).encode()).hexdigest()[:16]
        file = self._runtime.folder_for(self._checkpoint, f"{self.recipes}.words") / f"{name}.npy"
        if file.exists():
            return np.load(file)
        bank = self.embed_texts(texts)
        np.save(data := io.BytesIO(), bank)
        with suppress(OSError):  # the cache may be read-only
            write_whole(file, data.getvalue())
        return bank

    def _look(self, image: Image) -> tuple[np.ndarray, ...]:
        side = self._config["vision_config"].get("image_size", self.picture_side)
        shrinking = image.shape[0] * image.shape[1] > side * side
        method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        pixels = cv2.resize(image, (side, side), interpolation=method)
        return self._networks[f"{self.recipes}.picture"](pixels)

    @cached_property
    def _config(self) -> dict[str, Any]:
        return json.loads((self._checkpoint.folder / "config.json").read_bytes())

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = self._read_tokenizer()
        tokenizer.enable_truncation(self.text_length)
        tokenizer.enable_padding(length=self.text_length, pad_id=self.padding)
        return tokenizer

    def _read_tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self._checkpoint.folder / "tokenizer.json"))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
