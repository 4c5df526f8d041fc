"""An output folder, which may also hold the user's own files.

A ledger lists what earmark wrote there, with checksums. Nothing else is ever replaced or removed.
New files are made in a hidden scratch folder and moved into place only when all are whole.
"""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from filelock import FileLock

from earmark.errors import InputError
from earmark.files import write_whole

RESULT = "result.json"
HIDDEN = ".earmark"

Ledger = dict[str, list[str]]  # a relative path, and the checksums it may have


class OutputFolder:
    def __init__(self, path: str | os.PathLike[str], inputs: Collection[Path] = ()) -> None:
        self.path = Path(path)
        self.inputs = {source.resolve() for source in inputs}
        self._hidden = self.path / HIDDEN
        self._ledger_path = self._hidden / "files.json"

    def check(self, names: Collection[str], replaces: Callable[[str], bool]) -> list[str]:
        """Refuse if these files cannot be written; else return the old ones that must go."""
        nearest = next(p for p in (self.path, *self.path.parents) if os.path.lexists(p))
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, so it cannot hold the output")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"cannot write to {nearest}: permission denied")

        old = []
        root = self.path.resolve()
        for name, checksums in self._ledger().items():
            path = root / name
            if not replaces(name) or not _is_plain_file(path, root):
                continue
            if path in self.inputs or path.parent in self.inputs:
                raise InputError(f"{self.path / name} is the input; choose another output folder")
            if _checksum(path) in checksums:
                old.append(name)
            elif name.startswith("masks/"):  # left there, it would pass for one of the new masks
                raise self._in_the_way(name)

        for name in sorted(set(names) - set(old)):
            if os.path.lexists(root / name):
                raise self._in_the_way(name)
        for parent in (_parents(names) | {HIDDEN}) - set(old):
            if (root / parent).is_symlink() or (root / parent).is_file():
                raise self._in_the_way(parent)
        return old

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Other commands wait until the block ends. It can be nested."""
        self.check([], lambda name: False)
        self._hidden.mkdir(parents=True, exist_ok=True)
        with FileLock(self._hidden.resolve() / "lock", is_singleton=True):
            self._move()
            yield

    @contextmanager
    def writing(self, replaces: Callable[[str], bool]) -> Iterator[Path]:
        """Yield a scratch folder whose files then take the place of those that `replaces` picks."""
        scratch = self._hidden / "new"
        with self.locked():
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed run left
            scratch.mkdir()
            try:
                yield scratch
                self._commit(scratch, replaces)
            except BaseException:
                self._move()  # once it has begun, only going on leaves a whole result
                raise
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def finish(self) -> None:
        """Complete a move that a killed command began."""
        if (self._hidden / "ready").is_dir():
            with self.locked():
                pass

    def _commit(self, scratch: Path, replaces: Callable[[str], bool]) -> None:
        new = {
            path.relative_to(scratch).as_posix(): [_checksum(path)]
            for path in scratch.rglob("*")
            if path.is_file()
        }
        old, ledger = self.check(new, replaces), self._ledger()
        plan = {
            "remove": {name: ledger[name] for name in old},
            "ledger": {name: ledger[name] for name in ledger if not replaces(name)} | new,
        }
        write_whole(self._hidden / "plan.json", json.dumps(plan).encode())
        scratch.rename(self._hidden / "ready")
        self._move()

    def _move(self) -> None:
        """Put the files that are ready in place. Stopped at any step, it can be run again."""
        ready, plan_path, root = (
            self._hidden / "ready",
            self._hidden / "plan.json",
            self.path.resolve(),
        )
        if not ready.is_dir() or ready.is_symlink():
            return
        if plan_path.exists():
            plan = json.loads(plan_path.read_bytes())
            # result.json goes first and comes last: a folder that has one is complete.
            for name in sorted(plan["remove"], key=lambda name: name != RESULT):
                if (
                    _is_plain_file(root / name, root)
                    and _checksum(root / name) in plan["remove"][name]
                ):
                    (root / name).unlink()
            for parent in sorted(_parents(plan["remove"]), reverse=True):
                if (root / parent).resolve().is_relative_to(root):
                    with suppress(OSError):  # it still holds something
                        (root / parent).rmdir()
            self._record(plan["ledger"])
            plan_path.unlink()
        self._move_into(ready, self.path)
        shutil.rmtree(ready)

    def _move_into(self, source: Path, target: Path) -> None:
        for entry in sorted(source.iterdir(), key=lambda entry: entry.name == RESULT):
            place = target / entry.name
            if place.is_dir() and entry.is_dir() and not place.is_symlink():
                self._move_into(entry, place)
            elif os.path.lexists(place):
                raise self._in_the_way(str(place.relative_to(self.path)))
            else:
                entry.rename(place)

    def _ledger(self) -> Ledger:
        try:
            files = json.loads(self._ledger_path.read_bytes())
            return {name: list(sums) for name, sums in files.items() if "\0" not in name}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}  # then every file counts as the user's

    def _record(self, ledger: Ledger) -> None:
        write_whole(self._ledger_path, json.dumps(ledger).encode())

    def _in_the_way(self, name: str) -> InputError:
        return InputError(
            f"{self.path / name} is in the way, and earmark did not write it or it has been"
            " changed since; move it, or choose another output folder"
        )


def _is_plain_file(path: Path, root: Path) -> bool:
    """Whether this is a file inside the folder: no link or ".." in a ledger leads out of it."""
    return os.path.isfile(path) and path.resolve() == path and path.is_relative_to(root)  # noqa: PTH113


def _parents(names: Iterable[str]) -> set[str]:
    folders = {PurePosixPath(name.rpartition("/")[0]) for name in names}
    return {str(path) for folder in folders for path in (folder, *folder.parents)} - {"."}


def _checksum(path: Path) -> str:
    value = size = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(1 << 16):
            value, size = zlib.crc32(chunk, value), size + len(chunk)
    return f"{size}:{value:08x}"
