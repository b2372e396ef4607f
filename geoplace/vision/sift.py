"""Local features: SIFT keypoints, and the matches between two images that obey one homography."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from geoplace.foundation.arrays import Packable

RATIO = 0.85
REPROJECTION_PX = 5.0
FEWEST_MATCHES = 6


@dataclass(frozen=True)
class Features(Packable):
    points: np.ndarray  # n × 2, in pixels
    descriptors: np.ndarray  # n × 128, one byte each

    @classmethod
    def none(cls) -> "Features":
        return cls(np.zeros((0, 2), np.float32), np.zeros((0, 128), np.uint8))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, selection: np.ndarray) -> "Features":
        return Features(self.points[selection], self.descriptors[selection])

    @cached_property
    def root(self) -> np.ndarray:
        """RootSIFT: of length one, so that an inner product compares two descriptors."""
        descriptors = self.descriptors.astype(np.float32)
        return np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))


def detect(image: np.ndarray, most: int) -> Features:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
    # SIFT's contrast threshold is absolute, so a dark picture would otherwise have no keypoints.
    grey = cv2.convertScaleAbs(
        grey, alpha=min(8.0, 55 / max(float(cv2.meanStdDev(grey)[1][0, 0]), 1.0), 255 / max(int(grey.max()), 1))
    )
    keypoints, descriptors = cv2.SIFT.create(most).detectAndCompute(grey, None)
    if not keypoints:
        return Features.none()
    return Features(np.array([point.pt for point in keypoints], np.float32), np.asarray(descriptors).astype(np.uint8))


def mutual_matches(first: Features, second: Features) -> np.ndarray:
    """Pairs that are each other's nearest, and clearly nearer than the runner-up."""
    if min(len(first), len(second)) < 2:
        return np.zeros((0, 2), int)
    similarity = first.root @ second.root.T
    own, nearest = np.arange(len(first)), similarity.argmax(axis=1)
    best = similarity[own, nearest]
    mutual = best >= similarity.max(axis=0)[nearest]
    similarity[own, nearest] = 0
    distinct = 1 - best < RATIO**2 * (1 - similarity.max(axis=1))
    pairs = np.column_stack([own, nearest])[mutual & distinct]
    # SIFT reports one corner once for each of its orientations; it must count once.
    return pairs[np.unique(first.points[pairs[:, 0]].round(), axis=0, return_index=True)[1]]


def inliers(first: Features, second: Features, pairs: np.ndarray) -> np.ndarray:
    """Those of the pairs that obey one homography."""
    if len(pairs) >= FEWEST_MATCHES:
        source, target = first.points[pairs[:, 0]], second.points[pairs[:, 1]]
        homography, kept = cv2.findHomography(source, target, cv2.USAC_MAGSAC, REPROJECTION_PX, maxIters=1000)
        if homography is not None:
            return pairs[kept.ravel() > 0]
    return pairs[:0]
