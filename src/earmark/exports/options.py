"""What a user can choose about an export."""

import math
import os
from dataclasses import dataclass

from earmark.errors import InputError

STYLES = ("blur", "mosaic", "solid")
WIDEST_EDGE = 100  # pixels
MOST_OBLONG = 10


@dataclass(frozen=True)
class Options:
    label: str | None = None  # the class name, in place of each query's subject
    style: str = "blur"
    choke: float = 0  # pixels by which a cut-out's edge moves in, or out if negative
    feather: float = 0  # pixels over which it fades
    background: str | os.PathLike[str] | None = None  # a colour, a picture, a video or "blur"
    aspect: str | None = None  # a crop's width to its height: "9:16"

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise InputError(f"there is no style {self.style!r}; choose from {', '.join(STYLES)}")
        if not (abs(self.choke) <= WIDEST_EDGE and 0 <= self.feather <= WIDEST_EDGE):
            raise InputError(
                f"the choke may be from -{WIDEST_EDGE} to {WIDEST_EDGE} pixels,"
                f" and the feather from 0 to {WIDEST_EDGE}"
            )
        if self.ratio is not None and not 1 / MOST_OBLONG <= self.ratio <= MOST_OBLONG:
            raise InputError(
                f"the aspect should be a ratio such as 9:16, from 1:{MOST_OBLONG} to"
                f" {MOST_OBLONG}:1, not {self.aspect!r}"
            )

    @property
    def ratio(self) -> float | None:
        if self.aspect is None:
            return None
        width, mark, height = str(self.aspect).replace("/", ":").replace("x", ":").partition(":")
        try:
            return float(width) / (abs(float(height)) if mark else 1)
        except (ValueError, ZeroDivisionError):
            return math.nan
