"""Gather the evidence for each place that a photo may show."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import shapely

from geoplace import database
from geoplace.parallel import parallel_map
from geoplace.vision import sift
from geoplace.vision.backbone import Description, describe, patches_from_bytes
from geoplace.vision.images import shrink
from geoplace.vision.patches import match_patches
from places import classifiers
from places.models import View
from places.recognition.ranking import (
    KEYPOINTS,
    PHOTO_KEYPOINTS,
    PHOTO_PATCHES,
    PHOTO_SIFT_PX,
    RANKING,
    Candidate,
    best_of_each_place,
    filled_cells,
)

SEARCHABLE = "(SELECT searchable FROM places_place WHERE places_place.id = place_id)"
VIEWS_TRIED_BY_SIFT = 12
PATCH_PAIRS_SHOWN = 30


def by_appearance(image: np.ndarray, top: int, nearby: Collection[int]) -> list[Candidate]:
    """Retrieve views by the class token, match the best by patches, and verify the best places by SIFT."""
    description, small = describe(image, PHOTO_PATCHES, alone=True), shrink(image, PHOTO_SIFT_PX)
    with ThreadPoolExecutor(1) as pool:
        detecting = pool.submit(sift.detect, small, PHOTO_KEYPOINTS)
        candidates = _retrieve(description, top, nearby)
        ranked = [candidate.place_id for candidate in best_of_each_place(candidates)]
        _match_patches(_shortlist(candidates, nearby), description)
    features = detecting.result()
    # Where buildings look alike, or two share a photo, the class token ranks the right one low; its tracks do not.
    boosted = classifiers.scores(features, ranked[: RANKING.boosted_places])
    nominated = sorted(boosted, key=lambda place: -boosted[place])[: RANKING.nominated_places]
    shortlist = _shortlist(candidates, {*nominated, *nearby})
    _match_patches([candidate for candidate in shortlist if not candidate.patch_score], description)
    leaders = best_of_each_place(shortlist)
    checked = [c for rank, c in enumerate(leaders) if rank < RANKING.sift_matched_places or c.place_id in nominated]
    _match_keypoints(checked, features, small)
    # A runner-up that matches beyond chance may be a second place or a look-alike. The photo's full size tells which.
    hinted = sorted((c for c in checked if c.is_verified), key=lambda c: -c.appearance_score)
    if any(c.cells < RANKING.second_place_cells for c in hinted[1:]):
        _match_keypoints(hinted, sift.detect(image, KEYPOINTS), image)
    for candidate in candidates:
        candidate.score = candidate.appearance_score
    return best_of_each_place(candidates)


def by_boosting(image: np.ndarray) -> list[Candidate]:
    """The paper's method. SIFT only finds the view to show, and tells a second place from a look-alike."""
    features = sift.detect(image, KEYPOINTS)
    candidates = best_of_each_place(
        [Candidate(place_id, score=score) for place_id, score in classifiers.scores(features).items()]
    )
    for rank, leader in enumerate(candidates[:2]):
        views = list(View.objects.filter(place=leader.place_id).order_by("pk").values_list("pk", flat=True))
        tried = [Candidate(leader.place_id, pk, leader.score) for pk in views[:: len(views) // VIEWS_TRIED_BY_SIFT + 1]]
        _match_keypoints(tried, features, image)
        candidates[rank] = max(tried, key=lambda candidate: candidate.cells, default=leader)
    return candidates


def _retrieve(description: Description, top: int, nearby: Collection[int]) -> list[Candidate]:
    count = max(RANKING.retrieved_views, 20 * top)
    found = [
        row[1:] for row in database.nearest("places_view", "id, place_id", SEARCHABLE, description.whole[None], count)
    ]
    if nearby:
        sql = "SELECT -(vector <#> %s::halfvec), id, place_id FROM places_view WHERE place_id = ANY(%s)"
        found += database.rows(sql, [database.vector_text(description.whole), list(nearby)])
    return list({view: Candidate(place, view, similarity, similarity) for similarity, view, place in found}.values())


def _shortlist(candidates: Sequence[Candidate], favoured: Collection[int]) -> list[Candidate]:
    seen: Counter[int] = Counter()
    shortlist: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.whole_similarity):
        seen[candidate.place_id] += 1
        has_room = len(shortlist) < RANKING.patch_matched_views or candidate.place_id in favoured
        if has_room and seen[candidate.place_id] <= RANKING.patch_matched_per_place:
            shortlist.append(candidate)
    return shortlist


def _match_patches(candidates: Sequence[Candidate], description: Description) -> None:
    if not candidates:
        return
    views = View.objects.only("detail", "patch_rows").in_bulk([candidate.view_id for candidate in candidates])
    details = [patches_from_bytes(views[c.view_id].detail, views[c.view_id].patch_rows) for c in candidates]
    matches = match_patches(description.detail, details)
    scores, regions = matches.scores.tolist(), shapely.box(*matches.regions.T)
    for number, candidate in enumerate(candidates):
        candidate.patch_score, candidate.region = scores[number], regions[number]
        candidate.patch_pairs = matches.best_pairs(number, details[number].shape[:2], PATCH_PAIRS_SHOWN)
        candidate.score = candidate.appearance_score


def _match_keypoints(candidates: Sequence[Candidate], features: sift.Features, image: np.ndarray) -> None:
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
