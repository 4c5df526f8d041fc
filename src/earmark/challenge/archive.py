"""Zip archives, read and written one entry at a time.

`zipfile` keeps an object in memory for every entry, and a large split has a million masks.
Field layouts follow PKWARE's APPNOTE, section 4.3.
"""

import os
import shutil
import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

COMMENT = b"Written by earmark"
MAX_ENTRY_BYTES = 256 << 20

_LOCAL, _CENTRAL = struct.Struct("<4s5H3I2H"), struct.Struct("<4s6H3I5H2I")
_END, _END64 = struct.Struct("<4s4H2IH"), struct.Struct("<4sQ2H2I4Q")
_LOCATOR64 = struct.Struct("<4sIQI")
_STORED, _DEFLATED = 0, 8
_ENCRYPTED, _UTF8_NAMES = 1, 1 << 11
_FULL16, _FULL32 = 0xFFFF, 0xFFFFFFFF  # the true value is in a Zip64 field
_NEW_YEAR_1980 = 0x21  # a fixed date, so the same masks give the same archive


class Entry(NamedTuple):
    offset: int
    packed_size: int
    size: int
    method: int
    crc: int


def list_zip(file: BinaryIO) -> Iterator[tuple[str, Entry]]:
    """Raises ValueError for anything but a whole, unencrypted zip."""
    start, length = _find_directory(file)
    file.seek(start)
    while file.tell() < start + length:
        _, _, _, flags, method, _, _, crc, packed_size, size, *lengths, _, _, _, offset = _fields(
            file, _CENTRAL, b"PK\1\2"
        )
        name, extra, _ = map(file.read, lengths)
        if flags & _ENCRYPTED or method not in (_STORED, _DEFLATED):
            raise ValueError("it is encrypted, or compressed with something other than deflate")
        size, packed_size, offset = _widen(extra, [size, packed_size, offset])
        yield name.decode(errors="replace"), Entry(offset, packed_size, size, method, crc)


def read_entry(file: BinaryIO, entry: Entry) -> bytes:
    if max(entry.size, entry.packed_size) > MAX_ENTRY_BYTES:
        raise ValueError(f"it is over the limit of {MAX_ENTRY_BYTES >> 20} MiB")
    file.seek(entry.offset)
    *_, name_length, extra_length = _fields(file, _LOCAL, b"PK\3\4")
    file.seek(name_length + extra_length, os.SEEK_CUR)
    data = file.read(entry.packed_size)
    if entry.method == _DEFLATED:
        try:
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, entry.size + 1)
        except zlib.error:
            raise ValueError("it is damaged") from None
    if (len(data), zlib.crc32(data)) != (entry.size, entry.crc):
        raise ValueError("it is damaged")
    return data


def write_zip(path: Path, entries: Iterable[tuple[str, bytes]]) -> None:
    with path.open("wb") as file, tempfile.TemporaryFile(dir=path.parent) as directory:
        count = 0
        for text, data in entries:
            name, packed = text.encode(), zlib.compress(data, 1, -zlib.MAX_WBITS)
            offset = file.tell()
            extra = struct.pack("<2HQ", 1, 8, offset) if offset >= _FULL32 else b""
            version = 45 if extra else 20
            shared = (version, _UTF8_NAMES, _DEFLATED, 0, _NEW_YEAR_1980, zlib.crc32(data))
            shared += (len(packed), len(data), len(name))  # type: ignore[assignment]
            file.write(_LOCAL.pack(b"PK\3\4", *shared, 0) + name + packed)
            made_on_unix, plain_file = 3 << 8 | version, 0o100644 << 16
            rest = (len(extra), 0, 0, 0, plain_file, min(offset, _FULL32))
            directory.write(_CENTRAL.pack(b"PK\1\2", made_on_unix, *shared, *rest) + name + extra)
            count += 1

        start, length = file.tell(), directory.tell()
        directory.seek(0)
        shutil.copyfileobj(directory, file)
        if count >= _FULL16 or start + length >= _FULL32:
            file.write(_END64.pack(b"PK\6\6", 44, 45, 45, 0, 0, count, count, length, start))
            file.write(_LOCATOR64.pack(b"PK\6\7", 0, start + length, 1))
        count, length, start = min(count, _FULL16), min(length, _FULL32), min(start, _FULL32)
        file.write(_END.pack(b"PK\5\6", 0, 0, count, count, length, start, len(COMMENT)) + COMMENT)


def _find_directory(file: BinaryIO) -> tuple[int, int]:
    """Where the list of entries starts, and its length in bytes."""
    total = file.seek(0, os.SEEK_END)
    tail = file.seek(max(0, total - _END.size - _FULL16))
    found = file.read().rfind(b"PK\5\6")
    if found < 0:
        raise ValueError("it is not a zip, or it is cut short")
    end = file.seek(tail + found)
    *_, length, start, _ = _fields(file, _END, b"PK\5\6")
    file.seek(max(0, end - _LOCATOR64.size))
    if file.read(4) == b"PK\6\7":
        file.seek(max(0, end - _LOCATOR64.size - _END64.size))
        *_, length, start = _fields(file, _END64, b"PK\6\6")
    if start + length > end:
        raise ValueError("it is damaged")
    return start, length


def _fields(file: BinaryIO, layout: struct.Struct, signature: bytes) -> tuple[int, ...]:
    data = file.read(layout.size)
    if len(data) < layout.size or not data.startswith(signature):
        raise ValueError("it is damaged")
    return layout.unpack(data)


def _widen(extra: bytes, values: list[int]) -> list[int]:
    """Replace each full 32-bit value by the next one in the entry's Zip64 field."""
    while _FULL32 in values and len(extra) >= 4:
        tag, length = struct.unpack_from("<2H", extra)
        if tag == 1:
            wide = (int.from_bytes(extra[at : at + 8], "little") for at in range(4, 28, 8))
            return [next(wide) if value == _FULL32 else value for value in values]
        extra = extra[4 + length :]
    return values
