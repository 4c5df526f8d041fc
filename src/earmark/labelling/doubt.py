"""How much a clip, and each of its frames, needs a person's look."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from earmark.core import rle
from earmark.core.answer import Findings
from earmark.labelling.classes import assign

_WORST_FRAMES = 3
_APART_SECONDS = 0.5


@dataclass(frozen=True)
class Doubt:
    score: float  # from 0 to 1
    reasons: list[str]
    frames: list[tuple[int, float]]  # the most doubtful, with how doubtful


def doubt_of(findings: Findings) -> Doubt:
    size, by_frame = findings.video.size, defaultdict[int, float](float)
    found: list[tuple[float, str]] = []
    for answer in findings.answers:
        name, chance = answer.name or answer.subject, answer.probability
        if answer.edits:
            continue
        if not answer.present:
            found.append((chance, f"{name}: none was found, but one may be there ({chance:.2f})"))
            continue
        found.append((1 - chance, f"{name}: it may not be there ({chance:.2f})"))
        for instance in answer.track.instances:
            areas = {frame: rle.area(runs, size) for frame, runs in instance.masks.items()}
            for frame in areas:
                by_frame[frame] = max(by_frame[frame], 1 - instance.confidence.get(frame, 1))
            for before, frame in pairwise(sorted(areas)):
                smaller, larger = sorted((areas[before], areas[frame]))
                by_frame[frame] = max(by_frame[frame], 0.8 * (1 - smaller / max(larger, 1)))
    found += [(0.5, f"one object fits both {a} and {b}") for a, b in assign(findings)[1]]

    worst: list[tuple[int, float]] = []
    for frame, doubt in sorted(by_frame.items(), key=lambda each: -each[1]):
        apart = all(abs(frame - other) >= _APART_SECONDS * findings.video.fps for other, _ in worst)
        if apart and len(worst) < _WORST_FRAMES:
            worst.append((frame, doubt))
    if worst:
        found.append(
            (sum(doubt for _, doubt in worst) / len(worst), "a mask is unsure, or jumps in size")
        )
    found.sort(reverse=True)
    reasons = list(dict.fromkeys(why for doubt, why in found if doubt >= 0.15))
    return Doubt(max((doubt for doubt, _ in found), default=0), reasons, worst or [(0, 0)])
