"""Computes each thing once: in memory for now, and in a store for later."""

import io
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from earmark.pipeline.store import key_of
from earmark.protocols import Store

T = TypeVar("T")
_adapter = cache(TypeAdapter)


class Memo:
    def __init__(self, store: Store, scope: str) -> None:
        self._store, self._scope = store, scope
        self._held: dict[str, Any] = {}

    def keep(self, kind: Any, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        """`kind` is the result's type, and `key` is everything else that it depends on."""
        digest = key_of(self._scope, *key)
        if digest not in self._held:
            if (data := self._store.get(digest)) is not None:
                self._held[digest] = _load(kind, data)
            else:
                self._held[digest] = compute()
                self._store.put(digest, _dump(kind, self._held[digest]))
        return self._held[digest]

    def hold(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        """The same in memory only, for what is quick to compute again."""
        digest = key_of(*key)
        if digest not in self._held:
            self._held[digest] = compute()
        return self._held[digest]

    def forget(self) -> None:
        self._held.clear()


def _dump(kind: Any, value: Any) -> bytes:
    if kind is np.ndarray:
        np.save(data := io.BytesIO(), value)
        return data.getvalue()
    return value.to_bytes() if hasattr(kind, "to_bytes") else _adapter(kind).dump_json(value)


def _load(kind: Any, data: bytes) -> Any:
    if kind is np.ndarray:
        return np.load(io.BytesIO(data))
    return (
        kind.from_bytes(data) if hasattr(kind, "to_bytes") else _adapter(kind).validate_json(data)
    )
