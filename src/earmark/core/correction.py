"""Stage 4: checks the agreed track against the direction, count and number that were said."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from earmark.core import ranking
from earmark.core.answer import Check
from earmark.core.constraints import Verdict, horizontal, judge
from earmark.core.identity import same_object
from earmark.core.motion import Path
from earmark.core.query import Query, Thing
from earmark.core.track import Instance, Track

_FAR_BEHIND = 0.15  # in fit: a look-alike that trails the best by this much is not also meant
_BRIEF_SECONDS = 0.4  # a shorter shot is part of a dissolve
_LONG_SECONDS = 8.0  # in a longer shot, different objects take turns to fit one sentence


@dataclass(frozen=True)
class Correction:
    track: Track
    change: str | None = None
    met: bool = False  # every stated constraint surely holds for the track
    refutation: str | None = None  # why every look-alike surely fails
    checks: tuple[Check, ...] = ()
    holds: tuple[tuple[int, int], ...] = ()  # for this and the rest, see `Reasons`
    spared: tuple[Instance, ...] | None = None
    missing: tuple[str, ...] = ()


def wanted(subject: Thing) -> int | None:
    return subject.count or (None if subject.plural else 1)


def meant(verdicts: Sequence[Verdict], number: int | None) -> list[int]:
    """Which look-alikes the verdicts point to. They come likeliest first, which settles doubt."""
    best = max(verdict.fit for verdict in verdicts)
    close = [n for n, v in enumerate(verdicts) if v.met or v.fit >= best - _FAR_BEHIND]
    met = [n for n in close if verdicts[n].met]
    if number is None:
        return met or close
    order = dict.fromkeys([*met, *close, *(n for n, v in enumerate(verdicts) if not v.failed)])
    return sorted(list(order)[:number])


def correct(
    query: Query,
    chosen: Track,
    lookalikes: Sequence[Instance],
    path: Callable[[Instance], Path],
    wide: bool = True,
) -> Correction:
    """The paper's correction knows left and right; the wide one, every constraint."""
    constraints = query.constraints if wide else horizontal(query.constraints)
    number = wanted(query.subject)
    # Paths cannot say who an exception is, and a plural would bring it back.
    if chosen.is_empty or query.without or (not constraints and number == 1):
        return Correction(chosen)

    def among(instance: Instance, others: Sequence[Instance]) -> bool:
        return any(same_object(instance, other, chosen.size) for other in others)

    # The agreed instances go first, so that only clear evidence displaces them.
    joined = bool(query.also)
    agreed = [i for i in chosen.instances if not joined or among(i, lookalikes)]
    if chosen.merged and lookalikes and not joined:
        agreed = []  # a union has no one path, and cannot be counted
    pool = [*agreed, *(i for i in lookalikes if not among(i, agreed))] or list(chosen.instances)
    verdicts = (
        judge(constraints, [path(i) for i in pool], number)
        if constraints
        else [Verdict()] * len(pool)
    )
    if all(verdict.failed for verdict in verdicts):
        return Correction(chosen, refutation=f"it {verdicts[0].reason}" if wide else None)
    if joined:
        # Swapping one half of a pair would part it from the other.
        return Correction(chosen, met=any(v.met for v in verdicts[: len(agreed)]))

    picks = meant(verdicts, number)
    is_only_counted = not (wide or constraints) and bool(query.subject.count)
    met = (is_only_counted or all(verdicts[n].met for n in picks)) and len(picks) >= (number or 1)
    if picks == list(range(len(agreed))):
        return Correction(chosen, met=met)
    track = Track(chosen.size, chosen.length, tuple(pool[n] for n in picks))
    if chosen.merged and not met and len(picks) < (number or 2):
        return Correction(chosen)
    added = [n for n in picks if n >= len(agreed)]
    dropped = [n for n in range(len(agreed)) if n not in picks]
    changes = [
        f"{verb} one that {verdicts[n].reason or 'the number asked for called for'}"
        for verb, numbers in (("dropped", dropped), ("added", added))
        for n in numbers
    ]
    return Correction(track, "; ".join(dict.fromkeys(changes)), met)


def at_other_times(
    query: Query,
    correction: Correction,
    lookalikes: Sequence[Instance],
    judged: Callable[[Sequence[Instance]], Sequence[Verdict]],
    shots: Sequence[range],
    fps: float,
) -> Correction:
    """Adds what fits the sentence while the chosen objects are out of view.

    Each shot has its own "man in red", since looks cannot always link two views of him. In a long
    shot, "the person walking left" is whoever does so.
    """
    track, number = correction.track, wanted(query.subject)
    if track.is_empty or track.merged or number is None or query.also or query.without:
        return correction
    stated = [c for c in query.constraints if not c.soft]
    takes_turns = stated and not any(c.kind in ranking.KINDS for c in stated)
    wanted_on: dict[int, set[int]] = defaultdict(set)  # frames, by position in `lookalikes`
    for shot in shots:
        shown = sum(any(frame in i.masks for i in track.instances) for frame in shot)
        if len(shot) < _BRIEF_SECONDS * fps:
            continue
        if shown and not (takes_turns and len(shot) > max(_LONG_SECONDS * fps, 2 * shown)):
            continue
        here = [
            n
            for n, instance in enumerate(lookalikes)
            if any(frame in instance.masks for frame in shot)
            and not any(same_object(instance, pick, track.size) for pick in track.instances)
        ]
        verdicts = judged([lookalikes[n] for n in here])
        if shown or not here:
            fitting = [at for at, verdict in enumerate(verdicts) if verdict.met]
        else:
            fitting = [at for at in meant(verdicts, number) if not verdicts[at].failed]
        for at in fitting:
            wanted_on[here[at]].update(shot)
    if not wanted_on:
        return correction
    # Whoever is on the left in one shot may be in another shot too, and not on the left.
    picks = (*track.instances, *(lookalikes[n].on(frames) for n, frames in wanted_on.items()))
    added = f"added {len(wanted_on)} that fit at other times"
    change = "; ".join(filter(None, [correction.change, added]))
    return replace(correction, track=replace(track, instances=picks), change=change)
