"""What a speech model is given: a recording in pieces, and each piece as a spectrogram."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.protocols import Samples

RATE = 16_000
HOP = 160  # samples from one column of the spectrogram to the next
_FFT = 400


def pieces(samples: Samples, seconds: float) -> Iterator[Samples]:
    """The whole recording in parts of at most `seconds`, each cut at a pause in its last third."""
    longest, pause = int(seconds * RATE), RATE // 5
    while len(samples) > longest:
        first = longest * 2 // 3
        energy = np.cumsum(np.square(samples[first:longest], dtype=np.float64))
        cut = first + int(np.argmin(energy[pause:] - energy[:-pause])) + pause // 2
        yield samples[:cut]
        samples = samples[cut:]
    yield samples


def log_mel(samples: Samples, bands: int, columns: int) -> np.ndarray:
    """Whisper's input features, as (bands, columns). Columns past the end hold silence."""
    padded = np.pad(np.pad(samples, (0, columns * HOP - len(samples))), _FFT // 2, "reflect")
    windows = sliding_window_view(padded, _FFT)[::HOP][:columns] * np.hanning(_FFT + 1)[:-1]
    power = np.abs(np.fft.rfft(windows)) ** 2
    level = np.log10(np.maximum(np.einsum("bf,tf->bt", _filters(bands), power), 1e-10))
    return ((np.maximum(level, level.max() - 8) + 4) / 4).astype(np.float32)


@cache
def _filters(bands: int) -> np.ndarray:
    """Triangles of equal area on Slaney's mel scale: linear to 1 kHz (15 mel), then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))[:, None]
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(_FFT, 1 / RATE)
    slopes = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return np.maximum(slopes, 0) * 2 / (high - low)
