import random

import pandas as pd
import pytest

from charcnn.data.copies import dedup_key, near_key, near_keys
from charcnn.data.load import load_dataset

TEXT = "The parcel never came"


@pytest.mark.parametrize(
    "pair",
    [
        ("great :)", "great :("),
        ("great :-)", "great"),
        ("C++", "C#"),
        ("x < y", "x > y"),
        ("-5", "5"),
        ("1.5", "15"),
        ("AB-1234", "AB-5678"),
        ("1 star", "5 star"),
        ("http://a.org/x", "http://b.org/y"),
        ("@ann", "@bo"),
    ],
)
def test_what_changes_the_meaning_makes_another_text(pair):
    assert len(set(map(dedup_key, pair))) == len(set(map(near_key, pair))) == 2


@pytest.mark.parametrize(
    "text",
    [
        f"{TEXT} https://t.co/Ab3",
        f"{TEXT} bit.ly/x_1",
        f"www.shop.example {TEXT}",
        f"RT @shop: {TEXT}!",
        f"{TEXT}, ann.b@mail.example",
        f"{TEXT} (12,345)",
        "Ｔhe  parcel 77 never\ncame…",
    ],
)
def test_a_link_a_handle_or_a_number_makes_a_near_copy(text):
    assert near_key(text) == near_key(TEXT)


def test_the_keys_that_models_store_stay_as_they_are():
    assert near_keys([TEXT]).tolist() == [2335990794820442166]


def test_near_copies_fall_in_one_split():
    rng = random.Random(0)
    stems = ["".join(rng.choices("abcdefgh", k=12)) for _ in range(100)]
    ends = ("http://t.co/{}", "@user{}", "{}")
    rows = [
        (f"{stem} {end.format(rng.randrange(999))}", "ab"[i % 2])
        for i, stem in enumerate(stems)
        for end in ends
    ]
    data = load_dataset(pd.DataFrame(rows, columns=["text", "label"]))
    train, dev, test = ({t.split()[0] for t in s.texts} for s in (data.train, data.dev, data.test))
    assert len(train) + len(dev) + len(test) == len(train | dev | test) == 100


def test_in_a_table_of_a_few_templates_the_numbers_count():
    rows = [(f"Order {i} is {state}", state) for state in ("late", "here") for i in range(50)]
    data = load_dataset(pd.DataFrame(rows, columns=["text", "label"]))
    assert (len(data.test), data.about["dropped"]) == (10, 0)
