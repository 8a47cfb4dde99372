"""Raw UTF-8 bytes, the second paper's other way to read every language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import regex

from charcnn.text import rewrite
from charcnn.text.encoders import Encoder


@dataclass(frozen=True)
class Bytes(Encoder):
    """One id for each byte. A prepared text holds one character for each, so `length` is bytes."""

    kind: ClassVar[str] = "bytes"

    def symbols(self) -> list[str]:
        names = zip(self.vocabulary, super().symbols(), strict=True)
        return [name if byte.isascii() else f"{ord(byte):02X}" for byte, name in names]

    def sees(self, prepared: Sequence[str], ids: np.ndarray) -> np.ndarray:
        # A byte alone does not show whether it is part of a space, so look at the text as well.
        written = np.array([bool(_as_text(text).strip()) for text in prepared], dtype=bool)
        return written & super().sees(prepared, ids)

    @cached_property
    def _steps(self) -> list[rewrite.Step]:
        return [*super()._steps, rewrite.Step(_edits, shortcut=_as_bytes)]


def _as_bytes(text: str) -> str:
    return text.encode("utf-8", "surrogatepass").decode("latin-1")


def _as_text(prepared: str) -> str:
    return prepared.encode("latin-1").decode("utf-8", "replace")


def _edits(text: str) -> Iterable[rewrite.Edit]:
    for match in regex.finditer(r"[^\x00-\x7f]", text):
        yield match.start(), match.end(), _as_bytes(match[0])
