"""The places that a photo may show, by their boosted classifiers."""

import numpy as np

from geoplace.vision import sift
from places.models import View
from places.recognition.ranking import KEYPOINTS, Candidate
from places.search import classifiers
from places.search.keypoints import match_keypoints

VIEWS_TRIED_BY_SIFT = 12
# In the units of the classifiers' scores.
EVEN_SCORE, SCORE_SCALE = 0.07, 0.015
SMALL_CATALOGUE_DOUBT = 0.1  # the fewer places there are, the less the classifiers have seen of look-alikes
# Weak classifiers ignore where their features lie, so a look-alike can fire many. The matched view must confirm it.
LEAST_CELLS = 13


def candidates_for(image: np.ndarray) -> list[Candidate]:
    """The paper's method. SIFT only finds the view to show, confirms it, and tells a second place from a look-alike."""
    features = sift.detect(image, KEYPOINTS)
    scores = classifiers.scores(features)
    candidates = [Candidate(pk, score=scores[pk]) for pk in sorted(scores, key=lambda pk: -scores[pk])]
    for rank, leader in enumerate(candidates[:2]):
        views = list(View.objects.filter(place=leader.place_id).order_by("pk").values_list("pk", flat=True))
        tried = [Candidate(leader.place_id, pk, leader.score) for pk in views[:: len(views) // VIEWS_TRIED_BY_SIFT + 1]]
        match_keypoints(tried, features, image)
        best = candidates[rank] = max(tried, key=lambda candidate: candidate.cells, default=leader)
        if best.cells >= LEAST_CELLS:
            best.log_odds = (best.score - EVEN_SCORE - SMALL_CATALOGUE_DOUBT / len(scores)) / SCORE_SCALE
    return candidates
