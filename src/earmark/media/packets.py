"""What a file's packets tell without being decoded: its timing, and whether it is whole."""

import re
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from earmark.errors import InputError
from earmark.media.opening import demux, open_file

# Raw sound comes in blocks of any size, so there a short last packet is no sign of damage.
RAW_SOUND = ("wav", "w64", "aiff", "caf", "au", "mp3", "aac", "amr")
MP3_SLACK = 2000  # bytes; some encoders count a tag that has since been removed
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


@dataclass(frozen=True)
class Survey:
    count: int  # of packets, which nearly always is the number of frames
    times: list[float]  # sorted and distinct
    end: float  # when the last frame leaves the screen
    steady: bool  # each frame has a time of its own, by which it can be sought
    cut_short: bool


def moving_pictures(container: InputContainer) -> list[av.VideoStream]:
    return [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]


def video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    if not (streams := moving_pictures(container)):
        raise InputError(f"{path} has no video stream")
    stream = max(streams, key=lambda stream: Disposition.default in stream.disposition)
    if stream.codec_context is None:
        raise InputError(f"{path} uses a video codec that FFmpeg cannot decode")
    return stream


def survey(container: InputContainer, stream: Stream, path: Path) -> Survey:
    """Read every packet once, which takes about as long as copying the file."""
    ends: dict[float, float] = {}  # of each packet, by its start
    count, latest, restarts, broken = 0, float("-inf"), False, False
    for packet in demux(container):
        if not packet.size:
            continue
        broken = packet.is_corrupt  # the file stops in the middle of its last packet
        if packet.stream_index != stream.index or packet.is_discard:  # trimmed off in an editor
            continue
        count += 1
        stamp, tick = packet.dts if packet.pts is None else packet.pts, packet.time_base
        if stamp is not None and tick:
            start = float(stamp * tick)
            ends[start] = float((stamp + (packet.duration or 0)) * tick)
            restarts |= start < latest - 1 and packet.is_keyframe  # recordings joined end to end
            latest = max(latest, start)
    cut_short = (broken and container.format.name not in RAW_SOUND) or max(
        _indexed_bytes(container, stream), _promised_bytes(path)
    ) > path.stat().st_size
    steady = len(ends) == count and not restarts
    return Survey(count, sorted(ends), ends.get(latest, 0.0), steady, cut_short)


def frame_rate(stream: av.VideoStream, found: Survey) -> float:
    """The header's exact rate where the packets bear it out, and otherwise their average."""
    stated = [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]
    if len(found.times) < 2 or not found.steady:
        return min(stated, default=25.0)
    measured = (len(found.times) - 1) / (found.times[-1] - found.times[0])
    return next((rate for rate in stated if abs(rate / measured - 1) < 0.01), measured)


def _indexed_bytes(container: InputContainer, stream: Stream) -> int:
    """How far into the file an MP4's index points, or 0."""
    if "mp4" not in container.format.name or not len(stream.index_entries):
        return 0
    last = stream.index_entries[len(stream.index_entries) - 1]
    return last.pos + last.size


def _promised_bytes(path: Path) -> int:
    """The size that an AVI, WAV, MP3, Matroska or WebM header states, or 0. FFmpeg ignores it."""
    with open_file(path) as file:
        head = file.read(128)
        if head.startswith(b"ID3"):  # a tag, whose length has seven bits in each byte
            file.seek(10 + sum(byte << 7 * at for at, byte in enumerate(head[9:5:-1])))
            head = file.read(128)
    if xing := re.match(
        rb"\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0f].{4}(.{4})", head, re.DOTALL
    ):
        return int.from_bytes(xing[1]) - MP3_SLACK
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        # Recorders that stream put a huge number here, and some others miscount the header.
        return size - 64 if size < 0x7F00_0000 else 0
    before, _, rest = head.partition(MATROSKA_SEGMENT)
    if not head.startswith(b"\x1a\x45\xdf\xa3") or not rest:
        return 0
    width = 9 - rest[0].bit_length()  # the first set bit gives the length of the number
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(rest[:width], "big") & unknown
    return 0 if size == unknown else len(before) + len(MATROSKA_SEGMENT) + width + size
