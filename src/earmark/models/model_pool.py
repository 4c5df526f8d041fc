"""The models that a preset holds: one of each, however many roles it fills."""

import gc
import sys
from collections.abc import Sequence
from typing import Any


class ModelPool:
    def __init__(self) -> None:
        self._models: dict[tuple[Any, ...], Any] = {}
        self._kept: set[int] = set()

    def get(self, adapter: type, *arguments: Any) -> Any:
        """`adapter(*arguments)`, built once. Adapters load nothing until they are used."""
        key = (adapter, *arguments)
        if key not in self._models:
            self._models[key] = adapter(*arguments)
        return self._models[key]

    def keep_only(self, models: Sequence[Any]) -> None:
        """Make room for these by freeing the rest. Instant when they are the same as last time."""
        if set(map(id, models)) != self._kept:
            self.release(keep=models)

    def release(self, keep: Sequence[Any] = ()) -> None:
        """Free models and stop their workers. Each loads again when next used."""
        self._kept = set(map(id, keep))
        for (_, *arguments), model in self._models.items():
            if id(model) not in self._kept:
                # Generators and scenes still refer to the adapter, so it is emptied in place.
                vars(model).clear()
                model.__init__(*arguments)
        gc.collect()
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.empty_cache()  # or a worker process could not use the memory
