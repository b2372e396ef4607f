"""The places that a photo may show, by what it looks like."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import shapely

from geoplace.core import database
from geoplace.vision import sift
from geoplace.vision.backbone import Description, describe, patches_from_bytes
from geoplace.vision.dinov2 import BACKBONE
from geoplace.vision.images import shrink
from geoplace.vision.patches import match_patches
from places.models import View
from places.recognition.ranking import (
    KEYPOINTS,
    PHOTO_KEYPOINTS,
    PHOTO_PATCHES,
    PHOTO_SIFT_PX,
    RANKING,
    Candidate,
    best_of_each_place,
)
from places.search import classifiers
from places.search.keypoints import match_keypoints

COMPARABLE = f"backbone = '{BACKBONE}'"
PATCH_PAIRS_SHOWN = 30


def candidates_for(image: np.ndarray, top: int, nearby: Collection[int]) -> list[Candidate]:
    """Retrieve views by the class token, match the best by patches, and verify the best places by SIFT."""
    description, small = describe(image, PHOTO_PATCHES, alone=True), shrink(image, PHOTO_SIFT_PX)
    with ThreadPoolExecutor(1) as pool:
        detecting = pool.submit(sift.detect, small, PHOTO_KEYPOINTS)
        candidates = _retrieve(description, top, nearby)
        ranked = [candidate.place_id for candidate in best_of_each_place(candidates)]
        _match_patches(_shortlist(candidates, nearby), description)
    features = detecting.result()
    # Where buildings look alike, or two share a photo, the class token ranks the right one low; its trails do not.
    boosted = classifiers.scores(features, ranked[: RANKING.boosted_places])
    nominated = sorted(boosted, key=lambda place: -boosted[place])[: RANKING.nominated_places]
    shortlist = _shortlist(candidates, {*nominated, *nearby})
    _match_patches([candidate for candidate in shortlist if not candidate.patch_score], description)
    leaders = best_of_each_place(shortlist)
    checked = [c for rank, c in enumerate(leaders) if rank < RANKING.sift_matched_places or c.place_id in nominated]
    match_keypoints(checked, features, small)
    # A runner-up that matches beyond chance may be a second place or a look-alike. The photo's full size tells which.
    hinted = sorted((c for c in checked if c.is_verified), key=lambda c: -c.appearance_score)
    if any(c.cells < RANKING.second_place_cells for c in hinted[1:]):
        match_keypoints(hinted, sift.detect(image, KEYPOINTS), image)
    for candidate in candidates:
        candidate.score = candidate.appearance_score
    return best_of_each_place(candidates)


def _retrieve(description: Description, top: int, nearby: Collection[int]) -> list[Candidate]:
    count = max(RANKING.retrieved_views, 20 * top)
    found = [
        row[1:] for row in database.nearest("places_view", "id, place_id", COMPARABLE, description.whole[None], count)
    ]
    if nearby:
        sql = (
            f"SELECT -(vector <#> %s::halfvec), id, place_id FROM places_view WHERE {COMPARABLE} AND place_id = ANY(%s)"
        )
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
