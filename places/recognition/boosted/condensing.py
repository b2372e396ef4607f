"""What boosting needs from one recording."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from geoplace.foundation.arrays import Packable
from geoplace.foundation.parallel import parallel_map
from geoplace.vision import sift
from geoplace.vision.sift import Features
from places.recognition.boosted import virtual_views
from places.recognition.boosted.trails import Gaussians, changing_frames, follow_keypoints
from places.recognition.ranking import KEYPOINTS

SNAPSHOTS = 6
SNAPSHOT_KEYPOINTS = 1000
MOST_TRAILS = 6000
FEWEST_TRAILS = 50


@dataclass(frozen=True)
class Snapshots(Packable):
    descriptors: np.ndarray
    ends: np.ndarray

    def each(self) -> list[Gaussians]:
        return [
            Gaussians.of_points(Features(np.zeros((len(part), 2)), part).root)
            for part in np.split(self.descriptors, self.ends[:-1])
        ]


def trails_of_pan(frames: Iterable[np.ndarray]) -> Gaussians:
    return _trails(changing_frames(frames))[:MOST_TRAILS]


def trails_of_stills(pictures: Sequence[np.ndarray]) -> Gaussians:
    each = [_trails(virtual_views.virtual_pan(picture)) for picture in pictures]
    # Interleaved, so that the first so many trails hold every picture's longest.
    order = np.argsort(np.concatenate([np.arange(len(trails)) for trails in each]), kind="stable")
    return Gaussians.joined(each)[order[:MOST_TRAILS]]


def snapshots_of(pictures: Sequence[np.ndarray]) -> Snapshots:
    def descriptors(number: int) -> np.ndarray:
        picture = pictures[number * len(pictures) // SNAPSHOTS]
        return sift.detect(virtual_views.snapshot(picture, number), SNAPSHOT_KEYPOINTS).descriptors

    parts = list(parallel_map(descriptors, range(SNAPSHOTS)))
    return Snapshots(np.vstack(parts), np.cumsum([len(part) for part in parts]))


def _trails(frames: Iterable[np.ndarray]) -> Gaussians:
    return follow_keypoints(parallel_map(lambda frame: sift.detect(frame, KEYPOINTS), frames))
