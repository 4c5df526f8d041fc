"""A recording in any format, as mono samples at 16 kHz."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

import av
import numpy as np

from earmark.errors import InputError, NoSpeech
from earmark.media import packets
from earmark.media.limits import MAX_SPEECH_SECONDS
from earmark.media.opening import demux, open_media
from earmark.protocols import Samples

RATE = 16_000
RATE_LIMITS = (1_000, 768_000)
SILENCE = 10 ** (-66 / 20)  # a whisper into a distant microphone still peaks above this
MOMENT = RATE // 50  # loudness is measured over 20 ms

SpeechSource: TypeAlias = str | os.PathLike[str] | tuple[int, np.ndarray]


def read_speech(source: SpeechSource) -> Samples:
    """Read a file, or `(rate, samples)` with one or several channels. Silence is `NoSpeech`."""
    if isinstance(source, tuple):
        name = "the recording"
        samples = _resample([_as_channels(*source)], name)
    else:
        name = os.fspath(source)
        samples = _resample(_decode(Path(source)), name)
    moments = samples[: len(samples) // MOMENT * MOMENT].reshape(-1, MOMENT)
    if not moments.size:
        raise NoSpeech(f"no speech in {name}: it is empty")
    if moments.std(axis=1).max() < SILENCE:
        raise NoSpeech(f"no speech in {name}: it is silent")
    return samples / max(np.float32(1), np.abs(samples).max())


def _decode(path: Path) -> Iterator[tuple[int, np.ndarray]]:
    with open_media(path) as container:
        stream = container.streams.best("audio")
        if stream is None:
            raise InputError(f"{path} has no audio stream")
        index = stream.index
        for frame in (f for packet in demux(container, stream) for f in packet.decode()):
            assert isinstance(frame, av.AudioFrame)
            samples = frame.to_ndarray()
            if not frame.format.is_planar:
                samples = samples.reshape(-1, frame.layout.nb_channels).T
            yield frame.sample_rate, samples
    with open_media(path) as container:  # half a sentence must not pass for the whole one
        if packets.survey(container, container.streams[index], path).cut_short:
            raise InputError(f"{path} is cut short")


def _as_channels(rate: int, samples: np.ndarray) -> tuple[int, np.ndarray]:
    samples = np.asarray(samples)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "iuf":
        raise InputError("a recording is an array of numbers, with one or two dimensions")
    samples = np.atleast_2d(samples)
    return int(rate), samples.T if samples.shape[0] > samples.shape[1] else samples


def _resample(pieces: Iterable[tuple[int, np.ndarray]], name: str) -> Samples:
    """Join pieces of (rate, channels by samples). Some files change their rate midway."""
    done, seconds = [np.zeros(0, np.float32)], 0.0
    for rate, run in groupby(pieces, key=lambda piece: piece[0]):
        if not RATE_LIMITS[0] <= rate <= RATE_LIMITS[1]:
            raise InputError(f"{name} has a sample rate of {rate} Hz, which cannot hold speech")
        resampler = av.AudioResampler("flt", "mono", RATE)
        for _, channels in run:
            seconds += channels.shape[1] / rate
            if seconds > MAX_SPEECH_SECONDS:
                raise InputError(
                    f"{name} is longer than the limit of {MAX_SPEECH_SECONDS} s for a spoken query"
                )
            if channels.size:
                frame = av.AudioFrame.from_ndarray(_mono(channels, name)[None], "flt", "mono")
                frame.sample_rate = rate
                done += [part.to_ndarray()[0] for part in resampler.resample(frame)]
        done += [part.to_ndarray()[0] for part in resampler.resample(None)]
    return np.concatenate(done, dtype=np.float32)


def _mono(channels: np.ndarray, name: str) -> Samples:
    if not np.isfinite(channels).all():
        raise InputError(f"{name} is damaged: some of its samples are not numbers")
    mono = channels.mean(axis=0, dtype=np.float32)
    if mono.std() < 0.05 * channels[0].std():  # a microphone wired so that its channels cancel
        mono = channels[0].astype(np.float32)
    if channels.dtype.kind == "f":
        return mono
    full_scale = np.float32(2 ** (8 * channels.itemsize - 1))
    return mono / full_scale - np.float32(channels.dtype.kind == "u")
