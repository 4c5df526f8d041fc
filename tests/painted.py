"""Parts with no model: objects are flat colours, and tracking one is finding its colour."""

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.boxes import centre
from earmark.core.prompt import Click, Prompt
from earmark.core.track import Instance
from earmark.pipeline.roles import Parts, Proposal, Score

SIZE = (120, 240)
COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}
ROWS = {"red": 10, "green": 50, "blue": 90}


def film(length, scenery=0, **paths):
    """Each path gives a square's left edge on a frame, or None while it is out of view."""
    noise = np.random.default_rng(scenery).integers(30, 220, (15, 30, 3), np.uint8)
    frames = np.stack([cv2.resize(noise, SIZE[::-1], interpolation=cv2.INTER_LINEAR)] * length)
    for colour, path in paths.items():
        for number, frame in enumerate(frames):
            if (x := path(number)) is not None:
                frame[ROWS[colour] : ROWS[colour] + 20, int(x) : int(x) + 20] = COLOURS[colour]
    return frames


def truth(frames, *colours):
    return np.any([(frames == COLOURS[colour]).all(-1) for colour in colours], 0)


class ColourTracker:
    identity = "colour"

    def __init__(self):
        self.calls = 0

    def track(self, frames, prompt, tick):
        self.calls += 1
        x, y = centre(prompt.box) if prompt.box else (prompt.clicks[0].x, prompt.clicks[0].y)
        colour = frames[prompt.frame][int(y), int(x)]
        masks = [(frame == colour).all(-1) for frame in frames]
        return Instance({n: rle.encode(mask) for n, mask in enumerate(masks) if mask.any()})


def squares(scene, colours):
    prompts = []
    for colour in colours:
        places = np.argwhere(truth(np.stack(scene.frames), colour))
        prompts += [Prompt(int(n), clicks=(Click(int(x), int(y)),)) for n, y, x in places[:1]]
    return tuple(scene.follow_all(prompts))


class Named:
    """Proposes the first square of a colour that the sentence allows, and ignores its motion."""

    def propose(self, scene, query):
        found = squares(scene, query.subjects[0].colours or COLOURS)
        return Proposal(found[:1], lookalikes=found)


class Always:
    def __init__(self, *colours):
        self.colours = colours

    def propose(self, scene, query):
        return Proposal(squares(scene, self.colours))


class IsSquare:
    def score(self, scene, query, track, speech):
        fits = query.subjects[0].noun == "square"
        return Score(float(fits), (0.0, 0.5), None if fits else "it is a square")


class NoMatcher:
    identity = "none"


def parts(**generators):
    generators = generators or {"named": Named()}
    scorers = {"first": IsSquare(), "second": IsSquare()}
    identities = {name: name for name in ("transcriber", *generators, *scorers)}
    return Parts(
        None, ColourTracker(), NoMatcher(), generators, scorers, None, identities, lambda: None
    )
