"""Stage 4 of the cpu preset: all the evidence at once checks what the candidates agreed on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.core.answer import Check
from earmark.core.choice import choose
from earmark.core.constraints import Verdict
from earmark.core.correction import Correction, at_other_times
from earmark.core.query import Query
from earmark.core.track import Instance, Track, stretches
from earmark.evidence.timing import holds_on
from earmark.language.privacy import is_whole_class
from earmark.objects.scene import Scene
from earmark.pipeline.roles import Revision
from earmark.pipeline.small.chooser import FAILS, THERE, Branch, Chooser, instances_of

# Among look-alikes, words say what is truer of one than of the rest: the "green" couch is only the
# greenest. Of an object that is alone of its kind, they must not be clearly likelier false.
_RULED_OUT, _RULED_OUT_ALONE = 0.25, 0.4


@dataclass(frozen=True)
class ByEvidence:
    chooser: Chooser

    def correct(self, scene: Scene, query: Query, agreed: Track) -> Revision:
        branches = self.chooser.branches(scene, query, agreed=agreed.instances)
        known = {thing.instance.digest for branch in branches for thing in branch.subject.objects}
        if branches and any(instance.digest not in known for instance in agreed.instances):
            # A user's generator won the vote with objects that the table may not have.
            branch = self.chooser.about(scene, query, agreed.instances)
            return Revision(agreed.instances, checks=tuple(branch.checks()))
        track = scene.track(instances_of(branches))
        correction = Correction(track, _change(agreed, track))
        if len(branches) == 1 and not query.without:
            correction = self._at_other_times(scene, branches[0], correction)
        checks = [check for branch in branches for check in branch.checks()]
        checks += [self._exception(scene, each) for each in query.without]
        moves = any(e.source == "motion" for branch in branches for e in branch.sheet.evidence)
        there = [branch.subject.query for branch in branches if branch.fit >= THERE]
        return Revision(
            correction.track.instances,
            correction.change,
            met=moves and all(check.state == "holds" for check in checks),
            refutation=_refutation(branches),
            checks=tuple(checks),
            holds=_holds(branches, correction.track),
            spared=tuple(self.chooser.excepted(scene, query)),
            missing=tuple(
                b.text
                for b in query.branches
                if query.also and not (b in there or is_whole_class(b))
            ),
        )

    def _exception(self, scene: Scene, query: Query) -> Check:
        fit = max((branch.fit for branch in self.chooser.branches(scene, query)), default=0.0)
        return Check(
            f"except {query.text}", "holds" if fit >= THERE else "not checked", round(fit, 2)
        )

    def _at_other_times(self, scene: Scene, branch: Branch, correction: Correction) -> Correction:
        things, sheet = branch.subject.objects, branch.sheet
        position = {thing.instance.digest: n for n, thing in enumerate(things)}

        def verdicts(here: Sequence[Instance]) -> list[Verdict]:
            numbers = [position[instance.digest] for instance in here]
            choice = choose(sheet, self.chooser.weights, among=np.isin(range(sheet.count), numbers))
            scores, fits = choice.scores[numbers], choice.fits[numbers]
            sure = [m["motion.fit"][numbers] > 0.5 for m in choice.measures if "motion.fit" in m]
            met = np.all([fits >= FAILS, *sure], 0) & bool(sure)
            shares = np.exp(scores - scores.max(initial=-np.inf))
            return [Verdict(*each) for each in zip(shares, met, fits < FAILS, strict=True)]

        ranked = [things[n].instance for n in np.argsort(-branch.choice.described, kind="stable")]
        query, shots = branch.subject.query, scene.scan.shots
        return at_other_times(query, correction, ranked, verdicts, shots, scene.fps)


def _refutation(branches: Sequence[Branch]) -> str | None:
    """One predicate that plainly fails is enough. Stage 5 weighs a doubtful noun."""
    failed = [_ruled_out(branch) for branch in branches]
    return f'it does not fit "{failed[0][0]}"' if failed and all(failed) else None


def _ruled_out(branch: Branch) -> list[str]:
    evidence = branch.sheet.evidence
    named = branch.choice.chances[[each.source == "noun" for each in evidence]].prod(0)
    least = _RULED_OUT if (named >= FAILS).sum() > 1 else _RULED_OUT_ALONE
    said = ((each, chance) for each, chance in branch.chances if each.source != "noun")
    return [each.words for each, chance in said if each.can_fail and chance < least]


def _change(agreed: Track, corrected: Track) -> str | None:
    before, after = ({i.digest for i in track.instances} for track in (agreed, corrected))
    counts = {"dropped": len(before - after), "added": len(after - before)}
    changes = " and ".join(f"{verb} {count}" for verb, count in counts.items() if count)
    return f"{changes}, on all the evidence" if changes else None


def _holds(branches: Sequence[Branch], track: Track) -> tuple[tuple[int, int], ...]:
    chosen = {instance.digest for instance in track.instances}
    frames = {
        frame
        for branch in branches
        for thing in branch.subject.objects
        if thing.instance.digest in chosen
        for frame in holds_on(branch.subject, thing)
    }
    return tuple(stretches(frames))
