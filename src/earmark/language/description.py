"""A Query in words, for people to check."""

from earmark.core.constraints import asked
from earmark.core.query import Action, Detail, Query, Relation, Thing
from earmark.core.ranking import KINDS


def describe(query: Query) -> dict[str, str]:
    """What was understood, by heading. A heading with nothing under it is left out."""
    branches = query.branches
    each = [_headings(branch) for branch in branches]
    headings = {
        "subject": " and ".join(branch.subject.phrase or "anything" for branch in branches),
        "number": " and ".join(_number(branch.subject) for branch in branches),
    }
    for heading in each[0]:
        owners = [f"{b.subject.noun or 'anything'}: " * (len(branches) > 1) for b in branches]
        said = zip(owners, (found[heading] for found in each), strict=True)
        headings[heading] = "; ".join(owner + words for owner, words in said if words)
    headings["except"] = "; ".join(exception.text for exception in query.without)
    return {heading: text for heading, text in headings.items() if text}


def in_words(predicate: Detail | Relation | Action) -> str:
    if isinstance(predicate, Detail):
        return "not " * predicate.negated + f"{predicate.link} {predicate.thing.phrase}".strip()
    when = f" at the {predicate.when}" if predicate.when else ""
    return "not " * predicate.negated + predicate.words + when


def _headings(query: Query) -> dict[str, str]:
    told = {c: asked(c) + " (preferred)" * c.soft for c in query.constraints}
    return {
        "details": "; ".join(map(in_words, query.details)),
        "written on it": "; ".join(query.marks),
        "motion": "; ".join(words for c, words in told.items() if c.kind not in KINDS),
        "among look-alikes": "; ".join(words for c, words in told.items() if c.kind in KINDS),
        "relations": "; ".join(map(in_words, query.relations)),
        "action": "; ".join(map(in_words, query.actions)),
        "not understood": query.unread,
    }


def _number(thing: Thing) -> str:
    return str(thing.count) if thing.count else "all that fit" if thing.plural else "1"
