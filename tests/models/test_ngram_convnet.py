import itertools

import pandas as pd
import torch

from charcnn.training import runner
from charcnn.training.run import Run

ARCH = "ngram-convnet"


def test_the_stored_network_answers_as_its_three_heads_did():
    training = runner.train(
        Run("keyword-20", arch=ARCH, epochs=1, precision="float32", device="cpu")
    )
    ids = torch.from_numpy(training.task.encoder.units(training.task.dev.texts[:9]))
    stored, expected = training.best().freeze(), training.network.eval()(ids)
    assert stored.naive_bayes_weights is None
    torch.testing.assert_close(stored(ids), expected)
    torch.testing.assert_close(stored.head(stored.stem(stored.embed(ids)), ids > 0), expected)


def test_the_convolution_learns_what_no_bag_of_ngrams_can():
    """The label says whether two words are the same, and no n-gram reaches both."""
    words = itertools.product(("aaa", "bbb"), ("ccc", "ddd"), range(400))
    rows = [(str((x == "aaa") == (y == "ccc")), f"{x}-x-x-x{y} {i}") for x, y, i in words]
    frames = {"data": pd.DataFrame(rows, columns=["label", "text"])}
    assert runner.dev_score(Run("table", arch=ARCH), frames) > 0.95
    assert runner.dev_score(Run("table", arch=ARCH, options={"convolution": False}), frames) < 0.7
