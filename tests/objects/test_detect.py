"""Finding things in the demo's street, with real weights."""

from functools import cache
from types import SimpleNamespace

import numpy as np
from balls import engine
from voices import DEMO

from earmark import Earmark, Prompt
from earmark.cache.store import FolderStore
from earmark.core import rle
from earmark.media.video import open_video
from earmark.models.sam import SamTracker
from earmark.objects.detect import KindSearch
from earmark.protocols import Detection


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


def test_a_rider_is_cut_from_the_vehicle_and_a_passenger_is_not():
    def outline(prompt):  # like SAM on a tangle: all that the box holds
        x0, y0, x1, y1 = prompt.box
        return rle.encode_part(np.ones((y1 - y0, x1 - x0)), x0, y0, (100, 100))

    vehicle = Detection((10, 40, 90, 90), 0.99, "motorcycle")
    people = [Detection(box, 0.99, "person") for box in ((40, 10, 60, 70), (70, 50, 80, 60))]
    scene = SimpleNamespace(size=(100, 100), outline=outline)
    features = SimpleNamespace(scene=scene, detections=lambda frame: [vehicle, *people])
    mask = rle.decode(KindSearch(features, "bike").outline(0, vehicle), scene.size)
    assert not mask[40:70, 40:60].any()
    assert mask[50:60, 70:80].all() and mask[75:85, 15:85].all()
