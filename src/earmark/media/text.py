"""Sentences from a text file."""

import os
from pathlib import Path

from earmark.errors import InputError
from earmark.media.limits import MAX_QUERY_FILE_BYTES
from earmark.media.opening import open_file


def read_queries(path: str | os.PathLike[str]) -> list[str]:
    """One sentence per line of a UTF-8 file. Blank lines are skipped."""
    with open_file(Path(path)) as file:
        data = file.read(MAX_QUERY_FILE_BYTES + 1)
    if len(data) > MAX_QUERY_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_QUERY_FILE_BYTES:,} bytes")
    text = data.decode("utf-8-sig", errors="replace")
    if "\ufffd" in text or "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8, one sentence per line")
    queries = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if not queries:
        raise InputError(f"{path} holds no sentence")
    return queries
