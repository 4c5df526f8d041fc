"""Speech to a sentence, with a doubtful subject weighed against what is in the video."""

import hashlib
import logging
import math
import re
import string
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from earmark.cache.memo import Memo
from earmark.core.query import Query, Thing
from earmark.errors import InputError, NoSpeech
from earmark.language import parse
from earmark.models.whisper import Listening, Whisper
from earmark.objects.scene import Scene
from earmark.objects.vocabulary import names_a_thing
from earmark.pipeline.roles import Parts
from earmark.pipeline.work import Work
from earmark.protocols import Event, Samples, Transcriber

log = logging.getLogger(__name__)

HEARING = "transcriber"
# How much less likely, in nats, a visible thing may sound than a word that names no thing, and
# still replace it: "the dark going left".
MARGIN = 6.0

_OPENING = 12  # words within which a subject is looked for
_PLURALS = {"person": "people", "man": "men", "woman": "women", "child": "children"}

Visible = Callable[[], Sequence[str]]


def transcribe(scene: Scene, queries: Sequence[Query | Samples], parts: Parts) -> list[Work]:
    works = []
    scene.progress(Event("reading the video"))
    for done, query in enumerate(queries):
        if isinstance(query, Query):
            works.append(Work(query))
            continue
        scene.progress(Event("listening", done, len(queries)))
        began = time.perf_counter()
        heard = readings(query, parts, scene.memo, scene)
        works.append(Work(parse(heard[0]), query, heard))
        works[-1].seconds[HEARING] = time.perf_counter() - began
        scene.progress(Event("listening", done + 1, len(queries), text=heard[0]))
    return works


def spoken_track(tracks: Mapping[int, Samples], parts: Parts, memo: Memo) -> Samples:
    """Of a file's sound tracks, the first in which something is named, or anything is said."""
    said = {}
    for number, samples in tracks.items() if len(tracks) > 1 else ():
        with suppress(NoSpeech):
            said[number] = readings(samples, parts, memo, None)[0]
    best = max(said or tracks, key=lambda n: n in said and names_a_thing(_subject(said[n]).noun))
    if len(set(said.values())) > 1:
        log.warning("several sound tracks hold speech; track %d is heard (see --audio-track)", best)
    return tracks[best]


def readings(samples: Samples, parts: Parts, memo: Memo, scene: Scene | None) -> tuple[str, ...]:
    look = parts.visible
    visible = (lambda: look(scene)) if look and scene else None
    key = "heard", parts.identities[HEARING], hashlib.sha256(samples.tobytes()).hexdigest()
    return memo.keep(tuple[str, ...], key, lambda: hear(parts.transcriber, samples, visible))


def hear(
    transcriber: Transcriber, samples: Samples, visible: Visible | None = None
) -> tuple[str, ...]:
    """Readings of the speech, the one to use first. `visible` is called only when in doubt."""
    listening = None
    if isinstance(transcriber, Whisper) and transcriber.fits(samples):
        listening = transcriber.listen(samples)
    readings = listening.readings if listening else (transcriber.transcribe(samples).strip(),)
    distinct: dict[tuple[str, ...], str] = {}
    for reading in readings:
        if words := tuple(re.findall(r"\w+", reading.lower())):
            distinct.setdefault(words, reading)
    if not distinct:
        raise NoSpeech("no speech in the recording: no words could be made out")
    heard = tuple(distinct.values())
    if listening and visible and (better := _repair(listening, heard[0], visible)):
        return better, *(reading for reading in heard if reading.lower() != better.lower())
    return heard


def _repair(listening: Listening, heard: str, visible: Visible) -> str | None:
    """The sentence with a visible thing as its subject, if that sounds nearly as likely."""
    words = heard.split()
    subject, at = _find_subject(words)
    if names_a_thing(subject.noun):
        return None  # someone may well ask for a van that is not there, beside a man who is
    opening = [*words[:at], words[at].rstrip(string.punctuation) or words[at]]
    as_heard, up_to_subject = listening.weigh([words, opening])
    if 1 - math.exp(up_to_subject[-1]) < math.exp(-MARGIN):
        return None  # all other words together have less chance than a rival would need
    nouns = visible()
    if subject.noun in nouns:
        return None
    floor = sum(as_heard) - MARGIN
    rivals = list(_rivals(words, at, nouns))
    # Each further word only lowers a score, so most rivals drop out at their noun.
    starts = listening.weigh([start for start, _ in rivals])
    alive = [
        start + rest for (start, rest), s in zip(rivals, starts, strict=True) if sum(s) > floor
    ]
    ranked = []
    for sentence, scores in zip(map(" ".join, alive), listening.weigh(alive), strict=True):
        rival = _subject(sentence)
        if sum(scores) > floor and rival.noun in nouns:
            # A plural "s" is easily borrowed from the next word, so the number heard comes first.
            same_number = bool(subject.noun) and rival.plural == subject.plural
            ranked.append((same_number, sum(scores), sentence))
    return max(ranked)[-1] if ranked else None


def _subject(sentence: str) -> Thing:
    try:
        return parse(sentence).subject
    except InputError:  # the first "word" may be a dash
        return Thing("", "")


def _find_subject(words: list[str]) -> tuple[Thing, int]:
    """The subject and its last word's position; with none, where one would have stood."""
    subject = _subject(" ".join(words))
    for at in range(min(len(words), _OPENING) if subject.noun else 0):
        if _subject(" ".join(words[: at + 1])).noun == subject.noun:
            return subject, at
    return subject, int(len(words) > 1 and words[0].lower() in ("the", "a", "an"))


def _rivals(
    words: list[str], at: int, nouns: Sequence[str]
) -> Iterator[tuple[list[str], list[str]]]:
    """Each rewording, split after its noun. One word is often heard as two: "they are", bear."""
    for first, last in ((at, at), (at, at + 1), (at - 1, at)):
        if first < 0 or last == len(words):
            continue
        punctuation = words[last][len(words[last].rstrip(string.punctuation)) :]
        for noun in nouns:
            plural = noun + ("es" if noun.endswith(("s", "sh", "ch", "x")) else "s")
            for form in (noun, _PLURALS.get(noun, plural)):
                form = form.capitalize() if words[first][0].isupper() else form
                yield [*words[:first], *(form + punctuation).split()], words[last + 1 :]
