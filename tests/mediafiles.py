"""Small generated videos and recordings, and a plain decoder to read exports back."""

from fractions import Fraction

import av
import cv2
import numpy as np

from earmark import exports
from earmark.core import rle
from earmark.core.answer import Answer, Findings
from earmark.core.track import Instance, Track

SIZE = (96, 128)
RED = (200, 40, 30)


def scenery(seed=0, size=SIZE):
    coarse = np.random.default_rng(seed).integers(60, 200, (6, 8, 3), np.uint8)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)


def disc(x, y, radius=14, size=SIZE):
    rows, columns = np.ogrid[: size[0], : size[1]]
    return (rows - y) ** 2 + (columns - x) ** 2 <= radius**2


def rolling_ball(count=12, size=SIZE):
    """Frames of a red ball that crosses some scenery, and its masks."""
    masks = [disc(x, size[0] // 2, size=size) for x in np.linspace(0.2, 0.8, count) * size[1]]
    return [np.where(m[..., None], np.uint8(RED), scenery(size=size)) for m in masks], masks


def answer(*instances, id=0, text="the red ball", subject="ball", present=True):
    """Each instance is a list of masks, one per frame."""
    kept = [{f: rle.encode(m) for f, m in enumerate(masks) if m.any()} for masks in instances]
    track = Track(instances[0][0].shape, len(instances[0]), tuple(map(Instance, kept)))
    return Answer(id, text, subject, present, 0.9 if present else 0.1, track)


def findings(video, *answers):
    return Findings(video.info(), answers)


def beep(at, seconds, rate=48_000):
    """Silence, with a tone that starts at `at` seconds."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * 440 * time) * (time >= at)).astype(np.float32)


def write_clip(
    path,
    frames,
    *,
    rate=Fraction(24),
    times=None,
    codec="libx264",
    pixel_format="yuv420p",
    sound=None,
    sound_codec="aac",
    sound_start=0.0,
    options=None,
    prepare=lambda container, stream: None,
):
    with av.open(str(path), "w", options=options or {}) as container:
        quality = {"crf": "10", "g": "6"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate, quality)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pixel_format
        tick = Fraction(1, 1000) if times else 1 / Fraction(rate)
        context = stream.codec_context
        context.time_base = tick
        prepare(container, stream)
        audio = sound is not None and container.add_stream(sound_codec, 48_000, layout="mono")
        for number, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.colorspace = context.colorspace
            frame = frame.reformat(format=pixel_format, dst_color_range=context.color_range)
            frame.pts, frame.time_base = round(times[number] / tick) if times else number, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if audio:
            _encode_sound(container, audio, sound[None], 48_000, sound_start)
    return path


def write_sound_tracks(path, frames, tracks, rate=48_000):
    with av.open(str(path), "w") as container:
        height, width = frames[0].shape[:2]
        video = container.add_stream("libx264", 24, width=width, height=height)
        streams = [container.add_stream("aac", rate, layout="mono") for _ in tracks]
        for image in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(video.encode(None))
        for stream, samples in zip(streams, tracks, strict=True):
            _encode_sound(container, stream, samples[None], rate)
    return path


def write_recording(path, channels, rate, codec):
    with av.open(str(path), "w") as container:
        layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(channels)]
        _encode_sound(container, container.add_stream(codec, rate, layout=layout), channels, rate)
    return path


def _encode_sound(container, stream, channels, rate, start=0.0):
    interleaved = np.ascontiguousarray(channels.T).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(interleaved, "flt", stream.layout.name)
    frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start * rate)
    container.mux(stream.encode(frame))
    container.mux(stream.encode(None))


def read_clip(path, layout="rgb24"):
    """Every frame, its time, and when the last one ends."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    last = frames[-1]
    end = None if last.time is None else last.time + float(last.duration * last.time_base)
    return [f.to_ndarray(format=layout) for f in frames], [f.time for f in frames], end


def beep_time(path):
    """When the tone starts, and when the sound ends."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    resampler = av.AudioResampler("flt", "mono")
    for frame in frames:
        loud = np.flatnonzero(np.abs(resampler.resample(frame)[0].to_ndarray()[0]) > 0.2)
        if loud.size:
            return frame.time + loud[0] / frame.rate, frames[-1].time + frames[
                -1
            ].samples / frame.rate
    raise AssertionError("no tone")


def difference(first, second):
    return np.abs(np.asarray(first, int) - np.asarray(second, int)).mean()


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def export(findings, video, name, folder, label=None, progress=None, **options):
    job = exports.ExportJob(findings, video, exports.Options(label, **options), progress)
    return exports.export(job, name, folder)


def save(findings, folder, video, names=(), preview=False, label=None, progress=None, **options):
    job = exports.ExportJob(findings, video, exports.Options(label, **options), progress)
    return exports.save(job, folder, names, preview)
