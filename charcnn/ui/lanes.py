"""Two queues for the models' work, so that a pasted essay never holds up somebody's sentence."""

from concurrent.futures import ThreadPoolExecutor

SHORT_TEXT = 200
QUICK = ThreadPoolExecutor(1, "quick")
SLOW = ThreadPoolExecutor(1, "slow")


def for_text(text: str) -> ThreadPoolExecutor:
    return QUICK if len(text) <= SHORT_TEXT else SLOW
