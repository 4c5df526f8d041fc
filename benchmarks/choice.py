"""Fits the weights of `earmark.core.choice` on labelled sentences. accuracy.py is its command.

Every measure is written so that more means yes, so no weight may be negative. The sets have few
near misses, so each true sentence also lends some: its target, with another sentence's
predicates or a close relative's name.
"""

import random
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import torch
from clips import FPS
from scipy.optimize import minimize

from earmark import language
from earmark.challenge.ablation import TrackScorer
from earmark.challenge.labels import open_labels
from earmark.core.choice import ALL, HOLDS, UNREAD, ChoiceWeights, Sheet, choose
from earmark.evidence.gather import gather, sheet_of
from earmark.language.nouns import is_person, kinds
from earmark.language.nouns import names as known_nouns
from earmark.media.video import open_frames
from earmark.objects.scene_features import SceneFeatures
from earmark.objects.vocabulary import basic_kinds, counts_as
from earmark.pipeline.small.generators import EVIDENCE

LENT = ("colour", "tone", "quality", "worn", "worn colour", "text", "action")
LENT += ("relation", "landmark", "scenery")
OTHER_SEX = {"man": "woman", "woman": "man", "boy": "girl", "girl": "boy"}
GOOD_J = 0.35
VIDEO_WEIGHT = 3  # `stills` has five times the sentences of the video sets together
NO_TARGET_WEIGHT = 2  # which makes one query in five have none, as in `wild`
MISNAMED = 0.2  # a wrong name is that much rarer than a wrong predicate
LENT_WEIGHT = 0.2  # about one predicate in six that people ask for is false
# Each weight is drawn toward a small one, so that a source that is seldom seen still counts.
PRIOR, PULL = 0.2, 2.0
# Words that nothing checks, or checks as little as scenery, neither fail nor come free.
BOUNDS = dict.fromkeys([UNREAD, "scenery"], (0.8, 1.6))
# The sets have too few numbers to fit on. With this weight, a blank shirt is not number 7.
BOUNDS["text.margin"] = (0.25, None)
ROUNDS = 3  # comparisons and landmarks depend on the weights


@dataclass(frozen=True)
class Example:
    split: str
    video: str
    text: str
    sheet: Sheet
    j: np.ndarray  # each object's, with the target that it matches best
    targets: int
    near_miss: Sheet | None  # of the target alone

    @property
    def weight(self):
        return weight_of(self.split, self.targets > 0)


def weight_of(split, has_target):
    return (1 if split == "stills" else VIDEO_WEIGHT) * (1 if has_target else NO_TARGET_WEIGHT)


def examples(engine, split, name):
    models, scorer = engine._parts.corrector.chooser.models, TrackScorer()
    lenders = [language.parse(expression.text) for _, expression in split.queries()]
    with open_labels(split) as labels:
        for video in split.videos:
            size, draw = labels.size(video), random.Random(video.name)
            with engine._scene(open_frames(video.frame_paths(), FPS[name])) as scene:
                for expression in video.expressions:
                    truth = labels.truth(video, expression, size)
                    for branch in language.parse(expression.text).branches:
                        subject, sheet = gather(SceneFeatures(models, scene), branch)
                        found = [scene.enlarged(thing.instance, size) for thing in subject.objects]
                        j = np.array([scorer.best_j(truth, instance) for instance in found])
                        lent = _near_miss(subject, j, lenders, draw)
                        facts = sheet, j, len(truth.instances), lent
                        yield Example(name, video.name, expression.text, *facts)


def _near_miss(subject, j, lenders, draw):
    if j.max(initial=0) < GOOD_J:
        return None
    target, query = replace(subject, objects=[subject.objects[j.argmax()]]), subject.query
    drawn, evidence = draw.choices(lenders, k=200), []
    for wrong, sources in (_described(query, drawn), _misnamed(query, drawn, draw)):
        if wrong:
            evidence += [
                e for e in sheet_of(replace(target, query=wrong)).evidence if e.source in sources
            ]
    return Sheet(1, 1, tuple(evidence))


def _described(query, lenders):
    """The same noun with another sentence's predicates, and the sources that should fail."""
    thing = query.subject
    for lender in lenders:
        is_alike = is_person(lender.subject.noun) == is_person(thing.noun)
        if is_alike and _own_words(lender) and not _own_words(lender) & _own_words(query):
            looks = lender.subject.phrase.removesuffix(lender.subject.noun or "object")
            thing = replace(thing, phrase=looks + thing.noun, colours=lender.subject.colours)
            return replace(lender, subject=thing, constraints=(), also=(), without=()), LENT
    return None, ()


def _misnamed(query, lenders, draw):
    """A close relative of the noun: the other sex, another breed, another animal or vehicle."""
    noun = query.subject.noun
    classes = {noun, *kinds(noun)}
    if is_person(noun):
        others, source = [b for a, b in OTHER_SEX.items() if a in classes], "sex"
    elif not (family := classes & {"animal", "vehicle"}):
        return None, ()
    elif draw.random() < 0.5:
        others = [n for n in sorted(known_nouns()) if n != noun and classes & {*basic_kinds(n)}]
        source = "variety"
    else:
        said = (lender.subject.noun for lender in lenders)
        others = [n for n in said if family & {*kinds(n)} and not counts_as(n, noun)]
        source = "noun"
    return language.parse(f"the {draw.choice(others)}") if others else None, (source,)


def _own_words(query):
    words = {*query.subject.colours, *query.marks, *(action.verb for action in query.actions)}
    words |= {word for d in query.details for word in d.thing.colours or [d.thing.noun]}
    return words | {relation.landmark.subject.noun for relation in query.relations}


