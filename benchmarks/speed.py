"""The Small ConvNet against the plain network with stock Captum, on AG News text.

Run `python -m benchmarks.speed` on an idle machine. Both sides have the same weights, threads and
texts, and their answers are compared before they are timed.
"""

import argparse
import random
import statistics
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
import torch.nn.functional as F
from captum.attr import IntegratedGradients, Occlusion
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

import charcnn
from benchmarks import keystroke
from benchmarks.plain import plain_copy, plain_input
from benchmarks.timing import header, milliseconds, news, row, seconds
from charcnn import inference
from charcnn.inference import score
from charcnn.models import presets
from charcnn.models.conv import Conv
from charcnn.models.convnet import ConvNet
from charcnn.models.network import Network
from charcnn.saliency import Question
from charcnn.training import batches, hardware

BATCH = 128
MODEL = charcnn.load("ag-news-small")
assert isinstance(MODEL.network, ConvNet)
FROZEN, PLAIN = MODEL.network, plain_copy(MODEL.network)


def ids_of(texts: list[str]) -> Tensor:
    return torch.from_numpy(MODEL.encoder.encode(texts))


def first(length: int, text: str) -> str:
    """A text's beginning, with no space for the encoder to drop: each character is a frame."""
    return " ".join(text.split())[:length].rstrip().ljust(length, ".")


def question_about(label: str | None) -> Question:
    target = MODEL.labels.index(str(label))
    return Question(target, [i for i in range(len(MODEL.labels)) if i != target])


def report(
    job: str,
    plain: Callable[[], object],
    ours: float,
    per: int,
    device: str = "cpu",
) -> None:
    """Times are for one row or text, and the median of three runs."""
    slow = seconds(plain)
    with hardware.find(device, "bfloat16").autocast():
        mixed = seconds(plain)
    times = milliseconds([slow / per, mixed / per, ours])
    row(job, *times, f"{slow / per / ours:.1f}×", f"{mixed / per / ours:.1f}×")


def predicting(job: str, groups: list[list[str]]) -> None:
    def plain() -> Tensor:
        with torch.no_grad():
            parts = (part for texts in groups for part in ids_of(texts).split(32))
            return torch.cat([PLAIN(plain_input(FROZEN, part)) for part in parts])

    texts = [MODEL.encoder.prepare(text) for group in groups for text in group]
    logits, _ = score(FROZEN, MODEL.encoder, texts, len(MODEL.labels))
    np.testing.assert_allclose(logits, plain(), atol=1e-3)
    ours = seconds(lambda: [MODEL.predict_proba(group) for group in groups])
    report(job, plain, ours / len(texts), len(texts))


def explaining(texts: list[str]) -> str:
    whys = [MODEL.explain(text) for text in texts]

    def plain(text: str, label: str | None) -> tuple[Tensor, Tensor, Callable[[Tensor], Tensor]]:
        question = question_about(label)
        x, answer = plain_input(FROZEN, ids_of([text])), lambda x: question.answer(PLAIN(x))
        return IntegratedGradients(answer).attribute(x), x, answer

    errors, agreement = [], []
    for why in whys:
        scores, x, answer = plain(why.text, why.label)
        change = (answer(x) - answer(x * 0)).item()
        errors.append(abs(scores.sum().item() / change - 1))
        agreement.append(np.corrcoef(scores[0].sum(0)[: len(why.text)].flip(0), why.scores)[0, 1])
    ours = seconds(lambda: [MODEL.explain(text) for text in texts]) / len(texts)
    job = "Integrated gradients, 60 characters"
    report(job, lambda: [plain(why.text, why.label) for why in whys], ours, len(whys))
    mine = statistics.mean(why.error or 0 for why in whys)
    return (
        f"Mean completeness error over {len(texts)} texts: ours {mine:.1%}, Captum's 50 steps "
        f"{statistics.mean(errors):.1%}. Lowest correlation of the two maps: {min(agreement):.3f}."
    )


