"""Positions on the catalogue's routes, as the aligner sees them."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

ELSEWHERE_M = 100.0  # positions further apart than this are rivals
ANOTHER_SPOT_M = 30.0  # frames of one street that are further apart than this show other things


@dataclass(frozen=True)
class References:
    """Arrays with one entry for each position."""

    sequence: np.ndarray
    number: np.ndarray  # within the sequence
    along_m: np.ndarray
    xyz: np.ndarray
    two_way: np.ndarray

    def __len__(self) -> int:
        return len(self.sequence)

    def __getitem__(self, selection: np.ndarray | slice | list[int]) -> Self:
        return type(self)(*(getattr(self, field.name)[selection] for field in fields(self)))

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros((0, 3)), np.zeros(0, bool))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))
