"""Which place a photo shows: retrieve, verify, and say how sure that is."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from geoplace import database
from geoplace.errors import GeoPlaceError
from geoplace.media.photos import open_photo
from geoplace.vision import sift
from geoplace.vision.backbone import Description, describe, patches_from_bytes
from geoplace.vision.patches import match_patches
from places.models import Place, View
from places.recognition.ranking import IMAGE_PX, KEYPOINTS, PATCHES, RANKING, confidence, filled_cells, view_score


@dataclass
class Candidate:
    view_id: int
    place_id: int
    whole_similarity: float
    patch_score: float = 0.0
    inliers: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    cells: int = 0

    @property
    def score(self) -> float:
        return view_score(self.whole_similarity, self.patch_score, self.cells)


def recognize(path: Path, *, top: int = 5, near: tuple[float, float] | None = None) -> dict[str, Any]:
    image = open_photo(path).image(IMAGE_PX)
    if not (places := Place.objects.filter(searchable=True).count()):
        raise GeoPlaceError("The catalogue has no places yet. A curator must add one first.")
    with ThreadPoolExecutor(1) as pool:
        features = pool.submit(sift.detect, image, KEYPOINTS)
        description = describe(image, PATCHES, alone=True)
    with database.snapshot():
        candidates = _retrieve(description, top)
        _verify(candidates, description, features.result(), max(image.shape))
        names = dict(Place.objects.filter(pk__in=[c.place_id for c in candidates]).values_list("pk", "name"))
    first, *rivals = _best_of_each_place(candidates)
    sureness = confidence(first.score, [rival.score for rival in rivals], places)
    found = sureness >= RANKING.least_confidence
    return {
        "status": "found" if found else "not_found",
        "place": names[first.place_id] if found else None,
        "confidence": round(sureness, 3),
        "candidates": [
            {"place": names[c.place_id], "place_id": c.place_id, "score": round(c.score, 4)}
            for c in [first, *rivals][:top]
        ],
    }


def _retrieve(description: Description, top: int) -> list[Candidate]:
    searchable = "(SELECT searchable FROM places_place WHERE places_place.id = place_id)"
    count = max(RANKING.retrieved_views, 20 * top)
    found = database.nearest("places_view", "id, place_id", searchable, description.whole[None], count)
    return [Candidate(view_id, place_id, similarity) for _, similarity, view_id, place_id in found]


def _verify(candidates: list[Candidate], description: Description, features: sift.Features, longest_px: int) -> None:
    seen: Counter[int] = Counter()
    shortlist: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        seen[candidate.place_id] += 1
        if seen[candidate.place_id] <= RANKING.patch_matched_per_place and len(shortlist) < RANKING.patch_matched_views:
            shortlist.append(candidate)
    views = View.objects.only("detail", "patch_rows").in_bulk([candidate.view_id for candidate in shortlist])
    details = [patches_from_bytes(views[c.view_id].detail, views[c.view_id].patch_rows) for c in shortlist]
    for candidate, score in zip(shortlist, match_patches(description.detail, details).scores, strict=True):
        candidate.patch_score = float(score)
    finalists = _best_of_each_place(shortlist)[: RANKING.sift_matched_places]
    views = View.objects.only("features").in_bulk([candidate.view_id for candidate in finalists])
    for candidate in finalists:
        reference = sift.Features.unpack(views[candidate.view_id].features)
        pairs = sift.inliers(features, reference).pairs
        candidate.inliers = np.hstack([features.points[pairs[:, 0]], reference.points[pairs[:, 1]]])
        candidate.cells = filled_cells(candidate.inliers[:, :2], longest_px)


def _best_of_each_place(candidates: list[Candidate]) -> list[Candidate]:
    best: dict[int, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        best.setdefault(candidate.place_id, candidate)
    return list(best.values())
