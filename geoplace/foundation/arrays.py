"""Dataclasses of arrays as bytes, for database columns."""

import io
import threading
from dataclasses import fields
from typing import Any, Self

import numpy as np

# NumPy reads a header with `ast`, which early releases of Python 3.11 cannot run in two threads at once.
_reading = threading.Lock()


class Packable:
    """Mixin for a dataclass whose fields are all arrays. Stored as NumPy's `.npz`, never pickled."""

    def pack(self: Any) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **{field.name: getattr(self, field.name) for field in fields(self)})
        return buffer.getvalue()

    @classmethod
    def unpack(cls, content: bytes | memoryview) -> Self:
        with _reading, np.load(io.BytesIO(content)) as arrays:
            return cls(**arrays)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale along the last axis to length one."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))
