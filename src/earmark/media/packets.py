"""What a video file's packets tell without being decoded: its timing, and whether it is whole."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from earmark.errors import InputError

# Headers round their durations, and may count padding that no packet holds.
DURATION_SLACK_SECONDS = 0.2


@dataclass(frozen=True)
class Survey:
    count: int  # of packets, which nearly always is the number of frames
    times: list[float]  # sorted; short of `count` when packets carry no time
    end: float  # when the last frame leaves the screen
    cut_short: bool

    @property
    def steady(self) -> bool:
        """Whether each frame has a time of its own to be found by."""
        return len(set(self.times)) == self.count


def video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    streams = [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]
    if not streams:
        raise InputError(f"{path} has no video stream")
    stream = max(streams, key=lambda stream: Disposition.default in stream.disposition)
    if stream.codec_context is None:
        raise InputError(f"{path} uses a video codec that FFmpeg cannot decode")
    return stream


def survey(container: InputContainer, stream: Stream) -> Survey:
    """Read every packet once, which takes about as long as copying the file."""
    tick = float(stream.time_base or 0)
    times, count, end, file_end, broken = [], 0, 0.0, 0.0, False
    for packet in container.demux():
        if not packet.size:
            continue
        stamp = packet.dts if packet.pts is None else packet.pts
        seconds = ((stamp or 0) + (packet.duration or 0)) * float(packet.time_base or 0)
        file_end = max(file_end, seconds)
        broken = packet.is_corrupt  # the file stops in the middle of its last packet
        if packet.stream_index != stream.index or packet.is_discard:  # trimmed off in an editor
            continue
        count += 1
        if stamp is not None:
            times.append(stamp * tick)
            end = max(end, seconds)
    missing = _promised_seconds(container, stream) - file_end > DURATION_SLACK_SECONDS
    return Survey(count, sorted(times), end, broken or missing or _lacks_samples(container, stream))


def frame_rate(stream: av.VideoStream, found: Survey) -> float:
    """The header's exact rate where the packets bear it out, and otherwise their average."""
    stated = [rate for rate in (stream.guessed_rate, stream.average_rate) if rate]
    if len(found.times) < 2 or found.times[-1] == found.times[0]:
        return float(stated[0] if stated else Fraction(25))
    measured = (len(found.times) - 1) / (found.times[-1] - found.times[0])
    return next((float(rate) for rate in stated if abs(rate / measured - 1) < 0.01), measured)


def _promised_seconds(container: InputContainer, stream: Stream) -> float:
    """How long the header says that the file is, in formats whose headers know."""
    formats = container.format.name.split(",")
    if "avi" in formats:
        return float(stream.frames * (stream.time_base or 0)) if stream.type == "video" else 0
    if {"matroska", "flv"} & set(formats) and stream.duration is None:  # else it is an estimate
        return (container.duration or 0) / av.time_base
    return 0


def _lacks_samples(container: InputContainer, stream: Stream) -> bool:
    """Whether an MP4's index points past the end of the file."""
    if "mp4" not in container.format.name or not len(stream.index_entries):
        return False
    last = stream.index_entries[len(stream.index_entries) - 1]
    return last.pos + last.size > container.size
