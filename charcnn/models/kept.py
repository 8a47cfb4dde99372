"""Remember what is worked out from frozen weights, such as a sum or another layout."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

_KEPT = WeakIdKeyDictionary()


def kept(weight: Tensor, name: object, make: Callable[[], Tensor]) -> Tensor:
    """`make()`, which is called again only if the weight is learning or has been changed."""
    if weight.requires_grad or weight.is_inference():  # the latter counts no changes
        return make()
    known, stamp = _KEPT.setdefault(weight, {}), (weight.data_ptr(), weight._version)
    if name not in known or known[name][0] != stamp:
        with torch.inference_mode(False):  # or saliency could not use it later
            known[name] = stamp, make().detach()
    return known[name][1]
