"""The same queries through the studio, in Chromium, and through the Python API.

python benchmarks/studio.py [--video FILE] [--rounds N] [--long FILE SENTENCE]...

Each side starts with a new engine and an empty store. The studio's time runs from the click on
Find until the answer is on the page. Clicks are timed on a 1080p copy, until their mask is drawn.
With --long, the time left that the page shows is set beside the time that was left.
"""

import argparse
import gc
import random
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from timing import heading, row, write_video

from earmark.api import Earmark
from earmark.cache.store import FolderStore
from earmark.media.video import open_video

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsing import Visit, chromium, running_studio
from voices import DEMO, SENTENCES

QUERIES = {"First query": SENTENCES["direction"], "Another, same video": SENTENCES["plural"]}
SHARES = (0.2, 0.4, 0.6)
TIME_A_QUERY = """(sentence) => new Promise((done, failed) => {
    const started = performance.now();
    new MutationObserver(() => {
        const error = document.querySelector('#status .error');
        if (error) failed(error.textContent);
        if (document.querySelector('.verdict')?.textContent.includes(sentence))
            done((performance.now() - started) / 1000);
    }).observe(document.body, {subtree: true, childList: true, characterData: true});
    [...document.querySelectorAll('button')].find((b) => b.textContent.trim() === 'Find').click();
})"""


TIME_A_CLICK = """([across, down]) => new Promise((done) => {
    const player = document.querySelector('earmark-player'), started = performance.now();
    player.show({clicks: [], preview: null});
    player.mark(across, down);
    const look = () => player.preview === null
        ? requestAnimationFrame(look) : done((performance.now() - started) / 1000);
    look();
})"""
WATCH_THE_BAR = """() => {
    window.promised = [];
    setInterval(() => {
        const left = document.querySelector('.working .left')?.textContent.match(/(\\d+) (s|min)/);
        if (left) promised.push([performance.now() / 1000, left[1] * (left[2] === 's' ? 1 : 60)]);
    }, 200);
}"""


def clicks(engine, video):
    with tempfile.TemporaryDirectory() as folder, visiting(engine) as visit:
        frames = list(open_video(video).frames())
        visit.open_video(write_video(Path(folder, "a.mp4"), frames, 300, (1920, 1080)))
        draw = random.Random(0)
        for _ in range(11):
            visit.go_to(draw.randrange(1, 300))
            visit.page.wait_for_timeout(500)
            yield visit.page.evaluate(TIME_A_CLICK, [draw.random(), draw.random()])


def promises(engine, video, sentence):
    """The job's seconds, and the promised over the true time left at some shares of them."""
    with visiting(engine) as visit:
        visit.open_video(Path(video))
        visit.sentence.fill(sentence)
        visit.page.evaluate(WATCH_THE_BAR)
        seconds = visit.page.evaluate(TIME_A_QUERY, sentence)
        end, seen = visit.page.evaluate("[performance.now() / 1000, promised]")
    at = (min(seen, key=lambda s: abs(end - s[0] - (1 - share) * seconds)) for share in SHARES)
    return f"{seconds:.0f}", *(f"{left / (end - now):.2f}" for now, left in at)


@contextmanager
def visiting(engine):
    with running_studio(engine) as (address, _), chromium() as browser:
        yield Visit(browser, address, patience=600)


def through_api(engine, video):
    for sentence in QUERIES.values():
        started = time.perf_counter()
        engine.segment(video, sentence)
        yield time.perf_counter() - started


def through_studio(engine, video):
    with visiting(engine) as visit:
        visit.open_video(video)
        for sentence in QUERIES.values():
            visit.sentence.fill(sentence)
            visit.page.wait_for_timeout(1000)  # as a person would; the browser settles
            yield visit.page.evaluate(TIME_A_QUERY, sentence)


def measure(way, video):
    gc.collect()
    with tempfile.TemporaryDirectory() as folder:
        engine = Earmark(store=FolderStore(Path(folder)))
        seconds = list(way(engine, video))
        engine.release()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, default=DEMO / "clip.mp4")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--long", nargs=2, action="append", default=[])
    options = parser.parse_args()

    measure(through_api, options.video)  # downloads, conversions and imports count for neither
    rounds = [
        [measure(way, options.video) for way in (through_api, through_studio)]
        for _ in range(options.rounds)
    ]
    print("| Query | Python API, s | Studio, s | Ratio |\n|---|---|---|---|")
    for place, name in enumerate(QUERIES):
        api, studio = (statistics.median(r[side][place] for r in rounds) for side in (0, 1))
        print(f"| {name} | {api:.2f} | {studio:.2f} | {studio / api:.2f} |")

    engine = Earmark()
    _, *seconds = clicks(engine, options.video)  # the first loads the tracker
    print(f"\nA click: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    heading("Video", "Seconds", *(f"Time left at {share:.0%}" for share in SHARES))
    for video, sentence in options.long:
        row(Path(video).stem, *promises(engine, video, sentence))


if __name__ == "__main__":
    main()
