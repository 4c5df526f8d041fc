"""A whole visit with the real models, on the demo clip."""

import csv

from browsing import Visit, running_studio
from voices import DEMO, SENTENCES, words

from earmark.api import Earmark
from earmark.cache.store import FolderStore
from earmark.media.video import open_video

WIDTH = 768
WALKS_RIGHT, WALKS_LEFT = (268, 255), (665, 275)  # on the first frame


def first_boxes(visit, folder):
    with visit.download("csv", folder).open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["frame"] == "0"]
    return [[float(row[name]) for name in ("x0", "y0", "x1", "y1")] for row in rows]


def covers(boxes, point):
    return any(x0 <= point[0] <= x1 and y0 <= point[1] <= y1 for x0, y0, x1, y1 in boxes)


def test_speak_correct_and_download_beside_another_visitor(browser, tmp_path):
    with running_studio(Earmark(store=FolderStore(tmp_path / "cache"))) as (address, visitors):
        visit, other = (Visit(browser, address, patience=900) for _ in range(2))
        visit.open_video(DEMO / "clip.mp4")
        visit.speak(seconds=4)
        assert words(visit.transcript()) == SENTENCES["direction"]

        other.press("Use the demo clip")
        other.see("#player .name")
        visit.press("Find")
        assert "Not in this video" in other.ask(SENTENCES["absent"]).inner_text()
        visit.see(".verdict.found")
        assert visit.page.locator(".candidates figure").count() == 4
        assert "dog" not in visit.page.locator("#answer").inner_text()
        assert other.page.locator(".queries, .verdict.found").count() == 0

        before = first_boxes(visit, tmp_path)
        assert covers(before, WALKS_RIGHT)
        assert not covers(before, WALKS_LEFT)
        visit.go_to(0)
        visit.click_at(*WALKS_LEFT, WIDTH)
        visit.click_at(*WALKS_RIGHT, WIDTH, "background")
        visit.press("Propagate")
        visit.see(".verdict", "corrected instance 0")
        after = first_boxes(visit, tmp_path)
        assert covers(after, WALKS_LEFT)
        assert not covers(after, WALKS_RIGHT)

        assert len(list(open_video(visit.download("overlay", tmp_path)).frames())) == 30
        assert visit.problems == []

        assert list(visitors._folder.rglob("*.stage"))
        visitors.dismiss(idle_for=0)
        assert [
            file for file in visitors._folder.rglob("*") if file.is_file() and file.stat().st_size
        ] == []
        assert not (tmp_path / "cache").exists()
