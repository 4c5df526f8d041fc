"""Carrying the source's sound into an export, in step with its frames."""

import heapq
import logging
from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Disposition

from earmark.media.audio import main_track
from earmark.media.opening import demux, open_media
from earmark.media.video import Video
from earmark.media.videofile import VideoFile

log = logging.getLogger(__name__)

# What each container's players accept. The first is what any other sound is encoded to.
PLAYABLE = {
    "mp4": ("aac", "mp3"),
    "mov": ("pcm_s16le", "pcm_s24le", "aac"),
    "webm": ("libopus", "opus", "vorbis"),
}
RATE = 48_000
PRIMING_SECONDS = 0.05  # every AAC encoder puts about this much before the sound
MAX_SLIP = RATE // 100  # samples that the sound may stray from its stamps before it is set right


class Sound:
    """Every sound track: copied where the container takes it as it is, and else encoded anew."""

    def __init__(self, video: Video, output: OutputContainer, origin: float, end: float) -> None:
        self._output = output
        self._tracks = []
        if isinstance(video, VideoFile):
            numbers = range(video.sound_tracks)
            self._tracks = [_packets(video, number, output, origin, end) for number in numbers]
        self._packets = heapq.merge(*self._tracks, key=_start)
        self._next = next(self._packets, None)  # this adds the streams, before anything is muxed
        if isinstance(video, VideoFile) and len(output.streams.audio) == video.sound_tracks > 1:
            main = main_track(video.path)
            for number, stream in enumerate(output.streams.audio):
                stream.disposition = Disposition.default if number == main else Disposition(0)

    def write_until(self, seconds: float) -> None:
        while self._next is not None and _start(self._next) <= seconds:
            self._output.mux(self._next)
            self._next = next(self._packets, None)

    def close(self) -> None:
        for track in self._tracks:
            track.close()


def _packets(
    video: VideoFile, track: int, output: OutputContainer, origin: float, end: float
) -> Generator[av.Packet, None, None]:
    with open_media(video.path) as source:
        stream = source.streams.audio[track]
        if stream.codec_context is None:
            log.warning(
                "sound track %d of %s cannot be decoded, and is left out", track, video.path
            )
            return
        playable = PLAYABLE[output.format.name]
        is_whole = not video.range.start and video.range.end is None
        # A broadcast stream's packets would need repackaging, which fails on any damaged one.
        can_copy = is_whole and video.steady and source.format.name != "mpegts"
        can_copy &= stream.codec_context.codec.canonical_name in playable
        if can_copy and not _is_trimmed(video.path, track):
            packets = _copied(source, stream, output, origin)
        else:
            blocks = _cut(source, stream, origin, end, run_on=video.range.end is None)
            packets = _encoded(blocks, stream, output, playable[0])
        for packet in islice(packets, 1):
            written = output.streams.audio[-1]
            written.metadata["language"] = stream.language or "und"
            yield packet
        yield from packets


def _is_trimmed(path: Path, track: int) -> bool:
    """Whether the file holds sound that its edit list hides. A copy would take that along."""
    with open_media(path) as source:
        hidden = (p for p in demux(source, source.streams.audio[track]) if p.is_discard)
        return sum((p.duration or 0) * float(p.time_base or 0) for p in hidden) > PRIMING_SECONDS


def _copied(
    source: InputContainer, stream: av.AudioStream, output: OutputContainer, origin: float
) -> Iterator[av.Packet]:
    copy = output.add_stream_from_template(stream)
    copy.metadata.clear()
    shift, previous = round(origin / (stream.time_base or 1)), None
    for packet in demux(source, stream):
        if packet.pts is None or not packet.size:
            continue
        stamp = packet.pts - shift
        packet.pts = packet.dts = previous = stamp if previous is None else max(stamp, previous + 1)
        packet.stream = copy
        yield packet


def _encoded(
    blocks: Iterator[np.ndarray], like: av.AudioStream, output: OutputContainer, encoder: str
) -> Iterator[av.Packet]:
    stream = output.add_stream(encoder, RATE, layout=_layout(like))
    assert isinstance(stream, av.AudioStream)
    stream.codec_context.bit_rate = 96_000 * stream.codec_context.layout.nb_channels
    written = 0
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", _layout(like))
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), written
        written += frame.samples
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _cut(
    source: InputContainer, stream: av.AudioStream, origin: float, end: float, run_on: bool
) -> Iterator[np.ndarray]:
    """The samples from `origin` to `end`, or on to the last. Gaps are filled with silence."""
    if origin - (source.start_time or 0) / av.time_base > 5:
        source.seek(int((origin - 5) * av.time_base))
    written, total = 0, float("inf") if run_on else (end - origin) * RATE
    for time, block in _blocks(source, stream):
        early = 0 if time is None else written - round((time - origin) * RATE)
        # A leap back, or past the video's end, is a fault of the clock and no pause in the sound.
        wild = early > RATE or written - early > (end - origin + 1) * RATE
        if written and (abs(early) <= MAX_SLIP or wild):
            early = 0
        for done in range(0, int(min(-early, total - written)), RATE):
            silence = int(min(RATE, -early - done, total - written))
            yield np.zeros((len(block), silence), np.float32)
            written += silence
        block = block[:, max(early, 0) :]
        block = block[:, : int(min(block.shape[1], total - written))]
        if block.size:
            yield block
            written += block.shape[1]
        if total - written < 1:
            return


def _blocks(
    source: InputContainer, stream: av.AudioStream
) -> Iterator[tuple[float | None, np.ndarray]]:
    frames = _decoded(source, stream)
    for _, run in groupby(frames, lambda f: (f.sample_rate, f.layout.name, f.format.name)):
        resampler = av.AudioResampler("fltp", _layout(stream), RATE)
        for frame in chain(run, [None]):
            for part in resampler.resample(frame):
                yield part.time, part.to_ndarray()


def _decoded(source: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    for packet in demux(source, stream):
        with suppress(av.FFmpegError):  # a damaged packet costs a moment of sound, not the export
            yield from stream.decode(packet)


def _layout(stream: av.AudioStream) -> str:
    return "mono" if stream.codec_context.layout.nb_channels == 1 else "stereo"


def _start(packet: av.Packet) -> float:
    return float((packet.pts or 0) * (packet.time_base or 0))