def fit(seen, rankings=tuple(EVIDENCE)):
    seen = [example for example in seen if example.sheet.count]
    weights = ChoiceWeights({ALL: {"prominence.time": 1}}, {}, 0.5)

    for _ in range(ROUNDS):
        weights = replace(weights, rank={ALL: _fit_rank(seen, weights, ALL)})
        weights = replace(weights, hold=_fit_hold(seen, weights))
    for ranking in rankings:
        own = {name: w for name, w in weights.rank[ALL].items() if _uses(name, ranking)}
        for _ in range(ROUNDS - 1):
            own = _fit_rank(seen, replace(weights, rank={**weights.rank, ranking: own}), ranking)
        weights = replace(weights, rank={**weights.rank, ranking: own})
    # In `stills` a plural still has one target.
    plurals = [e for e in seen if e.targets and e.sheet.wanted is None and e.split != "stills"]
    shares = [replace(weights, company=share / 10) for share in range(2, 9)]
    return max(shares, key=lambda w: sum(e.weight * rough_j(e, w) for e in plurals))


def rough_j(example, weights, ranking=ALL):
    """J from each object's own, without joining their masks."""
    if not example.sheet.count:
        return 0.0
    picks = choose(example.sheet, weights, ranking).picks(example.sheet.wanted, weights.company)
    return example.j[picks].sum() / max(len(picks), example.targets)


def _uses(name, ranking):
    return ranking == ALL or name.startswith(EVIDENCE[ranking])


def _fit_rank(seen, weights, ranking):
    """A conditional logit: a good track of the target should outrank the other objects."""
    usable = [e for e in seen if e.sheet.count > 1 and e.j.max() >= GOOD_J]
    found = [choose(example.sheet, weights, ranking).measures for example in usable]
    names = sorted(
        {n for each in found for measures in each for n in measures if _uses(n, ranking)}
    )
    table = np.zeros((len(usable), max(e.sheet.count for e in usable), len(names)))
    right, absent = np.zeros(table.shape[:2]), np.full(table.shape[:2], -np.inf)
    for row, (example, each) in enumerate(zip(usable, found, strict=True)):
        count = example.sheet.count
        table[row, :count] = sum(_columns(measures, names, count) for measures in each)
        right[row, :count], absent[row, :count] = (example.j / example.j.max()) ** 2, 0
    table, right, absent, counts = map(
        torch.tensor, (table, right, absent, [e.weight for e in usable])
    )

    def loss(w):
        # The constant keeps a wrong label from costing without bound.
        return -(counts * (((table @ w + absent).softmax(1) * right).sum(1) + 0.02).log()).sum()

    return _minimised(loss, names)


def _fit_hold(seen, weights):
    """All predicates hold of a target, some fail where there is none, and each lent one fails."""
    groups = []  # the predicates of one object, whether all hold, and the weight of that
    lent = []
    for example in seen:
        choice = choose(example.sheet, weights)
        if not example.targets or example.j.max() >= GOOD_J:
            best = (example.j if example.targets else choice.scores).argmax()
            groups.append(
                (_predicates(example.sheet, choice, best), example.targets > 0, example.weight)
            )
        if near_miss := example.near_miss:
            predicates = _predicates(near_miss, choose(near_miss, weights), 0)
            lent += [(predicate, example.weight) for predicate in predicates]
    # A source's near misses weigh in proportion to its true predicates, however many were lent.
    true, false = Counter(), Counter()
    for predicates, holds, weight in groups:
        for predicate in predicates:
            true[_source(predicate)] += weight * holds
    for predicate, weight in lent:
        false[_source(predicate)] += weight
    for predicate, weight in lent:
        share = LENT_WEIGHT * true[_source(predicate)] / false[_source(predicate)]
        share *= MISNAMED if _source(predicate) not in LENT else 1
        groups.append(([predicate], False, weight * share))
    rows = [(n, row) for n, (predicates, *_) in enumerate(groups) for row in predicates]
    names = sorted({name for _, row in rows for name in row})
    table = torch.tensor(np.vstack([_columns(row, names, 1) for _, row in rows]))
    owners = torch.tensor([n for n, _ in rows])
    holds, counts = (torch.tensor([group[at] for group in groups]) for at in (1, 2))

    def loss(w):
        each = torch.nn.functional.logsigmoid(table @ w)
        every = torch.zeros(len(groups), dtype=w.dtype).index_add(0, owners, each).exp()
        return -(counts * (torch.where(holds, every, 1 - every) + 0.01).log()).sum()

    return _minimised(loss, names)


def _predicates(sheet, choice, number):
    return [
        {evidence.source: 1}
        | {name: values[number] for name, values in measures.items() if name != HOLDS}
        for evidence, measures in zip(sheet.evidence, choice.measures, strict=True)
        if evidence.can_fail and not evidence.one_sided
    ]


def _source(predicate):
    return next(iter(predicate))


def _columns(measures, names, count):
    columns = np.zeros((count, len(names)))
    for name in measures.keys() & names:
        columns[:, names.index(name)] = measures[name]
    return columns


def _minimised(loss, names):
    is_intercept = torch.tensor(["." not in name for name in names])
    prior, pull = torch.where(is_intercept, 2.0, PRIOR), torch.where(is_intercept, 0.5, PULL)

    def value_and_slope(values):
        w = torch.tensor(values, requires_grad=True)
        (total := loss(w) + (pull * (w - prior) ** 2).sum()).backward()
        return total.item(), w.grad.numpy()

    bounds = [BOUNDS.get(name, (0 if "." in name else None, None)) for name in names]
    found = minimize(value_and_slope, prior.double().numpy(), jac=True, bounds=bounds)
    return {name: round(float(w), 3) for name, w in zip(names, found.x, strict=True)}
