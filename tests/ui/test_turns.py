import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from charcnn.ui.server import lanes
from charcnn.ui.server.visitor import Visitor


def test_whoever_has_stopped_typing_goes_first_and_whoever_has_left_costs_nothing():
    busy, served = threading.Event(), []
    typing, stopped, gone = Visitor(last_key=1), Visitor(last_key=3), Visitor(last_key=2)
    with ThreadPoolExecutor(1) as lane:
        lane.submit(busy.wait)
        jobs = [
            lanes.submit_turn(lane, v, lambda v=v: served.append(v))
            for v in (typing, gone, stopped)
        ]
        jobs[1].cancel()
        typing.typed("one more key", typing.revision, edit=2)
        busy.set()
    assert served == [stopped, typing]


def test_a_failure_reaches_its_own_visitor_only():
    with ThreadPoolExecutor(1) as lane:
        bad = lanes.submit_turn(lane, Visitor(), lambda: 1 / 0)
        good = lanes.submit_turn(lane, Visitor(), lambda: "answer")
    assert good.result() == "answer"
    with pytest.raises(ZeroDivisionError):
        bad.result()


def test_a_short_text_that_models_read_as_a_long_one_takes_the_slow_lane():
    assert lanes.for_text("я" * lanes.SHORT_TEXT) is lanes.QUICK
    assert lanes.for_text("\ufdfa" * 20) is lanes.SLOW
    assert lanes.for_text("e\u0301" * lanes.SHORT_TEXT) is lanes.SLOW
