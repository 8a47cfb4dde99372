"""Save a trainer's state now and then, as safetensors and JSON, and read it back."""

import errno
import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from charcnn import paths

INTERVAL = 3.0  # seconds at least between two checkpoints, so a short run writes none
OVERHEAD = 0.02  # the most of the time that is spent on writing them


@dataclass
class Checkpoints:
    path: Path
    last: float = field(default_factory=time.monotonic)
    cost: float = 0.0  # seconds that the last one took

    def is_due(self) -> bool:
        return time.monotonic() - self.last >= max(INTERVAL, self.cost / OVERHEAD)

    def write(self, state: dict[str, Any]) -> None:
        """The last checkpoint stays until this one is whole."""
        started = time.monotonic()
        tensors: dict[str, Tensor] = {}
        outline = json.dumps(_outline(state, tensors))
        try:
            with paths.atomic_write(self.path) as draft:
                save_file(tensors, draft, {"outline": outline})
        except SafetensorError as error:  # it reports the system's errors as text
            raise OSError(errno.EIO, str(error)) from error
        self.last = time.monotonic()
        self.cost = self.last - started

    def read(self) -> dict[str, Any] | None:
        """None if there is no whole checkpoint. Starting again then gives the same model."""
        try:
            with safe_open(self.path, "pt") as file:
                return _filled(json.loads(file.metadata()["outline"]), file)
        except (FileNotFoundError, SafetensorError):
            return None


def _outline(value: Any, tensors: dict[str, Tensor]) -> Any:
    """`value` as JSON, with its tensors moved to `tensors`. Pairs keep keys that are numbers."""
    if isinstance(value, Tensor):
        key = str(len(tensors))
        tensors[key] = value.detach().cpu().to_dense().contiguous()
        return {"tensor": key}
    if isinstance(value, dict):
        return {"pairs": [[key, _outline(item, tensors)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [_outline(item, tensors) for item in value]
    return value


def _filled(value: Any, file: Any) -> Any:
    if isinstance(value, dict) and "tensor" in value:
        return file.get_tensor(value["tensor"]).clone()  # the file is about to be replaced
    if isinstance(value, dict):
        return {key: _filled(item, file) for key, item in value["pairs"]}
    return [_filled(item, file) for item in value] if isinstance(value, list) else value
