"""Where a visitor, or a photo's own position, says to look."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geoplace.foundation import geo

RADIUS_M = 100
MOST_FAVOUR = 20.0  # enough to break a tie, and too little to outweigh a clear match elsewhere


class Vicinity(NamedTuple):
    lat: float
    lon: float
    radius_m: float = RADIUS_M

    def distances_m(self, xyz: np.ndarray) -> np.ndarray:
        return np.linalg.norm(xyz - geo.to_xyz(self.lat, self.lon), axis=-1)

    def favour(self, distances_m: ArrayLike) -> np.ndarray:
        """For rivals along the last axis. Within the radius all are equal; beyond it, ratios of distances count."""
        beyond = np.maximum(distances_m, self.radius_m)
        closeness = (beyond.min(axis=-1, keepdims=True) / beyond) ** 2
        return np.maximum(closeness, 1 / MOST_FAVOUR)
