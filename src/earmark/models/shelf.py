"""The models that a preset holds: one of each, however many roles it fills."""

import gc
import sys
from typing import Any, TypeVar

T = TypeVar("T")


class Shelf:
    def __init__(self) -> None:
        self._models: dict[tuple[Any, ...], Any] = {}

    def get(self, adapter: type[T], *arguments: Any) -> T:
        """`adapter(*arguments)`, built once. Adapters load nothing until they are used."""
        key = (adapter, *arguments)
        if key not in self._models:
            self._models[key] = adapter(*arguments)
        return self._models[key]

    def release(self) -> None:
        """Free every model and stop every worker. Each loads again when next used."""
        for (_, *arguments), model in self._models.items():
            # Generators and scenes still refer to the adapter, so it is emptied in place.
            vars(model).clear()
            model.__init__(*arguments)
        gc.collect()
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.empty_cache()  # or a worker process could not use the memory
