"""Scores laid out as tables of text, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from earmark.challenge.ablation import DISAGREE_BELOW, GOOD_J
from earmark.challenge.evaluate import Evaluation
from earmark.core.metrics import Summary

_MEASURES = ("Queries", "J", "F", "J&F", "J&F all", "N-acc", "T-acc", "Final", "Final all")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def score_table(title: str, rows: Mapping[str, Summary]) -> Table:
    cells = [[name, *map(_cell, astuple(summary))] for name, summary in rows.items()]
    return Table(title, ("", *_MEASURES), cells)


def evaluation_tables(evaluation: Evaluation) -> list[Table]:
    kinds = {f" {kind}": summary for kind, summary in evaluation.by_kind.items()}
    tables = [score_table("Scores", {"overall": evaluation.overall, **kinds})]
    if (ablation := evaluation.ablation) is None:
        return tables
    chosen = [(name, _cell(count)) for name, count in ablation.chosen.items()]
    pairs = [(f"{d.first} and {d.second}", _cell(d.percent)) for d in ablation.disagreements]
    tracked = [
        ("in the video's table", _cell(ablation.tracked)),
        ("among the objects found for their own query", _cell(ablation.shortlisted)),
    ]
    return [
        *tables,
        score_table("Ablation by stage", ablation.rows()),
        Table(f"Targets with a track of J {GOOD_J} or more", ("", "% of targets"), tracked),
        Table("Chosen by agreement", ("", "Queries"), chosen),
        Table(f"Disagreement (mean IoU under {DISAGREE_BELOW})", ("", "% of targets"), pairs),
    ]


def _cell(value: float | None) -> str:
    if value is None:
        return "-"
    return str(value) if isinstance(value, int) else f"{value:.2f}"
