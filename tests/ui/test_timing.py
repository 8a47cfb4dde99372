import json

import pytest

from charcnn.training import background
from charcnn.training.run import Run
from charcnn.ui.trainer.timing import WAITING, Timing


@pytest.mark.parametrize(
    ("meanwhile", "visitor", "dropped"),
    [
        (Run("keyword"), "a", True),
        (Run("cldr", name="x"), "a", False),
        (Run("keyword"), "b", False),
    ],
)
def test_a_trial_is_dropped_once_its_visitor_wants_another(
    monkeypatch, meanwhile, visitor, dropped
):
    class Trial:
        output = json.dumps({"seconds": 19, "rough": False, "hardware": "a CPU"})

        def communicate(self):
            timing.keep_only(meanwhile, visitor)
            return self.output, None

        def kill(self):
            self.output = ""

    timing = Timing()
    monkeypatch.setattr(background, "estimate", lambda described: Trial())
    shown = timing.of(Run("cldr"), "a")
    assert shown == WAITING if dropped else "About 19 s on a CPU." in shown
