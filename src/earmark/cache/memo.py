"""Computes each thing about a video once: for this job, and in a store for later ones."""

import io
import json
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from earmark.cache.keys import key_of
from earmark.cache.spill import SpillFile
from earmark.core.track import Instance
from earmark.protocols import Store

T = TypeVar("T")
_adapter = cache(TypeAdapter)
_HELD_BYTES = 16 << 20  # values used longer ago are read back from disk

# Many values share a track, so each names it by its digest and its masks are stored once.
SharedInstance: TypeAlias = Annotated[
    Instance,
    PlainValidator(lambda key, info: info.context.load_instance(key)),
    PlainSerializer(lambda instance, info: info.context.save_instance(instance)),
]


class _Evicted(Exception):
    """The store has dropped a track that a value names."""


class Memo:
    def __init__(self, store: Store, scope: str, tick: Callable[[], None] = lambda: None) -> None:
        """`tick` is called before anything is computed."""
        self._store, self._scope, self._tick = store, scope, tick
        self.spill = SpillFile()
        self._offsets: dict[str, int] = {}  # the store may keep nothing, so the spill file does
        self._recent: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._recent_bytes = 0
        self._held: dict[str, Any] = {}

    def keep(self, kind: Any, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        """`kind` is the result's type. `key` is all else that it depends on, its code included."""
        digest = key_of(self._scope, *key)
        if digest in self._recent:
            self._recent.move_to_end(digest)
            return self._recent[digest][0]
        spilled = digest in self._offsets
        data = self.spill.read(self._offsets[digest]) if spilled else self._store.get(digest)
        if data is not None:
            with suppress(_Evicted):
                return self._remember(digest, self._load(kind, data), len(data))
        self._tick()
        value = compute()
        data = self._dump(kind, value)
        self._store.put(digest, data)
        self._offsets[digest] = self.spill.append(data)
        return self._remember(digest, value, len(data))

    def hold(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        """The same in memory only, for what is small and quick to compute again."""
        digest = key_of(*key)
        if digest not in self._held:
            self._held[digest] = compute()
        return self._held[digest]

    def forget(self) -> None:
        self._held.clear()
        self._recent.clear()
        self._recent_bytes = 0

    def save_instance(self, instance: Instance) -> str:
        key = key_of(instance.digest, sorted(instance.confidence.items()))
        if key not in self._held:
            self._held[key] = instance
            pairs = [list(instance.masks.items()), list(instance.confidence.items())]
            self._store.put(key, json.dumps(pairs, default=float).encode())
        return key

    def load_instance(self, key: str) -> Instance:
        if key not in self._held:
            if (data := self._store.get(key)) is None:
                raise _Evicted
            masks, confidence = json.loads(data)
            self._held[key] = self.spill.instance(masks, dict(confidence))
        return self._held[key]

    def _remember(self, digest: str, value: T, size: int) -> T:
        self._recent[digest] = value, size
        self._recent_bytes += size
        while self._recent_bytes > _HELD_BYTES and len(self._recent) > 1:
            self._recent_bytes -= self._recent.popitem(last=False)[1][1]
        return value

    def _dump(self, kind: Any, value: Any) -> bytes:
        if kind is np.ndarray:
            np.save(data := io.BytesIO(), value)
            return data.getvalue()
        if hasattr(kind, "to_bytes"):
            return value.to_bytes()
        return _adapter(kind).dump_json(value, context=self)

    def _load(self, kind: Any, data: bytes) -> Any:
        if kind is np.ndarray:
            return np.load(io.BytesIO(data))
        if hasattr(kind, "to_bytes"):
            return kind.from_bytes(data)
        return _adapter(kind).validate_json(data, context=self)
