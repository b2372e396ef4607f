"""The places that a photo may show, by their boosted classifiers."""

import numpy as np

from geoplace.vision import sift
from places.models import View
from places.recognition.ranking import (
    KEYPOINTS,
    Candidate,
    best_of_each_place,
)
from places.search import classifiers
from places.search.keypoints import match_keypoints

VIEWS_TRIED_BY_SIFT = 12


def candidates_for(image: np.ndarray) -> list[Candidate]:
    """The paper's method. SIFT only finds the view to show, and tells a second place from a look-alike."""
    features = sift.detect(image, KEYPOINTS)
    candidates = best_of_each_place(
        [Candidate(place_id, score=score) for place_id, score in classifiers.scores(features).items()]
    )
    for rank, leader in enumerate(candidates[:2]):
        views = list(View.objects.filter(place=leader.place_id).order_by("pk").values_list("pk", flat=True))
        tried = [Candidate(leader.place_id, pk, leader.score) for pk in views[:: len(views) // VIEWS_TRIED_BY_SIFT + 1]]
        match_keypoints(tried, features, image)
        candidates[rank] = max(tried, key=lambda candidate: candidate.cells, default=leader)
    return candidates
