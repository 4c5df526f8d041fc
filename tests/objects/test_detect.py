"""Finding things in the demo's street, with real weights."""

from functools import cache

import numpy as np
from balls import engine
from voices import DEMO

from earmark import Earmark, Prompt
from earmark.cache.store import FolderStore
from earmark.media.video import open_video
from earmark.models.sam import SamTracker


@cache
def street():
    return next(open_video(DEMO / "clip.mp4").frames())


def test_a_person_who_is_briefly_in_view_is_among_all_the_people():
    person = engine().track([street()], Prompt(box=(250, 218, 290, 312))).masks()[0]
    frames = np.stack([street()] * 20)
    visitor = np.roll(person, (200, 150), (0, 1))
    frames[4:7, visitor] = street()[person]
    masks = engine().segment(frames, "all the people", fps=10).masks()
    assert [mask[visitor].mean() > 0.7 for mask in masks] == [4 <= n < 7 for n in range(20)]
    assert masks[:, person].mean() > 0.7


def test_a_region_is_found():
    (mask,) = engine().segment([street()], "the grass").masks()
    assert mask[450:, 50:350].mean() > 0.9
    assert mask[240:290, 330:600].mean() < 0.1  # the road


def test_nouns_of_one_kind_share_their_tracks_whatever_was_asked_before(tmp_path, monkeypatch):
    clip = list(open_video(DEMO / "clip.mp4").frames(0, 4))
    alone = engine().segment(clip, "the woman").answers[0]
    stored = Earmark(store=FolderStore(tmp_path))
    stored.segment(clip, ["the van", "the pedestrians"])
    monkeypatch.setattr(SamTracker, "group", None)
    later = stored.segment(clip, "the woman").answers[0]
    assert (later.match, later.probability) == (alone.match, alone.probability)
    assert len(later.reasons.objects.instances) >= 3
