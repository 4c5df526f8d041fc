"""Word error of the transcriber, and how much of each sentence's meaning survives hearing.

python benchmarks/speech.py FOLDER...   each a split, or recordings with a transcripts.tsv

In a split, `hear` is told that the subjects of the video's present queries are visible, with
some distractors. That isolates hearing from the detector.
"""

import argparse
import csv
import json
import re
import time
from collections import defaultdict
from pathlib import Path

from earmark.errors import NoSpeech
from earmark.language import parse
from earmark.media.audio import read_speech
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Runtime
from earmark.models.whisper import Whisper
from earmark.pipeline.hearing import hear

DISTRACTORS = ["person", "car", "bird", "boat", "bench", "dog", "truck"]


def recordings(folder):
    """Yield each recording's group, file, true sentence and the nouns that are visible."""
    if (folder / "transcripts.tsv").exists():
        lines = (folder / "transcripts.tsv").read_text(encoding="utf-8").splitlines()
        for row in csv.DictReader(lines, delimiter="\t"):
            yield folder.name, folder / row["file"], row["text"], DISTRACTORS
        return
    videos = json.loads((folder / "meta_expressions.json").read_bytes())["videos"]
    for index, name in enumerate(sorted(videos)):
        queries = videos[name]["expressions"]
        present = [parse(q["exp"]).subjects[0].noun for q in queries.values() if q["anno_id"]]
        visible = sorted({*present, *DISTRACTORS} - {""})
        group = folder.name + (", check third" if index % 3 == 2 else "")
        for number, query in queries.items():
            yield group, folder / "audio" / name / f"{number}.wav", query["exp"], visible


def words(text):
    return re.findall(r"[\w']+", text.lower())


def word_errors(truth, guess):
    """The fewest words to substitute, add or remove."""
    row = list(range(len(words(guess)) + 1))
    for i, true_word in enumerate(words(truth), 1):
        above, row = row, [i]
        for j, word in enumerate(words(guess), 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (word != true_word)))
    return row[-1]


def meaning(text):
    query = parse(text)
    return [(s.noun, s.colours, s.count, s.plural) for s in query.subjects], query.constraints


def measure(whisper, file, truth, visible):
    asked = []
    samples = read_speech(file)
    started = time.perf_counter()
    try:
        heard = hear(whisper, samples, lambda: asked.append(True) or visible)[0]
    except NoSpeech:
        heard = "?"
    seconds = time.perf_counter() - started
    plain = whisper.transcribe(samples) if asked else heard
    right, right_before = (bool(words(t)) and meaning(t) == meaning(truth) for t in (heard, plain))
    return heard, {
        "clips": 1,
        "words": len(words(truth)),
        "errors": word_errors(truth, plain),
        "right": right,
        "fixed": right and not right_before,
        "broken": right_before and not right,
        "asked": len(asked),
        "seconds": seconds,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model", default="openai/whisper-small")
    parser.add_argument("--every", type=int, default=1, help="take every Nth recording of a split")
    parser.add_argument("--show", action="store_true", help="list errors outside the check third")
    options = parser.parse_args()

    Whisper(Checkpoint(options.model), Runtime()).prepare()  # so that conversion is not timed
    whisper = Whisper(Checkpoint(options.model), Runtime())
    started = time.perf_counter()
    whisper.prepare()
    print(f"{options.model}: loaded in {time.perf_counter() - started:.2f} s\n")

    totals = defaultdict(lambda: defaultdict(float))
    for folder in options.folders:
        step = 1 if (folder / "transcripts.tsv").exists() else options.every
        for group, file, truth, visible in list(recordings(folder))[::step]:
            heard, counts = measure(whisper, file, truth, visible)
            for name, count in counts.items():
                totals[group][name] += count
            if options.show and not counts["right"] and "check third" not in group:
                print(f"{truth!r} was heard as {heard!r}")

    print("| Set | Clips | Word error | Meaning kept | Fixed | Broken | Looked | Seconds a clip |")
    print("|---" * 8 + "|")
    for group, t in totals.items():
        print(
            f"| {group} | {t['clips']:.0f} | {t['errors'] / t['words']:.1%}"
            f" | {t['right'] / t['clips']:.1%} | {t['fixed']:.0f} | {t['broken']:.0f}"
            f" | {t['asked'] / t['clips']:.0%} | {t['seconds'] / t['clips']:.2f} |"
        )


if __name__ == "__main__":
    main()
