"""Each command beside the Python API, on small and large inputs: interfaces.py BENCH.

Put vtest.avi, from OpenCV's sample data, in BENCH to include all of its 795 frames.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from targets import DEMO, natural
from timing import command, heading, row, seconds, write_video

import earmark

KINDS = ("person", "van", "man in black", "car", "dog")
DOINGS = ("walking left", "moving right", "standing still", "on the right")


def cases(bench, scratch):
    """A name, a video, and its sentences or boxes."""
    frames, clip = natural(bench, "elephant", 48), DEMO / "clip.mp4"
    for size in ((426, 240), (854, 480), (1920, 1080), (3840, 2160)):
        video = write_video(scratch / f"{size[1]}.mp4", frames, size=size)
        yield f"`segment`, 48 frames of {size[1]}p", video, ["the elephant"]
    sentences = [f"the {kind} {doing}" for kind in KINDS for doing in DOINGS]
    for count in (1, 20):
        yield f"`segment`, demo clip, {count} typed", clip, sentences[:count]
    boxes = [(250, 218, 290, 312)] + [
        (x, y, x + 60, y + 80) for y in (20, 140, 260, 380) for x in range(100, 700, 140)
    ]
    for count in (1, 5, 20):
        yield f"`track`, demo clip, {count} boxed", clip, boxes[:count]
    if (bench / "vtest.avi").exists():
        yield "`segment`, all of vtest.avi", bench / "vtest.avi", ["the people walking to the left"]


def through_the_api(engine, video, asked, out):
    if isinstance(asked[0], str):
        engine.segment(video, asked).save(out, preview=True)
    else:
        engine.track(video, [earmark.Prompt(box=box) for box in asked]).save(out)


def main(bench, scratch):
    jobs, out = list(cases(bench, scratch)), scratch / "out"
    # Commands go first: a child's peak memory starts from its parent's.
    commands = []
    for _, video, asked in jobs:
        typed = isinstance(asked[0], str)
        options = [f"--text={a}" if typed else f"--box={','.join(map(str, a))}" for a in asked]
        commands.append(
            command("segment" if typed else "track", video, *options, "--out", out, "--no-cache")
        )
    heading("Job", "Command, s", "Peak, GB", "Python with models loaded, s")
    for name, *arguments in (
        ("`--help`", "--help"),
        ("`explain`", "explain", "the two dogs running left"),
        ("`models`", "models"),
        ("`demo`", "demo", "--out", out, "--no-cache"),
        ("`export`, the demo's overlay", "export", out, "overlay"),
    ):
        row(name, f"{command(*arguments)[0]:.2f}", "", "")
    python = partial(through_the_api, earmark.Earmark(cache=False), out=out)
    python(*jobs[0][1:])
    for (name, video, asked), (time, peak) in zip(jobs, commands, strict=True):
        brief = time < 60  # start-up no longer shows in a longer job
        row(
            name,
            f"{time:.1f}",
            f"{peak:.2f}",
            f"{seconds(python, video, asked):.1f}" if brief else "",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
