"""The largest inputs that earmark accepts. Each is checked before the input is decoded whole."""

from earmark.core.rle import Size
from earmark.errors import InputError

MAX_PIXELS = 8192 * 8192  # twice an 8K frame; a phone's 50-megapixel photo fits
MAX_SIDE = 16384
MAX_PAGES = 10_000  # of one TIFF, each of which is reached by walking past those before it
MAX_SPEECH_SECONDS = 300
MAX_QUERY_FILE_BYTES = 1_000_000


def check_frame_size(size: Size, name: object) -> None:
    height, width = size
    if height * width > MAX_PIXELS or max(size) > MAX_SIDE:
        raise too_large(f"{name} ({width}x{height})")


def too_large(name: object) -> InputError:
    return InputError(
        f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels"
        f" and {MAX_SIDE} pixels a side; scale it down"
    )
