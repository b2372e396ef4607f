"""Check candidates against the keypoints of their views."""

from collections.abc import Sequence

import numpy as np

from geoplace.foundation.parallel import parallel_map
from geoplace.vision import sift
from places.models import View
from places.recognition.ranking import (
    Candidate,
    filled_cells,
)


def match_keypoints(candidates: Sequence[Candidate], features: sift.Features, image: np.ndarray) -> None:
    views = View.objects.only("features", "width", "height").in_bulk([candidate.view_id for candidate in candidates])

    def inliers(candidate: Candidate) -> np.ndarray:
        view = views[candidate.view_id]
        reference = sift.Features.unpack(view.features)
        own, theirs = sift.inliers(features, reference).pairs.T
        return np.hstack(
            [features.points[own] / image.shape[1::-1], reference.points[theirs] / (view.width, view.height)]
        )

    for candidate, points in zip(candidates, parallel_map(inliers, candidates), strict=True):
        candidate.inliers = points
        candidate.cells = filled_cells(points[:, :2] * image.shape[1::-1], max(image.shape))
