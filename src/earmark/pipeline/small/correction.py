"""Stage 4 of the cpu preset: all the evidence at once checks what the candidates agreed on."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.core.answer import Check
from earmark.core.query import Query
from earmark.core.track import Track, stretches
from earmark.evidence.timing import holds_on
from earmark.language.privacy import is_whole_class
from earmark.objects.scene import Scene
from earmark.pipeline.roles import Revision
from earmark.pipeline.small.chooser import FAILS, THERE, Branch, Chooser

# Among look-alikes, words say what is truer of one than of the rest: the "green" couch is only the
# greenest. Of an object that is alone of its kind, they must not be clearly likelier false.
_RULED_OUT, _RULED_OUT_ALONE = 0.25, 0.4


@dataclass(frozen=True)
class ByEvidence:
    chooser: Chooser

    def correct(self, scene: Scene, query: Query, agreed: Track) -> Revision:
        branches = self.chooser.branches(scene, query, agreed=agreed.instances)
        known = [thing.instance for branch in branches for thing in branch.subject.objects]
        if branches and not all(any(map(i.is_from, known)) for i in agreed.instances):
            # A user's generator won the vote with objects that the table may not have.
            branch = self.chooser.about(scene, query, agreed.instances)
            return Revision(agreed.instances, checks=tuple(branch.checks()))
        track = self.chooser.throughout(scene, query, branches).track
        checks = [check for branch in branches for check in branch.checks()]
        checks += [self._exception(scene, each) for each in query.without]
        moves = any(e.source == "motion" for branch in branches for e in branch.sheet.evidence)
        there = [branch.subject.query for branch in branches if branch.fit >= THERE]
        return Revision(
            track.instances,
            _change(agreed, track),
            met=moves and all(check.state == "holds" for check in checks),
            refutation=_refutation(branches),
            checks=tuple(checks),
            holds=_holds(branches, track),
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
    frames = {
        frame
        for branch in branches
        for thing in branch.subject.objects
        for chosen in track.instances
        if chosen.is_from(thing.instance)
        for frame in holds_on(branch.subject, thing)
        if frame in chosen.masks
    }
    return tuple(stretches(frames))
