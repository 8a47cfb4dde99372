"""Models that earlier releases stored keep opening, with the answers that they gave then.

Each `format-N` folder was written by the first release of that format, from made-up rows. Its
pretrained model has a tiny stand-in for the pretrained weights.
Never write one again: a failure here means that users' models have changed.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import charcnn
from charcnn import held_out

RECORDS = {
    file.parent: json.loads(file.read_text(encoding="utf-8"))
    for file in sorted(Path(__file__).parent.glob("format-*/answers.json"))
}
FOLDERS = [folder / name for folder, record in RECORDS.items() for name in record["models"]]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: "/".join(folder.parts[-2:]))
def test_a_stored_model_keeps_its_answers_saliency_and_test_rows(folder):
    texts, then = RECORDS[folder.parent]["texts"], RECORDS[folder.parent]["models"][folder.name]
    model = charcnn.load(folder)
    labels, probabilities = model.classify(texts)
    assert labels == then["labels"]
    np.testing.assert_allclose(probabilities, then["probabilities"], atol=1e-4)
    for method, maps in then["saliency"].items():
        if method == "occlusion" and model.encoder.hashed and folder.parent.name == "format-1":
            continue  # that release blanked only the n-grams that start at a character
        for text, scores in zip(texts, maps, strict=False):
            now = model.explain(text, method, "good").scores
            np.testing.assert_allclose(now, scores, atol=1e-3, rtol=0.02)
    assert len(held_out.rows_of(model)) == model.card["metrics"]["test"]["rows"]
