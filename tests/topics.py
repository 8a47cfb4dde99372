"""Short texts on three topics, each with one right label."""

import random

import pandas as pd

WORDS = {
    "fruit": "apple cherry lemon melon plum peach grape mango",
    "tools": "hammer chisel pliers wrench drill saw spanner screwdriver",
    "birds": "robin heron finch raven sparrow eagle owl pigeon",
}


def table(rows=90, seed=0):
    rng, labels = random.Random(seed), [list(WORDS)[i % 3] for i in range(rows)]
    texts = [" ".join(rng.sample(WORDS[label].split(), 4)) for label in labels]
    return pd.DataFrame({"text": texts, "label": labels})
