from functools import cache

import numpy as np
import pytest

import charcnn
from charcnn.data.generated import KEYWORDS
from charcnn.models import presets

TINY = {"filters": 32, "hidden": 48, "embedding": 16}


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.getbasetemp() / "models-home"
        patch.setenv("CHARCNN_HOME", str(folder))
        patch.delenv("CHARCNN_DATA", raising=False)
        yield folder


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Train a narrow copy of any architecture with its default recipe."""
    words = [*KEYWORDS, "the", "a"]
    rows = (
        f"{w} {' '.join(map(str, row))}" for w, row in zip(words, np.eye(len(words)), strict=True)
    )
    vectors = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    vectors.write_text(f"{len(words)} {len(words)}\n" + "\n".join(rows))

    def train(arch, data="keyword-20", options=None, **settings):
        tiny = {k: v for k, v in TINY.items() if k in presets.full_options(arch, {})}
        defaults = {"epochs": 5, "device": "cpu", "precision": "float32"}
        defaults |= {"vectors": vectors} if presets.preset(arch).vectors else {}
        options = tiny | (options or {})
        return charcnn.train(data, False, arch=arch, options=options, **defaults | settings)

    return train


@pytest.fixture(scope="session")
def trained(train):
    """One model for each architecture and seed, shared by all tests."""
    return cache(lambda arch, seed: train(arch, seed=seed, length=150))


@pytest.fixture(params=presets.PRESETS)
def model(request, trained):
    return trained(request.param, 0)
