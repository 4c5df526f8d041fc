"""Numbers queries in the order given, across options: `--text A --audio B --text C`."""

from collections.abc import Iterable, Iterator
from typing import Any

from typer import Context
from typer.core import TyperCommand


class InOrder(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        ctx.meta["order"] = [parameter.name for parameter in given]
        return super().parse_args(ctx, args)


def as_given(context: Context, **options: Iterable[Any] | None) -> Iterator[tuple[str, Any]]:
    """Each value of these repeatable options, with its option's name."""
    values = {name: iter(given or ()) for name, given in options.items()}
    return ((name, next(values[name])) for name in context.meta["order"] if name in values)
