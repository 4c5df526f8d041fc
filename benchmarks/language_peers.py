"""The grammar against spaCy, and the taxonomy against WordNet: language_peers.py BENCH MEVIS DICT.

MEVIS is mevis_sentences.txt, and DICT is WordNet 3.0's folder (Debian's wordnet-base has it in
/usr/share/wordnet). It needs spacy and its en_core_web_sm, which earmark itself does not.

On `stills`, a reading is right if the subject's noun leads to the class that DETR gives the
target. Only the check third is scored.
"""

import csv
import json
import sys
from pathlib import Path

import spacy
from clips import frame_files, read_frames
from timing import heading, row

import earmark
from earmark.core import boxes, rle
from earmark.language import kinds, lexicon, parse

BENCH, MEVIS, WORDNET = map(Path, sys.argv[1:4])
SENSES = 3
NLP = spacy.load("en_core_web_sm")


def by_grammar(text):
    subject = parse(text).subject
    return subject.noun, subject.plural


def by_spacy(text):
    """The first noun chunk's head, or what it is a group or a piece of."""
    doc = NLP(text.lower())
    heads = [chunk.root for chunk in doc.noun_chunks] or [t for t in doc if t.pos_ == "NOUN"]
    if not heads:
        return "", False
    head, is_group = heads[0], heads[0].lemma_ in lexicon.GROUPS
    if is_group or head.lemma_ in lexicon.PORTIONS:
        head = next((c for of in head.children if of.text == "of" for c in of.children), head)
    compound = [t.text for t in head.lefts if t.dep_ == "compound"][-1:]
    noun = "" if head.lemma_ in lexicon.PLACEHOLDERS else " ".join([*compound, head.lemma_])
    return noun.replace("people", "person"), is_group or head.tag_ == "NNS"


def read_wordnet():
    """For a noun, the names of its commonest senses and of all that they are kinds of."""
    synsets, senses = {}, {}
    for line in (WORDNET / "data.noun").read_text().splitlines():
        if line[0].isdigit():
            fields = line.partition("|")[0].split()
            names = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            synsets[fields[0]] = names, [fields[n + 1] for n, f in enumerate(fields) if f == "@"]
    for line in (WORDNET / "index.noun").read_text().splitlines():
        if line[0] != " ":
            fields = line.split()
            senses[fields[0].replace("_", " ")] = fields[-int(fields[2]) :][:SENSES]

    def classes(noun):
        found = list(senses.get(noun) or senses.get(noun.rpartition(" ")[2], []))
        for synset in found:  # grows as it is read
            found += [wider for wider in synsets[synset][1] if wider not in found]
        return [name.replace("_", " ").lower() for synset in found for name in synsets[synset][0]]

    return classes


def stills():
    split, detr = BENCH / "stills", earmark.Earmark()._parts.corrector.chooser.models.objects
    videos = json.loads((split / "meta_expressions.json").read_bytes())["videos"]
    masks = json.loads((split / "mask_dict.json").read_bytes())
    for name in sorted(videos)[2::3]:
        (picture,) = read_frames(frame_files(split, name))
        found = detr.find_all(picture)
        for query in videos[name]["expressions"].values():
            box = rle.box(masks[str(query["anno_id"][0])][0]["counts"], picture.shape[:2])
            if label := next((d.label for d in found if boxes.iou(d.box, box) > 0.7), None):
                yield query["exp"], label


def main():
    sentences = MEVIS.read_text(encoding="utf-8").splitlines()
    labels = [
        *csv.DictReader(Path(__file__).with_name("language_labels.csv").read_text().splitlines())
    ]
    pictured, taxonomies = list(stills()), (kinds, read_wordnet())
    heading(
        "Reader", "MeViS: subject", "MeViS: one or several", "`stills`: own taxonomy", "WordNet"
    )
    for name, read in (("The grammar", by_grammar), ("spaCy", by_spacy)):
        pairs = [(read(sentences[int(label["line"]) - 1]), label) for label in labels]
        subjects = sum(noun.rpartition(" ")[2] == label["subject"] for (noun, _), label in pairs)
        numbers = sum(plural == (label["number"] != "1") for (_, plural), label in pairs)
        nouns = [(read(text)[0], label) for text, label in pictured]
        right = (
            sum(label in (noun, noun.rpartition(" ")[2], *classes(noun)) for noun, label in nouns)
            for classes in taxonomies
        )
        of_labels = (f"{count} of {len(labels)}" for count in (subjects, numbers))
        row(name, *of_labels, *(f"{count} of {len(nouns)}" for count in right))


if __name__ == "__main__":
    main()
