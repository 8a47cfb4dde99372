"""From the texts to the pretrained network's folder: its weights, and a card of what taught it."""

import json
import random
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import save

from charcnn import paths
from charcnn.models.pretrained_convnet import BUNDLED
from charcnn.text.subwords import Subwords
from charcnn.training import hardware
from charcnn.training.distil import student, teachers


def distil(
    sources: dict[str, list[str]], out: Path, recipe: student.Recipe, say: Callable[[str], None]
) -> None:
    texts = list(dict.fromkeys(text for some in sources.values() for text in some))
    random.Random(0).shuffle(texts)
    vectors = teachers.embeddings(texts, paths.home() / "teachers", say)
    targets = student.targets_from(vectors, recipe.features)
    encoder, started = Subwords(lower=True), time.process_time()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        embedder, cosine = student.teach([*map(encoder.prepare, texts)], targets, recipe, say)
    card = {
        "teachers": [asdict(teacher) for teacher in teachers.TEACHERS],
        "texts": {name: len(some) for name, some in sources.items()},
        "labels": "None were read",
        "recipe": asdict(recipe),
        "held_out_cosine": round(cosine, 4),
        "student_cpu_seconds": round(time.process_time() - started),
        "hardware": hardware.find("cpu", None).name(),
        "torch": str(torch.__version__),
    }
    out.mkdir(parents=True, exist_ok=True)
    paths.write_atomically(out / BUNDLED.name, save(embedder.state_dict()))
    paths.write_atomically(out / "card.json", json.dumps(card, indent=1).encode() + b"\n")
