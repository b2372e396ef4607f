"""Pool a frame's patches into one short vector, with words and whitening fitted to the catalogue."""

from collections.abc import Sequence
from dataclasses import dataclass

import faiss
import numpy as np
import scipy.linalg

from geoplace.foundation.arrays import Packable, unit
from geoplace.foundation.parallel import parallel_map

PATCH_DIMENSIONS = 128
WORDS = 64
DIMENSIONS = 512
PATCH_SAMPLE = 50_000


@dataclass(frozen=True)
class Vlad(Packable):
    patch_mean: np.ndarray
    patch_whitening: np.ndarray
    words: np.ndarray
    mean: np.ndarray
    whitening: np.ndarray

    def encode(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        """One vector of length one for each frame's packed patch signs."""
        residuals = np.stack(
            list(parallel_map(lambda frame: _residuals(self.whiten_patches(frame), self.words), frames))
        )
        return unit((residuals - self.mean) @ self.whitening)

    def whiten_patches(self, codes: np.ndarray) -> np.ndarray:
        return unit((_unpacked(codes) - self.patch_mean) @ self.patch_whitening)


def fit_vlad(frames: Sequence[np.ndarray], seed: int = 0) -> Vlad:
    random = np.random.default_rng(seed)
    codes = np.concatenate([frame.reshape(-1, frame.shape[-1]) for frame in frames])
    sample = _unpacked(codes[random.permutation(len(codes))[:PATCH_SAMPLE]])
    patch_mean = sample.mean(axis=0)
    sample -= patch_mean
    patch_whitening = whitening(sample, PATCH_DIMENSIONS)
    kmeans = faiss.Kmeans(
        PATCH_DIMENSIONS, WORDS, niter=15, seed=seed, min_points_per_centroid=1, max_points_per_centroid=PATCH_SAMPLE
    )
    kmeans.train(unit(sample @ patch_whitening))
    del sample
    words = np.asarray(kmeans.centroids)
    residuals = np.empty((len(frames), words.size), np.float32)
    for row, frame in zip(residuals, frames, strict=True):
        row[:] = _residuals(unit((_unpacked(frame) - patch_mean) @ patch_whitening), words)
    mean = residuals.mean(axis=0)
    residuals -= mean
    return Vlad(patch_mean, patch_whitening, words, mean, whitening(residuals, DIMENSIONS))


def _unpacked(codes: np.ndarray) -> np.ndarray:
    return np.unpackbits(codes.reshape(-1, codes.shape[-1]), axis=1).astype(np.float32)


def _residuals(patches: np.ndarray, words: np.ndarray) -> np.ndarray:
    members = np.eye(len(words), dtype=np.float32)[(patches @ unit(words).T).argmax(axis=1)]
    return unit(unit(members.T @ patches - members.sum(axis=0)[:, None] * words).ravel())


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