def occluding(text: str) -> None:
    why, x = MODEL.explain(text, "occlusion"), plain_input(FROZEN, ids_of([text]))
    scale = inference.temperature(MODEL.card["calibration"], [len(text)]).item()
    question = question_about(why.label)
    captum = Occlusion(
        lambda x: question.answer(PLAIN(F.pad(x, (0, FROZEN.length - len(text)))) / scale)
    )
    plain = partial(
        captum.attribute, x[:, :, : len(text)], (x.shape[1], 1), perturbations_per_eval=32
    )
    np.testing.assert_allclose(why.scores, plain()[0, 0].flip(0), atol=1e-3)
    report(
        f"Occlusion, {len(text):,} characters",
        plain,
        seconds(lambda: MODEL.explain(text, "occlusion")),
        1,
    )


def training(texts: list[str], machine: hardware.Hardware) -> str:
    """Whole steps of the paper's SGD on whole stories, with every weight learning."""
    network = presets.build("small", {}, MODEL.encoder, len(MODEL.labels)).to(machine.device)
    network.load_state_dict(FROZEN.state_dict())
    assert isinstance(network, ConvNet)
    plain = plain_copy(network).to(machine.device)
    batched = batches.batches(np.array([len(t) for t in texts]), BATCH, np.random.default_rng(0))
    groups = [[texts[i] for i in rows] for rows in batched]

    def steps(
        net: nn.Module, to_input: Callable[[Tensor], Tensor], groups: list[list[str]]
    ) -> None:
        optimiser = torch.optim.SGD(net.parameters(), 1e-6, 0.9, fused=True)
        for group in groups:
            logits = net(to_input(ids_of(group).to(machine.device)))
            optimiser.zero_grad()
            loss = F.cross_entropy(logits, torch.arange(len(group), device=logits.device) % 4)
            with torch.autocast(machine.device, enabled=False):
                loss.backward()
            optimiser.step()
            torch.clear_autocast_cache()
            loss.item()  # waits for a GPU

    def gigaflops() -> float:
        """What PyTorch counts, which is the dense products."""
        with FlopCounterMode(display=False) as counter:
            steps(network, lambda ids: ids, groups)
        return counter.get_total_flops() / 1e9

    with machine.autocast():
        with patch.object(type(network), "forward", Network.forward):
            with_zeros = gigaflops()
        dense = gigaflops()
        ours = seconds(partial(steps, network, lambda ids: ids, groups))
    slow = partial(steps, plain, partial(plain_input, network), groups[:1])
    job = f"Training, {machine.device}, {machine.precision}"
    report(job, slow, ours / len(texts), BATCH, device=machine.device)
    best = multiply_rate(machine)
    return (
        f"{job}: {dense / ours / best:.0%} of the matrix-multiply rate of {best:.0f} GFLOP/s, or "
        f"{with_zeros / ours / best:.0%} if layer 1's lookups are counted as products."
    )


def multiply_rate(machine: hardware.Hardware, size: int = 2048) -> float:
    """GFLOP/s of one large product, as a matrix or as a convolution, whichever is faster."""
    a = torch.randn(size, size, device=machine.device).to(hardware.DTYPES[machine.precision])
    conv = Conv(size // 4, size // 4, 4).to(a).requires_grad_(False)
    frames = torch.randn(16, size // 4 + 3, size // 4).to(a)  # as many multiplications as a @ a
    ways = (lambda: (a @ a)[0, 0].item(), lambda: conv(frames)[0, 0, 0].item())
    return 2 * size**3 / min(seconds(way, 5) for way in ways) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--no-browser", action="store_true", help="leave out the keystroke")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    texts, rng = news(), random.Random(0)
    print(f"{hardware.find('cpu').name()}, torch {torch.__version__}")
    header("Milliseconds a text", "Plain", "Plain, bfloat16", "Ours", "Ratio", "Ratio to bfloat16")
    machines = dict.fromkeys(
        [hardware.find("cpu"), hardware.find("cpu", "float32"), hardware.find()]
    )
    notes = [training(texts[: batches.POOL * BATCH], machine) for machine in machines]
    notes.append(explaining([first(60, text) for text in texts[:20]]))
    for length in (60, 1000):
        occluding(first(length, " ".join(texts)))
    predicting("Predicting one text of 60 characters", [[first(60, text)] for text in texts[:100]])
    predicting("Predicting 500 stories", [texts[:500]])
    predicting(
        "Predicting 500 texts cut to mixed lengths",
        [[t[: rng.randint(10, 400)] for t in texts[:500]]],
    )
    print("", *notes, sep="\n")
    if not args.no_browser:
        keystroke.compare(keys=10)


if __name__ == "__main__":
    main()
