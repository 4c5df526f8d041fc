"""Keeps a mistyped `--out` from replacing someone's file."""

import os
from pathlib import Path

from earmark.errors import InputError

_ENDS = 4096


def check_replaceable(path: Path, mark: bytes) -> None:
    """Pass if `path` is absent, empty, or has earmark's `mark` near its start or end."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not a file; give the name of a file to write")
    with path.open("rb") as file:
        start = file.read(_ENDS)
        file.seek(-len(start), os.SEEK_END)
        if start and mark not in start and mark not in file.read():
            raise InputError(
                f"{path} exists and earmark did not write it; move it or pick a new name"
            )
