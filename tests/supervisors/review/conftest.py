import pytest
from support.rig import Rig
from support.verdicts import ALLOW

from dsh_spotter.supervisors.review import AutoReview


@pytest.fixture
def reviewed():
    """Makes a prompted session with a human present, these settings and a reviewer that allows."""

    def make(*replies, human=True, task="Do the task.", facts=None, **settings):
        rig = Rig(AutoReview, facts={"has_human": human, **(facts or {})}, autoReview=settings)
        rig.model.play(*replies or [ALLOW])
        rig.files.texts["/work/src/app.py"] = "code"
        return rig.prompt(task)

    return make
