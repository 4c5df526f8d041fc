"""A video file, decoded on demand."""

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import Self, cast

import av
from av.video.reformatter import VideoReformatter

from earmark.core.rle import Image, Size
from earmark.core.video_info import VideoInfo
from earmark.errors import InputError
from earmark.media import packets
from earmark.media.fields import deinterlaced
from earmark.media.limits import check_frame_size
from earmark.media.opening import demux, open_media
from earmark.media.picture import Turn, fitted, is_hdr, letterboxed, to_rgb
from earmark.media.source import TimeRange, Video, hash_file, numbered, with_range

log = logging.getLogger(__name__)

REORDERING_SECONDS = 0.5  # frames are stored a little out of order

_LIBVPX = {"vp8": "libvpx", "vp9": "libvpx-vp9"}

Timed = tuple[float, av.VideoFrame]


class VideoFile(Video):
    """Frames are counted by decoding them. Their times are kept, so that later reads can seek."""

    def __init__(self, path: Path, time_range: TimeRange) -> None:
        self.path = path.absolute()
        self.range = time_range
        with open_media(path) as container:
            stream = packets.video_stream(container, path)
            check_frame_size((stream.codec_context.height, stream.codec_context.width), path)
            found = packets.survey(container, stream, path)
            self.fps = packets.frame_rate(stream, found)
            self.start_time = (container.start_time or 0) / av.time_base  # of picture or sound
            self.sound_tracks = len(container.streams.audio)
            self.timecode = stream.metadata.get("timecode") or container.metadata.get("timecode")
            tick, shape = stream.time_base or Fraction(1, 90_000), stream.sample_aspect_ratio or 1
            self.time_base = Fraction(tick.numerator, tick.denominator)
            pixel_shape = Fraction(shape.numerator, shape.denominator)  # width over height
            # AVI stamps frames in the order they are stored, which need not be the order shown.
            self._has_pts = container.format.name != "avi" or not stream.codec_context.has_b_frames
            # An MPEG program stream stamps only some frames, and FFmpeg guesses the rest.
            self.steady = found.steady and self._has_pts and container.format.name != "mpeg"
        self._times: dict[int, float] = {}  # of the range's frames, as far as they are decoded
        self._counted = False
        self._noted: set[str] = set()

        self._origin, self.first_frame = self._first()
        self._turn = Turn.of(self.first_frame)
        self.size = self._turn.size((self.first_frame.height, self.first_frame.width))
        self.pixel_shape = 1 / pixel_shape if self._turn.transpose else pixel_shape
        self.length_hint = sum(t - self._origin in time_range for t in found.times) or found.count
        earlier = (t for t in found.times if not time_range.has_begun(t - self._origin))
        self._packets_before = sum(time >= self._origin for time in earlier)
        later = (time for time in found.times if time_range.is_over(time - self._origin))
        self._end = next(later, found.end) if self.steady else self._origin
        self._check(found, path)

    def _check(self, found: packets.Survey, path: Path) -> None:
        check_frame_size(self.size, path)
        seconds = found.times[-1] - self._origin if found.times else found.count / self.fps
        if found.cut_short and not self.range.is_over(seconds - REORDERING_SECONDS):
            usable = int(10 * (seconds - REORDERING_SECONDS)) / 10
            advice = f"; pass --end {usable} to use what is there" if usable > 0 else ""
            raise InputError(f"{path} is cut short: it stops after {seconds:.1f} s{advice}")
        if self.range.start and not list(self._numbered(0, 1)):
            raise self.range.holds_nothing(path, seconds)
        if is_hdr(self.first_frame):
            self._note("is HDR; it is tone-mapped, and exports have standard range")

    def with_alpha(
        self, first: int = 0, stop: int | None = None, size: Size | None = None
    ) -> Iterator[Image]:
        scaler, size = VideoReformatter(), size or self.size
        # A field is filled in from the frames beside it, which must not depend on where we began.
        beside = int(self.first_frame.interlaced_frame)
        before = min(first, beside)
        frames = deinterlaced(self._numbered(first - before, stop and stop + beside))
        for frame in islice(frames, before, stop and max(before + stop - first, 0)):
            part = fitted(self._shape(frame) * size[1] / size[0], size)
            if part != size:
                self._note("changes its shape midway; those frames are fitted in with black bars")
            if frame.interlaced_frame:
                self._note("is interlaced; it is deinterlaced, and exports are progressive")
            yield letterboxed(to_rgb(frame, self._turn, part, scaler), size)

    def _shape(self, frame: av.VideoFrame) -> float:
        """Its width over its height as it is shown, where the first frame's is 1."""
        own, first = (f.width * cast(float, f.opaque) / f.height for f in (frame, self.first_frame))
        return first / own if self._turn.transpose else own / first

    def _note(self, fact: str) -> None:
        if fact not in self._noted:
            self._noted.add(fact)
            log.warning("%s %s", self.path, fact)

    def info(self) -> VideoInfo:
        if not self._counted:
            for _ in self._numbered(len(self._times), None):
                pass
        times = tuple(self._times[number] for number in range(len(self._times)))
        start, end = self.range.start, self.range.end
        return VideoInfo(
            str(self.path), self.size, self.fps, numbered(len(times)), times, start, end
        )

    @cached_property
    def skipped(self) -> int:  # type: ignore[override]
        if self.steady or not self.range.start:
            return self._packets_before
        frames = self._timed(self._decode())  # the packets' times cannot be trusted
        return sum(
            1 for _ in takewhile(lambda f: not self.range.has_begun(f[0] - self._origin), frames)
        )

    def part(self, first: int, stop: int) -> Self:
        times = self.info().times
        end = times[stop] if stop < len(times) else self.end_time()
        part = with_range(self, times[first] - self._origin, end - self._origin)
        part.recall(times[first:stop])
        part.length_hint, part._end = stop - first, end
        part._packets_before += first
        return part

    def recall(self, times: Sequence[float]) -> None:
        """Take the frames' times from an earlier reading of this very file, which saves a pass."""
        self._times, self._counted = dict(enumerate(times)), True

    def end_time(self) -> float:
        """When the range's last frame leaves the screen, on the clock of `info().times`."""
        last = self.info().times[-1]
        return self._end if self._end > last else last + 1 / self.fps

    def _content(self) -> Iterator[bytes]:
        yield hash_file(self.path)

    def _numbered(self, first: int, stop: int | None) -> Iterator[av.VideoFrame]:
        if stop is not None and stop <= first:
            return
        number = max(0, min(first, len(self._times) - 1))  # the nearest frame whose time is known
        since = self._times.get(number, self._origin + (self.range.start or 0)) - 1e-6
        with closing(self._decode_from(since)) as decoded:
            for time, frame in decoded:
                if time < since:
                    continue
                if self.range.is_over(time - self._origin):
                    break
                self._times[number] = time
                if number >= first:
                    yield frame
                number += 1
                if number == stop:
                    return
        self._counted = True

    def _decode_from(self, since: float) -> Generator[Timed, None, None]:
        """Frames from one at or before `since`. Some formats seek too far, so each try checks."""
        for margin in (0, 2, 20):
            if not self.steady or since - margin <= self._origin:
                break
            frames = self._decode(seek_to=since - margin + 2e-6)
            try:
                landed = next(frame for frame in frames if frame.key_frame)
            except (StopIteration, InputError):
                continue
            if landed.pts is not None and landed.pts * self.time_base <= since + 2e-6:
                yield float(landed.pts * self.time_base), landed
                yield from self._timed(frames)
                return
        yield from self._timed(self._decode())

    def _decode(self, seek_to: float | None = None) -> Iterator[av.VideoFrame]:
        with open_media(self.path) as container:
            stream = packets.video_stream(container, self.path)
            decoder = _decoder(stream)
            if seek_to is not None:
                container.seek(int(seek_to / self.time_base), stream=stream)
            begun = False
            for packet in demux(container, stream):
                try:
                    frames = decoder.decode(packet)
                except av.InvalidDataError:
                    if begun:
                        raise
                    continue  # a capture may start between key frames
                begun = begun or bool(frames)
                for frame in frames:
                    frame.opaque = float(decoder.sample_aspect_ratio or 1)  # it can change midway
                    yield frame

    def _timed(self, frames: Iterator[av.VideoFrame]) -> Iterator[Timed]:
        """Give each frame a time later than the one before, whatever the file says."""
        previous, shift = None, 0.0
        for frame in frames:
            stamp = frame.pts if self._has_pts else frame.dts
            if previous is None and stamp and not self._has_pts:
                shift = -float(stamp * self.time_base)  # the frames that the decoder held back
            expected = 0.0 if previous is None else previous + 1 / self.fps
            time = expected if stamp is None else float(stamp * self.time_base) + shift
            if previous is not None and time < previous - 0.25:  # recordings joined end to end
                time, shift = expected, shift + expected - time
            elif previous is not None and time <= previous:
                time = previous + 0.001
            previous = time
            yield time, frame

    def _first(self) -> Timed:
        for timed in self._timed(self._decode()):
            return timed
        raise InputError(f"{self.path} has no frame that can be decoded")


def _decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    decoder = stream.codec_context
    has_alpha = any(name.lower() == "alpha_mode" for name in stream.metadata)
    if has_alpha and decoder.name in _LIBVPX:  # FFmpeg's own decoders would drop it
        decoder = av.CodecContext.create(_LIBVPX[decoder.name], "r")  # type: ignore[assignment]
    decoder.thread_type = "AUTO"
    return decoder
