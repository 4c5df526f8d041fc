"""What the terminal shows: what was heard, what was found, and where the files are."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from typer import echo, style

if TYPE_CHECKING:
    from earmark.core.answer import Answer
    from earmark.core.video_info import VideoInfo
    from earmark.result import Result

_MOST_LISTED = 8


def print_answers(result: "Result") -> None:
    for answer in result.answers:
        heard = "heard: " if answer.reasons.heard else ""
        echo(style(f"[{answer.id}] {heard}{printable(answer.text)}", bold=True))
        for line in _findings(answer, result.video):
            echo(f"    {line}")
    for note in dict.fromkeys(note for answer in result.answers for note in answer.reasons.notes):
        echo(f"note: {printable(note)}", err=True)


def print_paths(paths: Iterable[Path]) -> None:
    echo("Wrote")
    for path in paths:
        echo(f"    {printable(str(path))}")


def printable(text: str) -> str:
    """Users' text without the characters that a terminal would take as commands."""
    return "".join(character if character.isprintable() else " " for character in text)


def _findings(answer: "Answer", video: "VideoInfo") -> Iterable[str]:
    reasons, instances = answer.reasons, answer.track.instances
    chance = f" (probability {answer.probability:.2f})" if reasons.candidates else ""
    if answer.present:
        yield style(f"found {len(instances)}", fg="green") + chance
    else:
        yield style("not in this video", fg="yellow") + chance
        if not answer.match.is_empty:
            yield from (f"nearest match: {printable(misfit)}" for misfit in reasons.misfits)
    for state in ("holds", "fails", "not checked"):
        if words := [check.words for check in reasons.checks if check.state == state]:
            yield f"{state}: {printable('; '.join(words))}"
    for number, instance in enumerate(instances[:_MOST_LISTED]):
        yield f"#{number} on screen {_times(instance.appearances(), video)}"
    if answer.holds != answer.on_screen:
        yield f"true at {_times(answer.holds, video)}"
    if len(instances) > _MOST_LISTED:
        yield "the rest are in result.json"
    for candidate in reasons.candidates:
        if candidate.failure:
            yield f"the {candidate.name} candidate had no vote: {printable(candidate.failure)}"


def _times(stretches: list[tuple[int, int]], video: "VideoInfo") -> str:
    zero = video.times[0] - (video.start or 0)
    times = [
        f"{video.times[first] - zero:.1f}-{video.times[last] - zero + 1 / video.fps:.1f} s"
        for first, last in stretches[:_MOST_LISTED]
    ]
    return ", ".join(times + ["..."] * (len(stretches) > _MOST_LISTED))
