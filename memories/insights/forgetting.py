"""An erased person's part in the figures. The counts stay, and are nobody's."""

from memories.insights.models import Gap, Source
from memories.insights.rollup import advancing
from workspaces.erasure.models import Erasure


def forget_questions(erasure: Erasure) -> None:
    with advancing() as progress:
        Source.objects.filter(author_id=erasure.person_id).update(author_id=erasure.stand_in_id, key_id=None)
        # A gap's vector may be of their words. Other people's questions in it are grouped again.
        if Gap.objects.filter(questions__search__author_id=erasure.person_id).delete()[0]:
            progress.grouped_until = None
