"""What a user can choose about an export."""

from dataclasses import dataclass

from earmark.errors import InputError

STYLES = ("blur", "mosaic", "solid")


@dataclass(frozen=True)
class Options:
    label: str | None = None  # the class name, in place of each query's subject
    style: str = "blur"

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise InputError(f"there is no style {self.style!r}; choose from {', '.join(STYLES)}")
