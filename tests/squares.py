"""A clip of coloured squares, and an engine that finds them by colour with no model."""

import threading
import time

import av
import numpy as np

from earmark.core import rle
from earmark.core.answer import Answer, Candidate, Check, Findings, Reasons
from earmark.core.track import Instance, Track
from earmark.errors import InputError
from earmark.media.audio import read_speech
from earmark.media.video import open_video
from earmark.protocols import Event
from earmark.result import Result

SIZE, LENGTH, SIDE = (120, 160), 12, 24
ROWS = {"red": 8, "green": 48, "blue": 88}


def square(colour, frame):
    mask = np.zeros(SIZE, bool)
    mask[ROWS[colour] : ROWS[colour] + SIDE, 10 + 8 * frame : 10 + 8 * frame + SIDE] = True
    return mask


def centre(colour, frame):
    return 10 + 8 * frame + SIDE // 2, ROWS[colour] + SIDE // 2


def instance(colour, frames=range(LENGTH)):
    masks = {frame: rle.encode(square(colour, frame)) for frame in frames}
    return Instance(masks, {frame: 0.1 if frame in (7, 8) else 0.9 for frame in frames})


def track(*colours):
    return Track(SIZE, LENGTH, tuple(map(instance, colours)))


def write_clip(path):
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("libx264", 10, width=SIZE[1], height=SIZE[0])
        for frame in range(LENGTH):
            image = np.full((*SIZE, 3), 60, np.uint8)
            for channel, colour in enumerate(ROWS):
                image[square(colour, frame), channel] = 220
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    return path


class SquaresEngine:
    """Finds the colours that a sentence names. With none, red is the rejected match.

    A sentence with "forever" in it runs until it is cancelled. A prompt follows the square that
    its last object click is on; a background click cuts off that square's right half.
    """

    def __init__(self):
        self.queries, self.prompts = [], []
        self.running = threading.Event()

    def transcribe(self, speech, video=None):
        read_speech(speech.source)
        return "the green square"

    def segment(self, video, query, progress=None):
        self.queries.append(query)
        spoken = not isinstance(query, str)
        text = self.transcribe(query) if spoken else query
        if not text.strip():
            raise InputError("the sentence is empty")
        if "stubborn" in text:  # a step that reports nothing, as when a model loads
            time.sleep(3)
        video = open_video(video) if not hasattr(video, "frames") else video
        if "forever" in text:
            self._dawdle(video, progress)
        named = [colour for colour in ROWS if colour in text]
        match = track(*named or ["red"])
        reasons = Reasons(
            heard=(text,) if spoken else (),
            understood={"subject": text},
            candidates=(
                Candidate("point", match, 0.5),
                Candidate("frame", match, 0.5),
                Candidate("structured", track("blue"), 0.0),
                Candidate("whole", track()),
            ),
            chosen="point",
            objects=track(*ROWS),
            checks=(Check("square", "holds", 1), Check("dancing", "not checked", 0.7)),
            holds=((2, 5),),
            misfits=() if named else ("it is red",),
        )
        return _result(
            video, Answer(0, text, "square", bool(named), 0.9 if named else 0.1, match, reasons)
        )

    def storing_in(self, folder):
        return self

    def adopt(self, result):
        return result

    def outline(self, image, prompt):
        click = prompt.clicks[-1]
        return rle.encode(np.abs(image.astype(int) - image[int(click.y), int(click.x)]).max(2) < 60)

    def track(self, video, prompt, progress=None, one_shot=False):
        self.prompts.append(prompt)
        under = np.zeros(SIZE, bool) if prompt.mask is None else rle.decode(prompt.mask, SIZE)
        for click in (click for click in prompt.clicks if click.on_object):
            under = np.zeros(SIZE, bool)
            under[int(click.y), int(click.x)] = True
        followed = [instance(c) for c in ROWS if (square(c, prompt.frame) & under).any()]
        if followed and not all(click.on_object for click in prompt.clicks):
            followed = [Instance({n: _left_half(n, runs) for n, runs in followed[0].masks.items()})]
        match = Track(SIZE, LENGTH, tuple(followed))
        return _result(video, Answer(0, "", "object", bool(followed), 1.0, match))

    def _dawdle(self, video, progress):
        self.running.set()
        try:
            progress(Event("tracking", 0, 100, preview=(next(video.frames()), square("red", 0))))
            while True:
                progress(Event("tracking", 40, 100, share=0.4, seconds_left=12))
                time.sleep(0.02)
        finally:
            self.running.clear()


def _left_half(frame, runs):
    mask = rle.decode(runs, SIZE)
    mask[:, centre("red", frame)[0] :] = False
    return rle.encode(mask)


def _result(video, answer):
    return Result(Findings(video.info(), (answer,)), video)
