import pytest
from splits import FRAMES, SIZE, true_masks

from earmark.challenge.ablation import Disagreement, TrackScorer, ablate, score_stages, table_of
from earmark.core import rle
from earmark.core.answer import Answer, Candidate, Reasons
from earmark.core.track import Instance, Track

NOTHING = Track(SIZE, len(FRAMES))
RED, GREEN = (
    Track(SIZE, len(FRAMES), (Instance(dict(enumerate(map(rle.encode, true_masks(0, square))))),))
    for square in (0, 1)
)


def query(truth, first, second, match, present=True):
    reasons = Reasons(candidates=(Candidate("a", first), Candidate("b", second)), chosen="a")
    return score_stages(Answer(0, "", "", present, 0.5, match, reasons), truth, TrackScorer())


def test_each_stage_gets_credit_for_what_it_changed():
    ablation = ablate(
        [
            query(RED, RED, NOTHING, RED),
            query(RED, GREEN, RED, RED),  # corrected
            query(RED, RED, RED, RED, present=False),  # wrongly rejected
            query(RED, GREEN, RED, GREEN),  # only hindsight finds it
            query(NOTHING, GREEN, RED, GREEN, present=False),
        ]
    )
    scores = [(row.jf, row.n_acc) for row in ablation.rows().values()]
    assert scores == [(50, 0), (75, 0), (50, 0), (75, 0), (50, 100), (100, 100)]
    assert ablation.disagreements == [Disagreement("a", "b", pytest.approx(75))]


def test_a_target_counts_as_tracked_if_any_query_of_its_video_found_it():
    def found(objects):
        return Answer(0, "", "", True, 0.5, objects, Reasons(objects=objects))

    def ablated(*pairs):
        table = table_of(answer for answer, _ in pairs)
        ablation = ablate([score_stages(a, truth, TrackScorer(), table) for a, truth in pairs])
        return ablation.tracked, ablation.shortlisted

    assert ablated((found(RED), RED), (found(RED), GREEN)) == (50, 50)
    assert ablated((found(GREEN), RED), (found(RED), GREEN), (found(RED), NOTHING)) == (100, 0)
    assert ablate([query(RED, RED, RED, RED)]).tracked is None
