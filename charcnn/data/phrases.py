"""Short everyday phrases from templates, plain and negated. They are model-labelled.

Reviews seldom say just "not bad", and that is the first thing that a class types.
"""

import random
from typing import Any

GOOD = """
    good great nice fun lovely happy wonderful excellent amazing tasty delicious helpful useful
    friendly kind beautiful interesting exciting pleasant comfortable clean funny enjoyable perfect
    brilliant fantastic impressive easy fresh satisfied pleased glad reliable clever cool awesome
"""
BAD = """
    bad terrible awful boring sad horrible rude ugly dirty broken useless annoying disappointing
    dull nasty poor stupid unhappy angry upset painful slow difficult disgusting worried wrong mean
    unpleasant confusing disappointed miserable dreadful lousy stale bland
"""
LIKING, DISLIKING = "love like enjoy recommend adore want trust", "hate dislike regret resent dread"

THINGS_ARE = ("it is", "it was", "this is", "that was", "the food was", "the movie was")
PEOPLE_ARE = ("he is", "she was", "they are", "we were", "you are")
SUBJECTS = ("", *THINGS_ARE, *PEOPLE_ARE, "my day was", "the book is", "I am")
PLAINLY = ("", "very", "really", "so", "quite", "always")
NEGATED = ("not", "not", "not very", "not that", "not so", "never", "not at all", "not really")
DOERS, THINGS = ("I", "we", "they"), ("it", "this", "you", "this movie", "the food", "that place")
DO, DO_NOT = ("", "really", "do", "would"), ("don't", "do not", "didn't", "would not", "never")
BOONS = "fun joy pleasure hope charm help flavour"
TROUBLES = "problems complaints trouble issues regrets worries pain"
OWNERS = ("", "there was", "there were", "I have", "we had", "it has")


def phrases(count: int = 9000) -> list[tuple[str, str]]:
    """(label, phrase) pairs, the same at every call. Negation turns the label round."""
    rng, found = random.Random(0), dict[str, str]()
    while len(found) < count:
        good, negated = rng.random() < 0.5, rng.random() < 0.6
        adjectives = [SUBJECTS, NEGATED if negated else PLAINLY, (GOOD if good else BAD).split()]
        verbs = [DOERS, DO_NOT if negated else DO, (LIKING if good else DISLIKING).split(), THINGS]
        nouns = [OWNERS, ["no" if negated else "lots of"], (BOONS if good else TROUBLES).split()]
        templates: list[Any] = [adjectives, verbs, nouns]
        (slots,) = rng.choices(templates, [0.65, 0.25, 0.1])
        phrase = " ".join(filter(None, map(rng.choice, slots)))
        if rng.random() < 0.3:
            phrase = phrase.replace("is not", "isn't").replace("was not", "wasn't")
        if negated and "at all" not in phrase and rng.random() < 0.15:
            phrase += " at all"
        found[phrase] = "positive" if good != negated else "negative"
    return [(label, phrase) for phrase, label in found.items()]
