"""The real pipeline round parts that need no model, for the splits in `splits.py`."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from splits import COLOURS, TONES

from earmark.api import Earmark
from earmark.config import load_settings
from earmark.core import rle
from earmark.core.presence import Weights
from earmark.core.track import Instance
from earmark.errors import ModelFailure
from earmark.pipeline.presets import presence_weights
from earmark.pipeline.roles import Parts, Proposal, Score


@dataclass(frozen=True)
class ColourEngine:
    """Makes engines. It pickles, and each part notes its calls in `log`, from any process.

    Of the three generators, "loose" is three pixels off. All take the red square for a blue one,
    which leaves the scorers to tell that it is not there.
    """

    log: Path
    staged: bool = False
    threshold: float = 0.5
    kill_at: tuple[int, ...] = ()  # whichever process makes one of these calls is killed
    broken: tuple[str, ...] = ()  # parts that fail
    nan_for: str = ""  # a colour whose scores are not numbers

    def __call__(self, store, settings=None):
        settings = settings or load_settings(staged=self.staged)
        weights = Weights((10.0,) + (0.0,) * 20, -5.0, self.threshold, settings.scored_by)
        shifts = {"loose": 3, "exact": 0, "twin": 0}
        generators = {name: _Generator(self, name, shift) for name, shift in shifts.items()}
        scorers = {name: _Scorer(self, name) for name in ("looks", "fits")}
        parts = Parts(
            _Transcriber(self),
            _NoModel(),
            _NoModel(),
            generators,
            scorers,
            presence_weights(settings) if settings.weights else weights,
            {name: name for name in ("transcriber", *generators, *scorers)},
            release=lambda: None,
        )
        return Earmark(settings=settings, parts=parts, store=store)

    def note(self, part):
        with self.log.open("a") as log:
            line = f"{part:<11} {os.getpid():>8}\n"
            log.write(line)
            log.flush()
            number = log.tell() // len(line)
        if number in self.kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        if part in self.broken:
            raise ModelFailure("the server is down")

    def calls(self):
        """The part and process id of every call so far."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [tuple(line.split()) for line in lines]


def _colour(query):
    return next(colour for colour in COLOURS if colour in query.text)


def _find(frame, colour):
    return np.abs(frame.astype(int) - COLOURS[colour]).max(axis=2) < 40


@dataclass
class _Transcriber:
    engine: ColourEngine

    def transcribe(self, samples):
        self.engine.note("transcriber")
        hertz = np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)
        return TONES.get(round(hertz, -2), "")


@dataclass
class _Generator:
    engine: ColourEngine
    name: str
    shift: int

    def propose(self, scene, query):
        self.engine.note(self.name)
        colour = _colour(query).replace("blue", "red")
        masks = (np.roll(_find(frame, colour), self.shift, axis=1) for frame in scene.frames)
        return Proposal((Instance(dict(enumerate(map(rle.encode, masks)))),))


@dataclass
class _Scorer:
    engine: ColourEngine
    name: str

    def score(self, scene, query, track, speech):
        self.engine.note(self.name)
        fit = _find(scene.frames[0], _colour(query))[track.mask(0)].mean()
        fit = np.nan if _colour(query) == self.engine.nan_for else fit
        return Score(float(fit), decoys=(0.1, 0.2, 0.3))


class _NoModel:
    identity = "none"
