"""The Python API, which the command line, the studio and the batch runner all call."""

import copy
import os
import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, Self

from earmark import language
from earmark.cache.keys import code_of, key_of
from earmark.cache.memo import Memo
from earmark.cache.store import FolderStore, NoStore
from earmark.config import Settings, load_settings
from earmark.core import rle
from earmark.core.answer import Answer, Findings, Reasons
from earmark.core.prompt import Prompt
from earmark.core.query import Query
from earmark.core.rle import Image, Rle
from earmark.core.track import Track
from earmark.errors import InputError
from earmark.media.audio import SpeechSource, read_tracks
from earmark.media.source import Video
from earmark.media.video import VideoSource, open_video
from earmark.models.runtime import cache_folder
from earmark.objects import prompts as prompting
from earmark.objects.follow import follow
from earmark.objects.footage import working_size
from earmark.objects.scene import Scene
from earmark.pace import Pace
from earmark.pipeline import presets, steps
from earmark.pipeline.audit import Detectors
from earmark.pipeline.decision import Ruling
from earmark.pipeline.hearing import HEARING, readings, spoken_track
from earmark.pipeline.roles import Generator, Parts, Scorer
from earmark.pipeline.stages import answer_scene
from earmark.protocols import Progress, Samples, Store
from earmark.result import Result

MAX_QUERIES = 1000


@dataclass(frozen=True)
class Speech:
    """A spoken query: a recording's path, or (sample rate, samples)."""

    source: SpeechSource
    track: int | None = None  # of a file's sound tracks, from 0; by default the one with speech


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
        self._auditor = Detectors(self.settings)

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
        # Two statements: a video that is freed while an error unwinds makes PyAV lose the error.
        footage = _opened(video, fps, start, end)
        asked = self._read(queries)
        with self._scene(footage, Pace(progress, steps.of_queries(asked))) as scene:
            rulings = answer_scene(scene, asked, self._parts, self.settings)
            answers = map(partial(_answer, scene), count(), rulings)
            return Result(Findings(footage.info(), tuple(answers)), footage, self._auditor)

    def track(
        self,
        video: VideoSource | Video,
        prompts: Prompt | Iterable[Prompt],
        *,
        fps: float | None = None,
        start: float | None = None,
        end: float | None = None,
        progress: Progress | None = None,
        one_shot: bool = False,
    ) -> Result:
        """Follow the prompted objects together, forwards and backwards. Each gets an answer.

        With `one_shot`, they are not sought beyond the cuts either side of the prompts.
        """
        footage, began = _opened(video, fps, start, end), time.perf_counter()
        prompts = _counted([prompts] if isinstance(prompts, Prompt) else list(prompts), "prompt")
        for prompt in prompts:
            prompting.check(prompt, footage)
        frames = [prompt.frame for prompt in prompts]
        first, last = min(frames), max(frames)
        shares = (min(frame / footage.length_hint, 1) for frame in (first, last))
        with self._scene(footage, Pace(progress, steps.of_tracking(*shares))) as scene:
            shots, shot = scene.scan.shots, scene.scan.shot
            within = range(shots[shot(first)].start, shots[shot(last)].stop) if one_shot else None
            scaled = [prompting.scaled(prompt, footage.size, scene.size) for prompt in prompts]
            followed = follow(scene, scaled, scene.tracker, scene.matcher, within)
            instances = [scene.enlarged(instance, footage.size) for instance in followed]
        info, answers = footage.info(), []
        seconds = {"tracking": round(time.perf_counter() - began, 3)}
        reasons = Reasons(cuts=scene.scan.cuts, seconds=seconds)
        for number, (prompt, instance) in enumerate(zip(prompts, instances, strict=True)):
            present = bool(instance.masks)
            track = Track(footage.size, len(info.names), (instance,) if present else ())
            answers.append(
                Answer(number, prompt.in_words(), "object", present, float(present), track, reasons)
            )
        return Result(Findings(info, tuple(answers)), footage, self._auditor)

    def outline(self, image: Image, prompt: Prompt) -> Rle | None:
        """The prompted object's mask on one picture, at once. None if nothing is there."""
        picture = open_video(image)
        with self._scene(picture, store=NoStore()) as scene:
            runs = scene.outline(
                prompting.scaled(replace(prompt, frame=0), picture.size, scene.size)
            )
            return runs and rle.resize(runs, scene.size, picture.size)

    def storing_in(self, folder: str | os.PathLike[str]) -> Self:
        """This engine with its loaded models, but keeping what it learns of videos in `folder`."""
        engine = copy.copy(self)
        engine._store = FolderStore(folder, self.settings.cache_gb * 1e9)
        return engine

    def adopt(self, result: Result) -> Result:
        """The result, with its blurs checked by this engine's models."""
        return replace(result, _auditor=self._auditor)

    def transcribe(self, speech: Speech, video: VideoSource | Video | None = None) -> str:
        """The words. With a video, what is in view helps to settle a doubtful subject."""
        with nullcontext() if video is None else self._scene(_opened(video)) as scene:
            memo = scene.memo if scene else Memo(self._store, "")
            return readings(self._listen(speech), self._parts, memo, scene)[0]

    @property
    def stages(self) -> tuple[str, ...]:
        return HEARING, *self._parts.generators, *self._parts.scorers

    def prepare(self, video: VideoSource | Video, queries: Queries, stage: str) -> None:
        """Store the outputs up to one of `stages`, so that `segment` needs no model for them."""
        with self._scene(_opened(video)) as scene:
            answer_scene(scene, self._read(queries), self._parts, self.settings, until=stage)

    def release(self) -> None:
        """Free the models. They load again when next needed."""
        self._parts.release()

    @property
    def identity(self) -> str:
        """Changes with any setting that could change an answer."""
        settings = self.settings.model_dump_json(exclude={"cache_gb", "staged", "weights"})
        return key_of(settings, code_of(__name__), self._parts.identities, self._parts.weights)

    def _read(self, queries: Queries) -> list[Query | Samples]:
        """Every query is checked before the video is looked at."""
        asked = _counted([queries] if isinstance(queries, str | Speech) else list(queries), "query")
        return [self._listen(q) if isinstance(q, Speech) else language.parse(q) for q in asked]

    def _listen(self, speech: Speech) -> Samples:
        tracks = read_tracks(speech.source, speech.track)
        return spoken_track(tracks, self._parts, Memo(NoStore(), ""))

    def _scene(
        self, video: Video, pace: Pace | None = None, store: Store | None = None
    ) -> closing[Scene]:
        size, held = working_size(video.size, self.settings.work_side), self.settings.span_frames
        models = self._parts.tracker, self._parts.matcher
        return closing(Scene(video, size, held, store or self._store, pace or Pace(None), *models))


def _answer(scene: Scene, number: int, ruling: Ruling) -> Answer:
    size, query, reasons = scene.video.size, ruling.work.query, ruling.reasons

    def enlarged(track: Track) -> Track:
        instances = tuple(scene.enlarged(instance, size) for instance in track.instances)
        return replace(track, size=size, instances=instances)

    reasons = replace(
        reasons,
        understood=language.describe(query),
        candidates=tuple(replace(c, track=enlarged(c.track)) for c in reasons.candidates),
        objects=reasons.objects and enlarged(reasons.objects),
        cuts=scene.scan.cuts,
        spared=reasons.spared and enlarged(reasons.spared),
        seconds={stage: round(seconds, 3) for stage, seconds in ruling.work.seconds.items()},
    )
    subject, match = query.subject.noun or "object", enlarged(ruling.match)
    return Answer(number, query.text, subject, ruling.present, ruling.probability, match, reasons)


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
