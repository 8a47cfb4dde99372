"""The Kernels page: one kernel in detail, a whole first layer, and that of a recorded run."""

import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
import streamlit as st

from charcnn import paths, results
from charcnn.analysis import ablation, first_layer, kernels
from charcnn.analysis.first_layer import FirstLayer
from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.figures import kernel as figures
from charcnn.figures import prediction, weights
from charcnn.figures.wall import wall
from charcnn.text.encoders import paper_encoder
from charcnn.ui import state
from charcnn.ui.clicks import clickable, frame
from charcnn.ui.server import visitor
from charcnn.ui.server.choices import MAX_CLASSES
from charcnn.ui.views import waiting
from charcnn.ui.views.study import study
from charcnn.ui.widgets import show

CLASSES_AT_ONCE = 4
FADED = 0.1  # of the median kernel's strength


def looks_for(model: Classifier, kernel: int) -> None:
    """The logo, and the n-grams that excite the kernel most."""
    studied = study(model)
    layer = studied.layer
    st.html(figures.matches(studied.top_activations.top(kernel, 8 if layer else 16)))
    st.caption(f"These pieces excite it most, among {studied.source}.")
    if layer:
        if layer.strength[kernel] < FADED * np.median(layer.strength):
            st.info("This kernel's weights have faded to almost nothing: what shows is noise.")
        show(figures.logo(layer, kernel, studied.common), f"kernel-{kernel}-logo", key="logo")
        st.caption("At each place that it reads, tall blue letters excite it and orange damp it.")


def switches(
    model: Classifier, text: str, kernel: int, ranked: list[int], off: tuple[int, ...]
) -> None:
    """Ablation. `ranked` lists the kernels by their response to the text."""

    def button(label: str, now_off: Iterable[int]) -> None:
        chosen = tuple(sorted(now_off))
        st.button(label, on_click=lambda: state.choose(off=chosen), width="stretch")

    before, after = waiting.slowly(ablation.before_and_after, model, off, text)
    st.html(prediction.moved(model.labels, before, after, len(off)))
    button(f"Switch kernel {kernel} {'on' if kernel in off else 'off'}", {*off} ^ {kernel})
    top_ten = [k for k in ranked if k not in off][:10]
    button(f"Switch off the {'next' if len(off) >= 10 else 'top'} ten", [*off, *top_ten])
    if off:
        button("Switch all on again", [])


def along_text(model: Classifier, kernel: int, text: str, letters: str = "") -> None:
    """The response at each position, and one position's sum: at first, the peak over `letters`."""
    trace = kernels.trace(model, kernel, text)
    st.subheader("Along your text", anchor=False)
    if not trace.names:
        st.caption("Type a text to see this kernel slide along it.")
        return
    checksum = zlib.crc32(ascii((kernel, text)).encode())
    positions = [(checksum, position) for position in range(len(trace.names))]
    _, position = state.shown("position", positions, (checksum, _peak(trace, letters)))

    def move(to: int) -> None:
        state.choose(position=(checksum, to))

    clickable(figures.along(trace, position), f"kernel-{kernel}-response", "response", move)
    st.html(figures.written_sum(trace, position))
    st.caption(
        "Click a bar to move the kernel. It adds a weight for each character that it reads, and "
        "a fixed number, its bias. Then a ReLU passes on only what is above zero."
    )


def weights_and_classes(model: Classifier, kernel: int) -> None:
    studied = study(model)
    left, right = st.columns([2, 3], vertical_alignment="center")
    left.subheader("The classes that it helps", anchor=False)
    left.caption(
        "The network reads the kernel's top pieces in their context, once as it is and once "
        "with this kernel switched off. The bars show the difference."
    )
    gains = ablation.favoured(model, kernel, studied.top_activations.top(kernel))
    with right:
        show(figures.classes(model.labels, gains), f"kernel-{kernel}-classes", key="classes")
    if studied.layer:
        with st.expander("All its weights"):
            show(figures.heat_map(studied.layer, kernel), f"kernel-{kernel}", key="weights")


