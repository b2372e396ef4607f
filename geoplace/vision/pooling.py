"""Pool a frame's patches into one short vector: their covariance, between two whitenings fitted to the catalogue."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from geoplace.foundation.arrays import Packable, unit
from geoplace.foundation.parallel import parallel_map

PATCH_DIMENSIONS = 128
DIMENSIONS = 512
PATCH_SAMPLE = 50_000
# Taking a root of the covariance keeps what fills the picture (road, sky, leaves) from drowning the rest.
ROOT = 0.25


@dataclass(frozen=True)
class Pooling(Packable):
    patch_mean: np.ndarray
    patch_whitening: np.ndarray
    mean: np.ndarray
    whitening: np.ndarray

    @classmethod
    def fit(cls, frames: Sequence[np.ndarray]) -> "Pooling":
        codes = np.concatenate([frame.reshape(-1, frame.shape[-1]) for frame in frames])
        sample = _unpacked(codes[np.random.default_rng(0).permutation(len(codes))[:PATCH_SAMPLE]])
        patch_mean = sample.mean(axis=0)
        sample -= patch_mean
        patch_whitening = whitening(sample, PATCH_DIMENSIONS)
        del sample
        pooled = _covariances(frames, patch_mean, patch_whitening)
        mean = pooled.mean(axis=0)
        pooled -= mean
        return cls(patch_mean, patch_whitening, mean, whitening(pooled, DIMENSIONS))

    def encode(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        """One vector of length one for each frame's packed patch signs."""
        return unit((_covariances(frames, self.patch_mean, self.patch_whitening) - self.mean) @ self.whitening)


def _unpacked(codes: np.ndarray) -> np.ndarray:
    return np.unpackbits(codes.reshape(-1, codes.shape[-1]), axis=1).astype(np.float32)


def _covariances(frames: Sequence[np.ndarray], patch_mean: np.ndarray, patch_whitening: np.ndarray) -> np.ndarray:
    upper = np.triu_indices(PATCH_DIMENSIONS)

    def pool(frame: np.ndarray) -> np.ndarray:
        patches = unit((_unpacked(frame) - patch_mean) @ patch_whitening)
        variances, axes = np.linalg.eigh(patches.T @ patches)
        return unit(((axes * np.maximum(variances, 0) ** ROOT) @ axes.T)[upper])

    return np.fromiter(parallel_map(pool, frames), (np.float32, len(upper[0])), len(frames))


def whitening(centred: np.ndarray, dimensions: int) -> np.ndarray:
    """PCA whitening. A sample too small for all the dimensions leaves the rest zero."""
    few_rows = len(centred) < centred.shape[1]
    scatter = centred @ centred.T if few_rows else centred.T @ centred
    kept = min(dimensions, len(scatter))
    variances, axes = scipy.linalg.eigh(scatter, subset_by_index=(len(scatter) - kept, len(scatter) - 1))
    # The floor stops near-identical frames from having their noise blown up.
    variances = np.maximum(variances, 0) + 0.01 * variances.mean() + 1e-6
    if few_rows:
        axes = centred.T @ axes / np.sqrt(variances)
    return np.pad(axes / np.sqrt(variances), ((0, 0), (0, dimensions - kept))).astype(np.float32)
