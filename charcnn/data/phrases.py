"""Short everyday phrases from templates, plain and negated. They are model-labelled.

Reviews seldom say just "not bad", and that is the first thing that a class types.
"""

import random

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

SUBJECTS = ("", "it is", "it was", "this is", "that was", "the food was", "the movie was", "he is")
SUBJECTS += ("she was", "they are", "we were", "you are", "my day was", "the book is", "I am")
PLAINLY = ("", "very", "really", "so", "quite", "always")
NEGATED = ("not", "not", "not very", "not that", "not so", "never", "not at all", "not really")
DOERS, THINGS = ("I", "we", "they"), ("it", "this", "you", "this movie", "the food", "that place")
DO, DO_NOT = ("", "really", "do", "would"), ("don't", "do not", "didn't", "would not", "never")


def phrases(count: int = 9000) -> list[tuple[str, str]]:
    """(label, phrase) pairs, the same at every call. Negation turns the label round."""
    rng, found = random.Random(0), dict[str, str]()
    while len(found) < count:
        good, negated = rng.random() < 0.5, rng.random() < 0.6
        if rng.random() < 0.25:
            verb = rng.choice((LIKING if good else DISLIKING).split())
            words = [
                rng.choice(DOERS),
                rng.choice(DO_NOT if negated else DO),
                verb,
                rng.choice(THINGS),
            ]
        else:
            adjective = rng.choice((GOOD if good else BAD).split())
            words = [rng.choice(SUBJECTS), rng.choice(NEGATED if negated else PLAINLY), adjective]
        phrase = " ".join(filter(None, words))
        if rng.random() < 0.3:
            phrase = phrase.replace("is not", "isn't").replace("was not", "wasn't")
        found[phrase] = "positive" if good != negated else "negative"
    return [(label, phrase) for phrase, label in found.items()]