def _peak(trace: kernels.Trace, letters: str) -> int:
    """The position of the greatest response over these letters, or else anywhere."""
    spelt = "".join(initial[:1] or " " for initial in trace.initials).replace("␣", " ")
    start = spelt.find(letters.lower()) if letters else -1
    if start < 0:
        return int(trace.response.argmax())
    return start + int(trace.response[start : start + len(letters)].argmax())


def strongest_votes(model: Classifier) -> None:
    """For networks in which a word or an n-gram votes for classes directly."""
    studied, labels = study(model), model.labels
    with st.spinner("Counting votes…"):
        strongest = studied.votes
    if len(labels) > CLASSES_AT_ONCE:
        # A class that the texts do not cover has only weak, chance votes.
        best = sorted(labels, key=lambda label: -sum(vote for _, vote in strongest[label]))
        choice = state.bind("classes", labels, tuple(best[:CLASSES_AT_ONCE]))
        labels = st.multiselect("Classes", labels, max_selections=MAX_CLASSES, **choice)
    if labels:
        show(weights.votes(strongest, labels), "votes", key="votes")
    if model.encoder.kind == "words":
        st.caption("The words of its vocabulary that vote hardest for each class.")
    else:
        st.caption(f"The n-grams, or runs of characters, that vote hardest among {studied.source}.")


def letters_remark(model: Classifier) -> None:
    """Test Zhang and LeCun's remark on the model in hand."""
    layer, counts = study(model).layer, model.card.get("character_counts")
    if not layer or not (remark := first_layer.remark(layer, model.encoder, counts)):
        return
    said = f"Zhang and LeCun say so. Here they get **{remark.ratio:.2f} times** the others' weight."
    if remark.counts is None:
        said += " This model's card has no character counts to set that against."
    elif remark.correlation is not None and (adjusted := remark.adjusted):
        ratio, low, high = adjusted
        verdict = "more" if low > 1 else "less" if high < 1 else "no clear difference in"
        said += (
            f" The rank correlation of weight with frequency is {remark.correlation:+.2f}. Between "
            f"characters that are equally common the ratio is **{ratio:.2f}** (95% interval "
            f"{low:.2f} to {high:.2f}), so being a letter in itself brings **{verdict} weight**."
        )
    with st.expander("Do letters get more weight?"):
        st.markdown(said)
        show(weights.remark(remark), "letters", key="letters")


def recorded_files() -> dict[str, Path]:
    """By the run's name. The user's own come last, and win."""
    folders = [results.RECORDED]
    if visitor.current().teacher:
        folders.append(paths.home() / "results")
    return {file.stem: file for folder in folders for file in sorted(folder.glob("*.npy"))}


def recorded_view(file: Path) -> None:
    """The wall, and the weights of the kernel that is clicked."""
    layer = _recorded_layer(file, paths.stamp(file))
    order = np.argsort(-layer.strength)
    kernel = state.shown("kernel", range(len(order)), int(order[0]))
    figure = wall(layer, order, height=640)
    clickable(figure, file.stem, "recorded", lambda to: state.choose(kernel=to))
    frame("recorded", order.tolist(), kernel)
    st.header(f"Kernel {kernel}", anchor=False)
    show(figures.heat_map(layer, kernel), f"kernel-{kernel}", key="weights")
    st.caption(
        f"All {len(order):,} kernels by their weights, the strongest first. Only the first "
        "layer of this run was kept, so it cannot read a text, and its tiles have no names."
    )


@lru_cache(maxsize=4)
def _recorded_layer(file: Path, stamp: tuple) -> FirstLayer:
    symbols = paper_encoder().symbols()
    damaged = UserError(f"{file.name} holds no kernels on the paper's alphabet; record it again.")
    try:
        weights = np.load(file).astype(np.float32)
    except (OSError, ValueError, EOFError):
        raise damaged from None
    if weights.shape[2:] != (len(symbols),) or not weights.size:
        raise damaged
    return FirstLayer(weights, symbols)
