"""Puts the evidence and the fitted choice together, for every branch of a query."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark.core import identity
from earmark.core.answer import Check, State
from earmark.core.choice import ALL, Choice, ChoiceWeights, Evidence, Sheet, choose
from earmark.core.constraints import Verdict
from earmark.core.correction import Correction, at_other_times
from earmark.core.query import Query
from earmark.core.track import Instance
from earmark.evidence.gather import gather, sheet_of
from earmark.evidence.judge import judge
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject
from earmark.models.large.chat import Chat
from earmark.objects.scene import Scene
from earmark.objects.scene_features import Models, SceneFeatures

# Most predicates that people say are true, so a chance that tells nothing lies between these.
HOLDS, FAILS = 0.85, 0.6
THERE = 0.3  # below this chance, a subject or an exception is plainly not there
_AGREED = 0.25  # in log-odds: what the vote adds, so that only clear evidence displaces it


@dataclass(frozen=True)
class Branch:
    """One subject's objects, ranked."""

    subject: Subject
    sheet: Sheet
    choice: Choice
    picks: list[int]

    @property
    def things(self) -> list[ObjectFeatures]:
        return [self.subject.objects[n] for n in self.picks]

    @property
    def best(self) -> int:
        """Of several objects, the one that fits best stands for them all."""
        return max(self.picks, key=lambda n: self.choice.fits[n])

    @property
    def fit(self) -> float:
        return float(self.choice.fits[self.best])

    @property
    def chances(self) -> list[tuple[Evidence, float]]:
        """Each piece of evidence, with the chance that it holds for the best object."""
        return list(zip(self.sheet.evidence, self.choice.chances[:, self.best], strict=True))

    def checks(self) -> list[Check]:
        """Where two sources read the same words, the more doubtful one is reported."""
        found: dict[str, Check] = {}
        for each, exact in self.chances:
            chance = float(np.round(exact, 2))
            check = Check(each.words, _state(each, chance), chance)
            if each.words and (check.state == "fails" or not each.implied):
                found[each.words] = min(
                    found.get(each.words, check), check, key=lambda c: c.probability
                )
        return list(found.values())


@dataclass(frozen=True)
class Chooser:
    models: Models
    weights: ChoiceWeights
    judge: Chat | None = None

    def branches(
        self, scene: Scene, query: Query, ranking: str = ALL, agreed: Sequence[Instance] = ()
    ) -> list[Branch]:
        """The wanted subjects for which anything was found, less what "except" takes away."""
        taken, found = self.excepted(scene, query, ranking), []
        for each in query.branches:
            if branch := self._branch(scene, each, ranking, agreed, taken):
                found.append(branch)
                # "A dog and a black dog" are two, but "the cars and the red cars" are the cars.
                taken += [thing.instance for thing in branch.things if branch.sheet.wanted]
        return found

    def excepted(self, scene: Scene, query: Query, ranking: str = ALL) -> list[Instance]:
        exceptions = [self._branch(scene, each, ranking, (), ()) for each in query.without]
        return [t.instance for b in exceptions if b and b.fit >= THERE for t in b.things]

    def throughout(
        self, scene: Scene, query: Query, branches: Sequence[Branch], ranking: str = ALL
    ) -> Correction:
        """The chosen objects, and those that fit at other times, as in other shots."""
        chosen = Correction(scene.track(instances_of(branches)))
        if len(branches) != 1 or query.without:
            return chosen
        (branch,) = branches
        things, sheet = branch.subject.objects, branch.sheet
        position = {thing.instance.digest: n for n, thing in enumerate(things)}

        def verdicts(here: Sequence[Instance]) -> list[Verdict]:
            numbers = [position[instance.digest] for instance in here]
            choice = choose(sheet, self.weights, ranking, np.isin(range(sheet.count), numbers))
            scores, fits = choice.scores[numbers], choice.fits[numbers]
            sure = [m["motion.fit"][numbers] > 0.5 for m in choice.measures if "motion.fit" in m]
            met = np.all([fits >= FAILS, *sure], 0) & bool(sure)
            shares = np.exp(scores - scores.max(initial=-np.inf))
            return [Verdict(*each) for each in zip(shares, met, fits < FAILS, strict=True)]

        ranked = [things[n].instance for n in np.argsort(-branch.choice.described, kind="stable")]
        query, shots = branch.subject.query, scene.scan.shots
        return at_other_times(query, chosen, ranked, verdicts, shots, scene.fps)

    def about(self, scene: Scene, query: Query, instances: Sequence[Instance]) -> Branch:
        """The evidence about given objects, which need not be the table's."""
        found = []
        for each in query.branches:
            subject, sheet = self._gathered(scene, each, ALL)
            if picks := np.flatnonzero(_among(subject, instances)).tolist():
                found.append(Branch(subject, sheet, choose(sheet, self.weights), picks))
        if found:
            return max(found, key=lambda branch: branch.fit)
        features = SceneFeatures(self.models, scene)
        things = [ObjectFeatures.of(features, i) for i in instances if i.masks]
        sheet = sheet_of(subject := Subject(features, query.branches[0], things))
        return Branch(subject, sheet, choose(sheet, self.weights), [*range(len(things))])

    def _branch(
        self,
        scene: Scene,
        query: Query,
        ranking: str,
        agreed: Sequence[Instance],
        taken: Sequence[Instance],
    ) -> Branch | None:
        subject, sheet = self._gathered(scene, query, ranking)
        free = ~_among(subject, taken)
        if not free.any():
            return None
        choice = choose(sheet, self.weights, ranking, free)
        scores = np.where(free, choice.scores + _AGREED * _among(subject, agreed), -np.inf)
        picks = replace(choice, scores=scores).picks(sheet.wanted, self.weights.company)
        return Branch(subject, sheet, choice, sorted(n for n in picks if free[n]))

    def _gathered(self, scene: Scene, query: Query, ranking: str) -> tuple[Subject, Sheet]:
        subject, sheet = gather(SceneFeatures(self.models, scene), query)
        if not (self.judge and sheet.count and ranking == ALL):
            return subject, sheet
        chat = self.judge
        verdict = scene.memo.hold(
            ("judged", query),
            lambda: judge(subject, chat, choose(sheet, self.weights).scores, sheet.wanted),
        )
        checked = [each for each in sheet.evidence if each.is_checked]  # it reads the rest too
        return subject, replace(sheet, evidence=(*checked, verdict))


def instances_of(branches: Sequence[Branch]) -> tuple[Instance, ...]:
    """Of "the faces and the plates", whichever are there; if none is, the nearest match."""
    there = [b for b in branches if b.fit >= THERE] or sorted(branches, key=lambda b: -b.fit)[:1]
    found = {thing.instance.digest: thing.instance for b in there for thing in b.things}
    if len(there) < 2:
        return tuple(found.values())
    return tuple(identity.distinct(found.values(), there[0].subject.features.scene.size))


def _among(subject: Subject, instances: Sequence[Instance]) -> np.ndarray:
    size, digests = subject.features.scene.size, {instance.digest for instance in instances}
    own = {thing.instance.digest for thing in subject.objects}
    foreign = [instance for instance in instances if instance.digest not in own]
    return np.array(
        [
            thing.instance.digest in digests
            or any(identity.same_object(thing.instance, other, size) for other in foreign)
            for thing in subject.objects
        ],
        bool,
    )


def _state(evidence: Evidence, chance: float) -> State:
    holds, fails = (0.55, 0.15) if evidence.standings else (HOLDS, FAILS)
    if not evidence.is_checked or fails < chance < holds:
        return "not checked"
    return "holds" if chance >= holds else "fails"
