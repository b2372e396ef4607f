"""Check candidates against the keypoints of their views."""

from collections.abc import Sequence

import numpy as np

from geoplace.foundation.parallel import parallel_map
from geoplace.vision import sift
from geoplace.vision.overlays import shared_print, stamp_mask
from places.models import View
from places.recognition.ranking import Candidate, filled_cells


def match_keypoints(candidates: Sequence[Candidate], features: sift.Features, image: np.ndarray) -> None:
    views = View.objects.only("features", "width", "height").in_bulk([candidate.view_id for candidate in candidates])
    size = image.shape[1::-1]

    def match(candidate: Candidate) -> None:
        view = views[candidate.view_id]
        reference = sift.Features.unpack(view.features)
        pairs = sift.mutual_matches(features, reference)
        own, theirs = features.points[pairs[:, 0]], reference.points[pairs[:, 1]]
        printed = shared_print(own, theirs, (size[1], view.height))
        if printed.any() and stamp_mask(image, own[printed] / size) is not None:
            candidate.printed, pairs = own[printed] / size, pairs[~printed]
        pairs = sift.inliers(features, reference, pairs)
        own, theirs = features.points[pairs[:, 0]], reference.points[pairs[:, 1]]
        candidate.inliers = np.hstack([own / size, theirs / (view.width, view.height)])
        candidate.cells = filled_cells(own, max(size))

    list(parallel_map(match, candidates))
