"""The open sentence embedders that the pretrained network learns to imitate."""

import hashlib
import itertools
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from charcnn import paths
from charcnn.data.copies import exact_keys
from charcnn.errors import UserError
from charcnn.text.subwords import EMOJI

BATCH_TOKENS = 1024
PART = 20_000  # texts in one file of the cache


@dataclass(frozen=True)
class Teacher:
    name: str  # on the Hugging Face Hub
    licence: str
    prefix: str = ""  # what it was trained to find before each text

    def words(self) -> list[str]:
        """The whole words in its vocabulary."""
        ids = _transformers().AutoTokenizer.from_pretrained(self.name).get_vocab()
        return [word for word in sorted(ids, key=ids.get) if word.isascii() and word.isalnum()]

    def embedder(self) -> Callable[[Sequence[str]], np.ndarray]:
        """A function from texts to the means of their tokens' last hidden states."""
        library = _transformers()
        tokenizer = library.AutoTokenizer.from_pretrained(self.name)
        model = library.AutoModel.from_pretrained(
            self.name, dtype=torch.bfloat16, use_kernels=False
        ).eval()

        @torch.inference_mode()
        def embed(texts: Sequence[str]) -> np.ndarray:
            shown = [self.prefix + name_emoji(text) for text in texts]
            ids = tokenizer(shown, truncation=True, max_length=256)["input_ids"]
            vectors = np.empty((len(texts), model.config.hidden_size), np.float16)
            by_length = sorted(range(len(ids)), key=lambda i: len(ids[i]))
            # Texts of one length need no padding.
            for length, rows in itertools.groupby(by_length, lambda i: len(ids[i])):
                for batch in torch.tensor(list(rows)).split(BATCH_TOKENS // length):
                    states = model(torch.tensor([ids[i] for i in batch])).last_hidden_state
                    vectors[batch.numpy()] = states.float().mean(dim=1).numpy()
            return vectors

        return embed


TEACHERS = (
    Teacher("sentence-transformers/all-MiniLM-L6-v2", "Apache-2.0"),
    Teacher("intfloat/e5-small-v2", "MIT", "query: "),
)


def name_emoji(text: str) -> str:
    """The teachers have no tokens for emoji, so they are shown their Unicode names."""
    return EMOJI.sub(lambda emoji: f" {unicodedata.name(emoji[0], '').lower()} ", text)


def embeddings(texts: Sequence[str], cache: Path, say: Callable[[str], None]) -> list[np.ndarray]:
    """Each teacher's vectors. They are kept in `cache`, so no text is ever read twice."""
    cache /= hashlib.sha256(repr(TEACHERS).encode()).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    keys = exact_keys(texts)
    parts = [dict(np.load(file)) for file in sorted(cache.glob("*.npz"))]
    known = {key for part in parts for key in part["keys"].tolist()}
    missing = [i for i, key in enumerate(keys.tolist()) if key not in known]
    embedders = [teacher.embedder() for teacher in TEACHERS] if missing else []
    for start in range(0, len(missing), PART):
        rows = missing[start : start + PART]
        vectors = np.stack([embed([texts[i] for i in rows]) for embed in embedders])
        parts.append({"keys": keys[rows], "vectors": vectors})
        path = cache / f"part{keys[rows[0]]:x}.npz"
        with paths.atomic_write(path) as draft, draft.open("wb") as file:
            np.savez(file, keys=keys[rows], vectors=vectors)
        say(f"The teachers have read {start + len(rows):,} of {len(missing):,} new texts.")
    places = pd.Index(np.concatenate([part["keys"] for part in parts])).get_indexer(keys)
    return list(np.concatenate([part["vectors"] for part in parts], axis=1)[:, places])


def _transformers() -> Any:
    try:
        import transformers
    except ImportError as error:
        raise UserError("The teachers need an extra: pip install '.[distil]'.") from error
    return transformers
