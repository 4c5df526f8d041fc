"""Writing a video with the source's timing, colour and sound. No metadata is carried over."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from earmark.errors import EarmarkError
from earmark.exports.job import ExportJob
from earmark.exports.sound import Sound
from earmark.files import whole_file
from earmark.media.picture import is_hdr
from earmark.media.videofile import VideoFile

log = logging.getLogger(__name__)

BT709, UNTAGGED = 1, 2  # FFmpeg's numbers, for matrix, primaries and curve alike
PLAIN_MATRICES = (BT709, UNTAGGED, 5, 6, 9)  # also BT.601, which has two numbers, and BT.2020


@dataclass(frozen=True)
class Codec:
    container: str
    encoder: str
    pixel_format: str
    options: Mapping[str, str] = field(default_factory=dict)


H264 = Codec("mp4", "libx264", "yuv420p", {"preset": "veryfast", "crf": "18"})
H264_DRAFT = Codec("mp4", "libx264", "yuv420p", {"preset": "ultrafast", "crf": "25"})
# A fixed quantiser of 4, in FFmpeg's unit of 118. Searching for one takes several times as long.
PRORES = Codec("mov", "prores_ks", "yuva444p10le", {"profile": "4444", "global_quality": "472"})
VP9 = Codec(
    "webm",
    "libvpx-vp9",
    "yuva420p",
    {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
)


@dataclass(frozen=True)
class Timing:
    origin: float  # the moment on the source's clock that becomes 0
    tick: Fraction
    stamps: list[int]  # each frame's start, then the last one's end

    @classmethod
    def of(cls, job: ExportJob) -> "Timing":
        video, times = job.footage, job.info.times
        if isinstance(video, VideoFile):
            times = video.info().times
            origin = times[0] if video.range.start else min(times[0], video.start_time)
            tick, end = video.time_base, video.end_time()
        else:
            origin, end = times[0], times[-1] + 1 / job.info.fps
            tick = 1 / frame_rate(job) / 100
        stamps = [-1]
        for time in (*times, end):
            stamps.append(max(round((time - origin) / tick), stamps[-1] + 1))
        return cls(origin, tick, stamps[1:])

    def durations(self) -> dict[int, int]:
        return {start: end - start for start, end in pairwise(self.stamps)}


def frame_rate(job: ExportJob) -> Fraction:
    return Fraction(job.info.fps).limit_denominator(1001) or Fraction(1, 1000)


def write_video(job: ExportJob, path: Path, codec: Codec, images: Iterable[np.ndarray]) -> None:
    """Encode one image per frame of the job: grey, RGB or RGBA."""
    timing = Timing.of(job)
    durations = timing.durations()
    frames = _frames(job, codec, images)
    first = next(frames)
    with output_file(path, codec.container) as container:
        stream = _add_stream(container, job, codec, first, timing)
        end = timing.origin + float(timing.stamps[-1] * timing.tick)

        def mux(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations.get(packet.pts or 0, 0)  # or the last frame has none
                container.mux(packet)

        with closing(Sound(job.footage, container, timing.origin, end)) as sound:
            for stamp, frame in zip(timing.stamps, chain([first], frames), strict=False):
                frame.pts, frame.time_base = stamp, timing.tick
                mux(frame)
                sound.write_until(float(stamp * timing.tick))
            mux(None)
            sound.write_until(float("inf"))


@contextmanager
def output_file(path: Path, container_name: str) -> Iterator[OutputContainer]:
    # Frames are held in memory while the muxer waits for sound, so it waits only a second.
    options = {"max_interleave_delta": "1000000"}
    if container_name == "mp4":
        options["movflags"] = "+faststart"  # so that it plays while it loads
    with whole_file(path) as scratch:
        try:
            # The prefix keeps FFmpeg from reading "name:" in a path as a protocol.
            with av.open(f"file:{scratch}", "w", container_name, options) as container:
                yield container
        except av.FFmpegError as error:
            raise EarmarkError(f"cannot write {path.name}: {error.strerror}") from None


def _add_stream(
    container: OutputContainer, job: ExportJob, codec: Codec, first: av.VideoFrame, timing: Timing
) -> av.VideoStream:
    stream = container.add_stream(codec.encoder, frame_rate(job), dict(codec.options))
    assert isinstance(stream, av.VideoStream)
    context = stream.codec_context
    context.width, context.height, context.pix_fmt = first.width, first.height, codec.pixel_format
    context.time_base = stream.time_base = timing.tick
    context.colorspace, context.color_primaries, context.color_trc = _colour_tags(job)
    context.color_range = ColorRange.MPEG
    context.thread_type = "AUTO"
    context.sample_aspect_ratio = job.footage.pixel_shape
    steps = timing.durations().values()
    if max(steps) > 1.1 * min(steps):  # with reordered frames, an MP4 would misstate its length
        context.max_b_frames = 0
    return stream


def _colour_tags(job: ExportJob) -> tuple[int, int, int]:
    """The source's own matrix, primaries and curve, so that any player shows the two alike."""
    if isinstance(job.video, VideoFile):
        frame = job.video.first_frame
        is_yuv = not frame.format.is_rgb and not frame.format.has_palette
        if is_yuv and frame.colorspace in PLAIN_MATRICES and not is_hdr(frame):
            return frame.colorspace, frame.color_primaries, frame.color_trc
    return BT709, BT709, BT709


def _frames(job: ExportJob, codec: Codec, images: Iterable[np.ndarray]) -> Iterator[av.VideoFrame]:
    scaler, matrix = VideoReformatter(), _colour_tags(job)[0]
    for number, image in enumerate(images):
        height, width = image.shape[:2]
        if codec.encoder == "libx264" and (height % 2 or width % 2):
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            if number == 0:
                sizes = f"from {width}x{height} to {image.shape[1]}x{image.shape[0]}"
                log.warning("%s: padded %s, since H.264 needs even sides", job.name, sizes)
        layout = "gray" if image.ndim == 2 else "rgb24" if image.shape[2] == 3 else "rgba"
        frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), layout)
        frame.colorspace = matrix  # the conversion takes its matrix from here
        yield scaler.reformat(
            frame,
            format=codec.pixel_format,
            src_color_range=ColorRange.JPEG,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
