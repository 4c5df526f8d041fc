"""The Python API, which the command line, the studio and the batch runner all call."""

import hashlib
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from earmark import language
from earmark.config import Settings, load_settings
from earmark.core.answer import Answer, Findings, Reasons
from earmark.core.prompt import Prompt
from earmark.core.query import Query
from earmark.core.track import Track
from earmark.errors import InputError
from earmark.media.audio import SpeechSource, read_speech
from earmark.media.source import Video
from earmark.media.video import VideoSource, open_video
from earmark.models.runtime import cache_folder
from earmark.pipeline import following, presets, spans
from earmark.pipeline.hearing import hear
from earmark.pipeline.memo import Memo
from earmark.pipeline.roles import Generator, Parts, Scorer
from earmark.pipeline.scene import Scene
from earmark.pipeline.stages import Request, answer_scene
from earmark.pipeline.store import FolderStore, NoStore, key_of
from earmark.pipeline.timeline import Enlarger, Timeline
from earmark.protocols import Event, Progress, Samples, Store
from earmark.result import Result

MAX_QUERIES = 1000
_HEARING = "transcriber"


@dataclass(frozen=True)
class Speech:
    """A spoken query: a recording's path, or (sample rate, samples)."""

    source: SpeechSource


Queries = str | Speech | Iterable[str | Speech]


