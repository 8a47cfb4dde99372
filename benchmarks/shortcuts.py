"""What each shortcut in charcnn/models/fast gains: a job's CPU time without it, over that with it.

Run `python -m benchmarks.shortcuts`. A shortcut that gains less than a fifth is not worth its code.
"""

import statistics
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
import torch.nn.functional as F

import charcnn
from benchmarks.timing import header, news, row
from charcnn.models import ngram_convnet, presets
from charcnn.models.cnn_b import CnnB
from charcnn.models.embedded import Sliding
from charcnn.models.fast import rnn, sparse
from charcnn.models.fast.convnet import FastConvNet
from charcnn.models.network import Network
from charcnn.training.optimisers import optimisers_for
from charcnn.training.recipes import Recipe

PAIRS = 7
TEXTS = [text[:230] for text in news() if len(text) >= 230]
Job = tuple[str, Callable[[], object]]


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def gain(shortcut: str, job: Job, without: AbstractContextManager) -> None:
    """The two ways take turns, so that both meet the same load on the machine."""
    name, work = job
    work()
    ratios = []
    for _ in range(PAIRS):
        with without:
            slow = cpu_seconds(work)
        ratios.append(slow / cpu_seconds(work))
    row(shortcut, name, f"{statistics.median(ratios):.2f}×")


def predicting(arch: str, texts: int = 100) -> Job:
    model = charcnn.load(f"ag-news-{arch}")
    if texts == 1:
        return f"{arch}, one prediction", lambda: [model.predict([t[:60]]) for t in TEXTS[:30]]
    return f"{arch}, {texts} predictions", partial(model.predict, TEXTS[:texts])


def explaining(arch: str, method: str = "integrated-gradients") -> Job:
    return f"{arch}, {method}", partial(charcnn.load(f"ag-news-{arch}").explain, TEXTS[0], method)


def training(arch: str, bfloat16: bool = False) -> Job:
    model = charcnn.load(f"ag-news-{arch}")
    network = presets.build(arch, model.card["options"], model.encoder, len(model.labels))
    network.load_state_dict(model.network.state_dict())
    optimisers = optimisers_for(network, Recipe("adam", learning_rate=1e-6), torch.float32)
    batch_size = Recipe(**presets.preset(arch).recipe).batch_size
    ids = torch.from_numpy(model.encoder.encode(TEXTS[:batch_size]))

    def step() -> None:
        with torch.autocast("cpu", enabled=bfloat16):
            logits = network(ids)
        network.zero_grad()
        logits.float().square().mean().backward()
        for optimiser in optimisers:
            optimiser.step()

    return f"{arch}, a step in {'bfloat16' if bfloat16 else 'float32'}", step


def stock_bags(table: Any, rows: Any, weights: Any) -> Any:
    return F.embedding_bag(rows, table, mode="sum", sparse=True, per_sample_weights=weights)


def dense_backward(ctx: Any, grad_output: Any) -> Any:
    return (grad_output @ ctx.table.T).view(ctx.shape), None


def main() -> None:
    torch.set_num_threads(1)
    header("Shortcut", "Job", "Gain")
    no_lookup = patch.object(FastConvNet, "forward", Network.forward)
    gain("Layer 1 as a lookup", predicting("small"), no_lookup)
    stock: AbstractContextManager = patch.object(sparse._SumRows, "apply", sparse._sum_rows)
    gain("The lookup's backward pass", training("small", bfloat16=True), stock)
    for job in (predicting("small", 1), explaining("small")):
        gain("Sparse convolutions", job, patch.object(sparse, "conv", sparse.dense_conv))
    stock = patch.object(sparse._SumTaps, "apply", lambda terms: sparse._taps(terms).sum(dim=2))
    gain("Their backward pass through the taps", explaining("small"), stock)
    stock = patch.object(sparse._Product, "backward", staticmethod(dense_backward))
    gain("Their backward pass at the nonzeros only", explaining("small"), stock)
    gain("Sparse layers 7 and 8", predicting("small", 1), patch.object(sparse, "linear", F.linear))
    stock = patch.object(rnn.GRU, "forward", torch.nn.GRU.forward)
    gain("The GRU's backward pass", explaining("gru"), stock)
    gain("Pooling before joining", predicting("cnn-b"), patch.object(CnnB, "read", Sliding.read))
    stock = patch.object(ngram_convnet.NgramConvNet, "forward", Network.forward)
    gain("Embedding bags", predicting("ngram-convnet"), stock)
    stock = patch.object(ngram_convnet, "weighted_rows", stock_bags)
    gain("No gradient for dropped n-grams", training("ngram-convnet"), stock)
    for arch in ("small", "cnn-b", "gru", "ngram-convnet", "char-ngrams"):
        network = type(charcnn.load(f"ag-news-{arch}").network)
        whole = patch.object(network, "patched", Network.patched)
        gain("Patches", explaining(arch, "occlusion"), whole)


if __name__ == "__main__":
    main()
