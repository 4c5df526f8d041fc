"""What tells a tracker which object to follow."""

from dataclasses import dataclass

from earmark.core.rle import Box, Rle


@dataclass(frozen=True)
class Click:
    x: float
    y: float
    on_object: bool = True  # False marks background


@dataclass(frozen=True)
class Prompt:
    """One object on one frame: a box, clicks, a mask, or a box or mask refined by clicks."""

    frame: int = 0
    box: Box | None = None
    clicks: tuple[Click, ...] = ()
    mask: Rle | None = None

    def in_words(self) -> str:
        parts = ["mask"] if self.mask else []
        if self.box:
            parts.append("box " + ",".join(f"{edge:g}" for edge in self.box))
        parts += [f"point {click.x:g},{click.y:g}" for click in self.clicks if click.on_object]
        return f"{' and '.join(parts)} on frame {self.frame}"
