"""Choose the device and the precision, and name them for the card."""

import platform
from dataclasses import dataclass

import torch

from charcnn.errors import UserError, choose

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16}


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str
    threads: int

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bfloat16")

    def name(self) -> str:
        if self.device == "cuda":
            return torch.cuda.get_device_name()
        processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        if self.device == "mps":
            return f"{processor} GPU"
        return f"{processor} CPU, {self.threads} thread{'s' * (self.threads > 1)}"


def find(device: str | None = None, precision: str | None = None) -> Hardware:
    here = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    device = device or next(name for name in here if here[name])
    if not choose("device", device, here):
        raise UserError(f"PyTorch finds no {device} device here; leave the device unset.")
    precision = precision or ("bfloat16" if _has_bfloat16(device) else "float32")
    choose("precision", precision, DTYPES)
    return Hardware(device, precision, torch.get_num_threads())


def _has_bfloat16(device: str) -> bool:
    """Whether bfloat16 is in the silicon. Emulated, it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
