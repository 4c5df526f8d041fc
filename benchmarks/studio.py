"""The same queries through the studio, in Chromium, and through the Python API.

python benchmarks/studio.py [--video FILE] [--rounds N]

Each side starts with a new engine and an empty store. The studio's time runs from the click on
Find until the answer is on the page.
"""

import argparse
import gc
import statistics
import sys
import tempfile
import time
from pathlib import Path

from earmark.api import Earmark
from earmark.cache.store import FolderStore

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsing import Visit, chromium, running_studio
from voices import DEMO, SENTENCES

QUERIES = {"First query": SENTENCES["direction"], "Another, same video": SENTENCES["plural"]}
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


def through_api(engine, video):
    for sentence in QUERIES.values():
        started = time.perf_counter()
        engine.segment(video, sentence)
        yield time.perf_counter() - started


def through_studio(engine, video):
    with running_studio(engine) as (address, _), chromium() as browser:
        visit = Visit(browser, address, patience=600)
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


if __name__ == "__main__":
    main()
