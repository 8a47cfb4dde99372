"""Choose the device and the precision, and name them for the card."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil
import torch

from charcnn.errors import UserError, choose

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16}
COPIES = 4  # of each weight while training, at least: itself, optimiser's state, best and stored


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str
    threads: int

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bfloat16")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Work on this many threads. Their number decides the order in which sums are rounded."""
        before = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def name(self, processes: int = 1) -> str:
        if processes > 1:
            return f"{processes} processes, each on {self.name()}"
        if self.device == "cuda":
            return torch.cuda.get_device_name()
        processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        if self.device == "mps":
            return f"{processor} GPU"
        return f"{processor} CPU, {self.threads} thread{'s' * (self.threads > 1)}"


def find(device: str | None = None, precision: str | None = None) -> Hardware:
    here = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    # MPS is only used on request: it keeps a compiled graph for every shape of batch that it meets.
    device = device or ("cuda" if here["cuda"] else "cpu")
    if not choose("device", device, here):
        raise UserError(f"PyTorch finds no {device} device here; leave the device unset.")
    precision = precision or ("bfloat16" if _has_bfloat16(device) else "float32")
    choose("precision", precision, DTYPES)
    return Hardware(device, precision, torch.get_num_threads())


def check_memory(network: torch.nn.Module) -> None:
    """Refuse a network that cannot fit. The system might end the process without a word."""
    needed = COPIES * sum(weight.nbytes for weight in network.parameters())
    if needed > (total := psutil.virtual_memory().total):
        raise UserError(
            f"Training this network needs over {needed / 1e9:,.0f} GB of memory, and this computer "
            f"has {total / 1e9:,.0f} GB; choose smaller options or a shorter length."
        )


def _has_bfloat16(device: str) -> bool:
    """Whether bfloat16 is in the silicon. Emulated, it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
