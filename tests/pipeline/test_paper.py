"""The paper preset's stages 3 to 5, against a literal reading of the method written out here."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from painted import NoMatcher
from scipy.special import expit
from stage_play import Play, actor

from earmark import Earmark, Instance, Proposal, Score
from earmark.config import load_settings
from earmark.core import rle
from earmark.core.presence import Weights
from earmark.models.large.stock_sam import Sam2Tracker
from earmark.models.model_pool import ModelPool
from earmark.pipeline import presets
from earmark.pipeline.roles import Parts

WAYS = ("right", "right", "left")
# Each sentence's direction, and how many it asks for; None is an open plural.
SENTENCES = {
    "the red box": (None, 1),
    "the box moving left": ("left", 1),
    "the box moving right": ("right", 1),
    "the two boxes moving right": ("right", 2),
    "the boxes moving right": ("right", None),
    "the three boxes": (None, 3),
    "the box moving up": (None, 1),
}
NAMES = ("point", "frame", "structured", "end-to-end")


@cache
def play():
    return Play(
        actor((60, 260), (30,)), actor((40, 200), (90,)), actor((280, 80), (150,)), length=8
    )


def union(objects):
    masks = [[rle.decode(play().masks[n][f], (180, 320)) for f in range(8)] for n in objects]
    return np.any(masks, 0) if masks else np.zeros((8, 180, 320), bool)


@dataclass
class Given:
    """A generator and a scorer that say what they were told to, by sentence."""

    said: dict
    needs_track: bool = True
    identity = "given"

    def propose(self, scene, query):
        everything, chosen = tuple(map(Instance, play().masks)), self.said[query.text]
        return Proposal(tuple(everything[n] for n in sorted(chosen)), lookalikes=everything)

    def score(self, scene, query, track, speech):
        value = self.said[query.text]
        return Score(value, misfit="it does not fit" if value < 0.1 else None)


def agreed(candidates):
    def overlap(a, b):
        pairs = zip(union(a), union(b), strict=True)
        return np.mean([(x & y).sum() / (x | y).sum() for x, y in pairs])

    voters = [each for each in candidates if each]
    means = [np.mean([overlap(a, b) for b in voters]) for a in voters]
    return voters[np.argmax(np.round(means, 9))] if voters else frozenset()


def corrected(objects, way, count):
    """The objects, and whether stage 4 accepts them."""
    if not objects or (way is None and count == 1):
        return objects, False
    ordered = [*sorted(objects), *(n for n in range(3) if n not in objects)]
    return {*[n for n in ordered if way in (None, WAYS[n])][:count]}, True


def standing(value, peers):
    deviation = 1.4826 * np.median(np.abs(peers - np.median(peers)))
    z = (value - peers.mean()) / peers.std() if peers.std() > 1e-9 else 0
    robust = np.clip((value - np.median(peers)) / deviation, -10, 10) if deviation > 1e-9 else 0
    gaps = peers.max() - value, value - peers.min()
    return [value, percentile(value, peers), z, robust, *gaps, np.log(len(peers))]


def percentile(value, peers):
    return np.mean(peers < value) + np.mean(peers == value) / 2


SCORES = st.integers(0, 16).map(lambda n: n / 16)
QUERY = st.tuples(
    st.tuples(*[st.frozensets(st.integers(0, 2))] * 4) | st.just((frozenset(),) * 4), SCORES, SCORES
)


@given(st.dictionaries(st.sampled_from([*SENTENCES]), QUERY, min_size=1), st.integers(0, 99))
def test_stages_3_to_5_are_the_papers(queries, seed):
    coefficients = np.random.default_rng(seed).normal(0, 1, 21)
    generators = {
        name: Given({text: said[0][n] for text, said in queries.items()})
        for n, name in enumerate(NAMES)
    }
    scorers = {
        name: Given({text: said[n] for text, said in queries.items()}, name == "visual")
        for n, name in enumerate(("visual", "direct"), 1)
    }
    weights, names = Weights(tuple(coefficients), 0, 0.5, ""), ("transcriber", *NAMES, *scorers)
    parts = Parts(
        None, Given({}), NoMatcher(), generators, scorers, weights, {n: n for n in names}, None
    )
    engine = Earmark(settings=load_settings("paper"), parts=parts, cache=False)
    result = engine.segment(play().frames, list(queries), fps=4)

    tracks = [corrected(agreed(said[0]), *SENTENCES[text]) for text, said in queries.items()]
    visual = np.array([q[1] * bool(t[0]) for q, t in zip(queries.values(), tracks, strict=True)])
    direct = np.array([said[2] for said in queries.values()])
    rank = np.array([percentile(each, visual + direct) for each in visual + direct])
    for n, (objects, is_accepted) in enumerate(tracks):
        features = [x for scores in (visual, direct, rank) for x in standing(scores[n], scores)]
        is_present = bool(objects) and (is_accepted or expit(coefficients @ features) >= 0.5)
        assert result.answers[n].reasons.features == pytest.approx(features if objects else [])
        assert np.array_equal(result.masks(n), union(objects if is_present else ()))


def test_it_propagates_with_the_stock_model_on_whole_frames():
    settings = load_settings("paper")
    assert type(presets.build("tracker", settings, ModelPool())) is Sam2Tracker
    assert settings.work_side is None
