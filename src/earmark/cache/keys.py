"""Keys for stored values: their inputs, and the source of the step that computes them."""

import hashlib
import re
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).parents[2]
_IMPORT = re.compile(r"^\s*from (earmark[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def key_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


@cache
def code_of(*modules: str) -> str:
    """A hash of these modules of earmark and all that they import from it.

    Imports point down, so a change to a later step leaves an earlier step's hash alone.
    """
    texts = [_read(file) for file in sorted(files_of(*modules))]
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def files_of(*modules: str) -> set[Path]:
    found: set[Path] = set()
    waiting = [file for module in modules if (file := _file(module))]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imported_by(file)
    return found


@cache
def _imported_by(file: Path) -> list[Path]:
    # In "from package import name", the name is a module or else comes from the package itself.
    files = (
        _file(f"{package}.{name.split()[0]}") or _file(package)
        for package, names in _IMPORT.findall(_read(file))
        for name in names.strip("()").split(",")
        if name.strip()
    )
    return [imported for imported in files if imported]


@cache
def _file(module: str) -> Path | None:
    path = _SOURCE.joinpath(*module.split("."))
    return next((f for f in (path.with_suffix(".py"), path / "__init__.py") if f.is_file()), None)


@cache
def _read(file: Path) -> str:
    return file.read_text("utf-8")
