"""The parser's accuracy per field on 200 real sentences from MeViS's validation split.

    python benchmarks/language.py mevis_sentences.txt [--misses]

The sentences are MeViS's (Ding et al., ICCV 2023, CC BY-NC-SA 4.0) and are not kept here.
language_labels.csv holds their line numbers, drawn by `random.Random(0).sample`, and what each
says of its subject. It is model-labelled, and was written before the parser saw these lines.

subject    the head noun, singular; blank if there is none
number     the stated count, "many" for an open plural, otherwise 1
direction  the ways that it is said to travel; forward and backward depend on facing, so are none
still      it is said to stay in place; a posture alone ("sitting") does not count
turn       its course turns or goes back and forth
position   its place in the picture
order      its place in a line or in time: a rank, "last" or "following"
"""

import argparse
import csv
from pathlib import Path

from earmark.core.query import OPPOSITE, Kind
from earmark.language import parse

LABELS = Path(__file__).with_name("language_labels.csv")


def fields(query, firm_only=False):
    subject = query.subjects[0]
    found = [c for c in query.constraints if not (firm_only and c.soft)]
    held = [c for c in found if not c.negated]
    ways = {c.value for c in held if c.kind == Kind.DIRECTION}
    ways |= {step for c in held for step in c.steps if step in OPPOSITE}
    places = {c.value for c in held if c.kind == Kind.POSITION or c.value == "middle"}
    ranks = [c for c in held if c.kind in (Kind.ORDER, Kind.TIMING) and c.value != "middle"]
    names = {"back": "last", "last": "last", "following": "following"}
    return {
        "subject": subject.noun.rpartition(" ")[2],
        "number": str(subject.count or ("many" if subject.plural else 1)),
        "direction": " ".join(sorted(ways)),
        "still": "yes" * any(c.kind == Kind.MOVING and c.negated and not c.soft for c in found),
        "turn": "yes" * any(c.kind == Kind.TURN for c in held),
        "position": " ".join(sorted(places)),
        "order": " ".join(sorted({names.get(c.value, str(c.rank)) for c in ranks})),
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--misses", action="store_true", help="list each disagreement")
    args = parser.parse_args()
    sentences = args.sentences.read_text(encoding="utf-8").splitlines()
    labels = list(csv.DictReader(LABELS.read_text(encoding="utf-8").splitlines()))
    queries = [parse(sentences[int(label.pop("line")) - 1]) for label in labels]
    rows = [
        (q, label, fields(q), fields(q, True)) for q, label in zip(queries, labels, strict=True)
    ]

    print(f"| Field | Right, of {len(rows)} | Right where stated | Firm and wrong |")
    print("|---|---|---|---|")
    for field in labels[0]:
        blank = "1" if field == "number" else ""
        right = [label[field] == found[field] for _, label, found, _ in rows]
        stated = [
            ok for ok, (_, label, *_) in zip(right, rows, strict=True) if label[field] != blank
        ]
        wrong = sum(firm[field] not in (blank, label[field]) for _, label, _, firm in rows)
        print(f"| {field} | {sum(right)} | {sum(stated)} of {len(stated)} | {wrong} |")
    print(f"\nEvery field right: {sum(label == found for _, label, found, _ in rows)}")
    for query, label, found, _ in rows if args.misses else ():
        for field in label:
            if label[field] != found[field]:
                print(f"{field}: {found[field]!r}, labelled {label[field]!r}: {query.text}")


if __name__ == "__main__":
    main()
