"""New weights, and what is worth keeping about frozen ones, such as a sum or another layout."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

_KEPT = WeakIdKeyDictionary()


def noise(*shape: int, scale: float = 1.0) -> nn.Parameter:
    """Gaussian weights."""
    weight = torch.empty(shape)
    # Stored models are built on the meta device, where any arithmetic imports torch's compiler.
    return nn.Parameter(weight if weight.is_meta else weight.normal_(std=scale))


def kept(weight: Tensor, name: object, make: Callable[[], Tensor]) -> Tensor:
    """`make()`, which is called again only if the weight is learning or has been changed."""
    if weight.requires_grad or weight.is_inference():  # the latter counts no changes
        return make()
    known, stamp = _KEPT.setdefault(weight, {}), (weight.data_ptr(), weight._version)
    if name not in known or known[name][0] != stamp:
        with torch.inference_mode(False):  # or saliency could not use it later
            known[name] = stamp, make().detach()
    return known[name][1]
