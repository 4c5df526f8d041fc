"""How well sentences and motion rules choose among look-alikes, given labelled masks.

    python benchmarks/constraints.py SPLIT --fps 12 [--check] [--noise]

No model runs. An object counts as a look-alike when some sentence calls it by the query's noun.
`--noise` damages the masks as a tracker would. Every third video is kept for `--check`.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

from earmark import language
from earmark.core import camera, rle
from earmark.core.constraints import judge
from earmark.core.motion import trace
from earmark.core.track import Instance


def damaged(masks, size, random):
    """Ragged and jittering, half hidden for a while, and now and then missing or elsewhere."""
    frames = sorted(masks)
    hidden_from = random.choice(frames)
    result = {}
    for frame in frames:
        mask, luck = rle.decode(masks[frame], size).view(np.uint8), random.random()
        if luck < 0.08 or not mask.any():
            continue
        if 0 <= frame - hidden_from < len(frames) / 5:
            mask[:, : int(np.median(mask.nonzero()[1]))] = 0
        shift = random.normal(0, 150 if luck > 0.95 else 1.5, 2)
        mask = cv2.warpAffine(mask, np.column_stack([np.eye(2), shift]), size[::-1])
        reshape = cv2.dilate if random.random() < 0.5 else cv2.erode
        result[frame] = rle.encode(reshape(mask, np.ones((random.integers(1, 5),) * 2, np.uint8)))
    return result


def answer(query, paths):
    """The look-alikes that fit best, as many as the sentence asks for."""
    subject = query.subjects[0]
    wanted = subject.count or (None if subject.plural else 1)
    verdicts = dict(zip(paths, judge(query.constraints, [*paths.values()], wanted), strict=True))
    kept = sorted((n for n in paths if not verdicts[n].failed), key=lambda n: -verdicts[n].fit)
    return set(kept[:wanted] if wanted else [n for n in kept if verdicts[n].fit >= 0.5])


def score_video(folder, video, annotations, fps, random):
    """Yield each query that has a constraint and a look-alike, and whether it came out right."""
    frames = [
        cv2.imread(str(folder / f"{name}.jpg"), cv2.IMREAD_COLOR_RGB) for name in video["frames"]
    ]
    size, scenery = frames[0].shape[:2], camera.measure(frames)
    asked = [(language.parse(e["exp"]), set(e["anno_id"])) for e in video["expressions"].values()]
    paths = {}
    for n in sorted(set().union(*(truth for _, truth in asked))):
        masks = {frame: mask["counts"] for frame, mask in enumerate(annotations[str(n)]) if mask}
        masks = damaged(masks, size, random) if random else masks
        paths[n] = trace(Instance(masks), size, len(frames), scenery, fps)
    for query, truth in asked:
        names = [(other.subjects[0].noun, ids) for other, ids in asked if len(other.subjects) == 1]
        alike = truth.union(*(ids for noun, ids in names if noun == query.subjects[0].noun))
        decisive = [c for c in query.constraints if truth or not c.soft]
        if alike and decisive and len(query.subjects) == 1:
            yield query.text, bool(truth), answer(query, {n: paths[n] for n in alike}) == truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("--fps", type=float, default=24)
    parser.add_argument("--check", action="store_true", help="score the held-out third")
    parser.add_argument("--noise", type=int, nargs="?", const=0, metavar="SEED")
    args = parser.parse_args()
    videos = json.loads((args.split / "meta_expressions.json").read_bytes())["videos"]
    annotations = json.loads((args.split / "mask_dict.json").read_bytes())
    random = None if args.noise is None else np.random.default_rng(args.noise)
    outcomes = {True: [], False: []}
    for index, name in enumerate(sorted(videos)):
        if (index % 3 == 2) != args.check:
            continue
        folder = args.split / "JPEGImages" / name
        for text, present, right in score_video(
            folder, videos[name], annotations, args.fps, random
        ):
            outcomes[present].append(right)
            if not right and not args.check:
                print(f"wrong: {name}: {text}")
    for label, present in (("right objects chosen", True), ("near misses rejected", False)):
        print(f"{label}: {sum(outcomes[present])} of {len(outcomes[present])}")


if __name__ == "__main__":
    main()
