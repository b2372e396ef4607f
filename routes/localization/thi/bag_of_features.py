"""Affine SIFT on a THI, visual words by hierarchical k-means, and tf-idf search over overlapping windows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import faiss
import numpy as np
from scipy import sparse

from geoplace.foundation.arrays import Packable
from geoplace.foundation.parallel import parallel_map
from geoplace.vision.sift import Features

WINDOW_ROWS = 96
STRIDE_ROWS = 32
CHUNK_ROWS = 384
BRANCHES = 8


@dataclass(frozen=True)
class Bagging:
    tilts: int = 2  # Affine SIFT simulates tilts of √2, 2, ... up to this many; none makes it plain SIFT
    contrast_threshold: float = 0.01  # a THI is smooth
    sampling_ratio: float = 0.2
    most_sampled: int = 200_000
    samples_per_word: int = 4
    most_levels: int = 5
    beam: int = 2  # branches followed at each level of the look-up


BAGGING = Bagging()


def affine_sift(picture: np.ndarray, settings: Bagging = BAGGING) -> Features:
    """A long THI is taken in overlapping chunks, since rotating it whole would need a huge canvas."""

    def chunk(start: int) -> tuple[np.ndarray, np.ndarray]:
        first = max(0, start - STRIDE_ROWS)
        sift = cv2.SIFT.create(contrastThreshold=settings.contrast_threshold, edgeThreshold=20)
        detector = cv2.AffineFeature.create(sift, maxTilt=settings.tilts) if settings.tilts else sift
        keypoints, descriptors = detector.detectAndCompute(picture[first : start + CHUNK_ROWS + STRIDE_ROWS], None)
        points = np.array([point.pt for point in keypoints], np.float32).reshape(-1, 2) + np.array(
            [0, first], np.float32
        )
        own = (points[:, 1] >= start) & (points[:, 1] < min(start + CHUNK_ROWS, len(picture)))
        return points[own], np.asarray(descriptors if keypoints else np.zeros((0, 128)))[own].astype(np.uint8)

    return Features(*map(np.concatenate, zip(*parallel_map(chunk, range(0, len(picture), CHUNK_ROWS)), strict=True)))


@dataclass(frozen=True)
class WordTree(Packable):
    """A complete tree, stored level by level. Its leaves are the visual words."""

    centres: np.ndarray  # inner nodes × BRANCHES × 128

    @property
    def size(self) -> int:
        return len(self.centres) * (BRANCHES - 1) + 1

    def words(self, descriptors: np.ndarray, beam: int = BAGGING.beam) -> np.ndarray:
        """The approximately nearest word of each descriptor."""
        lengths = (self.centres**2).sum(axis=-1)
        found = [np.zeros(0, np.int32)]
        for start in range(0, len(descriptors), 2048):
            batch = descriptors[start : start + 2048]
            nodes: np.ndarray = np.zeros((len(batch), 1), np.int32)
            while nodes[0, 0] < len(self.centres):
                products = self.centres[nodes].reshape(len(batch), -1, 128) @ batch[..., None]
                distances = lengths[nodes].reshape(len(batch), -1) - 2 * products[..., 0]
                children = (nodes[..., None] * BRANCHES + 1 + np.arange(BRANCHES, dtype=np.int32)).reshape(
                    len(batch), -1
                )
                nodes = np.take_along_axis(children, np.argsort(distances, axis=1)[:, :beam], axis=1)
            found.append(nodes[:, 0] - len(self.centres))
        return np.concatenate(found)


def sample_features(descriptors: np.ndarray, ratio: float, seed: int = 0) -> np.ndarray:
    return descriptors[np.random.default_rng(seed).permutation(len(descriptors))[: math.ceil(ratio * len(descriptors))]]


def hierarchical_kmeans(sample: np.ndarray, settings: Bagging = BAGGING) -> WordTree:
    levels = int(
        np.clip(round(math.log(max(len(sample) / settings.samples_per_word, 1), BRANCHES)), 1, settings.most_levels)
    )
    centres, groups = [], [sample]
    for _ in range(levels):
        children = []
        for group in groups:
            node = np.full((BRANCHES, 128), 10, np.float32)  # far from every descriptor, so an unused branch stays so
            node[: len(group)] = group[:BRANCHES]
            if len(group) > BRANCHES:
                kmeans = faiss.Kmeans(128, BRANCHES, niter=8, seed=1, min_points_per_centroid=1)
                kmeans.train(group)
                node = np.asarray(kmeans.centroids)
            nearest = ((node**2).sum(axis=1) - 2 * group @ node.T).argmin(axis=1)
            centres.append(node)
            children += [group[nearest == branch] for branch in range(BRANCHES)]
        groups = children
    return WordTree(np.array(centres))


def window_starts(rows: int) -> np.ndarray:
    return np.arange(0, max(rows - WINDOW_ROWS, 0) + STRIDE_ROWS, STRIDE_ROWS)


def window_histograms(rows: int, feature_rows: np.ndarray, words: np.ndarray, size: int) -> sparse.csr_array:
    """How often each word occurs in each window."""
    windows = (feature_rows // STRIDE_ROWS).astype(int) - np.arange(WINDOW_ROWS // STRIDE_ROWS)[:, None]
    count = len(window_starts(rows))
    real = (windows >= 0) & (windows < count)
    entries = (windows[real], np.broadcast_to(words, windows.shape)[real])
    return sparse.csr_array((np.ones(real.sum(), np.float32), entries), shape=(count, size))


class InvertedIndex:
    """For each word, the windows that hold it and its weight there (equation 1 of the paper)."""

    def __init__(self, histograms: Sequence[sparse.csr_array]) -> None:
        counts = sparse.vstack(histograms, format="csr")
        document_frequency = np.bincount(counts.indices, minlength=counts.shape[1])
        # One is added so that words still count in a catalogue of a single window.
        self._idf = np.log((counts.shape[0] + 1) / np.maximum(document_frequency, 1)).astype(np.float32)
        self._postings = self.tf_idf(counts).T.tocsr()

    def tf_idf(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Scaled to length one, which takes the place of dividing by the window's number of features."""
        weights = counts.sqrt() * self._idf
        return (weights / (np.sqrt(weights.power(2).sum(axis=1))[:, None] + 1e-9)).tocsr()

    def inner_products(self, counts: sparse.csr_array) -> np.ndarray:
        return (self.tf_idf(counts) @ self._postings).toarray()
