"""A small table whose labels are sometimes wrong, so that a model of it has errors to look at."""

import random

import pandas as pd

MARKUP = "<!-- <b>x</b> & $a$ *b* :red[c]"
WORDS = {
    MARKUP: ["apple", "cherry", "lemon", "melon", "plum"],
    "007": ["hammer", "chisel", "pliers", "wrench", "drill"],
    "birds": ["robin", "heron", "finch", "raven", "swift"],
}


def table(rows=600, seed=0):
    rng, made = random.Random(seed), []
    for number in range(rows):
        label = rng.choice(list(WORDS))
        words = rng.choices(WORDS[label if rng.random() < 0.7 else rng.choice(list(WORDS))], k=3)
        made.append({"id": f"n{number}", "text": " ".join([*words, str(number)]), "label": label})
    return pd.DataFrame(made)
