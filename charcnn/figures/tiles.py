"""Kernels as HTML buttons, each named by the pieces of text that excite it most."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from charcnn.figures.kernel import visible
from charcnn.figures.saliency import escape


def tiles(
    groups: Mapping[str, Sequence[int]],
    names: Sequence[Sequence[str]],
    responses: np.ndarray,
    chosen: int,
    off: Collection[int],
) -> str:
    """`groups` lists the kernels under each heading. A tile is as blue as its response."""
    shades = responses.clip(min=0) / max(responses.max(), 1e-9)
    html = ""
    for heading, kernels in groups.items():
        html += f"<h4>{escape(heading)}</h4>" if heading else ""
        html += "".join(_tile(k, names[k], shades[k], k == chosen, k in off) for k in kernels)
    return html


def _tile(kernel: int, names: Sequence[str], shade: float, chosen: bool, off: bool) -> str:
    pieces = "".join(f"<bdi>{escape(visible(name))}</bdi>" for name in names)
    return (
        f'<button value="{kernel}" aria-pressed="{str(chosen).lower()}" style="--a:{shade:.2f}" '
        f'tabindex="{0 if chosen else -1}" class="{"cc-off" if off else ""}">'
        f"<small>{kernel}</small>{pieces}</button>"
    )