class Earmark:
    """Models load when first needed and then stay loaded. Give it one job at a time."""

    def __init__(
        self,
        preset: str | None = None,
        config: str | os.PathLike[str] | None = None,
        *,
        settings: Settings | None = None,
        generators: Mapping[str, Generator] | None = None,
        scorers: Mapping[str, Scorer] | None = None,
        parts: Parts | None = None,
        store: Store | None = None,
        cache: bool = True,
        **overrides: Any,
    ) -> None:
        """`generators` and `scorers` join the preset's, or replace those of the same name.

        `overrides` are settings, such as `quality="fast"`. `cache=False` neither reads nor
        stores anything about a video.
        """
        self.settings = settings or load_settings(preset, config, **overrides)
        if parts is None:
            presets.check(self.settings)
            parts = presets.assemble(self.settings)
        self._parts = _with_own(parts, generators or {}, scorers or {}, self.settings)
        user_cache = FolderStore(cache_folder() / "scenes", self.settings.cache_gb * 1e9)
        self._store = (store or user_cache) if cache else NoStore()

    def segment(
        self,
        video: VideoSource | Video,
        queries: Queries,
        *,
        fps: float | None = None,
        start: float | None = None,
        end: float | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Answer each query, typed or spoken. `start` and `end` are in seconds."""
        footage, progress = _opened(video, fps, start, end), progress or _quiet
        requests, scenes = self._begin(footage, queries, progress)
        enlarge = Enlarger(footage.size)
        timelines = [Timeline(request.query, footage.size, enlarge) for request in requests]
        for scene in scenes:
            findings = answer_scene(scene, requests, self._parts, self.settings)
            for timeline, finding in zip(timelines, findings, strict=True):
                timeline.add(scene, finding)
            progress(Event("frames answered", scene.span.stop, footage.length_hint))

        info, answers = footage.info(), []
        for number, (request, timeline) in enumerate(zip(requests, timelines, strict=True)):
            match, present, probability, reasons = timeline.finish(len(info.names))
            query, seconds = request.query, {k: round(s, 3) for k, s in request.seconds.items()}
            understood = language.describe(query)
            reasons = replace(reasons, heard=request.heard, understood=understood, seconds=seconds)
            subject = query.subjects[0].noun or "object"
            answers.append(
                Answer(number, query.text, subject, present, probability, match, reasons)
            )
        return Result(Findings(info, tuple(answers)), footage)

    def track(
        self,
        video: VideoSource | Video,
        prompts: Prompt | Iterable[Prompt],
        *,
        fps: float | None = None,
        start: float | None = None,
        end: float | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Follow each prompted object forwards and backwards. Each prompt gets an answer."""
        footage, began = _opened(video, fps, start, end), time.perf_counter()
        prompts = _counted([prompts] if isinstance(prompts, Prompt) else list(prompts), "prompt")
        for prompt in prompts:
            following.check(prompt, footage)
        size = spans.working_size(footage.size, self.settings)
        instances = following.follow(
            footage, size, prompts, self._parts.tracker, progress or _quiet
        )
        info, answers = footage.info(), []
        reasons = Reasons(seconds={"tracking": round(time.perf_counter() - began, 3)})
        for number, (prompt, instance) in enumerate(zip(prompts, instances, strict=True)):
            present = bool(instance.masks)
            track = Track(footage.size, len(info.names), (instance,) if present else ())
            answers.append(
                Answer(number, prompt.in_words(), "object", present, float(present), track, reasons)
            )
        return Result(Findings(info, tuple(answers)), footage)

    def transcribe(self, speech: Speech, video: VideoSource | Video | None = None) -> str:
        """The words. With a video, what is in view helps to settle a doubtful subject."""
        scene = None if video is None else next(self._scenes(_opened(video), _quiet))
        return self._hear(read_speech(speech.source), scene)[0]

    @property
    def stages(self) -> tuple[str, ...]:
        return _HEARING, *self._parts.generators, *self._parts.scorers

    def prepare(self, video: VideoSource | Video, queries: Queries, stage: str) -> None:
        """Store the outputs up to one of `stages`, so that `segment` needs no model for them."""
        requests, scenes = self._begin(_opened(video), queries, _quiet)
        for scene in scenes if stage != _HEARING else ():
            answer_scene(scene, requests, self._parts, self.settings, until=stage)

    def release(self) -> None:
        """Free the models. They load again when next needed."""
        self._parts.release()

    @property
    def identity(self) -> str:
        """Changes with any setting that could change an answer."""
        settings = self.settings.model_dump_json(exclude={"cache_gb", "staged", "weights"})
        return key_of(settings, self._parts.identities, self._parts.weights)

    def _begin(
        self, footage: Video, queries: Queries, progress: Progress
    ) -> tuple[list[Request], Iterator[Scene]]:
        """Stage 1. Every query is checked before any model loads."""
        asked = _counted([queries] if isinstance(queries, str | Speech) else list(queries), "query")
        read = [
            read_speech(q.source) if isinstance(q, Speech) else language.parse(q) for q in asked
        ]
        progress(Event("reading the video"))
        scenes = self._scenes(footage, progress)
        opening, requests = next(scenes), []
        for done, query in enumerate(read):
            if isinstance(query, Query):
                requests.append(Request(query))
                continue
            progress(Event("listening", done, len(read)))
            began = time.perf_counter()
            heard = self._hear(query, opening)
            requests.append(Request(language.parse(heard[0]), query, heard))
            requests[-1].seconds[_HEARING] = time.perf_counter() - began
            progress(Event("listening", done + 1, len(read), text=heard[0]))
        return requests, chain(iter([opening]), scenes)

    def _scenes(self, footage: Video, progress: Progress) -> Iterator[Scene]:
        return spans.scenes(footage, self.settings, self._parts.tracker, self._store, progress)

    def _hear(self, samples: Samples, scene: Scene | None) -> tuple[str, ...]:
        parts, look = self._parts, self._parts.visible
        visible = (lambda: look(scene)) if look and scene else None
        memo = scene.memo if scene else Memo(self._store, "")
        key = ("heard", parts.identities, hashlib.sha256(samples.tobytes()).hexdigest())
        return memo.keep(tuple[str, ...], key, lambda: hear(parts.transcriber, samples, visible))


def _with_own(
    parts: Parts,
    generators: Mapping[str, Generator],
    scorers: Mapping[str, Scorer],
    settings: Settings,
) -> Parts:
    """Users' parts may change between runs, so one without an `identity` is never reused."""
    own = {**generators, **scorers}
    identities = {name: getattr(part, "identity", uuid.uuid4().hex) for name, part in own.items()}
    parts = replace(
        parts,
        generators={**parts.generators, **generators},
        scorers={**parts.scorers, **scorers},
        identities={**parts.identities, **identities},
        weights=None if scorers and not settings.weights else parts.weights,
    )
    if len(parts.scorers) > 3:
        raise InputError(f"presence takes three scores at most, not {', '.join(parts.scorers)}")
    return parts


def _opened(
    video: VideoSource | Video,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Video:
    return video if isinstance(video, Video) else open_video(video, fps, start, end)


def _counted(items: list[Any], name: str) -> list[Any]:
    if not 0 < len(items) <= MAX_QUERIES:
        raise InputError(f"give at least one {name} and at most {MAX_QUERIES}")
    return items


def _quiet(event: Event) -> None:
    pass
