"""Opening a user's file, so that it is read for what it holds and can reach nothing else."""

import io
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import PIL.Image
from av.container import InputContainer
from av.stream import Stream
from PIL.ImageFile import ImageFile

from earmark.errors import InputError
from earmark.media.limits import MAX_PIXELS, check_frame_size, too_large

# Pillow knows more, among them one that it hands to another program.
PICTURE_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "PPM", "GIF")


def open_file(path: Path) -> io.FileIO:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe or a device might never end
            raise InputError(f"{path} is not a file")
        return io.FileIO(path)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open a video or a recording. FFmpeg's errors inside the block are blamed on the file."""
    with open_file(path) as file:
        # With no name to go by, FFmpeg tells the format from the content. With no protocol
        # allowed, a playlist or a reference inside the file can open neither a URL nor a path.
        file.name = ""
        try:
            container = av.open(
                file,
                "r",
                container_options={"protocol_whitelist": "none"},
                options={"max_pixels": str(2 * MAX_PIXELS)},
            )
        except (av.FFmpegError, OSError):
            raise InputError(
                f"cannot read {path}: it is not a video or a recording, it is cut short,"
                " or it only points to other files"
            ) from None
        with container:
            try:
                yield container
            except av.FFmpegError as error:
                raise InputError(f"{path} is damaged: {error.strerror}") from None


def demux(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    # When a stream first appears partway through a file, PyAV trips over it after the last packet.
    with suppress(IndexError):
        yield from container.demux(*streams)


@contextmanager
def open_picture(source: Path | bytes) -> Iterator[ImageFile]:
    """Open a picture without decoding it. Pillow's errors in the block are blamed on the file."""
    name = "the picture" if isinstance(source, bytes) else source
    with io.BytesIO(source) if isinstance(source, bytes) else open_file(source) as file:
        try:
            with warnings.catch_warnings(action="ignore"):  # our own limit is the lower one
                picture = PIL.Image.open(file, formats=PICTURE_FORMATS)
            check_frame_size(picture.size[::-1], name)
            yield picture
        except PIL.Image.DecompressionBombError:
            raise too_large(name) from None
        except PIL.UnidentifiedImageError:
            raise InputError(f"cannot read {name}: it is not an image") from None
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(f"{name} is damaged: {error}") from None
