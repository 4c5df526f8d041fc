"""An export, as the page offers it."""

import re
import uuid
from dataclasses import dataclass, field
from pathlib import Path

_DOUBT = re.compile(r"frames \d+-\d+ \(([-\d.]+)-")


@dataclass(frozen=True)
class Download:
    path: Path
    # Each export has an address of its own, so that no old link or cached copy can stand for it.
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def is_blur(self) -> bool:
        return self.path.name.startswith("blur")

    @property
    def files(self) -> dict[str, Path]:
        """The export and what was written beside it, by name."""
        return {path.name: path for path in sorted(self.path.parent.iterdir()) if path.is_file()}

    def report(self) -> list[tuple[str, float | None]]:
        """Each line of a blur's report, with the time that it is about."""
        lines = self.path.with_suffix(".txt").read_text("utf-8").splitlines()
        return [
            (line, float(m[1]) if (m := _DOUBT.match(line)) else None) for line in lines if line
        ]
