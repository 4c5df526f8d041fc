"""One class for each object, where several queries found it."""

from dataclasses import replace

from earmark.core import identity
from earmark.core.answer import Answer, Findings
from earmark.core.track import Instance
from earmark.language import parse
from earmark.language.nouns import kinds
from earmark.language.privacy import is_whole_class


def assign(findings: Findings) -> tuple[Findings, list[tuple[str, str]]]:
    """Each object in one answer only, and the pairs of classes between which that was a guess."""
    subjects = {answer.subject for answer in findings.answers}

    def claim(answer: Answer) -> tuple[bool, bool, int, float]:
        """A person's choice first, then the more particular: a rider or a woman before a person."""
        is_described = bool(answer.reasons.understood) and not is_whole_class(parse(answer.text))
        broader = len(subjects.intersection(kinds(answer.subject)))
        return answer.is_by_hand, is_described, broader, answer.probability

    taken: list[tuple[Instance, Answer]] = []
    kept, guesses = {}, []
    for answer in sorted(findings.answers, key=claim, reverse=True):
        own = []
        for instance in answer.track.instances:
            rivals = (a for i, a in taken if identity.same_object(instance, i, findings.video.size))
            if not (rival := next(rivals, None)):
                own.append(instance)
            elif claim(rival)[:3] == claim(answer)[:3]:
                guesses.append((rival.name or rival.subject, answer.name or answer.subject))
        taken += [(instance, answer) for instance in own]
        kept[answer.id] = replace(answer, match=replace(answer.track, instances=tuple(own)))
    return replace(findings, answers=tuple(kept[a.id] for a in findings.answers)), guesses
