from types import SimpleNamespace

import pytest

from earmark.evidence.shortlist import Shortlist
from earmark.language import parse


class BySize(Shortlist):
    def rank_score(self, thing):
        return thing.share_of_frame


@pytest.mark.parametrize(
    ("sentence", "compared"),
    [
        ("the man on the left", 2),
        ("all the men on the left", 3),
        ("the farthest man", 3),
        ("the man walking left", 3),
    ],
)
def test_a_speck_is_left_out_only_where_one_object_is_picked_by_its_place(sentence, compared):
    men = [SimpleNamespace(share_of_frame=share) for share in (0.2, 0.1, 0.001)]
    assert BySize(None, parse(sentence))._compared(men) == men[:compared]
