"""A recording in any format, as mono samples at 16 kHz."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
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
_TAGS = (b"ID3", b"TAG", b"APETAGEX")  # these lie between recordings that were joined end to end

SpeechSource: TypeAlias = str | os.PathLike[str] | tuple[int, np.ndarray]


def read_speech(source: SpeechSource, track: int | None = None) -> Samples:
    """The first sound track that is not silent."""
    return next(iter(read_tracks(source, track).values()))


def read_tracks(source: SpeechSource, track: int | None = None) -> dict[int, Samples]:
    """The sound tracks of a file, the main one first, or `(rate, samples)` as track 0.

    Silent ones are left out. If all are, that is `NoSpeech`.
    """
    if isinstance(source, tuple):
        name = "the recording"
        found = {0: _resample([_as_channels(*source)], name)}
    else:
        name, path = os.fspath(source), Path(source)
        found = {n: _resample(_decode(path, n), name) for n in _track_numbers(path, track)}
    if all(len(samples) < MOMENT for samples in found.values()):
        raise NoSpeech(f"no speech in {name}: it is empty")
    if not (audible := {n: samples for n, samples in found.items() if _is_audible(samples)}):
        raise NoSpeech(f"no speech in {name}: it is silent")
    return {
        n: samples / max(np.float32(1), np.abs(samples).max()) for n, samples in audible.items()
    }


def is_only_sound(path: Path) -> bool:
    with suppress(InputError), open_media(path) as container:
        return bool(container.streams.audio) and not packets.moving_pictures(container)
    return False


def main_track(path: Path) -> int:
    """The sound track that a player should start on: the file's own choice, unless it is silent."""
    numbers = _track_numbers(path, None)
    for number in numbers:
        with suppress(InputError):
            pieces = (_mono(channels, "") for _, channels in _decode(path, number) if channels.size)
            if any(piece.std() >= SILENCE for piece in pieces):
                return number
    return numbers[0]


def _is_audible(samples: Samples) -> bool:
    moments = samples[: len(samples) // MOMENT * MOMENT].reshape(-1, MOMENT)
    return bool(moments.std(axis=1).max(initial=0) >= SILENCE)


def _track_numbers(path: Path, chosen: int | None) -> list[int]:
    with open_media(path) as container:
        streams, main = container.streams.audio, container.streams.best("audio")
        usable = [n for n, stream in enumerate(streams) if stream.codec_context]
        if not usable:
            raise InputError(f"{path} has no audio stream")
        if chosen is None:
            return sorted(usable, key=lambda n: not (main and streams[n].index == main.index))
        if chosen not in usable:
            numbers = ", ".join(map(str, usable))
            raise InputError(f"{path} has no sound track {chosen}; it has {numbers}")
        return [chosen]


def _decode(path: Path, track: int) -> Iterator[tuple[int, np.ndarray]]:
    with open_media(path) as container:
        stream = container.streams.audio[track]
        for packet in demux(container, stream):
            for frame in _frames(stream, packet):
                samples = frame.to_ndarray()
                if not frame.format.is_planar:
                    samples = samples.reshape(-1, frame.layout.nb_channels).T
                yield frame.sample_rate, samples
    with open_media(path) as container:  # half a sentence must not pass for the whole one
        if packets.survey(container, container.streams.audio[track], path).cut_short:
            raise InputError(f"{path} is cut short")


def _frames(stream: av.AudioStream, packet: av.Packet) -> list[av.AudioFrame]:
    try:
        return stream.decode(packet)
    except av.InvalidDataError:
        if bytes(packet).startswith(_TAGS):
            return []
        raise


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
