"""The Kernels page: one kernel in detail, a whole first layer, and that of a recorded run."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import streamlit as st

from charcnn import paths, results
from charcnn.analysis import first_layer, kernels
from charcnn.analysis.first_layer import FirstLayer
from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.figures import kernel as figures
from charcnn.figures import weights
from charcnn.figures.wall import wall
from charcnn.text.encoders import paper_encoder
from charcnn.ui.clicks import clickable, frame
from charcnn.ui.picker import confirm
from charcnn.ui.server import visitor
from charcnn.ui.views.study import study
from charcnn.ui.widgets import show

CLASSES_AT_ONCE = 4
FADED = 0.1  # of the median kernel's strength


def looks_for(model: Classifier, kernel: int) -> None:
    """The logo, and the n-grams that excite the kernel most."""
    studied = study(model)
    if studied.layer:
        if studied.layer.strength[kernel] < FADED * np.median(studied.layer.strength):
            st.info("This kernel's weights have faded to almost nothing: what shows is noise.")
        logo = figures.logo(studied.layer, kernel, studied.common)
        show(logo, f"kernel-{kernel}-logo", key="logo")
    st.html(figures.matches(studied.top_activations.top(kernel, 8 if studied.layer else 16)))
    logo_key = "Tall blue letters excite it, and orange ones damp it. " if studied.layer else ""
    st.caption(f"{logo_key}These n-grams excite it most among {studied.source}.")


def along_text(model: Classifier, kernel: int, text: str) -> None:
    """The response at each position, and one position's sum."""
    confirm(model)
    trace = kernels.trace(model, kernel, text)
    st.subheader("Along your text", anchor=False)
    if not trace.names:
        st.caption("Type a text to see this kernel slide along it.")
        return
    key = f"position-{hash((model.name, kernel, text))}"
    position = st.session_state.get(key, int(trace.response.argmax()))
    position = min(position, len(trace.names) - 1)

    def move(to: int) -> None:
        st.session_state[key] = to

    clickable(figures.along(trace, position), f"kernel-{kernel}-response", "response", move)
    st.html(figures.written_sum(trace, position))
    st.caption(
        "Click a bar to move the kernel. It adds a term for each place that it reads, and its "
        "bias; a ReLU passes on only what is above zero."
    )


def weights_and_classes(model: Classifier, kernel: int) -> None:
    studied = study(model)
    if studied.layer:
        st.subheader("Its weights", anchor=False)
        show(figures.heat_map(studied.layer, kernel), f"kernel-{kernel}", key="weights")
    left, right = st.columns([2, 3], vertical_alignment="center")
    left.subheader("The classes that it favours", anchor=False)
    left.caption(
        "The network reads the kernel's top n-grams in their context, once as it is and once "
        "with this kernel switched off. The bars show the difference."
    )
    gains = kernels.favoured(model, kernel, studied.top_activations.top(kernel))
    with right:
        show(figures.classes(model.labels, gains), f"kernel-{kernel}-classes", key="classes")


def strongest_votes(model: Classifier) -> None:
    """For networks in which a word or an n-gram votes for classes directly."""
    studied, labels = study(model), model.labels
    with st.spinner("Counting votes…"):
        strongest = studied.votes
    if len(labels) > CLASSES_AT_ONCE:
        # A class that the texts do not cover has only weak, chance votes.
        best = sorted(labels, key=lambda label: -sum(vote for _, vote in strongest[label]))
        labels = st.multiselect("Classes", labels, best[:CLASSES_AT_ONCE], max_selections=6)
    if labels:
        show(weights.votes(strongest, labels), "votes", key="votes")
    if model.encoder.kind == "words":
        st.caption("The words of its vocabulary that vote hardest for each class.")
    else:
        st.caption(f"The n-grams that vote hardest for each class, among {studied.source}.")


def letters_remark(model: Classifier) -> None:
    """Test Zhang and LeCun's remark on the model in hand."""
    layer, counts = study(model).layer, model.card.get("character_counts")
    if not layer or not (remark := first_layer.remark(layer, model.encoder, counts)):
        return
    st.header("Do letters get more weight?", anchor=False)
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
    layer, key = _recorded_layer(file, paths.stamp(file)), f"kernel of {file.stem}"
    order = np.argsort(-layer.strength)
    kernel = st.session_state.get(key, int(order[0]))
    figure = wall(layer, order, height=640)
    clickable(figure, file.stem, "recorded", lambda to: st.session_state.update({key: to}))
    frame("recorded", order.tolist(), kernel)
    st.header(f"Kernel {kernel}", anchor=False)
    show(figures.heat_map(layer, kernel), f"kernel-{kernel}", key="weights")
    st.caption(
        f"All {len(order):,} kernels, the strongest first. Only the first layer of this run was "
        "kept, so it cannot read a text."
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
