"""Condense a pan into keypoint trails, each a Gaussian over descriptors (the tracks of the paper's section 2)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from geoplace.foundation.arrays import Packable
from geoplace.vision import sift
from geoplace.vision.images import shrink
from geoplace.vision.sift import Features

# Within a pan a descriptor hardly varies; a photo from another day and side differs by about this much.
VARIANCE_FLOOR = 6e-4
THUMBNAIL_PX = 96
LEAST_CHANGE = 0.3  # of the thumbnail's deviation: a shift of about a fiftieth of the frame
FEWEST_INLIERS = 12


@dataclass(frozen=True)
class Gaussians(Packable):
    """Diagonal Gaussians over RootSIFT descriptors, the longest trails first."""

    mean: np.ndarray
    spread: np.ndarray  # the variance seen along the trail

    def __len__(self) -> int:
        return len(self.mean)

    def __getitem__(self, selection: np.ndarray | slice) -> "Gaussians":
        return Gaussians(self.mean[selection], self.spread[selection])

    @property
    def variance(self) -> np.ndarray:
        return self.spread.astype(np.float32) + np.float32(VARIANCE_FLOOR)

    @classmethod
    def of_points(cls, descriptors: np.ndarray) -> "Gaussians":
        """A still image is a sequence of one frame."""
        return cls(descriptors, np.broadcast_to(np.float16(0), descriptors.shape))

    @classmethod
    def joined(cls, parts: list["Gaussians"]) -> "Gaussians":
        return cls(np.vstack([part.mean for part in parts]), np.vstack([part.spread for part in parts]))


def update_gaussian(
    mean: np.ndarray, variance: np.ndarray, count: np.ndarray, descriptor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Equations 2 and 3, on the diagonal."""
    kept = count / (count + 1)
    return kept * mean + descriptor / (count + 1), kept * variance + count / (count + 1) ** 2 * (mean - descriptor) ** 2


def changing_frames(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Skip the frames that add nothing to the last one taken."""
    last = None
    for frame in frames:
        thumbnail = cv2.cvtColor(shrink(frame, THUMBNAIL_PX), cv2.COLOR_BGR2GRAY).astype(np.float32)
        if last is None or np.std(thumbnail - last) > LEAST_CHANGE * np.std(last):
            last = thumbnail
            yield frame


def follow_keypoints(frames: Iterable[Features]) -> Gaussians:
    """Link keypoints through the homography between successive frames. Those that obey none drop out."""
    ended = [(np.zeros((0, 128), np.float32), np.zeros((0, 128), np.float32), np.zeros((0, 1), np.float32))]
    previous, (mean, variance, count) = Features.none(), ended[0]
    for features in frames:
        overlap = sift.inliers(previous, features, sift.mutual_matches(previous, features))
        old, new = (overlap if len(overlap) >= FEWEST_INLIERS else overlap[:0]).T
        stops = count[:, 0] > 1
        stops[old] = False
        ended.append((mean[stops], variance[stops], count[stops]))
        continued = (*update_gaussian(mean[old], variance[old], count[old], features.root[new]), count[old] + 1)
        mean, variance, count = (
            features.root.copy(),
            np.zeros_like(features.root),
            np.ones((len(features), 1), np.float32),
        )
        mean[new], variance[new], count[new] = continued
        previous = features
    stops = count[:, 0] > 1
    ended.append((mean[stops], variance[stops], count[stops]))
    mean, variance, count = map(np.vstack, zip(*ended, strict=True))
    return Gaussians(mean.astype(np.float16), variance.astype(np.float16))[np.argsort(-count[:, 0], kind="stable")]
