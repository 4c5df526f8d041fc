"""Reads what vision-language models write. Anything malformed or cut off is a `ModelFailure`."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from earmark.core.rle import Box, Size
from earmark.errors import ModelFailure
from earmark.models.large.chat import Reply

_SCALE = 1000  # Qwen3-VL and Molmo2 give each axis from 0 to 1000
_NOTHING = re.compile(r"(there (are|is) no(ne|thing)?|none)\b", re.IGNORECASE)
_MOLMO_TAG = re.compile(r'<(?:points|tracks)\b[^<>]*?coords="([^"]*)"')


@dataclass(frozen=True)
class Point:
    """A point on an object, in pixels."""

    thing: int  # points on one object share it
    frame: int
    x: float
    y: float


def boxes(reply: Reply, size: Size) -> list[Box]:
    """From `[{"bbox_2d": [x0, y0, x1, y1]}, ...]`."""
    found = []
    for item in _items(reply):
        x0, y0, x1, y1 = _pixels(_field(item, "bbox_2d", reply), 4, size, reply)
        if x0 < x1 and y0 < y1:
            found.append((x0, y0, x1, y1))
    return found


def points(reply: Reply, size: Size, frames: list[int]) -> list[Point]:
    """From `[{"frame": 1, "point_2d": [x, y]}, ...]`, counting the `frames` shown from 1."""
    if not reply.cut_off and (tag := _MOLMO_TAG.search(reply.text)):
        rows = _molmo_rows(tag[1], reply)
    else:
        rows = [
            (thing, _field(item, "frame", reply), _field(item, "point_2d", reply))
            for thing, item in enumerate(_items(reply))
        ]
    found = []
    for thing, shown, point in rows:
        x, y = _pixels(point, 2, size, reply)
        found.append(Point(thing, frames[_position(shown, len(frames), reply)], x, y))
    return found


def choices(reply: Reply, count: int) -> list[int]:
    """Positions from 0, from a list such as `[1, 3]` of marks numbered from 1."""
    return sorted({_position(number, count, reply) for number in _items(reply)})


def yes_probability(reply: Reply) -> float | None:
    """Yes against no on the first token; None when its probabilities do not tell."""
    yes, no = (
        sum(probability for token, probability in reply.first_tokens if token.lower() == word)
        for word in ("yes", "no")
    )
    return yes / (yes + no) if yes + no >= 0.5 else None


def says_yes(reply: Reply) -> bool:
    word = re.match(r"\W*(yes|no)\b", reply.text, re.IGNORECASE)
    if not word:
        raise _malformed(reply, "neither yes nor no")
    return word[1].lower() == "yes"


def _items(reply: Reply) -> list[Any]:
    """The JSON list in a reply, whatever prose or code fence is round it."""
    if reply.cut_off:
        raise _malformed(reply, "cut off")
    start = re.search(r"[\[{]", reply.text)
    if not start:
        if _NOTHING.match(reply.text):
            return []
        raise _malformed(reply, "not JSON")
    try:
        value, _ = json.JSONDecoder().raw_decode(reply.text, start.start())
    except (ValueError, RecursionError):
        raise _malformed(reply, "broken JSON") from None
    return value if isinstance(value, list) else [value]


def _molmo_rows(coords: str, reply: Reply) -> list[tuple[int, Any, Any]]:
    """Molmo2 answers in its own notation: groups of an image number and `id x y` triples."""
    rows: list[tuple[int, Any, Any]] = []
    for group in re.split(r"[;\t]", coords):
        if not re.fullmatch(r" *\d{1,4}( \d{1,4} \d{1,4} \d{1,4})+ *", group):
            raise _malformed(reply, "not a list of points")
        shown, *rest = map(int, group.split())
        rows += [(rest[i], shown, rest[i + 1 : i + 3]) for i in range(0, len(rest), 3)]
    return rows


def _field(item: Any, key: str, reply: Reply) -> Any:
    if not isinstance(item, dict) or key not in item:
        raise _malformed(reply, f"without {key}")
    return item[key]


def _position(number: Any, count: int, reply: Reply) -> int:
    if type(number) is not int or not 1 <= number <= count:
        raise _malformed(reply, f"not numbered from 1 to {count}")
    return number - 1


def _pixels(values: Any, count: int, size: Size, reply: Reply) -> list[float]:
    numbers = isinstance(values, list) and all(
        type(value) is int or (type(value) is float and math.isfinite(value)) for value in values
    )
    if not numbers or len(values) != count:
        raise _malformed(reply, f"not {count} coordinates")
    extents = size[::-1] * 2
    return [min(max(value, 0), _SCALE) / _SCALE * extents[i] for i, value in enumerate(values)]


def _malformed(reply: Reply, fault: str) -> ModelFailure:
    return ModelFailure(f"the model's reply was {fault}: {reply.text[:60]!r}")
