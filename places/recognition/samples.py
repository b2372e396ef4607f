"""What boosting needs from one recording."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from geoplace.arrays import Packable
from geoplace.parallel import parallel_map
from geoplace.vision import sift
from geoplace.vision.sift import Features
from places.recognition import virtual_views
from places.recognition.ranking import KEYPOINTS
from places.recognition.tracks import Gaussians, changing_frames, track_keypoints

SNAPSHOTS = 6
SNAPSHOT_KEYPOINTS = 1000
MOST_TRACKS = 6000
FEWEST_TRACKS = 50


@dataclass(frozen=True)
class Snapshots(Packable):
    descriptors: np.ndarray
    ends: np.ndarray

    def each(self) -> list[Gaussians]:
        return [
            Gaussians.of_points(Features(np.zeros((len(part), 2)), part).root)
            for part in np.split(self.descriptors, self.ends[:-1])
        ]


def tracks_of_pan(frames: Iterable[np.ndarray]) -> Gaussians:
    return _tracks(changing_frames(frames))[:MOST_TRACKS]


def tracks_of_stills(pictures: Sequence[np.ndarray]) -> Gaussians:
    each = [_tracks(virtual_views.virtual_pan(picture)) for picture in pictures]
    # Interleaved, so that the first so many tracks hold every picture's longest.
    order = np.argsort(np.concatenate([np.arange(len(tracks)) for tracks in each]), kind="stable")
    return Gaussians.joined(each)[order[:MOST_TRACKS]]


def snapshots_of(pictures: Sequence[np.ndarray]) -> Snapshots:
    def descriptors(number: int) -> np.ndarray:
        picture = pictures[number * len(pictures) // SNAPSHOTS]
        return sift.detect(virtual_views.snapshot(picture, number), SNAPSHOT_KEYPOINTS).descriptors

    parts = list(parallel_map(descriptors, range(SNAPSHOTS)))
    return Snapshots(np.vstack(parts), np.cumsum([len(part) for part in parts]))


def _tracks(frames: Iterable[np.ndarray]) -> Gaussians:
    return track_keypoints(parallel_map(lambda frame: sift.detect(frame, KEYPOINTS), frames))
