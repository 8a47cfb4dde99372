"""Train, checkpoint and resume every preset on a second device, with no GPU.

The device is PyTorch's Python backend, and its tensors wrap CPU ones. Like a GPU's, they refuse
`.numpy()` and will not mix with CPU tensors; like a Mac's, they refuse float64. Registering a
backend cannot be undone, so the test runs this file as a script. PyTorch has only private names
for much of what a backend needs.
"""

import io
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from charcnn.inference import score
from charcnn.models.presets import PRESETS, full_options
from charcnn.training.hardware import Hardware
from charcnn.training.loop import Fitter, trainer_for
from charcnn.training.run import Run

NAME, aten = "standin", torch.ops.aten
INDEXING = (aten.index.Tensor, aten.index_put_.default, aten._index_put_impl_.default)
COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
TINY = {"filters": 8, "hidden": 8, "embedding": 8}


def test_every_preset_trains_and_resumes_on_a_second_device(tmp_path):
    command = [sys.executable, __file__, str(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.split() == list(PRESETS)


def check(arch, folder):
    """Stop after one step and resume. The losses must be those of an unbroken run on the CPU."""
    rows = pd.DataFrame({"label": ["red", "blue"] * 24})
    rows["text"] = [f"the {label} {'ab' * (i % 5)} {i}" for i, label in enumerate(rows.label)]
    (vectors := folder / "vectors.txt").write_text("2 2\nred 1 0\nblue 0 1\n")
    defaults = full_options(arch, {})
    options = {name: value for name, value in (TINY | {"dropout": 0}).items() if name in defaults}
    vectors = str(vectors) if PRESETS[arch].vectors else None
    run = Run("table", arch=arch, epochs=2, length=123, options=options, vectors=vectors)

    def start(device):
        return trainer_for(run, {"data": rows}, Hardware(device, "float32", 1))

    first, resumed, unbroken = start(NAME), start(NAME), start("cpu")
    if not isinstance(first, Fitter):  # a fitter works on the CPU, in one step
        assert {type(weight) for weight in first.network.parameters()} == {OnDevice}
        next(first.steps())
        torch.save(tree_map(to_cpu, first.state()), checkpoint := io.BytesIO())
        resumed.restore(torch.load(io.BytesIO(checkpoint.getvalue()), weights_only=True))
    logits = []
    for trainer in (resumed, unbroken):
        assert list(trainer.steps())
        task = trainer.task
        logits.append(score(trainer.best().freeze(), task.encoder, task.dev.texts, 2)[0])
    np.testing.assert_allclose(*logits, atol=0.01, rtol=0.01)


def to_cpu(x):
    return x.cpu() if isinstance(x, torch.Tensor) else x


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, inner):
        if inner.dtype == torch.float64:
            raise TypeError("This device has no float64")
        strides = () if inner.is_sparse else (inner.stride(), inner.storage_offset())
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, inner.shape, *strides, dtype=inner.dtype, layout=inner.layout, device=f"{NAME}:0"
        )
        tensor.inner = inner
        return tensor

    def __tensor_flatten__(self):  # so that Module.to swaps the parameters in place
        return ["inner"], None

    @staticmethod
    def __tensor_unflatten__(tensors, *_):
        return OnDevice(tensors["inner"])

    def __deepcopy__(self, memo):
        copy = OnDevice(self.inner.clone()).requires_grad_(self.requires_grad)
        copy._is_param = isinstance(self, torch.nn.Parameter)
        return copy

    def tolist(self):
        return self.inner.tolist()

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return run_on_device(op, *args, **(kwargs or {}))


def run_on_device(op, *args, **kwargs):
    """Refuse what a GPU would refuse, then run the operator on the tensors inside."""
    if op.has_kernel_for_dispatch_key(COMPOSITE):  # in inference mode these arrive whole
        return op._op_dk(COMPOSITE, *args, **kwargs)
    tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
    checked = [args[0], *args[2:3]] if op in INDEXING else tensors  # indices may be on the CPU
    if op is not aten.copy_.default and any(x.is_cpu and x.dim() for x in checked):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {op}")
    wrappers = {id(x.inner): x for x in tensors if isinstance(x, OnDevice)}

    def unwrap(x):
        if isinstance(x, torch.device):
            return torch.device("cpu")
        return x.inner if isinstance(x, OnDevice) else x

    def wrap(x):
        if not isinstance(x, torch.Tensor):
            return x
        if op._schema.is_mutable and id(x) in wrappers:
            return wrappers[id(x)]
        ordinary = op.is_view and not args[0].is_inference()  # its views are, even in that mode
        with torch.inference_mode(torch.is_inference_mode_enabled() and not ordinary):
            return OnDevice(x)

    result = op(*tree_map(unwrap, args), **tree_map(unwrap, kwargs))
    if op is aten.copy_.default:
        return args[0]
    return result if str(kwargs.get("device")) == "cpu" else tree_map(wrap, result)


class Backend:
    is_available = is_initialized = staticmethod(lambda: True)
    _is_in_bad_fork = staticmethod(lambda: False)
    current_device = staticmethod(lambda: 0)
    device_count = staticmethod(lambda: 1)
    manual_seed_all = staticmethod(lambda seed: None)
    get_amp_supported_dtype = staticmethod(lambda: [torch.bfloat16])


class RecurrentKernels:
    """PyTorch would ask for CUDA's fused cells, so a whole RNN runs on the CPU and comes back."""

    def __getattr__(self, name):
        def run(*args):
            (device,) = {x.device for x in tree_leaves(args) if isinstance(x, torch.Tensor)}
            return tuple(x.to(device) for x in getattr(torch, name)(*tree_map(to_cpu, args)))

        return run


def register(library):
    _setup_privateuseone_for_python_backend(NAME, Backend())
    aranges = [getattr(aten.arange, name) for name in ("default", "start", "start_step")]
    for op in (aten.empty.memory_format, aten.empty_strided.default, *aranges):
        library.impl(op, partial(run_on_device, op), "PrivateUse1")
    torch.nn.modules.rnn._VF = RecurrentKernels()
    make = torch.tensor  # it would copy to the device below Python's dispatch
    torch.tensor = lambda *args, device=None, **kwargs: make(*args, **kwargs).to(device)


if __name__ == "__main__":
    register(library := torch.library.Library("aten", "IMPL"))
    with pytest.raises(RuntimeError, match="same device"):
        torch.ones(2, device=NAME) + torch.ones(2)
    for arch in PRESETS:
        check(arch, Path(sys.argv[1]))
        print(arch)
